"""What the student learns from. It must count in places that it has never seen, so beside crowds there
are scenes of nobody, people moved into those, and poor cameras.
"""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import cv2
import numpy as np
import torch

from headcount.config import TrainingConfig
from headcount.counting.counter import PixelCounter
from headcount.counting.engine import Engine
from headcount.counting.export import CALIBRATION_CROPS, quantize
from headcount.counting.model_files import Model
from headcount.geometry import CELL, Pixels, map_shape
from headcount.labels import People
from headcount.training.batches import Batch
from headcount.training.distortion import distort
from headcount.training.examples import Example
from headcount.training.sampling import CropSampler
from headcount.training.targets import Targets, head_targets, head_weights
from scripts.starter.cut_outs import cut_outs, peopled

# With more moved people, it sees heads in chairs and posts. With none, it misses dim and hidden ones.
_CROWD_SHARE, _MOVED_SHARE, _EMPTY_SHARE = 0.76, 0.04, 0.2
_GREY_SHARE, _TINTED_SHARE, _DISTORTED_SHARE, _POOR_LIGHT_SHARE = 0.15, 0.2, 0.6, 0.2
_NEIGHBOURHOOD = 4  # In cells.
_SCENES_TRIED, _SCENES_KEPT, _STEPS_BETWEEN_SEARCHES = 1500, 200, 400
_LEAFY_TRIED, _LEAFY_KEPT = 4000, 150
_LEAFY_SHARE, _HEDGED_SHARE = 0.15, 0.25

type Lesson = tuple[Pixels, Targets]


