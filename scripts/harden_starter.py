"""Teaches a model to count the same through a poor camera, and nobody in photos of nobody.

`python scripts/harden_starter.py MODEL DATA OUT`. It learns from the model's own counts of clean
crops, and reads no annotation.
"""

import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import torch

from headcount.config import TrainingConfig
from headcount.counting.counter import PixelCounter
from headcount.counting.export import quantize
from headcount.counting.inference import load_network, save_weights
from headcount.counting.model_files import Model, read_model, write_model
from headcount.geometry import Pixels
from headcount.labels import MASK_SHAPE, People
from headcount.media.photos import decode_photo
from headcount.runtime.progress import track
from headcount.storage.store import open_store
from headcount.training.batches import Batch
from headcount.training.distortion import distort
from headcount.training.examples import Example, keep_on_disk
from headcount.training.loop import Trainer
from headcount.training.sampling import CropSampler
from headcount.training.targets import Targets

_STEPS = 2500
_TRAIN_PHOTOS = 200
_CROWD_CROPS, _NOBODY_CROPS = 6, 2
_POOR_LIGHT_SHARE = 0.25
_CALIBRATION_CROPS = 96
_MIN_PEAK = 0.2  # The counts that it learns are gated already, and a strict gate would cost people twice.


def harden(model: Model, data: Path, steps: int) -> Model:
    config = TrainingConfig(steps=steps, batch=_CROWD_CROPS + _NOBODY_CROPS, learning_rate=3e-4)
    counter, random = PixelCounter(model), np.random.default_rng(0)
    crowded = _examples(
        counter,
        (
            data / f"ShanghaiTech/part_{part}/train_data/images/IMG_{number + 1}.jpg"
            for part in "AB"
            for number in range(_TRAIN_PHOTOS)
        ),
    )
    # Every fourth is left for the scoreboard.
    empty = _examples(
        counter, (path for at, path in enumerate(sorted(data.glob("nobody/*.jpg"))) if at % 4 < 3)
    )
    crowds, nobody = (CropSampler(each, config, lambda photo, _: photo) for each in (crowded, empty))
    trainer = Trainer(load_network(model), crowded, config, seed=[0])
    for _ in track(range(steps), "Training"):
        clean = [crowds.crop(random).photo for _ in range(_CROWD_CROPS)]
        maps = torch.from_numpy(np.concatenate([counter.engine(photo[None]) for photo in clean]))
        maps = torch.cat([maps, torch.zeros(_NOBODY_CROPS, *maps.shape[1:])])
        clean += [
            np.rot90(nobody.crop(random).photo, random.choice([0, 0, 1, 2])) for _ in range(_NOBODY_CROPS)
        ]
        seen = torch.from_numpy(np.stack([_through_a_poor_camera(photo, random) for photo in clean]))
        targets, everywhere = Targets(maps[:, 0], maps[:, 1], maps[:, 2:]), torch.ones_like(maps[:, 0])
        trainer.advance(Batch([], seen, targets, everywhere.bool(), everywhere))
    crops = np.stack([crowds.crop(random).photo for _ in range(_CALIBRATION_CROPS)])
    model = replace(model, weights=save_weights(trainer.network.half()), min_peak=_MIN_PEAK)
    return replace(model, quantized=quantize(model, crops))


def _examples(counter: PixelCounter, paths: Iterable[Path]) -> list[Example]:
    """Crops gather around what the model sees in a grey copy, which includes its worst phantoms."""

    def example(path: Path) -> Example:
        photo = decode_photo(path.read_bytes(), str(path))
        seen = counter.look(_grey(photo))
        masks, stages = np.zeros((len(seen.boxes), *MASK_SHAPE), np.uint8), np.ones(len(seen.boxes), np.uint8)
        people = People(seen.boxes, masks, seen.scores, seen.boxes, stages)
        return Example(photo, people, np.ones(seen.density.shape, bool))

    return keep_on_disk(map(example, track(list(paths), "Looking")))


def _grey(photo: Pixels) -> Pixels:
    return np.dstack([cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)] * 3)


def _through_a_poor_camera(photo: Pixels, random: np.random.Generator) -> Pixels:
    photo = np.ascontiguousarray(photo)
    if random.random() < 0.2:
        photo = _grey(photo)
    if random.random() < 0.6:
        photo = distort(photo, random)
    if random.random() > _POOR_LIGHT_SHARE:
        return photo
    gain, gamma = np.exp(random.uniform(np.log([0.2, 0.6]), np.log([1.1, 1.7])))
    dim = cv2.LUT(photo, (255 * gain * np.linspace(0, 1, 256) ** gamma).astype(np.float32))
    noise = random.standard_normal((*photo.shape[:2], random.choice([1, 3])), np.float32)
    return np.asarray((dim + random.uniform(0, 8 * gain**0.5) * noise).clip(0, 255), np.uint8)


if __name__ == "__main__":
    source, data, out = sys.argv[1:]
    write_model(open_store(out), harden(read_model(open_store(source)), Path(data), _STEPS))
