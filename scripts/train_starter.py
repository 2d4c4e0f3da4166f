"""Makes the starter model: `python scripts/train_starter.py DATA OUT`. It reads no annotation.

A run learns one camera's crowds. The starter must count in places that it has never seen, so its crops
also show photos of nobody, people moved into those photos, and poor light.
"""

import shutil
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from headcount.config import TrainingConfig, build_config
from headcount.counting.counter import PixelCounter
from headcount.counting.export import quantize
from headcount.counting.inference import load_network, save_weights
from headcount.counting.model_files import Lineage, Model, write_model
from headcount.counting.networks import build_network
from headcount.geometry import Pixels, box_centres, box_sizes, map_shape
from headcount.labels import MASK_SHAPE, People
from headcount.media.photos import decode_photo
from headcount.runtime.progress import track
from headcount.runtime.version import __version__
from headcount.steps.examples import training_examples
from headcount.steps.label import label
from headcount.steps.localize import localize
from headcount.steps.photo_set import Shard
from headcount.steps.prepare import prepare_labelling
from headcount.steps.request import RunRequest
from headcount.storage.store import open_store
from headcount.storage.workspace import Workspace
from headcount.training.distortion import distort
from headcount.training.examples import Example, keep_on_disk
from headcount.training.loop import Trainer
from headcount.training.sampling import CropSampler
from headcount.training.targets import person_masks

_PHOTOS_OF_EACH_PART = 145
_ROUNDS = (6000, 13000)
_TRAINING = {
    "learning_rate": 3e-3,
    "weight_decay": 0.04,
    "empty_share": 0.05,
    "hidden": 0.3,  # More than in a run, whose re-prompting finds some of them.
}
_NOBODY_SHARE, _MOVED_SHARE, _POOR_LIGHT_SHARE = 0.15, 0.12, 0.12
_SURE_SCORE, _NARROWEST_MOVED = 0.8, 6
_MIN_PEAK = 0.2
_CALIBRATION_CROPS = 96


def labelled_crowds(data: Path) -> list[Example]:
    with tempfile.TemporaryDirectory() as folder:
        for part in "AB":
            for number in range(1, _PHOTOS_OF_EACH_PART + 1):
                photo = data / f"ShanghaiTech/part_{part}/train_data/images/IMG_{number}.jpg"
                shutil.copy(photo, f"{folder}/{part}{number}.jpg")
        request = RunRequest(folder, overrides="{holdout: 0, training: {backgrounds: false}}")
        job = prepare_labelling(request, Workspace.locate(None))
        label(job, Shard())
        localize(job, 1)
        return training_examples(job, 1)


def photos_of_nobody(data: Path, model: Model | None) -> list[Example]:
    """Their people are the model's phantoms, in colour or in grey, so that crops gather there."""
    counter = model and PixelCounter(replace(model, min_peak=0, quantized=None))

    def example(path: Path) -> Example:
        photo, phantoms = decode_photo(path.read_bytes(), str(path)), People.empty()
        if counter:
            grey = np.dstack([cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)] * 3)
            boxes = np.vstack([counter.look(view).boxes for view in (photo, grey)])
            ones = np.ones(len(boxes), np.uint8)
            phantoms = People(
                boxes, np.zeros((len(boxes), *MASK_SHAPE), np.uint8), np.float32(ones), boxes, ones
            )
        return Example(photo, phantoms, np.ones(map_shape(*photo.shape[:2]), bool))

    # Every fourth is left for the scoreboard.
    paths = [path for at, path in enumerate(sorted(data.glob("nobody/*.jpg"))) if at % 4 < 3]
    return keep_on_disk(map(example, track(paths, "Looking for phantoms")))


