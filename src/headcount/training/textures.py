"""Generated scenes with nobody in them.

In crowd photos, nearly all fine texture is people. Without these, so are gravel and leaves.
"""

import cv2
import numpy as np

from headcount.data.arrays import Bytes


def empty_scene(height: int, width: int, random: np.random.Generator) -> Bytes:
    """(height, width, 3): noise of some grain, or a heap of similar shapes, from flat to harsh."""
    draw = _noise if random.random() < 0.5 else _heap
    pattern = draw(height, width, random)
    pattern = (pattern - pattern.mean((0, 1))) / (pattern.std() + 1e-6)
    colourfulness = random.random() ** 3
    pattern = colourfulness * pattern + (1 - colourfulness) * pattern[..., :1]
    contrast = max(random.uniform(-8, 75), 0)
    ground = random.uniform(20, 200) + random.uniform(-40, 40, 3)
    return np.asarray(ground + contrast * pattern).clip(0, 255).astype(np.uint8)


def _noise(height: int, width: int, random: np.random.Generator) -> np.ndarray:
    slope = random.uniform(-1.5, 1)
    total = np.zeros((height, width, 3), np.float32)
    for grain in 2 ** np.arange(random.integers(3), 6):
        layer = random.standard_normal((height // grain + 1, width // grain + 1, 3), np.float32)
        total += cv2.resize(layer, (width, height), interpolation=cv2.INTER_CUBIC) * float(grain) ** slope
    return np.abs(total) if random.random() < 0.3 else total


def _heap(height: int, width: int, random: np.random.Generator) -> np.ndarray:
    radius, slimness = np.exp(random.uniform(0.7, 2.7)), random.uniform(0.15, 1)
    count = int(min(random.uniform(0.05, 1.2) * height * width / (radius**2 * slimness), 1200))
    centres = random.integers(0, (width, height), (count, 2)).tolist()
    axes = np.ceil(radius * random.lognormal(0, 0.4, (count, 1)) * (1, slimness)).astype(int).tolist()
    colours, angles = random.integers(70, 256, (count, 3)).tolist(), random.uniform(0, 180, count).tolist()
    canvas = np.zeros((height, width, 3), np.uint8)
    for centre, axis, angle, colour in zip(centres, axes, angles, colours, strict=True):
        cv2.ellipse(canvas, centre, axis, angle, 0, 360, colour, cv2.FILLED)
        cv2.ellipse(canvas, centre, axis, angle, 0, 180, (0, 0, 0))  # A shadow on one side.
    grain = random.standard_normal(canvas.shape, np.float32) * random.uniform(0, 20)
    return np.asarray(cv2.GaussianBlur(canvas + grain, (5, 5), random.uniform(0.5, 1.3)))
