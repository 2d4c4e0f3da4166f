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
        halved, checked = self._plan(frames)
        whole = [number for number in range(len(frames)) if number not in halved or number in checked]
        started = time.perf_counter()
        wholes = dict(zip(whole, counter.count_batch([frames[n][1].pixels for n in whole]), strict=True))
        for number, crowd in wholes.items():
            if crowd.status == "ok" and (record := self._records.get(frames[number][0])):
                record.cost += ((time.perf_counter() - started) / len(whole) - record.cost) / 4
        half = sorted(halved | checked)
        small = counter.count_batch([_halved(frames[n][1].pixels) for n in half])
        halves = {n: crowd.doubled(frames[n][1].pixels) for n, crowd in zip(half, small, strict=True)}
        for number in checked:
            self._check(*frames[number], wholes[number], halves[number])
        crowds = halves | wholes
        return [crowds[number] for number in range(len(frames))]

    def _plan(self, frames: Sequence[tuple[str, Frame]]) -> tuple[set[int], set[int]]:
        """Which frames are of cameras that agree, and which are to be counted at both sizes."""
        if not self._is_busy:
            return set(), set()
        records = {
            number: self._records[name]
            for number, (name, frame) in enumerate(frames)
            if name in self._records and min(frame.pixels.shape[:2]) >= _SHORTEST_SIDE
        }
        halved = {number for number, record in records.items() if record.agrees}
        due = {number for number, record in records.items() if record.is_due(frames[number][1].time or 0)}
        # A check costs a halved camera five frames' time, so they take turns.
        return halved, (due - halved) | set(sorted(due & halved, key=lambda n: records[n].checked)[:1])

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
