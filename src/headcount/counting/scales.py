"""Counting each head at the scale that suits it, so that there is no scale to set.

The network knows heads from about 3 to 40 px wide. It looks at the photo, at half its size, at a
quarter, and so on. A region belongs to the coarsest of these in which its heads are still large.
`whole_graph.py` does the same in ONNX, so change the two together.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from headcount.counting.peaks import LOWEST_SCORE, find_peaks
from headcount.geometry import CELL, Bools, Floats, Pixels, boxes_around, cells_of, paint_boxes

COARSEST_SIDE = 128
SHORTEST_HALVED = 8 * CELL
SURE_SCORE = 0.4
NEIGHBOURHOOD = 3  # In cells: widths are averaged, so that a crowd changes scale along one line.
VISIBLE_WIDTH = 3.5
LARGE_FOR_DENSITY = 10
LARGE_FOR_POINTS = 14  # Small neighbours merge at a coarse scale, which costs points but not density.
_NOBODY = 0.05  # People in a head's square.
# In head widths, from a head's centre.
HEAD = np.array([-0.8, -0.8, 0.8, 1.5], np.float32)
SURROUNDINGS = np.array([-3.5, -2.25, 3.5, 4.75], np.float32)


def pyramid(photo: Pixels) -> list[Pixels]:
    levels = [photo]
    while max(levels[-1].shape[:2]) > COARSEST_SIDE and min(levels[-1].shape[:2]) >= SHORTEST_HALVED:
        levels.append(np.asarray(cv2.resize(levels[-1], None, None, 0.5, 0.5, cv2.INTER_AREA)))
    return levels


def merge_levels(levels: Sequence[Floats], separation: float) -> tuple[Floats, Floats, Floats]:
    """From an engine's maps of a pyramid: the density, the heads, and every peak at any scale.

    Heads and peaks are (N, 5) rows of x, y, width, height and score.
    """
    peaks = [_peaks(maps, separation) for maps in levels]
    heads = [
        each[(each[:, 4] > LOWEST_SCORE) & (maps[0][cells_of(each[:, :2], maps[0].shape)] > 0)]
        for each, maps in zip(peaks, levels, strict=True)
    ]
    owned = [np.ones((*levels[0].shape[1:], 2), bool)]
    finer = np.zeros((0, 5), np.float32)
    for level in range(1, len(levels)):
        finer = _scaled(np.vstack([finer, heads[level - 1]]), 0.5)
        owned.append(_regions_that_suit(levels[level], heads[level], finer))

    density, taken = np.zeros((1, 1), np.float32), np.zeros((1, 1, 2), np.uint8)
    found = []
    for level in reversed(range(len(levels))):
        seen = levels[level][0]
        density, taken = doubled(density / 4, seen.shape), doubled(taken, seen.shape)
        own = owned[level] & (taken == 0)
        taken |= own
        density += seen * own[..., 0]
        found.append(_scaled(heads[level][own[..., 1][cells_of(heads[level][:, :2], seen.shape)]], 2**level))
    every_peak = np.vstack([_scaled(each, 2**level) for level, each in enumerate(peaks)])
    return density, _doubted_if_uncounted(np.vstack(found), density), every_peak


def _doubted_if_uncounted(heads: Floats, density: Floats) -> Floats:
    """A peak where the density holds nobody may be a head, but must not take a sure one's point."""
    uncounted = density[cells_of(heads[:, :2], density.shape)] * (heads[:, 2] / CELL) ** 2 < _NOBODY
    heads[uncounted, 4] = heads[uncounted, 4].clip(max=SURE_SCORE)
    return heads


def _peaks(maps: Floats, separation: float) -> Floats:
    density, centres, *log_sizes = maps
    points = find_peaks(centres, reach=separation * np.exp(log_sizes[0]))
    cells = cells_of(points, density.shape)
    heads = np.column_stack([points, *(np.exp(log_size[cells]) for log_size in log_sizes), centres[cells]])
    return np.asarray(heads, np.float32)


def _regions_that_suit(maps: Floats, heads: Floats, finer: Floats) -> Bools:
    """(H, W, 2): the regions in which this scale suits the density, and the points."""
    density, _, log_widths, _ = maps
    heads = heads[heads[:, 4] > SURE_SCORE]
    total, weight = (
        cv2.GaussianBlur(part, (0, 0), NEIGHBOURHOOD)[cells_of(heads[:, :2], density.shape)]
        for part in (density * log_widths, density)
    )

    def around(chosen: Bools, extent: Floats) -> Bools:
        return paint_boxes(density.shape, np.tile(heads[chosen, :2], 2) + heads[chosen, 2:3] * extent)

    def near(others: Floats) -> Bools:
        return paint_boxes(
            density.shape, boxes_around(others[:, :2], np.maximum(2 * others[:, 2:3], 2 * CELL))
        )

    large, larger = (total > np.log(width) * weight for width in (LARGE_FOR_DENSITY, LARGE_FOR_POINTS))
    # The far crowd behind somebody close is too small to show at this scale, and must not be lost.
    invisible = finer[(finer[:, 4] > SURE_SCORE) & (finer[:, 2] < VISIBLE_WIDTH)]
    for_density = around(large, SURROUNDINGS) & ~near(invisible) | around(large, HEAD)
    return np.dstack([for_density & ~near(heads[~large]), around(larger, HEAD) & ~near(heads[~larger])])


def _scaled(heads: Floats, factor: float) -> Floats:
    return heads * np.array([factor] * 4 + [1], np.float32)


def doubled(cells: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    doubled = cv2.resize(cells, None, None, 2, 2, cv2.INTER_NEAREST)[: shape[0], : shape[1]]
    missing = shape[0] - len(doubled), shape[1] - doubled.shape[1]
    return np.asarray(cv2.copyMakeBorder(doubled, 0, missing[0], 0, missing[1], cv2.BORDER_CONSTANT))
