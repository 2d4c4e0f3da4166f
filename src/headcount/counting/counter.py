"""Counting one photo of any size."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch

from headcount.counting.model_files import Model
from headcount.counting.networks import SIDE_MULTIPLE
from headcount.counting.peaks import find_peaks
from headcount.data.arrays import CELL, Bytes, Floats, boxes_around, cells_of, map_shape
from headcount.hardware import best_device, fastest_dtype, fold_batch_norms, network_input

_NOISE_FLOOR = 3e-4  # A softplus never reaches zero, and a blank photo has many cells.
_TILE = 1024
_CONTEXT = 128  # About half the networks' receptive field, so that tiles show no seams.


@dataclass(frozen=True)
class Crowd:
    """The people in one photo, in pixels of the upright photo."""

    count: float
    """The sum of `density`."""
    points: Floats
    """(N, 2) head centres as (x, y), surest first."""
    boxes: Floats
    """(N, 4) head boxes as (x0, y0, x1, y1), one for each point."""
    scores: Floats
    """(N,) confidence, 0 to 1."""
    density: Floats
    """(H / 4, W / 4), rounded up: people in each 4 x 4 cell."""

    def to_json(self) -> dict[str, Any]:
        """Everything but the density, rounded, as plain numbers and lists."""
        return {
            "count": round(self.count, 2),
            "points": self.points.astype(float).round(1).tolist(),
            "boxes": self.boxes.astype(float).round(1).tolist(),
            "scores": self.scores.astype(float).round(3).tolist(),
        }


class PixelCounter:
    """A model made ready for inference on decoded photos."""

    def __init__(self, model: Model, dtype: torch.dtype | None = None) -> None:
        self.lineage = model.lineage
        self._device = best_device()
        self._dtype = dtype or fastest_dtype(self._device)
        network = model.build().eval()
        fold_batch_norms(network)
        network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        for name, part in network.named_children():
            if name not in ("density", "detection"):
                part.to(self._dtype)
        self._network = network

    def count_pixels(self, photo: Bytes, separation: float = 0.5) -> Crowd:
        """Count an upright (H, W, 3) RGB photo. Points are at least `separation` head widths apart."""
        height, width = photo.shape[:2]
        density, centres, *log_sizes = self._maps(photo)
        density = np.where(density > _NOISE_FLOOR, density, np.float32(0))
        count = float(density.sum(dtype=np.float64))
        points = find_peaks(centres, most=round(count), reach=separation * np.exp(log_sizes[0]))
        cells = cells_of(points, density.shape)
        sizes = np.exp(np.stack([log_size[cells] for log_size in log_sizes], axis=1))
        frame = np.array([width, height] * 2, np.float32)
        boxes = boxes_around(points, sizes).clip(0, frame)
        return Crowd(count, points.clip(0, frame[:2]), boxes, centres[cells], density)

    def _maps(self, photo: Bytes) -> Floats:
        """(4, H / 4, W / 4): density, centre score, log width and log height, tile by tile."""
        height, width = photo.shape[:2]
        maps = np.empty((4, *map_shape(height, width)), np.float32)
        for (top, bottom), (left, right) in product(_spans(height), _spans(width)):
            y, x = max(top - _CONTEXT, 0), max(left - _CONTEXT, 0)
            tile = self._tile_maps(photo[y : bottom + _CONTEXT, x : right + _CONTEXT])
            core = maps[:, top // CELL : -(-bottom // CELL), left // CELL : -(-right // CELL)]
            core[:] = tile[:, (top - y) // CELL :, (left - x) // CELL :][:, : core.shape[1], : core.shape[2]]
        return maps

    @torch.inference_mode()
    def _tile_maps(self, tile: Bytes) -> Floats:
        pixels = network_input(tile[None], self._device, self._dtype)
        pixels = torch.nn.functional.pad(
            pixels, (0, -tile.shape[1] % SIDE_MULTIPLE, 0, -tile.shape[0] % SIDE_MULTIPLE)
        )
        density, centres, log_sizes, _ = self._network(pixels)
        return torch.cat([density, centres.sigmoid(), log_sizes[0]]).cpu().numpy()


def _spans(length: int) -> list[tuple[int, int]]:
    if length <= _TILE + 2 * _CONTEXT:
        return [(0, length)]
    return [(start, min(start + _TILE, length)) for start in range(0, length, _TILE)]
