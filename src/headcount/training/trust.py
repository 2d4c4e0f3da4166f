"""Where pseudo-labels are complete enough to learn from."""

import cv2
import numpy as np

from headcount.geometry import (
    CELL,
    Bools,
    Pixels,
    box_centres,
    box_sizes,
    cells_of,
    paint_boxes,
)
from headcount.labels import SURE_SCORE, Labels
from headcount.training.examples import Example

_WIDEST_GAP = np.ones((100 // CELL,) * 2, np.uint8)
_FRINGE = np.ones((36 // CELL,) * 2, np.uint8)


def trusted_example(photo: Pixels, labels: Labels, trust_width: float) -> Example:
    people, trusted = labels.people, trusted_region(labels, trust_width)
    # A counter's own finds must not be its floor, or it would count higher with every stage.
    unproven = (people.stages > 1) & ~trusted[cells_of(box_centres(people.heads), trusted.shape)]
    return Example(photo, people[~unproven], trusted)


def trusted_region(labels: Labels, trust_width: float) -> Bools:
    """Region map: all but the uncertain areas; there, what clear people cover or a counter confirms."""
    people = labels.people
    # Where a crowd is densest, in its gaps and at its far edge, the detector sees nothing at all.
    doubted = cv2.dilate(closed(labels.uncertain).view(np.uint8), _FRINGE) > 0
    clear = (box_sizes(people.boxes)[:, 0] >= trust_width) & (people.scores > SURE_SCORE)
    return np.asarray(~doubted | paint_boxes(doubted.shape, people.boxes[clear]) | labels.confirmed)


def closed(region: Bools) -> Bools:
    """A crowd's region with its gaps filled."""
    return np.asarray(cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_CLOSE, _WIDEST_GAP) > 0)