class Lessons:
    """Each step's crops, and what the student should make of them."""

    def __init__(
        self, crowds: list[Example], nobody: list[Example], teacher: Model, config: TrainingConfig
    ) -> None:
        plain = config.model_copy(update={"empty_share": 0})
        close = plain.model_copy(update={"min_scale": 0.5})
        self._crowds, self._grounds, self._nobody = (
            CropSampler(examples, settings, distorted=lambda photo, _: photo)
            for examples, settings in ((crowds, plain), (nobody, close), (nobody, config))
        )
        # Ungated, so that the people of whom it is unsure are taught too.
        teacher, random = replace(teacher, min_peak=0), np.random.default_rng(0)
        crops = np.stack([self._crowds.crop(random).photo for _ in range(CALIBRATION_CROPS)])
        self._teacher = PixelCounter(replace(teacher, quantized=quantize(teacher, crops))).engine
        self._config = config
        self._cut_outs = [person for example in crowds for person in cut_outs(example)]
        self._phantoms: list[Pixels] = []
        self._leafy_crowds, self._foliage = (
            heapq.nlargest(_LEAFY_KEPT, (sampler.crop(random) for _ in range(_LEAFY_TRIED)), _leafiness)
            for sampler in (self._crowds, self._grounds)
        )

    def batches(self, student: Callable[[], Model], random: np.random.Generator) -> Iterator[Batch]:
        """Without end. `student` gives the model as it now is."""
        while True:
            self._find_phantoms(PixelCounter(student()).engine, random)
            yield from (self._batch(random) for _ in range(_STEPS_BETWEEN_SEARCHES))

    def _find_phantoms(self, engine: Engine, random: np.random.Generator) -> None:
        """Keep the scenes of nobody in which the student sees most people."""
        scenes = chain(self._phantoms, (self._empty_scene(random) for _ in range(_SCENES_TRIED)))
        self._phantoms = heapq.nlargest(_SCENES_KEPT, scenes, lambda scene: engine(scene[None])[0, 0].sum())

    def _batch(self, random: np.random.Generator) -> Batch:
        kinds, shares = (self._crowd, self._moved, self._empty), (_CROWD_SHARE, _MOVED_SHARE, _EMPTY_SHARE)
        drawn = random.choice(len(kinds), self._config.batch, p=shares)
        photos, targets = zip(*(kinds[kind](random) for kind in drawn), strict=True)
        stacked = Targets(*map(torch.stack, zip(*targets, strict=True)))
        everywhere = torch.ones_like(stacked.density)
        return Batch([], torch.from_numpy(np.stack(photos)), stacked, everywhere.bool(), everywhere)

    def _crowd(self, random: np.random.Generator) -> Lesson:
        """The teacher sees it clean, and the student does not."""
        leafy = random.random() < _LEAFY_SHARE
        crop = self._leafy_crowds[random.integers(_LEAFY_KEPT)] if leafy else self._crowds.crop(random)
        maps = torch.from_numpy(self._teacher(np.ascontiguousarray(crop.photo[None]))[0])
        targets = _joined(Targets(maps[0], maps[1], maps[2:]), self._targets(crop.people))
        photo = _not_green(crop.photo, random) if leafy else crop.photo.copy()
        if random.random() < _HEDGED_SHARE:
            # Or any texture just behind people would pass for the rest of their crowd.
            rows = random.integers(4, len(targets.density) // 2)
            hedge = _not_green(self._foliage[random.integers(_LEAFY_KEPT)].photo, random)
            hedge = hedge if random.random() < 0.6 else self._phantoms[random.integers(_SCENES_KEPT)]
            photo[: rows * CELL] = np.roll(hedge, random.integers(len(hedge)), axis=0)[: rows * CELL]
            targets.density[:rows] = targets.centres[:rows] = 0
        return _through_a_poor_camera(photo, random), targets

    def _moved(self, random: np.random.Generator) -> Lesson:
        ground, decoy = (np.ascontiguousarray(self._grounds.crop(random).photo) for _ in range(2))
        photo, heads = peopled(ground, decoy, self._cut_outs, random)
        return distort(photo, random), head_targets(heads, map_shape(*photo.shape[:2]))

    def _empty(self, random: np.random.Generator) -> Lesson:
        if random.random() < 0.5:
            scene = self._empty_scene(random)
        else:
            scene = self._phantoms[random.integers(_SCENES_KEPT)]
            # Shifted, so that none is learnt by heart.
            scene = np.roll(scene, random.integers(len(scene), size=2).tolist(), (0, 1))
        return np.flip(scene, 1) if random.random() < 0.5 else scene, self._targets(People.empty())

    def _empty_scene(self, random: np.random.Generator) -> Pixels:
        scene = np.rot90(self._nobody.crop(random).photo, random.choice([0, 0, 1, 2]))
        return _through_a_poor_camera(scene, random)

    def _targets(self, people: People) -> Targets:
        shape = map_shape(self._config.crop, self._config.crop)
        return head_targets(people.heads, shape, weights=head_weights(people, self._config.hidden))


def _leafiness(crop: Example) -> float:
    """The strength of the edges in its green parts."""
    red, green, blue = np.moveaxis(crop.photo.astype(np.float32), 2, 0)
    edges = np.abs(cv2.Laplacian(green, -1))
    return float((edges * ((green > 1.05 * red) & (green > 1.15 * blue))).mean())


def _not_green(photo: Pixels, random: np.random.Generator) -> Pixels:
    """So that leaves must be told from heads by their shapes."""
    return _grey(photo) if random.random() < 0.6 else np.ascontiguousarray(photo[..., random.permutation(3)])


def _grey(photo: Pixels) -> Pixels:
    return np.dstack([cv2.cvtColor(np.ascontiguousarray(photo), cv2.COLOR_RGB2GRAY)] * 3)


def _joined(taught: Targets, labelled: Targets) -> Targets:
    """Each misses people whom the other finds, so a neighbourhood gets the higher of their counts."""
    by_teacher, by_labels = (
        torch.from_numpy(cv2.GaussianBlur(each.density.numpy(), (0, 0), _NEIGHBOURHOOD)) + 1e-9
        for each in (taught, labelled)
    )
    share = by_labels / (by_labels + by_teacher)
    density = taught.density.lerp(labelled.density, share)
    sizes = taught.log_sizes.lerp(labelled.log_sizes, share * labelled.density / (density + 1e-9))
    density *= by_teacher.maximum(by_labels) / by_teacher.lerp(by_labels, share)
    return Targets(density, taught.centres.lerp(labelled.centres, share), sizes)


def _through_a_poor_camera(photo: Pixels, random: np.random.Generator) -> Pixels:
    photo = np.ascontiguousarray(photo)
    if (draw := random.random()) < _GREY_SHARE:
        photo = _grey(photo)
    elif draw < _GREY_SHARE + _TINTED_SHARE:
        photo = np.asarray(cv2.transform(photo, np.diag(random.uniform(0.7, 1.2, 3))))
    if random.random() < _DISTORTED_SHARE:
        photo = distort(photo, random)
    if random.random() > _POOR_LIGHT_SHARE:
        return photo
    gain, gamma = np.exp(random.uniform(np.log([0.3, 0.6]), np.log([1.1, 1.8])))
    dim = cv2.LUT(photo, (255 * gain * np.linspace(0, 1, 256) ** gamma).astype(np.float32))
    noise = random.standard_normal((*photo.shape[:2], random.choice([1, 3])), np.float32)
    return np.asarray((dim + random.uniform(0, 8 * gain**0.5) * noise).clip(0, 255), np.uint8)
