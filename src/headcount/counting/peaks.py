"""Heads from the network's maps."""

import cv2
import numpy as np

from headcount.data.arrays import CELL, Floats

_LOWEST_SCORE = 0.05


def find_peaks(scores: Floats, most: int) -> Floats:
    """(N, 2) positions, in pixels and strongest first, of up to `most` local maxima of a map."""
    highest = cv2.dilate(scores, np.ones((3, 3), np.uint8))
    rows, columns = np.nonzero((scores == highest) & (scores > _LOWEST_SCORE))
    strongest = np.argsort(-scores[rows, columns], kind="stable")[:most]
    rows, columns = rows[strongest], columns[strongest]
    steps = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    around = np.pad(scores, 1)[rows[:, None] + 1 + steps[:, 1], columns[:, None] + 1 + steps[:, 0]]
    shift = around @ steps / around.sum(axis=1, keepdims=True)
    return np.asarray((np.stack([columns, rows], axis=1) + 0.5 + shift) * CELL, np.float32)
