"""Teaches a small network what two larger models see, one in each photo and one in its mirror image.

`python -m scripts.distil_starter MODEL MODEL DATA OUT`. It reads no annotation, and continues after a stop.
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import ArrayLike

from headcount.config import TrainingConfig
from headcount.counting.counter import PixelCounter
from headcount.counting.engine import Engine
from headcount.counting.export import quantize
from headcount.counting.inference import TorchEngine, choose_min_peak, load_network, save_weights
from headcount.counting.model_files import Model, read_model, write_model
from headcount.counting.narrowing import inherit
from headcount.counting.networks import SIDE_MULTIPLE, build_network
from headcount.counting.tiling import tiled_maps
from headcount.geometry import CELL, Floats, Pixels, rescale
from headcount.media.photos import decode_photo
from headcount.media.textures import empty_scene
from headcount.runtime.progress import show_logs, track
from headcount.storage.store import Store, open_store
from headcount.training.batches import Batch
from headcount.training.loop import Trainer
from headcount.training.targets import Targets
from scripts.harden_starter import through_a_poor_camera

CONFIG = TrainingConfig(network="lean", steps=21000, learning_rate=1.5e-3)
# Photos 201 to 300 of each part, and every fourth of nobody, are left for the scoreboard.
_TRAIN_PHOTOS = {"A": [*range(1, 201)], "B": [*range(1, 201), *range(301, 401)]}
_SCALE_ODDS = np.array([0.22, 0.25, 0.2, 0.14, 0.09, 0.05, 0.03, 0.02])
"""Of scales that fall by half an octave, from between 0.92 and 1.3."""
_NOBODY_SHARE, _TEXTURE_SHARE, _TILTED_SHARE, _NEAR_PEOPLE = 0.17, 0.04, 0.2, 0.7
_CHECKPOINT = "checkpoint.safetensors"


class Lesson(NamedTuple):
    photo: Pixels
    maps: Floats
    """(H / 4, W / 4, 4): an engine's."""
    busy: np.ndarray
    """Cells, as (row, column), that are drawn in proportion to the density."""


