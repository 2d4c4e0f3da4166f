"""Counting one photo of any size."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import batched, islice
from typing import Any, Self, get_args

import cv2
import numpy as np

from headcount.counting.calibration import Calibration
from headcount.counting.engine import Engine, OnnxEngine, Precision
from headcount.counting.model_files import Model
from headcount.counting.scales import doubled, merge_levels, pyramid
from headcount.counting.tiling import tiled_maps
from headcount.counting.visibility import Status, status_of
from headcount.errors import HeadcountError
from headcount.geometry import Bools, Floats, Pixels, boxes_around, cells_of, map_shape
from headcount.runtime.workers import side_by_side

SEPARATION = 0.5  # The least distance between two points, in head widths.
_MOST_WORKERS = 8
_TURNS = 4  # A worker's, in a batch. At its end, some wait for the others.
_LARGEST_SIDE_BY_SIDE = 30 * 2**20  # In bytes. A larger photo has tiles enough for every core.


@dataclass(frozen=True)
class Crowd:
    """The people in one photo, in pixels of the upright photo."""

    status: Status
    """Unless it is `ok`, the photo cannot be counted, and no head is given."""
    points: Floats
    """(N, 2) head centres as (x, y), surest first."""
    boxes: Floats
    """(N, 4) head boxes as (x0, y0, x1, y1), one for each point."""
    scores: Floats
    """(N,) confidence, 0 to 1."""
    density: Floats
    """(H / 4, W / 4), rounded up: people in each 4 x 4 cell; NaN unless the status is `ok`."""
    possible_heads: Floats
    """(M, 4) boxes around whatever might be a head, however unlikely: what blurring must cover."""
    calibration: Calibration | None = None
    """The model's, which the density has had already."""

    @property
    def count(self) -> float | None:
        """The sum of `density`, or None if the photo cannot be counted."""
        return self.count_in(np.ones((), bool))

    def count_in(self, region: Bools) -> float | None:
        return float(self.density.sum(dtype=np.float64, where=region)) if self.status == "ok" else None

    @property
    def low(self) -> float | None:
        """With a calibrated model, the true count is from `low` to `high` nine times in ten."""
        return self.count_keys(self.count).get("low")

    @property
    def high(self) -> float | None:
        return self.count_keys(self.count).get("high")

    def count_keys(self, count: float | None) -> dict[str, float | None]:
        """A count of this model's as JSON has it, with its interval if it is calibrated."""
        if not self.calibration:
            return {"count": rounded(count)}
        low, high = (None, None) if count is None else self.calibration.interval(count)
        return {"count": rounded(count), "low": rounded(low), "high": rounded(high)}

    def within(self, region: Bools) -> Self:
        """Those in a region map. Whatever might be a head elsewhere is still blurred."""
        density = self.density * region
        kept = np.flatnonzero(region[cells_of(self.points, region.shape)])[: round(np.nansum(density))]
        return replace(
            self, points=self.points[kept], boxes=self.boxes[kept], scores=self.scores[kept], density=density
        )

    def doubled(self, photo: Pixels) -> Self:
        """The crowd of a half-size copy, as that of the photo itself."""
        return replace(
            self,
            points=2 * self.points,
            boxes=2 * self.boxes,
            density=doubled(self.density / 4, map_shape(*photo.shape[:2])),
            possible_heads=2 * self.possible_heads,
        )

    def to_json(self, heads: bool = True) -> dict[str, Any]:
        """Everything but the density, rounded, as plain numbers and lists."""
        record: dict[str, Any] = {**self.count_keys(self.count), "status": self.status}
        if heads:
            record["points"] = self.points.astype(float).round(1).tolist()
            record["boxes"] = self.boxes.astype(float).round(1).tolist()
            record["scores"] = self.scores.astype(float).round(3).tolist()
        return record


def rounded(figure: float | None, digits: int = 2) -> float | None:
    return None if figure is None else round(figure, digits)


def as_text(count: float | None, instead: str, style: str = ".1f") -> str:
    return instead if count is None else format(count, style)


