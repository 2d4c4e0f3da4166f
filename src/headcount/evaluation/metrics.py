"""Counting and localization metrics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.spatial import KDTree

from headcount.evaluation.boxes import BoxScore, box_metrics
from headcount.geometry import Floats

SIGMAS = (4, 8)
AUC_DISTANCES = np.arange(1, 101)
BANDS = {"low": (-1, 300), "medium": (300, 600), "high": (600, np.inf)}
"""The paper's density bands: over the first count, up to the second."""


@dataclass(frozen=True)
class PointScore:
    true_points: int
    points: int
    matches: dict[int, int]
    """One-to-one matches within each of `SIGMAS`."""
    swept_matches: float
    """Greedy one-to-one matches, averaged over `AUC_DISTANCES`."""

    @classmethod
    def compare(cls, points: Floats, truth: Floats) -> Self:
        matches = {sigma: count_matches(points, truth, sigma) for sigma in SIGMAS}
        swept = greedy_distances(points, truth, int(AUC_DISTANCES[-1])).searchsorted(AUC_DISTANCES, "right")
        return cls(len(truth), len(points), matches, float(swept.mean()))


@dataclass(frozen=True)
class PhotoScore:
    true_count: float
    count: float
    points: PointScore | None = None
    boxes: BoxScore | None = None
    is_covered: bool | None = None
    """Whether a calibrated model's interval holds the true count."""


def count_matches(points: Floats, truth: Floats, distance: float) -> int:
    """The size of the largest one-to-one matching of points within `distance` of each other."""
    pairs = KDTree(points).sparse_distance_matrix(KDTree(truth), distance, output_type="ndarray")
    graph = csr_array((np.ones(len(pairs)), (pairs["i"], pairs["j"])), shape=(len(points), len(truth)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())


def greedy_distances(points: Floats, truth: Floats, limit: float) -> Floats:
    """Sorted distances, up to `limit`, of the pairs made by always matching the nearest two left."""
    matched = [np.zeros(0)]
    while len(points) and len(truth):
        distances, nearest = KDTree(truth).query(points)
        mutual = KDTree(points).query(truth[nearest])[1] == np.arange(len(points))
        mutual[distances.argmin()] |= not mutual.any()  # Ties can leave no pair mutual.
        matched.append(distances[mutual])
        points, truth = points[~mutual & (distances <= limit)], np.delete(truth, nearest[mutual], axis=0)
    every = np.sort(np.concatenate(matched))
    return every[every <= limit].astype(np.float32)


class Metrics(BaseModel):
    """Those that the annotations do not allow are None, and are left out of the JSON."""

    images: int
    mae: float
    rmse: float
    bias: float
    coverage: float | None = None
    precision_sigma4: float | None = None
    recall_sigma4: float | None = None
    f1_sigma4: float | None = None
    precision_sigma8: float | None = None
    recall_sigma8: float | None = None
    f1_sigma8: float | None = None
    precision: float | None = None
    recall: float | None = None
    auc: float | None = None
    box_precision: float | None = None
    box_recall: float | None = None
    ap: float | None = None
    ap_iou50: float | None = None

    def figures(self) -> dict[str, float]:
        return self.model_dump(include=set(Metrics.model_fields), exclude_none=True)


def metrics_by_band(scores: Sequence[PhotoScore]) -> dict[str, Metrics]:
    """For each density band that has any photos."""
    bands = {
        name: [score for score in scores if low < score.true_count <= high]
        for name, (low, high) in BANDS.items()
    }
    return {name: summarize(band) for name, band in bands.items() if band}


def summarize(scores: Sequence[PhotoScore]) -> Metrics:
    errors = np.array([score.count - score.true_count for score in scores])
    metrics = {
        "images": len(scores),
        "mae": float(np.abs(errors).mean()),
        "rmse": float(np.sqrt((errors**2).mean())),
        "bias": float(errors.mean()),
    }
    if covered := [score.is_covered for score in scores if score.is_covered is not None]:
        metrics["coverage"] = float(np.mean(covered))
    if points := [score.points for score in scores if score.points]:
        metrics |= _point_metrics(points)
    if boxes := [score.boxes for score in scores if score.boxes]:
        metrics |= box_metrics(boxes)
    return Metrics.model_validate(metrics)


def _point_metrics(scores: Sequence[PointScore]) -> dict[str, float]:
    found, true = sum(score.points for score in scores), sum(score.true_points for score in scores)
    metrics = {}
    for sigma in SIGMAS:
        matches = sum(score.matches[sigma] for score in scores)
        metrics[f"precision_sigma{sigma}"] = matches / max(found, 1)
        metrics[f"recall_sigma{sigma}"] = matches / max(true, 1)
        metrics[f"f1_sigma{sigma}"] = 2 * matches / max(found + true, 1)
    swept = sum(score.swept_matches for score in scores)
    precision, recall = swept / max(found, 1), swept / max(true, 1)
    return metrics | {"precision": precision, "recall": recall, "auc": (precision + recall) / 2}
