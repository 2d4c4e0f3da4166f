"""What is drawn on a camera's picture, fitted to a frame of any size."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from headcount.errors import HeadcountError
from headcount.geometry import CELL, GREY, Bools, Floats, Pixels, map_shape
from headcount.runtime.progress import log

if TYPE_CHECKING:
    from headcount.sites.camera import Camera, Point, Size

_MOST_OVERHANG = 1.1
_MOST_SIZES = 32


class Region(NamedTuple):
    corners: Floats
    cells: Bools


@dataclass(frozen=True)
class Layout:
    """In the frame's pixels, and in the camera's order."""

    ignored: list[Region]
    zones: list[Region]
    lines: Floats
    """(N, 2, 2): each line's two ends."""
    counted: Bools
    """Region map: what is not ignored."""

    @classmethod
    def fit(cls, camera: Camera, size: Size, first_size: Size, source: str) -> Self:
        """For a picture of `size`, whose source began at `first_size`."""
        shape = map_shape(round(size[1]), round(size[0]))

        def scaled(what: str, corners: Sequence[Point], drawn_on: Size | None = None) -> np.ndarray:
            points = np.array(corners) * size / (drawn_on or camera.size or first_size)
            if (points.max(axis=0) > _MOST_OVERHANG * np.array(size)).any():
                advice = "state the `size` that it was drawn on"
                log.warning(
                    "%s reaches beyond a picture of %d x %d; %s", what[0].upper() + what[1:], *size, advice
                )
            return np.asarray(points)

        def region(what: str, corners: Sequence[Point], drawn_on: Size | None = None) -> Region:
            points = scaled(what, corners, drawn_on)
            if not (cells := cells_inside(points, shape)).any():
                raise HeadcountError(f"{what} covers no part of {source}; give its corners in pixels")
            return Region(points.astype(np.float32), cells)

        ignored = [region(f"the ignored region {n}", each) for n, each in enumerate(camera.ignore, 1)]
        zones = [region(f"the zone '{each.name}'", each.polygon, each.size) for each in camera.zones]
        counted = ~np.any([np.zeros(shape, bool), *(each.cells for each in ignored)], axis=0)
        if not counted.any():
            raise HeadcountError(f"all of {source} is ignored; make the ignored regions smaller")
        for zone, fitted in zip(camera.zones, zones, strict=True):
            if not (fitted.cells & counted).any():
                raise HeadcountError(
                    f"the zone '{zone.name}' is ignored all over; move or remove one of the two"
                )
        lines = [scaled(f"the line '{each.name}'", (each.start, each.end)) for each in camera.lines]
        for line, (start, end) in zip(camera.lines, lines, strict=True):
            along = np.linspace(start, end, 200)
            if np.linalg.norm(end - start) < CELL or not ((along >= 0) & (along <= size)).all(axis=1).any():
                raise HeadcountError(f"the line '{line.name}' crosses no part of {source}; give it in pixels")
        return cls(ignored, zones, np.array(lines, np.float32).reshape(-1, 2, 2), counted)

    def painted_over(self, photo: Pixels) -> Pixels:
        """With the ignored regions in flat grey."""
        kept = self.counted.repeat(CELL, axis=0).repeat(CELL, axis=1)[: len(photo), : photo.shape[1], None]
        return np.where(kept, photo, np.uint8(GREY))


class Layouts:
    """A camera's layout for each size of picture that comes."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._fitted: dict[tuple[Size, Size], Layout] = {}

    def of(self, pixels: Pixels, source: str, first_size: Size | None = None) -> Layout:
        if (sizes := (size_of(pixels), first_size or size_of(pixels))) not in self._fitted:
            if len(self._fitted) == _MOST_SIZES:
                self._fitted.clear()
            self._fitted[sizes] = Layout.fit(self._camera, *sizes, source)
        return self._fitted[sizes]


def size_of(pixels: Pixels) -> Size:
    return pixels.shape[1], pixels.shape[0]


def cells_inside(polygon: np.ndarray, shape: tuple[int, ...]) -> Bools:
    """Region map of the cells whose centres lie inside. Zones that share an edge share no cell."""
    y, x = ((np.arange(length) + 0.5) * CELL for length in shape)
    inside, corners = np.zeros(shape, bool), polygon.tolist()
    for edge in zip(corners, corners[1:] + corners[:1], strict=True):
        (x0, y0), (x1, y1) = sorted(edge)
        if (rows := (y0 <= y) != (y1 <= y)).any():
            inside[rows] ^= x < x0 + (y[rows, None] - y0) * (x1 - x0) / (y1 - y0)
    return inside
