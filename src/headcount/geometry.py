"""Array types, and the geometry that every step shares.

Coordinates are pixels of the upright photo, x to the right and y down. A pixel's centre is at
its index plus one half. Boxes are rows of (x0, y0, x1, y1).
"""

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Floats = NDArray[np.float32]
Bools = NDArray[np.bool_]
Indices = NDArray[np.intp]

CELL = 4
"""Side, in pixels, of one cell of a region map or a density map."""
GREY = 118
"""Pads a photo: a network sees about zero there."""


def map_shape(height: int, width: int) -> tuple[int, int]:
    return -(-height // CELL), -(-width // CELL)


def resize(photo: Pixels, width: int, height: int) -> Pixels:
    """Resize without aliasing."""
    method = cv2.INTER_AREA if width < photo.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(photo, (max(width, 1), max(height, 1)), interpolation=method))


def rescale(photo: Pixels, factor: float) -> Pixels:
    return resize(photo, round(photo.shape[1] * factor), round(photo.shape[0] * factor))


def box_sizes(boxes: Floats) -> Floats:
    """(N, 2) widths and heights."""
    return boxes[:, 2:] - boxes[:, :2]


def box_centres(boxes: Floats) -> Floats:
    return (boxes[:, :2] + boxes[:, 2:]) / np.float32(2)


def boxes_around(centres: Floats, sizes: NDArray[np.floating] | float) -> Floats:
    return np.hstack([centres - sizes / 2, centres + sizes / 2], dtype=np.float32)


def shared_areas(boxes: Floats, others: Floats) -> Floats:
    """(N,) the area of each pair's intersection. Either side may be a single box."""
    sides = np.minimum(boxes[..., 2:], others[..., 2:]) - np.maximum(boxes[..., :2], others[..., :2])
    return np.asarray(sides.clip(0).prod(axis=-1))


def paint_boxes(shape: tuple[int, ...], boxes: Floats) -> Bools:
    """A region map that is true in every cell that a box touches."""
    painted = np.zeros(shape, bool)
    corners = np.hstack([np.floor(boxes[:, :2] / CELL), np.ceil(boxes[:, 2:] / CELL)])
    for x0, y0, x1, y1 in corners.clip(0).astype(int):
        painted[y0:y1, x0:x1] = True
    return painted


def cells_of(points: Floats, shape: tuple[int, ...]) -> tuple[Indices, Indices]:
    """The (rows, columns) of a map under each point; points outside take the nearest cell."""
    columns, rows = (points // CELL).astype(np.intp).T
    return rows.clip(0, shape[0] - 1), columns.clip(0, shape[1] - 1)
