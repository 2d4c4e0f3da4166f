"""What only time can tell of a camera: that its picture is frozen, or that its view has moved."""

import zlib
from collections import deque

import cv2
import numpy as np

from headcount.counting.counter import Crowd
from headcount.counting.visibility import Status
from headcount.geometry import Bools, Floats, Pixels, box_sizes, paint_boxes, resize

_FROZEN_SECONDS, _MOTIONLESS_SECONDS, _MOVED_SECONDS = 10, 60, 3
_REMEMBERED = 500
_CAPTION = 8
"""A clock may tick on in the top or bottom eighth of a frozen picture."""
_STIRRED = 8
"""In grey levels of a thumbnail. Compression alone changes one by less."""
_FEWEST_MOTIONLESS = 3
_BLOCK, _COLUMNS, _ROWS = 20, 12, 8
_BODY = np.array([-1, -0.3, 1, 6], np.float32)
"""In head sizes, from the edges of a head's box."""
_PLAIN, _ALIKE = 1.5, 0.5
_FEWEST_BLOCKS, _HARDLY, _MOSTLY = 16, 0.15, 0.5
_LEARNING_SECONDS = 120


class Health:
    def __init__(self) -> None:
        self._stillness, self._view = _Stillness(), _View()

    def status(self, seconds: float, pixels: Pixels, crowd: Crowd) -> Status:
        if crowd.status != "ok":
            self._stillness = _Stillness()
            return crowd.status
        grey = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)
        small = resize(grey, _COLUMNS * _BLOCK, _ROWS * _BLOCK)
        if self._stillness.is_frozen(seconds, grey, small, len(crowd.points)):
            return "frozen"
        return "moved" if self._view.has_moved(seconds, small, crowd) else "ok"


class _Stillness:
    """A live sensor's noise makes each key frame new. A frozen one's frames repeat."""

    def __init__(self) -> None:
        self._recent: deque[int] = deque(maxlen=_REMEMBERED)
        self._last_new = self._last_stirred = 0.0
        self._before: Pixels | None = None

    def is_frozen(self, seconds: float, grey: Pixels, small: Pixels, people: int) -> bool:
        grey, small = (
            each[len(each) // _CAPTION : len(each) - len(each) // _CAPTION] for each in (grey, small)
        )
        if self._before is None or cv2.absdiff(small, self._before).max() > _STIRRED:
            self._before, self._last_stirred, self._last_new = small, seconds, seconds
        if (checksum := zlib.crc32(grey.data)) not in self._recent:
            self._recent.append(checksum)
            self._last_new = seconds
        # An encoder may never repeat itself, but neither do people keep quite still.
        return seconds - self._last_new >= _FROZEN_SECONDS or (
            people >= _FEWEST_MOTIONLESS and seconds - self._last_stirred >= _MOTIONLESS_SECONDS
        )


class _View:
    """Compares outlines with those first seen, only where nobody stands: a crowd is no new view."""

    def __init__(self) -> None:
        self._known = np.zeros((_ROWS * _BLOCK, _COLUMNS * _BLOCK), np.float32)
        self._is_moved, self._agreed, self._seconds = False, 0.0, 0.0

    def has_moved(self, seconds: float, small: Pixels, crowd: Crowd) -> bool:
        fine, coarse = (cv2.GaussianBlur(small.astype(np.float32), (0, 0), sigma) for sigma in (1.2, 4))
        now = np.asarray(fine - coarse, np.float32)
        clear = ~_peopled(crowd) & (_blocks(now).std(axis=2) > _PLAIN)
        is_known = _blocks(self._known).std(axis=2) > _PLAIN / 2
        compared = clear & is_known
        differs = self._differs(now, compared) if compared.sum() >= _FEWEST_BLOCKS else self._is_moved
        if differs == self._is_moved:
            self._agreed = seconds
        elif seconds - self._agreed >= _MOVED_SECONDS:
            self._is_moved, self._agreed = differs, seconds
        if not differs and not self._is_moved:  # Light changes, and things are moved about.
            rate = np.where(is_known, min((seconds - self._seconds) / _LEARNING_SECONDS, 0.1), 1) * clear
            self._known += (now - self._known) * rate.repeat(_BLOCK, axis=0).repeat(_BLOCK, axis=1)
        self._seconds = seconds
        return self._is_moved

    def _differs(self, now: Floats, compared: Bools) -> bool:
        """A train may hide most of a view. A turn hides it all, or shows it again elsewhere."""
        if (in_place := _share_alike(now, self._known, compared)) >= _MOSTLY:
            return False
        likeness = np.fft.irfft2(np.fft.rfft2(np.sign(now)) * np.fft.rfft2(np.sign(self._known)).conj())
        shifted = np.roll(self._known, np.unravel_index(likeness.argmax(), likeness.shape), axis=(0, 1))
        return in_place < _HARDLY or _share_alike(now, shifted, compared) > in_place + _HARDLY


def _peopled(crowd: Crowd) -> Bools:
    bodies = paint_boxes(crowd.density.shape, crowd.boxes + np.tile(box_sizes(crowd.boxes), 2) * _BODY)
    covered, density = (
        cv2.resize(each, (_COLUMNS, _ROWS), interpolation=cv2.INTER_AREA)
        for each in (bodies.astype(np.float32), crowd.density)
    )
    # The densest crowds have no heads to point at.
    return np.asarray((covered > 0.2) | (density * crowd.density.size / density.size > 1))


def _share_alike(first: Floats, second: Floats, compared: Bools) -> float:
    one, other = _blocks(first)[compared], _blocks(second)[compared]
    return float(np.mean((one * other).mean(axis=1) > _ALIKE * one.std(axis=1) * other.std(axis=1)))


def _blocks(picture: Floats) -> Floats:
    blocks = picture.reshape(_ROWS, _BLOCK, _COLUMNS, _BLOCK).swapaxes(1, 2).reshape(_ROWS, _COLUMNS, -1)
    return np.asarray(blocks - blocks.mean(axis=2, keepdims=True))
