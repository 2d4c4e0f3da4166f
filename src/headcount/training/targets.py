"""What the network should output for a crop."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial import KDTree

from headcount.geometry import CELL, Floats, box_centres, box_sizes, paint_boxes
from headcount.labels import People
from headcount.training.examples import Example

_SIGMA_PER_WIDTH = 0.25
_SIGMA_RANGE = (2.0, 12.0)
_FIXED_SIGMA = 4.0
_CROWDED_WITHIN = 3  # In head widths, from the nearest head.
_SEATED_TO_STANDING = (2, 4)  # How much of a person shows, in head widths.


class Targets(NamedTuple):
    density: torch.Tensor
    """(H, W): a Gaussian the size of each head, summing to its weight even at the border."""
    centres: torch.Tensor
    """(H, W): the same Gaussians, peaking at one."""
    log_sizes: torch.Tensor
    """(2, H, W): the size of the head that owns each cell."""


def head_weights(people: People, hidden: float) -> Floats:
    """(N,) how many people each stands for.

    People who stand close hide others from the labeller. Rows of seats are built to hide nobody.
    """
    centres, widths = box_centres(people.heads), box_sizes(people.heads)[:, 0]
    crowded = KDTree(centres).query(centres, [2])[0][:, 0] < _CROWDED_WITHIN * widths
    standing = np.interp(box_sizes(people.boxes)[:, 1] / widths, _SEATED_TO_STANDING, (0, 1))
    # Annotations leave nobody out, and a re-prompted person is one of those who were hidden.
    return np.asarray(1 + hidden * standing * crowded * (people.stages == 1), np.float32)


def head_targets(
    heads: Floats, shape: tuple[int, ...], head_sized: bool = True, weights: Floats | float = 1
) -> Targets:
    """Maps of `shape` cells for (N, 4) head boxes."""
    centres, sizes = torch.from_numpy(box_centres(heads)), torch.from_numpy(box_sizes(heads))
    sigmas = (_SIGMA_PER_WIDTH * sizes[:, :1]).clamp(*_SIGMA_RANGE) if head_sized else _FIXED_SIGMA
    rows, columns = (
        (-0.5 * (((torch.arange(length) + 0.5) * CELL - centres[:, axis, None]) / sigmas) ** 2).softmax(1)
        for length, axis in zip(shape, (1, 0), strict=True)
    )
    # Far tails are denormal numbers, which make the products below many times slower.
    rows, columns = rows.where(rows > 1e-8, 0), columns.where(columns > 1e-8, 0)
    density = rows.T * torch.as_tensor(weights) @ columns
    rows, columns = rows / rows.amax(1, keepdim=True), columns / columns.amax(1, keepdim=True)
    peaks = rows.T @ columns
    log_sizes = (rows.T * sizes.clamp(min=1).log().T[:, None]) @ columns / peaks.clamp(min=1e-12)
    return Targets(density, ((rows**2).T @ columns**2).clamp(max=1), log_sizes)


def head_masks(crops: Sequence[Example]) -> torch.Tensor:
    """(B, H, W): one in each cell that a head's box touches."""
    return torch.from_numpy(
        np.stack([paint_boxes(crop.trusted.shape, crop.people.heads) for crop in crops])
    ).float()


def person_masks(people: People, shape: tuple[int, ...], stride: int) -> torch.Tensor:
    """(N, *shape): the share of each cell of `stride` pixels that each person's mask covers."""
    masks = torch.from_numpy(np.ascontiguousarray(people.masks)) / 255
    boxes = torch.from_numpy(people.boxes) / stride
    rows = _overlaps(boxes[:, 1], boxes[:, 3], masks.shape[1], shape[0])
    columns = _overlaps(boxes[:, 0], boxes[:, 2], masks.shape[2], shape[1])
    return rows @ masks @ columns.mT


def _overlaps(starts: torch.Tensor, ends: torch.Tensor, parts: int, cells: int) -> torch.Tensor:
    """(N, cells, parts): how much of each cell lies in each equal part of each span."""
    edges = torch.lerp(starts[:, None], ends[:, None], torch.linspace(0, 1, parts + 1))[:, None]
    cell = torch.arange(cells)[:, None]
    return (edges[..., 1:].minimum(cell + 1) - edges[..., :-1].maximum(cell)).clamp(min=0)
