"""AdaSEEM's adaptive zoom: look again, closer, wherever a patch is still uncertain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise

import numpy as np

from headcount.config import LabellingConfig
from headcount.geometry import (
    CELL,
    Bools,
    Floats,
    Indices,
    Pixels,
    box_centres,
    box_sizes,
    boxes_around,
    map_shape,
    paint_boxes,
    resize,
)
from headcount.labelling.detector import PersonDetector
from headcount.labelling.merge import guess_heads, merge_detections
from headcount.labelling.uncertainty import uncertain_region
from headcount.labelling.votes import Ballot, clearness, tally

_MARGIN = 0.125  # Context on each side of a patch, as a share of it.
_UNCONDITIONAL_LEVELS = 2  # A coarse view misses small people without a trace.
_SATURATED = 12  # COCO labels at most about this many people one by one, and detectors follow it.
_SMALL = 0.06  # Boxes narrower than this share of their tile are unreliable.
_WEAK_SCORE = 0.15
_SURE_SCORE = 0.9


@dataclass(frozen=True)
class Sightings:
    boxes: Floats
    scores: Floats
    uncertain: Bools


@dataclass(frozen=True)
class _View:
    """What the detector saw in one tile, in photo pixels."""

    people: Ballot
    crowds: Floats
    """Boxes around people that it could not tell apart."""
    doubts: Floats
    """Areas that deserve a closer look."""


def find_people(
    photos: Sequence[Pixels], detector: PersonDetector, config: LabellingConfig
) -> list[Sightings]:
    """For each photo, person boxes from ever smaller patches, merged, and the regions left uncertain."""
    going = searches = [_Search(photo, config) for photo in photos]
    for level in count():
        if not (going := [search for search in going if search.zoom_to(level)]):
            break
        for size in dict.fromkeys(search.input_size for search in going):
            alike = [search for search in going if search.input_size == size]
            found = iter(detector(tile for search in alike for tile in search.tiles()))
            for search in alike:
                search.note(found)
    return [_conclude(search.ballots, search.crowded, config) for search in searches]


class _Search:
    """One photo's zoom, a level at a time, so that the tiles of several photos can share a batch."""

    def __init__(self, photo: Pixels, config: LabellingConfig) -> None:
        self._photo, self._config, self._frame = photo, config, np.array(photo.shape[1::-1])
        self._doubted, self.crowded = np.zeros((2, *map_shape(*photo.shape[:2])), bool)
        self.ballots: list[Ballot] = []

    def zoom_to(self, level: int) -> bool:
        """Choose this level's patches. Returns whether there are any."""
        config, frame, side = self._config, self._frame, self._frame.max() / 2**level
        if level > 0 and side < 0.75 * config.min_patch:
            return False
        self._patches = [
            patch
            for patch in _patches(frame[1], frame[0], side)
            if level <= _UNCONDITIONAL_LEVELS or self._doubted[_cells(patch)].mean() > config.tau
        ]
        size = self._size = np.minimum(round(side * (1 + 2 * _MARGIN)), frame)
        self._corners = [
            np.clip((each[:2] + each[2:] - size) // 2, 0, frame - size) for each in self._patches
        ]
        # With a shorter side, DETR's boxes slip down by about a head.
        short_side = max(size.min(), size.max() // 2)
        self.input_size = tuple(np.maximum(size * config.detector_size // short_side, 32).tolist())
        return bool(self._patches)

    def tiles(self) -> Iterator[Pixels]:
        width, height = self._size
        return (
            resize(self._photo[y : y + height, x : x + width], *self.input_size) for x, y in self._corners
        )

    def note(self, found: Iterator[tuple[Floats, Floats]]) -> None:
        """Take the detector's answer to each of its tiles from `found`."""
        for patch, corner in zip(self._patches, self._corners, strict=True):
            view = _interpret(*next(found), corner, self._size, self._frame, self._config.min_score)
            self.ballots.append(view.people)
            cells = _cells(patch)
            self._doubted[cells] = _paint_patch(patch, np.vstack([view.crowds, view.doubts]))
            # A closer look that sees nobody clearly has not resolved the crowd.
            self.crowded[cells] &= not (view.people.scores > _SURE_SCORE).any()
            self.crowded[cells] |= _paint_patch(patch, view.crowds)


def _patches(height: int, width: int, side: float) -> list[Indices]:
    """An even grid of boxes of about `side` pixels, on cell borders."""
    rows, columns = (
        np.linspace(0, cells, max(1, int(np.ceil(cells * CELL / side - 0.1))) + 1).round() * CELL
        for cells in map_shape(height, width)
    )
    return [np.array([x0, y0, x1, y1], np.intp) for y0, y1 in pairwise(rows) for x0, x1 in pairwise(columns)]


def _cells(patch: Indices) -> tuple[slice, slice]:
    x0, y0, x1, y1 = patch // CELL
    return slice(y0, y1), slice(x0, x1)


def _paint_patch(patch: Indices, boxes: Floats) -> Bools:
    x0, y0, x1, y1 = patch
    return paint_boxes(map_shape(y1 - y0, x1 - x0), boxes - np.array([x0, y0, x0, y0], np.float32))


def _interpret(
    unit_boxes: Floats, scores: Floats, corner: Indices, size: Indices, frame: Indices, min_score: float
) -> _View:
    unit_boxes, scores = unit_boxes[scores > _WEAK_SCORE], scores[scores > _WEAK_SCORE]
    boxes = (unit_boxes * np.tile(size, 2) + np.tile(corner, 2)).astype(np.float32)
    width, height = box_sizes(boxes).T
    wide = width > 0.3 * size.max()
    crowd = (width > 1.5 * height) | (wide & (scores < 0.93))
    # A box cut at the bottom still shows its head; the other cuts are seen whole in another tile.
    cut = (unit_boxes[:, :2] < 0.01) & (corner > 0)
    cut[:, 0] |= (unit_boxes[:, 2] > 0.99) & (corner[0] + size[0] < frame[0])
    person = ~crowd & ~cut.any(axis=1) & (np.minimum(width, height) >= 2)
    small = width < _SMALL * size.max()
    likely = ~crowd & (scores > min_score)
    doubtful = ~crowd & (small | (likely.sum() >= _SATURATED))
    heads = guess_heads(boxes[doubtful])
    return _View(
        Ballot(np.hstack([corner, corner + size], dtype=np.float32), boxes[person], scores[person]),
        # With few people in view, a wide box is a part of somebody close.
        crowds=boxes[crowd & wide & (likely.sum() >= _SATURATED // 2)],
        doubts=boxes_around(box_centres(heads), 4 * box_sizes(heads)),
    )


def _conclude(ballots: list[Ballot], crowded: Bools, config: LabellingConfig) -> Sightings:
    boxes, scores = tally(ballots)
    kept = merge_detections(boxes, scores, config.nms_distance)
    kept = kept[scores[kept] > _WEAK_SCORE]
    boxes, scores = boxes[kept], scores[kept]
    # At the photo's top edge, the head may well be out of the frame.
    headed = boxes[:, 1] > 1
    sureness = headed * scores * clearness(box_sizes(boxes)[:, 0], ballots[-1].tile[None])
    uncertain = uncertain_region(box_centres(guess_heads(boxes)), sureness, crowded)
    person = headed & (scores > config.min_score)
    return Sightings(boxes[person], scores[person], uncertain)
