"""Counting at half size, when time is short, those cameras whose people show as well so."""

import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

import cv2
import numpy as np

from headcount.counting.counter import Crowd, PixelCounter
from headcount.geometry import Pixels
from headcount.media.frames import Frame
from headcount.runtime.progress import log

type CountsOf = Callable[[str, Frame, Crowd], list[float | None]]
"""A camera's counts: of its picture, and of each zone."""

_BUSY = 0.7
"""The share of the time that counting may take. Decoding needs the rest."""
_SECONDS_BETWEEN_CHECKS = 5
_FEWEST_CHECKS, _MOST_CHECKS = 3, 12
_TOLERANCE = 0.05
_SHORTEST_SIDE = 480


class _Record:
    """One camera's counts at both sizes."""

    def __init__(self) -> None:
        self._checks: deque[np.ndarray] = deque(maxlen=_MOST_CHECKS)
        self.checked, self.cost, self.agrees = -np.inf, 0.0, False

    def is_due(self, seconds: float) -> bool:
        return len(self._checks) < _FEWEST_CHECKS or seconds - self.checked >= _SECONDS_BETWEEN_CHECKS

    def add(self, seconds: float, counts: np.ndarray) -> None:
        """`counts` is (2, N): at full and at half size, of the picture and of each zone."""
        self._checks.append(counts)
        self.checked, (full, half) = seconds, np.sum(self._checks, axis=0)
        # A lasting gap shows in the sums, beyond what chance gives; a far crowd that has just come, at once.
        is_alike = np.abs(full - half) <= _TOLERANCE * full + np.sqrt(full) / 2 + 0.5
        is_near = np.abs(counts[0] - counts[1]) <= np.sqrt(counts[0]) + 1
        self.agrees = len(self._checks) >= _FEWEST_CHECKS and bool((is_alike & is_near).all())


class Economy:
    def __init__(self, rates: Mapping[str, float], counts_of: CountsOf) -> None:
        """`rates` has the live cameras. A recording can wait, and so is always counted whole."""
        self._rates, self._counts_of = rates, counts_of
        self._records = {name: _Record() for name in rates}
        self._has_said = False

    def halved(self) -> list[str]:
        """The cameras that are counted at half size now."""
        return [name for name, record in self._records.items() if record.agrees and self._is_busy]

    def count(self, counter: PixelCounter, frames: Sequence[tuple[str, Frame]]) -> list[Crowd]:
        eligible = [
            (self._records[name].checked, number, name, frame)
            for number, (name, frame) in enumerate(frames)
            if self._is_busy and name in self._rates and min(frame.pixels.shape[:2]) >= _SHORTEST_SIDE
        ]
        due = [
            number
            for _, number, name, frame in sorted(eligible)
            if self._records[name].is_due(frame.time or 0)
        ]
        halves = [
            number for _, number, name, _ in eligible if self._records[name].agrees and number not in due[:1]
        ]
        wholes = [number for number in range(len(frames)) if number not in halves]
        halves += due[:1]  # One check a round, or they would all fall together.

        started = time.perf_counter()
        whole = dict(
            zip(wholes, counter.count_batch([frames[number][1].pixels for number in wholes]), strict=True)
        )
        for name, _ in (frames[number] for number in wholes if whole[number].status == "ok"):
            if record := self._records.get(name):
                record.cost += ((time.perf_counter() - started) / len(wholes) - record.cost) / 4
        small = counter.count_batch([_halved(frames[number][1].pixels) for number in halves])
        half = {
            number: crowd.doubled(frames[number][1].pixels)
            for number, crowd in zip(halves, small, strict=True)
        }
        for number in due[:1]:
            self._check(*frames[number], whole[number], half[number])
        return [(half | whole)[number] for number in range(len(frames))]

    @property
    def _is_busy(self) -> bool:
        return sum(record.cost * self._rates[name] for name, record in self._records.items()) > _BUSY

    def _check(self, name: str, frame: Frame, *crowds: Crowd) -> None:
        record = self._records[name]
        if any(crowd.status != "ok" for crowd in crowds):
            record.checked, record.agrees = frame.time or 0, False
            return
        record.add(frame.time or 0, np.array([self._counts_of(name, frame, crowd) for crowd in crowds]))
        if record.agrees and not self._has_said:
            log.info("Time is short, so cameras are counted at half size for as long as that counts the same")
            self._has_said = True


def _halved(pixels: Pixels) -> Pixels:
    return np.asarray(cv2.resize(pixels, None, None, 0.5, 0.5, cv2.INTER_AREA))
