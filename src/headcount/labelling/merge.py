"""Non-maximum suppression for crowds."""

from itertools import chain

import numpy as np
from scipy.spatial import KDTree

from headcount.geometry import Floats, Indices, box_centres, box_sizes, boxes_around, shared_areas
from headcount.labels import MASK_SHAPE, People

_BEYOND_DOUBT = 0.9


def guess_heads(boxes: Floats) -> Floats:
    """(N, 4) head boxes from person boxes alone."""
    width, height = box_sizes(boxes).T
    side = np.clip(np.maximum(0.45 * width, 0.14 * height), 0, np.minimum(width, 0.6 * height))
    centres = np.stack([boxes[:, 0] + width / 2, boxes[:, 1] + 0.55 * side], axis=1)
    return boxes_around(centres, side[:, None])


def suppress_by_heads(heads: Floats, priority: Floats, distance: float) -> Indices:
    """Indices that survive NMS, by falling priority.

    Two people are the same when their heads are within `distance` times the smaller head's width.
    IoU would not do: in a crowd, the boxes of different people overlap almost wholly.
    """
    centres, reach = box_centres(heads), distance * box_sizes(heads)[:, 0]
    neighbours = KDTree(centres).query_ball_point(centres, reach)
    kept = np.zeros(len(heads), bool)
    order = np.argsort(-priority, kind="stable")
    for person in order:
        rivals = np.array(neighbours[person])
        rivals = rivals[kept[rivals]]
        gaps = np.linalg.norm(centres[rivals] - centres[person], axis=1)
        kept[person] = not (gaps <= reach[rivals]).any()
    return order[kept[order]]


def merge_detections(boxes: Floats, scores: Floats, distance: float) -> Indices:
    """Indices of the boxes that are distinct people, and not second views or body parts."""
    order = suppress_by_heads(guess_heads(boxes), scores, distance)
    boxes, scores = boxes[order], scores[order]
    centres, sizes = box_centres(boxes), box_sizes(boxes)
    # Each kept box is checked only against the boxes within its own extent.
    neighbours = KDTree(centres).query_ball_point(centres, sizes.max(axis=1, initial=0), p=np.inf)
    covered = np.zeros(len(boxes))
    kept = np.zeros(len(boxes), bool)
    for person, (box, score) in enumerate(zip(boxes, scores, strict=True)):
        # The more of a box a surer person covers, the higher the score that it needs.
        kept[person] = score > 0.95 or covered[person] < min(score + 0.1, 0.85)
        if kept[person]:
            near = np.array(neighbours[person])
            share = shared_areas(boxes[near], box) / sizes[near].prod(axis=1)
            covered[near] = np.maximum(covered[near], share)
    return order[kept]


def on_masks(points: Floats, people: People) -> tuple[Indices, Indices]:
    """Each pair of a point and a person on whose mask it lies, as two parallel arrays."""
    sizes = box_sizes(people.boxes)
    nearby = KDTree(points).query_ball_point(box_centres(people.boxes), sizes.max(axis=1) / 2, p=np.inf)
    point = np.fromiter(chain.from_iterable(nearby), np.intp)
    person = np.arange(len(people)).repeat([len(found) for found in nearby])
    unit = (points[point] - people.boxes[person, :2]) / sizes[person]
    inside = np.flatnonzero(((unit >= 0) & (unit < 1)).all(axis=1))
    columns, rows = (unit[inside] * MASK_SHAPE[::-1]).astype(int).T
    covered = inside[people.masks[person[inside], rows, columns] > 127]
    return point[covered], person[covered]


def body_parts(people: People) -> Indices:
    """Those whose head lies on a surer person's mask. Close up, a detector takes a sleeve for somebody."""
    part, whole = on_masks(box_centres(people.heads), people)
    return part[people.scores[part] < np.minimum(people.scores[whole], _BEYOND_DOUBT)]
