"""Finding the crowds in which the detector saw nobody at all.

They pass for background, and would teach the counter that dense crowds are empty. A linear probe on
ImageNet features learns what this run's crowds look like, and is too simple to learn the mistakes.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
import torch
from torch.nn import functional

from headcount.counting.networks import build_backbone
from headcount.data.arrays import (
    CELL,
    Bools,
    Bytes,
    box_centres,
    box_sizes,
    boxes_around,
    paint_boxes,
    rescale,
)
from headcount.hardware import best_device, fastest_dtype, fold_batch_norms, network_input
from headcount.progress import track
from headcount.training.examples import Example
from headcount.training.trust import SURE_SCORE

_LONGEST_SIDE = 2048
_CROWD_WIDTH = 48  # Wider people show what a person looks like, and not a crowd.
_MOST_PHOTOS = 100
_CELLS_A_PHOTO = 300
_FEWEST_CELLS = 20
_RIDGE = 10
_ROUNDS = 3
_CROWD_OVER = -0.1
_EMPTY_UNDER = -0.4
_FRINGE = np.ones((44 // CELL,) * 2, np.uint8)


class Features:
    def __init__(self, backbone: str) -> None:
        self._device = best_device()
        self._dtype = fastest_dtype(self._device)
        self._network = build_backbone(backbone, pretrained=True, strides=(8, 16, 32)).eval()
        fold_batch_norms(self._network)
        self._network.to(self._device, self._dtype, memory_format=torch.channels_last)

    @torch.inference_mode()
    def __call__(self, photo: Bytes) -> torch.Tensor:
        """(H / 16, W / 16, C)"""
        photo = rescale(photo, min(_LONGEST_SIDE / max(photo.shape), 1))
        fine, middle, coarse = self._network(network_input(photo[None], self._device, self._dtype))
        size = middle.shape[2:]
        levels = (
            functional.adaptive_avg_pool2d(fine, size),
            middle,
            functional.interpolate(coarse, size, mode="bilinear"),
        )
        return torch.cat(levels, dim=1)[0].permute(1, 2, 0).float().cpu()


def revise_trust(examples: Sequence[Example], backbone: str) -> list[Example]:
    """Distrust the background that looks like a crowd, and trust what is plainly background."""
    features, random = Features(backbone), np.random.default_rng(0)
    samples = [_sample(features(each.photo), each, random) for each in examples[:_MOST_PHOTOS]]
    cells, is_crowd = (torch.cat(parts) for parts in zip(*samples, strict=True))
    if min(int(is_crowd.sum()), int((~is_crowd).sum())) < _FEWEST_CELLS:
        return list(examples)
    weights, bias = _fit(cells, is_crowd)
    checked = []
    for example in track(examples, "Looking for missed crowds"):
        scores = cv2.GaussianBlur((features(example.photo) @ weights + bias).numpy(), (0, 0), 1)
        scores = cv2.resize(scores, example.trusted.shape[::-1])
        checked.append(replace(example, trusted=_revised_trust(example, scores)))
    return checked


def _sample(
    features: torch.Tensor, example: Example, random: np.random.Generator
) -> tuple[torch.Tensor, torch.Tensor]:
    """Some cells of crowd and of background, and which are crowd."""
    people, shape = example.people, example.trusted.shape
    heads = people.heads[box_sizes(people.boxes)[:, 0] < _CROWD_WIDTH]
    crowd, background = (
        cv2.resize(region.astype(np.float32), features.shape[1::-1], interpolation=cv2.INTER_AREA).ravel()
        for region in (
            paint_boxes(shape, boxes_around(box_centres(heads), 2 * box_sizes(heads))),
            example.trusted & ~paint_boxes(shape, people.boxes),
        )
    )
    chosen = random.permutation(np.flatnonzero((crowd > 0.4) | (background > 0.99)))[:_CELLS_A_PHOTO]
    return features.flatten(0, 1)[chosen], torch.from_numpy(crowd[chosen] > 0.4)


def _fit(cells: torch.Tensor, is_crowd: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Ridge regression to +1 and -1. Each round leaves out the background that looks like crowd."""
    mean, spread = cells.mean(0), cells.std(0) + 1e-3
    cells = functional.pad((cells - mean) / spread, (0, 1), value=1)
    background = ~is_crowd
    for _ in range(_ROUNDS):
        shares = (is_crowd / is_crowd.sum() + background / background.sum().clamp(min=1)) / 2
        gram = (cells.T * shares) @ cells + _RIDGE * torch.eye(cells.shape[1])
        solution = torch.linalg.solve(gram, cells.T @ (shares * (2 * is_crowd - 1)))
        background = ~is_crowd & (cells @ solution < 0)
    weights = solution[:-1] / spread
    return weights, solution[-1] - mean @ weights


def _revised_trust(example: Example, scores: np.ndarray) -> Bools:
    people, sizes, shape = example.people, box_sizes(example.people.boxes), scores.shape
    near_people = paint_boxes(shape, boxes_around(box_centres(people.boxes), sizes + sizes[:, :1]))
    missed = cv2.dilate(((scores > _CROWD_OVER) & ~near_people).view(np.uint8), _FRINGE) > 0
    covered = paint_boxes(shape, people.boxes[people.scores > SURE_SCORE])
    empty = (scores < _EMPTY_UNDER) & ~paint_boxes(shape, boxes_around(box_centres(people.heads), 48.0))
    return np.asarray(example.trusted & (covered | ~missed) | empty)
