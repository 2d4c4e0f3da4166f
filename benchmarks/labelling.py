"""Labelling and localizing against the same labeller run plainly."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.timing import show
from headcount.config import Config, build_config
from headcount.datasets import read_dataset
from headcount.evaluation.metrics import count_matches
from headcount.geometry import Pixels, box_centres
from headcount.labelling.adaseem import label_photos, photos_at_once
from headcount.labelling.back_ends import load_segmenter
from headcount.labelling.detector import TransformersDetector
from headcount.labelling.heads import localize_heads
from headcount.labels import Labels
from headcount.media.feed import in_batches
from headcount.media.photos import read_photo
from headcount.runtime.device import cores_shared
from headcount.runtime.workers import side_by_side

_PHOTOS = [f"images/IMG_{number}.jpg" for number in range(201, 231)]
_PLAIN = {"labelling": {"int8": False, "detector_size": 800, "sam_size": 1024}}


def main(_: str, data: Path) -> None:
    seconds, f1 = _measure(build_config(), data)
    with ExitStack() as plainly:
        for module in ("detector", "sam2"):
            plainly.enter_context(
                patch(f"headcount.labelling.{module}.fastest_dtype", lambda _: torch.float32)
            )
        plainly.enter_context(patch("headcount.labelling.sam2.Sam2.batch", 1))
        plainly.enter_context(patch("headcount.runtime.device._MOST_WORKERS", 1))
        plain = _measure(build_config("standard", _PLAIN), data)
    show(
        ["label and localize a photo", "seconds", "head F1, 8 px", "times as long"],
        [
            ["default settings", seconds, f1],
            ["fp32, DETR 800, SAM 1024, one prompt at a time", *plain, plain[0] / seconds],
        ],
    )


def labeller(config: Config) -> Callable[[Sequence[Pixels]], list[Labels]]:
    detector = TransformersDetector(config.labelling, cache=lambda _, make: make())
    segmenter = load_segmenter(config.labelling)

    def label(batch: list[Pixels]) -> list[Labels]:
        randoms = [np.random.default_rng(0) for _ in batch]
        found = label_photos(batch, detector, segmenter, config.labelling, randoms)
        return [localize_heads(labels, config) for labels in found]

    def label_all(photos: Sequence[Pixels]) -> list[Labels]:
        batches = in_batches(photos, photos_at_once(), lambda photo: photo.nbytes)
        with cores_shared(len(photos)) as workers:
            return [labels for batch in side_by_side(label, batches, workers) for labels in batch]

    return label_all


def _measure(config: Config, data: Path) -> tuple[float, float]:
    dataset = read_dataset(str(data / "ShanghaiTech/part_B/train_data"))
    label, photos = labeller(config), [read_photo(dataset.store, name) for name in _PHOTOS]
    started = time.perf_counter()
    found = [box_centres(labels.people.heads) for labels in label(photos)]
    seconds = time.perf_counter() - started
    pairs = [
        (heads, np.asarray(dataset.annotations[name].points))
        for heads, name in zip(found, _PHOTOS, strict=True)
    ]
    matches = sum(count_matches(heads, truth, 8) for heads, truth in pairs)
    return seconds / len(photos), 2 * matches / sum(len(heads) + len(truth) for heads, truth in pairs)
