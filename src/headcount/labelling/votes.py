"""Tiles vote on each person.

A detector is often sure of a sleeve or a chair in one tile, and of nothing there in the next. So a
person's score is the mean over every tile that shows them well, with a zero from each that missed them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from headcount.geometry import Bools, Floats, Indices, box_centres, box_sizes, shared_areas
from headcount.labelling.merge import guess_heads

_SAME_PERSON = 0.3  # An IoU.
_SPECK_TO_CLEAR = (0.05, 0.15)  # A box's width, as a share of its tile.
_LEAST_CLEAR = 0.02
_EDGE = 0.02


class Ballot(NamedTuple):
    """The people seen in one tile, in photo pixels."""

    tile: Floats
    boxes: Floats
    scores: Floats


def tally(ballots: Sequence[Ballot]) -> tuple[Floats, Floats]:
    """(N, 4) boxes, each the mean of one person's sightings, and their (N,) scores."""
    tiles = np.stack([ballot.tile for ballot in ballots])
    boxes = np.vstack([ballot.boxes for ballot in ballots])
    scores = np.concatenate([ballot.scores for ballot in ballots])
    voters = np.arange(len(ballots)).repeat([len(ballot.boxes) for ballot in ballots])
    weights = scores * clearness(box_sizes(boxes)[:, 0], tiles[voters])
    people = []
    for same in _sightings(boxes, weights, voters, tiles[voters, 3]):
        box = _mean_box(boxes[same], weights[same] ** 2, tiles[voters[same]])
        showing = _show(tiles, box)
        showing[voters[same]] = True
        say = clearness(box[2] - box[0], tiles)
        people.append([*box, scores[same] @ say[voters[same]] / say[showing].sum()])
    rows = np.array(people, np.float32).reshape(-1, 5)
    return rows[:, :4], rows[:, 4]


def clearness(widths: Floats, tiles: Floats) -> Floats:
    """How well each tile shows a person this wide, up to 1. Its vote counts that much."""
    shares = widths / box_sizes(tiles).max(axis=1)
    return np.interp(shares, _SPECK_TO_CLEAR, (_LEAST_CLEAR, 1)).astype(np.float32)


def _sightings(boxes: Floats, weights: Floats, voters: Indices, bottoms: Floats) -> list[Indices]:
    """The boxes of each person. Those of one tile are different people."""
    heads = box_centres(guess_heads(boxes))
    neighbours = KDTree(heads).query_ball_point(heads, 1.5 * box_sizes(boxes)[:, 0], return_sorted=True)
    free, groups = np.ones(len(boxes), bool), []
    for first in np.argsort(-weights, kind="stable"):
        if not free[first]:
            continue
        near = np.array(neighbours[first])
        near = near[free[near] & (voters[near] != voters[first])]
        overlaps = _overlaps(boxes[first], boxes[near], np.minimum(bottoms[near], bottoms[first]))
        near = near[np.argsort(-overlaps, kind="stable")[: (overlaps > _SAME_PERSON).sum()]]
        groups.append(np.append(near[np.unique(voters[near], return_index=True)[1]], first))
        free[groups[-1]] = False
    return groups


def _overlaps(box: Floats, others: Floats, bottoms: Floats) -> Floats:
    """IoUs of what lies above `bottoms`, where one of the two tiles ends."""
    pairs = np.stack(np.broadcast_arrays(box, others))
    pairs[..., 3] = np.minimum(pairs[..., 3], bottoms)
    shared = shared_areas(*pairs)
    areas = (pairs[..., 2:] - pairs[..., :2]).clip(0).prod(axis=2).sum(axis=0)
    return np.asarray(shared / (areas - shared + 1e-6))


def _mean_box(boxes: Floats, weights: Floats, tiles: Floats) -> Floats:
    box = weights @ boxes / weights.sum()
    whole = boxes[:, 3] < tiles[:, 3] - _EDGE * box_sizes(tiles)[:, 1]
    box[3] = np.average(boxes[whole, 3], weights=weights[whole]) if whole.any() else boxes[:, 3].max()
    return np.asarray(box)


def _show(tiles: Floats, box: Floats) -> Bools:
    """The tiles that hold a person's head and shoulders."""
    x0, y0, x1, y1 = box
    margin = _EDGE * box_sizes(tiles).max(axis=1)
    left, top, right, bottom = tiles.T
    return np.asarray(
        ((x0 > left + margin) | (left == 0))
        & ((y0 > top + margin) | (top == 0))
        & ((x1 < right - margin) | (right == right.max()))
        & (min(y1, y0 + x1 - x0) <= bottom)
    )
