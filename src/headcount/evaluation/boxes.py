"""Detection metrics for head boxes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from headcount.geometry import Bools, Floats, box_centres, box_sizes, shared_areas

IOUS = (0.3, 0.5)


@dataclass(frozen=True)
class BoxScore:
    true_boxes: int
    scores: Floats
    hits: Bools
    """(len(IOUS), N): whether each box took a true one that no surer box had."""

    @classmethod
    def compare(cls, boxes: Floats, scores: Floats, truth: Floats) -> Self:
        hits = np.zeros((len(IOUS), len(boxes)), bool)
        free = np.ones((len(IOUS), len(truth)), bool)
        areas, true_areas = box_sizes(boxes).prod(axis=1), box_sizes(truth).prod(axis=1)
        # A true box that overlaps enough cannot lie further away than this.
        reach = box_sizes(boxes).max(axis=1, initial=0) * (1 + 1 / min(IOUS)) / 2
        nearby = KDTree(box_centres(truth)).query_ball_point(box_centres(boxes), reach, p=np.inf)
        for index in np.argsort(-scores, kind="stable"):
            if len(near := np.array(nearby[index], np.intp)):
                overlap = shared_areas(boxes[index], truth[near])
                ious = free[:, near] * overlap / np.maximum(areas[index] + true_areas[near] - overlap, 1e-9)
                hits[:, index] = ious.max(axis=1) >= IOUS
                free[np.arange(len(IOUS)), near[ious.argmax(axis=1)]] &= ~hits[:, index]
        return cls(len(truth), scores, hits)


def box_metrics(photos: Sequence[BoxScore]) -> dict[str, float]:
    order = np.argsort(-np.concatenate([photo.scores for photo in photos]), kind="stable")
    hits = np.hstack([photo.hits for photo in photos])[:, order]
    true = max(sum(photo.true_boxes for photo in photos), 1)
    precisions = hits.cumsum(axis=1) / np.arange(1, len(order) + 1)
    envelope = np.maximum.accumulate(precisions[:, ::-1], axis=1)[:, ::-1]
    loose, strict = (envelope * hits).sum(axis=1) / true
    found = int(hits[0].sum())
    return {
        "box_precision": found / max(len(order), 1),
        "box_recall": found / true,
        "ap": float(loose),
        "ap_iou50": float(strict),
    }
