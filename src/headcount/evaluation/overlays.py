"""Labels and predictions drawn over their photo."""

import cv2
import numpy as np

from headcount.counting.counter import Crowd
from headcount.data.arrays import CELL, Bytes, Floats, box_centres, box_sizes, boxes_around, resize
from headcount.data.labels import ANNOTATED, Labels

_STAGE_COLOURS = {ANNOTATED: (255, 255, 255), 1: (0, 230, 118), 2: (0, 176, 255), 3: (255, 234, 0)}
_UNCERTAIN_COLOUR = (255, 23, 68)
_HEAD_COLOUR = (255, 234, 0)


def draw_labels(photo: Bytes, labels: Labels) -> Bytes:
    """Masks and heads in the colour of the stage that found them, and uncertain regions in red."""
    height, width = photo.shape[:2]
    uncertain = (labels.uncertain & ~labels.confirmed).repeat(CELL, axis=0).repeat(CELL, axis=1)
    tint = photo.copy()
    tint[uncertain[:height, :width]] = _UNCERTAIN_COLOUR
    people = labels.people
    for box, mask, stage in zip(_whole_pixels(people.boxes, photo), people.masks, people.stages, strict=True):
        area = tint[box[1] : box[3], box[0] : box[2]]
        if area.size:
            area[cv2.resize(mask, area.shape[1::-1]) > 127] = _STAGE_COLOURS[stage]
    canvas = np.asarray(cv2.addWeighted(photo, 0.7, tint, 0.3, 0), np.uint8)
    for stage, colour in _STAGE_COLOURS.items():
        _draw_boxes(canvas, people.heads[people.stages == stage], colour)
    return canvas


def draw_crowd(photo: Bytes, crowd: Crowd) -> Bytes:
    """A box around each head, and the count in a corner."""
    canvas = photo.copy()
    _draw_boxes(canvas, crowd.boxes, _HEAD_COLOUR)
    text, scale = f"{crowd.count:.0f}", max(max(photo.shape) / 900, 0.5)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 2)
    cv2.rectangle(canvas, (0, 0), (width + 16, height + 16), (0, 0, 0), cv2.FILLED)
    cv2.putText(canvas, text, (8, height + 8), cv2.FONT_HERSHEY_SIMPLEX, scale, _HEAD_COLOUR, 2, cv2.LINE_AA)
    return canvas


def blur_heads(photo: Bytes, heads: Floats) -> Bytes:
    canvas = photo.copy()
    for x0, y0, x1, y1 in _whole_pixels(boxes_around(box_centres(heads), 1.4 * box_sizes(heads)), photo):
        if x1 > x0 and y1 > y0:
            canvas[y0:y1, x0:x1] = resize(resize(photo[y0:y1, x0:x1], 3, 3), x1 - x0, y1 - y0)
    return canvas


def _whole_pixels(boxes: Floats, photo: Bytes) -> list[list[int]]:
    corners: list[list[int]] = boxes.round().clip(0, photo.shape[1::-1] * 2).astype(int).tolist()
    return corners


def _draw_boxes(canvas: Bytes, boxes: Floats, colour: tuple[int, int, int]) -> None:
    for x0, y0, x1, y1 in _whole_pixels(boxes, canvas):
        cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, 1 + max(canvas.shape) // 2000)
