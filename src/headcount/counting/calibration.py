"""A correction of a model's counts, from a few frames that a person has counted."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Calibration:
    factor: float
    spread: float
    """Nine true counts in ten are within this many of `usual_error` from the corrected count."""
    frames: int

    def interval(self, count: float) -> tuple[float, float]:
        """Around a corrected count."""
        reach = self.spread * float(usual_error(count))
        return max(count - reach, 0), count + reach


def usual_error(counts: np.ndarray | float) -> np.ndarray:
    """How errors grow with a count. Chance alone would give its root, and a bias the count itself."""
    return np.asarray((counts + 2) ** 0.75)