def lessons(paths: Sequence[Path], teachers: Sequence[Engine]) -> list[list[Lesson]]:
    """For each photo, one at each scale."""
    random = np.random.default_rng(0)

    def scaled(path: Path) -> Iterator[Lesson]:
        whole, top = decode_photo(path.read_bytes(), str(path)), 0.92 * 2 ** random.uniform(0, 0.5)
        for level in range(len(_SCALE_ODDS)):
            photo = rescale(whole, max(top / 2 ** (level / 2), 2 * SIDE_MULTIPLE / min(whole.shape[:2])))
            height, width = (length // SIDE_MULTIPLE * SIDE_MULTIPLE for length in photo.shape[:2])
            photo = np.ascontiguousarray(photo[:height, :width])
            (plain,), (mirrored,) = map(tiled_maps, teachers, ([photo], [photo[:, ::-1]]), strict=True)
            maps = (plain + mirrored[..., ::-1]) / 2
            odds = maps[0].ravel().astype(float) + 1e-6
            busy = np.unravel_index(random.choice(len(odds), 200, p=odds / odds.sum()), maps[0].shape)
            yield Lesson(photo, np.ascontiguousarray(maps.transpose(1, 2, 0)), np.column_stack(busy))

    return [list(scaled(path)) for path in track(paths, "Looking")]


class Crops:
    def __init__(self, crowded: list[list[Lesson]], empty: list[list[Lesson]]) -> None:
        self._crowded, self._empty = crowded, empty
        # As in a run, busy photos come up more often. Those of nobody do where the teachers see people.
        self._odds, self._empty_odds = (
            _normalized(
                [np.sqrt(sum(each.maps[..., 0].sum() for each in scales[:3]) + 2) for scales in photos]
            )
            for photos in (crowded, empty)
        )

    def batch(self, step: int) -> Batch:
        random = np.random.default_rng(step)
        clean, maps = zip(*(self.crop(random) for _ in range(CONFIG.batch)), strict=True)
        seen = torch.from_numpy(np.stack([through_a_poor_camera(photo, random) for photo in clean]))
        wanted = torch.from_numpy(np.stack(maps)).permute(0, 3, 1, 2)
        everywhere = torch.ones_like(wanted[:, 0])
        return Batch(
            [], seen, Targets(wanted[:, 0], wanted[:, 1], wanted[:, 2:]), everywhere.bool(), everywhere
        )

    def crop(self, random: np.random.Generator) -> tuple[Pixels, Floats]:
        nothing, draw = np.zeros((CONFIG.crop // CELL,) * 2 + (4,), np.float32), random.random()
        if draw < _TEXTURE_SHARE:
            return empty_scene(CONFIG.crop, CONFIG.crop, random), nothing
        if draw < _TEXTURE_SHARE + _NOBODY_SHARE:
            photo, _ = _cut(self._empty[random.choice(len(self._empty), p=self._empty_odds)], random)
            return np.rot90(photo, random.choice([0, 0, 1, 2])), nothing
        return _cut(self._crowded[random.choice(len(self._crowded), p=self._odds)], random)


def _cut(scales: list[Lesson], random: np.random.Generator) -> tuple[Pixels, Floats]:
    photo, maps, busy = scales[random.choice(len(scales), p=_SCALE_ODDS)]
    side, frame = CONFIG.crop // CELL, np.array(maps.shape[:2])
    centre = random.choice(busy) if random.random() < _NEAR_PEOPLE else random.uniform(0, frame)
    corner = np.clip(centre + random.uniform(-0.9, -0.1, 2) * side, 0, (frame - side).clip(0)).round()
    turn = np.eye(2)
    if random.random() < _TILTED_SHARE:  # As a camera that looks down sees people at its edges.
        angle = random.uniform(-0.4, 0.4)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        turn *= [1, random.uniform(1, 1.3)]
    turn[:, 0] *= random.choice([-1, 1])

    def warped(picture: np.ndarray, unit: int) -> np.ndarray:
        middle = np.full(2, (side * unit - 1) / 2)
        source = np.column_stack([turn, corner[::-1] * unit + middle - turn @ middle])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(picture, source, (side * unit,) * 2, flags=flags, borderMode=cv2.BORDER_WRAP)

    maps = warped(maps, 1)
    maps[..., 0] *= abs(np.linalg.det(turn))
    return warped(photo, CELL), maps


def _normalized(weights: ArrayLike) -> np.ndarray:
    return np.asarray((odds := np.array(weights, float)) / odds.sum())


def gather(teachers: Sequence[Model], data: Path) -> Crops:
    engines = [PixelCounter(each).engine for each in teachers]
    crowded = [
        data / f"ShanghaiTech/part_{part}/train_data/images/IMG_{number}.jpg"
        for part, numbers in _TRAIN_PHOTOS.items()
        for number in numbers
    ]
    empty = [path for at, path in enumerate(sorted(data.glob("nobody/*.jpg"))) if at % 4 < 3]
    return Crops(lessons(crowded, engines), lessons(empty, engines))


def distil(crops: Crops, teacher: Model, folder: Store) -> Model:
    inherit(
        network := build_network(CONFIG.network, CONFIG.backbone, pretrained=False), load_network(teacher)
    )
    trainer = Trainer(network, [], CONFIG, seed=[0])
    if folder.exists(_CHECKPOINT):
        trainer.resume(folder.read(_CHECKPOINT))
    for step in track(range(trainer.step, trainer.steps), "Training"):
        trainer.advance(crops.batch(step))
        if trainer.step % 250 == 0:
            folder.write(_CHECKPOINT, trainer.checkpoint())
    model = Model(CONFIG.network, CONFIG.backbone, save_weights(trainer.network), teacher.lineage)
    sample = np.concatenate([crops.batch(trainer.steps + each).photos for each in range(12)])
    model = replace(model, min_peak=choose_min_peak(TorchEngine(model, "fp32")(sample), tolerance=0.02))
    return replace(model, quantized=quantize(model, sample))


if __name__ == "__main__":
    show_logs()
    *sources, data, out = sys.argv[1:]
    models = [read_model(open_store(source)) for source in sources]
    write_model(open_store(out), distil(gather(models, Path(data)), models[0], open_store(out)))