class MixedCrops:
    def __init__(self, crowds: list[Example], nobody: list[Example], config: TrainingConfig) -> None:
        close = config.model_copy(update={"min_scale": 0.5, "empty_share": 0})
        self._crowds, self._nobody = CropSampler(crowds, config), CropSampler(nobody, config)
        self._people = CropSampler(crowds, close, distorted=lambda photo, _: photo)
        self._grounds = CropSampler(nobody, close, distorted=lambda photo, _: photo)

    def __call__(self, random: np.random.Generator) -> Example:
        draw = random.random()
        if draw < _NOBODY_SHARE:
            crop = self._nobody.crop(random)
            crop = Example(np.rot90(crop.photo, random.choice([0, 0, 1, 2])), People.empty(), crop.trusted)
        elif draw < _NOBODY_SHARE + _MOVED_SHARE:
            crop = self._moved(random)
        else:
            crop = self._crowds.crop(random)
        return (
            replace(crop, photo=_dimmed(crop.photo, random)) if random.random() < _POOR_LIGHT_SHARE else crop
        )

    def _moved(self, random: np.random.Generator) -> Example:
        """Whole people, tilted and foreshortened as a high camera shows them, on a photo of nobody."""
        crop = self._people.crop(random)
        people, side = crop.people, len(crop.photo)
        widths, heights = box_sizes(people.heads)[:, 0], box_sizes(people.boxes)[:, 1]
        # A smaller one would teach that any speck on a lawn is somebody.
        people = people[
            (widths > _NARROWEST_MOVED) & (heights > 2.5 * widths) & (people.scores > _SURE_SCORE)
        ]
        tilt = cv2.getRotationMatrix2D((side / 2, side / 2), random.normal(0, 14), 1)
        tilt[1] *= random.uniform(0.7, 1.05)
        front, cover = (
            cv2.warpAffine(each, tilt, (side, side)) for each in (crop.photo, _outlines(people, side))
        )
        ground, decoy = (self._grounds.crop(random).photo for _ in range(2))
        # Or the edge of a cut-out would be enough to tell a person by.
        ground = _blended(decoy, ground, _outlines(crop.people, side).T)
        photo = _blended(front, cv2.convertScaleAbs(ground, alpha=random.uniform(0.3, 1)), cover)
        before = box_centres(people.heads)
        after = np.float32(before @ tilt[:, :2].T + tilt[:, 2])
        shift = np.tile(after - before, 2)
        # Nobody is hidden behind them, as for a person of a later stage.
        people = replace(
            people, boxes=people.boxes + shift, heads=people.heads + shift, stages=people.stages + 1
        )
        inside = ((after >= 0) & (after < side)).all(axis=1)
        return Example(distort(photo, random), people[inside], np.ones_like(crop.trusted))


def _outlines(people: People, side: int) -> np.ndarray:
    return person_masks(people, (side, side), stride=1).sum(0).clamp(max=1).numpy()


def _blended(front: np.ndarray, back: np.ndarray, cover: np.ndarray) -> Pixels:
    cover = cv2.GaussianBlur(cover, (3, 3), 0.6)
    return np.asarray(cv2.blendLinear(front, back, cover, 1 - cover))


def _dimmed(photo: Pixels, random: np.random.Generator) -> Pixels:
    gain, gamma = np.exp(random.uniform(np.log([0.25, 0.6]), np.log([1.1, 1.5])))
    dim = cv2.LUT(photo, (255 * gain * np.linspace(0, 1, 256) ** gamma).astype(np.float32))
    noise = random.standard_normal((*photo.shape[:2], random.choice([1, 3])), np.float32)
    return np.asarray((dim + random.uniform(0, 8 * gain**0.5) * noise).clip(0, 255), np.uint8)


def trained(last: Model | None, crowds: list[Example], nobody: list[Example], steps: int) -> Model:
    settings = build_config("lean", {"training": _TRAINING | {"steps": steps}})
    config, stage = settings.training, last.lineage.stage + 1 if last else 1
    torch.manual_seed(0)
    network = load_network(last) if last else build_network(config.network, config.backbone, pretrained=True)
    network.requires_grad_()  # So long a run can improve on the first layer too.
    trainer = Trainer(network, crowds, config, [0, stage], MixedCrops(crowds, nobody, config))
    for _, batch in zip(track(range(steps), "Training"), trainer.batches(), strict=True):
        trainer.advance(batch)
    lineage = Lineage(
        headcount=__version__,
        stage=stage,
        init="imagenet",
        photos=len(crowds),
        people=sum(len(example.people) for example in crowds),
        trusted_people=sum(len(example.trusted_heads()) for example in crowds),
        config=settings.model_dump(exclude={"stages"}),
        curves=trainer.curves,
    )
    model = Model(config.network, config.backbone, save_weights(network), lineage, _MIN_PEAK)
    return replace(model, quantized=quantize(model, trainer.sample_photos(_CALIBRATION_CROPS)))


def main(data: Path, out: str) -> None:
    crowds, model = labelled_crowds(data), None
    for steps in _ROUNDS:
        model = trained(model, crowds, photos_of_nobody(data, model), steps)
        write_model(open_store(out), model)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
