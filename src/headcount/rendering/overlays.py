"""Labels and predictions drawn over their photo."""

from collections.abc import Collection

import cv2
import numpy as np
from numpy.typing import ArrayLike

from headcount.counting.counter import Crowd, as_text
from headcount.errors import HeadcountError
from headcount.geometry import CELL, Floats, Pixels, box_centres, box_sizes, boxes_around, resize
from headcount.labels import ANNOTATED, Labels

Colour = tuple[int, int, int]

_STAGE_COLOURS = {ANNOTATED: (255, 255, 255), 1: (0, 230, 118), 2: (0, 176, 255), 3: (255, 234, 0)}
_ALARM_COLOUR = (255, 23, 68)
_ZONE_COLOUR = (0, 229, 255)
_HEAD_COLOUR = (255, 234, 0)
_LAYERS = ("boxes", "points", "heat")
_BLURRED = 1.8  # In head widths: the counter's boxes are rough.
_HEAT_CELLS = 256
_HOTTEST = 0.1  # People in one such cell.


def draw_labels(photo: Pixels, labels: Labels) -> Pixels:
    """Masks and heads in the colour of the stage that found them, and uncertain regions in red."""
    height, width = photo.shape[:2]
    uncertain = (labels.uncertain & ~labels.confirmed).repeat(CELL, axis=0).repeat(CELL, axis=1)
    tint = photo.copy()
    tint[uncertain[:height, :width]] = _ALARM_COLOUR
    people = labels.people
    for box, mask, stage in zip(_whole_pixels(people.boxes, photo), people.masks, people.stages, strict=True):
        area = tint[box[1] : box[3], box[0] : box[2]]
        if area.size:
            area[cv2.resize(mask, area.shape[1::-1]) > 127] = _STAGE_COLOURS[stage]
    canvas = np.asarray(cv2.addWeighted(photo, 0.7, tint, 0.3, 0), np.uint8)
    for stage, colour in _STAGE_COLOURS.items():
        _draw_boxes(canvas, people.heads[people.stages == stage], colour)
    return canvas


def parse_layers(text: str) -> set[str]:
    layers = set(text.lower().replace(",", " ").split()) - {"none"}
    if unknown := layers - set(_LAYERS):
        raise HeadcountError(f"cannot draw '{min(unknown)}'; choose from {', '.join(_LAYERS)}, or none")
    return layers


def draw_outline(canvas: Pixels, polygon: ArrayLike, caption: str, *, alarm: bool) -> None:
    colour = _ALARM_COLOUR if alarm else _ZONE_COLOUR
    corners = np.clip(polygon, -(2**20), 2**20).round().astype(np.int32)
    cv2.polylines(canvas, [corners], True, colour, 2 * _thickness(canvas), cv2.LINE_AA)
    _write(canvas, caption, np.array([corners[:, 0].mean(), corners[:, 1].min()]), colour)


def draw_crowd(
    photo: Pixels, crowd: Crowd, layers: Collection[str] = ("boxes",), count: float | None = None
) -> Pixels:
    """The chosen layers, and in a corner the count, which is the crowd's own by default."""
    canvas = _with_heat(photo, crowd.density) if "heat" in layers and crowd.status == "ok" else photo.copy()
    if "boxes" in layers:
        _draw_boxes(canvas, crowd.boxes, _HEAD_COLOUR)
    if "points" in layers:
        draw_points(canvas, crowd.points, _ALARM_COLOUR)
    _write(
        canvas,
        as_text(crowd.count if count is None else count, crowd.status, ".0f"),
        np.zeros(2),
        _HEAD_COLOUR,
    )
    return canvas


def draw_points(canvas: Pixels, points: Floats, colour: Colour) -> None:
    for point in points.astype(int).tolist():
        cv2.circle(canvas, point, 2 * _thickness(canvas), colour, cv2.FILLED, cv2.LINE_AA)


def blur_heads(photo: Pixels, heads: Floats) -> Pixels:
    """Each box is blurred from what is blurred already, so that a small one brings back no detail."""
    canvas = photo.copy()
    for x0, y0, x1, y1 in _whole_pixels(boxes_around(box_centres(heads), _BLURRED * box_sizes(heads)), photo):
        if x1 > x0 and y1 > y0:
            canvas[y0:y1, x0:x1] = resize(resize(canvas[y0:y1, x0:x1], 3, 3), x1 - x0, y1 - y0)
    return canvas


def _whole_pixels(boxes: Floats, photo: Pixels) -> list[list[int]]:
    corners: list[list[int]] = boxes.round().clip(0, photo.shape[1::-1] * 2).astype(int).tolist()
    return corners


def _draw_boxes(canvas: Pixels, boxes: Floats, colour: Colour) -> None:
    for x0, y0, x1, y1 in _whole_pixels(boxes, canvas):
        cv2.rectangle(canvas, (x0, y0), (x1, y1), colour, _thickness(canvas))


def _thickness(canvas: Pixels) -> int:
    return 1 + int(max(canvas.shape)) // 1500


def _write(canvas: Pixels, text: str, centre: np.ndarray, colour: Colour) -> None:
    """Text on a black plate, moved into the picture if need be."""
    font, scale = cv2.FONT_HERSHEY_SIMPLEX, max(max(canvas.shape) / 1200, 0.5)
    plate = np.add(cv2.getTextSize(text, font, scale, 2)[0], 16)
    x, y = corner = np.minimum(centre - plate / 2, canvas.shape[1::-1] - plate).clip(0).astype(int).tolist()
    cv2.rectangle(canvas, corner, (corner + plate).tolist(), (0, 0, 0), cv2.FILLED)
    cv2.putText(canvas, text, (x + 8, y + int(plate[1]) - 8), font, scale, colour, 2, cv2.LINE_AA)


def _with_heat(photo: Pixels, density: Floats) -> Pixels:
    """The scale depends on the photo's size alone, so that the frames of a video compare."""
    share = min(_HEAT_CELLS / max(density.shape), 1)
    coarse = cv2.resize(
        density,
        np.ceil(np.multiply(density.shape[::-1], share)).astype(int).tolist(),
        None,
        0,
        0,
        cv2.INTER_AREA,
    )
    heat = np.sqrt(cv2.GaussianBlur(coarse / share**2, (0, 0), 2) / _HOTTEST).clip(0, 1)[..., None]
    colours = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    opacity = np.minimum(3 * heat, 0.65).repeat(3, axis=2)
    size = photo.shape[1::-1]
    canvas = cv2.resize((255 * (1 - opacity)).astype(np.uint8), size)
    cv2.multiply(photo, canvas, canvas, 1 / 255)
    return np.asarray(cv2.add(canvas, cv2.resize((colours * opacity).astype(np.uint8), size), canvas))
