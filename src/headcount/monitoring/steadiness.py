"""Counts over time, steadier than those of single frames."""

import numpy as np

_SECONDS = 1.5


class Steady:
    """A moving average of each of several counts, which never lags by more than a frame's noise."""

    def __init__(self) -> None:
        self._last: tuple[float, np.ndarray] | None = None

    def update(self, seconds: float, counts: np.ndarray) -> np.ndarray:
        if self._last:
            then, earlier = self._last
            # So a surge shows in full at once, less about the root of its size.
            noise = np.sqrt(counts) + 0.5
            counts = counts + ((earlier - counts) * np.exp((then - seconds) / _SECONDS)).clip(-noise, noise)
        self._last = seconds, counts
        return counts