class PixelCounter:
    """A model made ready for inference on decoded photos."""

    def __init__(self, model: Model, precision: Precision = "fastest") -> None:
        self.lineage = model.lineage
        self.engine = _load_engine(model, precision)
        self._several_scales, self.calibration = model.several_scales, model.calibration
        # PyTorch on a CPU has every core at work already.
        shareable = isinstance(self.engine, OnnxEngine) or self.engine.batch > 1
        self._workers = min(cv2.getNumberOfCPUs(), _MOST_WORKERS) if shareable else 1
        self.batch = self.engine.batch * (_TURNS * self._workers if self._workers > 1 else 1)
        """How many photos keep the device busy."""

    def count_pixels(self, photo: Pixels) -> Crowd:
        """Count an upright (H, W, 3) RGB photo."""
        return self.count_batch([photo])[0]

    def count_batch(self, photos: Sequence[Pixels]) -> list[Crowd]:
        # A photo for each core leaves none waiting, as sharing out each layer of a small network does.
        # With a GPU, it keeps the host's part of the work from holding that up.
        if 1 < self._workers <= len(photos) and max(photo.nbytes for photo in photos) < _LARGEST_SIDE_BY_SIDE:
            shares = batched(photos, min(self.engine.batch, len(photos) // self._workers), strict=False)
            return [crowd for crowds in side_by_side(self._count, shares, self._workers) for crowd in crowds]
        return self._count(photos)

    def _count(self, photos: Sequence[Pixels]) -> list[Crowd]:
        statuses = [status_of(photo) for photo in photos]
        crowds = self._crowds(
            [photo for photo, status in zip(photos, statuses, strict=True) if status == "ok"]
        )
        return [
            next(crowds) if status == "ok" else self.unseen(photo, status)
            for photo, status in zip(photos, statuses, strict=True)
        ]

    def look(self, photo: Pixels, separation: float = SEPARATION) -> Crowd:
        """What the network sees, even in a poor photo: for training, and never for a user's count."""
        return next(self._crowds([photo], separation))

    def _crowds(self, photos: Sequence[Pixels], separation: float = SEPARATION) -> Iterator[Crowd]:
        pyramids = [pyramid(photo) if self._several_scales else [photo] for photo in photos]
        maps = iter(tiled_maps(self.engine, [level for levels in pyramids for level in levels]))
        for photo, levels in zip(photos, pyramids, strict=True):
            yield self._crowd(photo, *merge_levels(list(islice(maps, len(levels))), separation))

    def _crowd(self, photo: Pixels, density: Floats, heads: Floats, peaks: Floats) -> Crowd:
        density *= self.calibration.factor if self.calibration else 1
        heads = heads[np.argsort(-heads[:, 4], kind="stable")[: round(density.sum(dtype=np.float64))]]
        frame = np.array(photo.shape[1::-1] * 2, np.float32)
        boxes, possible = (boxes_around(each[:, :2], each[:, 2:4]).clip(0, frame) for each in (heads, peaks))
        return Crowd(
            "ok", heads[:, :2].clip(0, frame[:2]), boxes, heads[:, 4], density, possible, self.calibration
        )

    def unseen(self, photo: Pixels, status: Status) -> Crowd:
        height, width = photo.shape[:2]
        none, anywhere = np.zeros((0, 4), np.float32), np.array([[0, 0, width, height]], np.float32)
        unknown = np.full(map_shape(height, width), np.nan, np.float32)
        return Crowd(status, none[:, :2], none, none[:, 0], unknown, anywhere, self.calibration)


def _load_engine(model: Model, precision: Precision) -> Engine:
    if precision not in get_args(Precision):
        raise HeadcountError(f"unknown precision '{precision}'; choose {' or '.join(get_args(Precision))}")
    if model.quantized and precision == "fastest" and not _has_gpu():
        return OnnxEngine(model.quantized)
    from headcount.counting.inference import TorchEngine

    return TorchEngine(model, precision)


def _has_gpu() -> bool:
    """Importing torch takes longer than counting fifty photos, so it is asked only if there is a driver."""
    if not shutil.which("nvidia-smi"):
        return False
    from headcount.runtime.device import best_device

    return best_device().type == "cuda"
