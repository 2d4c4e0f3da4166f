"""Whether a picture shows enough to be counted. A counter would read one that does not as nobody.

`whole_graph.py` does the same in ONNX, so change the two together.
"""

from typing import Literal

import cv2
import numpy as np

from headcount.geometry import Floats, Pixels

Status = Literal["ok", "dark", "blurred", "covered", "frozen", "moved", "offline"]
"""Only a watch can tell the last three."""

GRID = 10
BLOCK = 48
"""A picture is judged in GRID x GRID blocks, which are shrunk to at most this many pixels."""
BEST_SHARE = 0.15
"""It is as good as this share of its blocks, so that a lamp or a printed time does not decide."""
FINE, COARSE = 0.8, 2.4
"""Sigmas at which edges are measured. A blurred edge is hardly steeper at the first."""
DARKEST = 32
FAINTEST = 10
SOFTEST = 1.6


def status_of(photo: Pixels) -> Status:
    brightness, contrast, sharpness = measure(photo)
    if brightness < DARKEST:
        return "dark"
    if contrast < FAINTEST:
        return "covered"
    return "blurred" if sharpness < SOFTEST else "ok"


def measure(photo: Pixels) -> tuple[float, float, float]:
    """Brightness and the contrast of edges, in grey levels, and how much steeper those are close up."""
    height, width = (GRID * min(max(length // GRID, 2), BLOCK) for length in photo.shape[:2])
    grey = cv2.resize(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), (width, height), interpolation=cv2.INTER_AREA)
    levels = grey.astype(np.float32)
    fine, coarse = (
        np.asarray(cv2.GaussianBlur(levels, (0, 0), sigma), np.float32) for sigma in (FINE, COARSE)
    )
    steep, strong = _steepness(fine), _steepness(coarse)
    contrast = strong.max() * COARSE * np.sqrt(2 * np.pi)
    return _best(coarse), float(contrast), float((steep / strong.clip(1e-6)).min())


def _steepness(grey: Floats) -> Floats:
    """Across and down, apart: a shaken camera blurs one way only."""
    slopes = (np.asarray(cv2.Sobel(grey, -1, x, 1 - x, ksize=1, scale=0.5), np.float32) for x in (1, 0))
    return np.array([_best(np.abs(each, out=each)) for each in slopes], np.float32)


def _best(values: Floats) -> float:
    rows = values.reshape(GRID, -1, values.shape[1]).max(axis=1)
    return float(np.quantile(rows.reshape(GRID * GRID, -1).max(axis=1), 1 - BEST_SHARE))
