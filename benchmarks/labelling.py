"""Labelling and localizing against the same labeller run plainly."""

import time
from collections.abc import Callable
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
from headcount.labelling.adaseem import label_photo
from headcount.labelling.back_ends import load_segmenter
from headcount.labelling.detector import TransformersDetector
from headcount.labelling.heads import localize_heads
from headcount.labels import Labels
from headcount.media.photos import read_photo

_PHOTOS = [f"images/IMG_{number}.jpg" for number in range(201, 207)]
_PLAIN = {"labelling": {"int8": False, "detector_size": 800, "sam_size": 1024}}


def main(_: str, data: Path) -> None:
    seconds, f1 = _measure(build_config(), data)
    with ExitStack() as plainly:
        for module in ("detector", "sam2"):
            plainly.enter_context(
                patch(f"headcount.labelling.{module}.fastest_dtype", lambda _: torch.float32)
            )
        plainly.enter_context(patch("headcount.labelling.sam2.Sam2.batch", 1))
        plain = _measure(build_config("standard", _PLAIN), data)
    show(
        ["label and localize a photo", "seconds", "head F1, 8 px", "times as long"],
        [
            ["default settings", seconds, f1],
            ["fp32, DETR 800, SAM 1024, one prompt at a time", *plain, plain[0] / seconds],
        ],
    )


def labeller(config: Config) -> Callable[[Pixels], Labels]:
    detector = TransformersDetector(config.labelling, cache=lambda _, make: make())
    segmenter, random = load_segmenter(config.labelling), np.random.default_rng(0)
    return lambda photo: localize_heads(
        label_photo(photo, detector, segmenter, config.labelling, random), config
    )


def _measure(config: Config, data: Path) -> tuple[float, float]:
    dataset = read_dataset(str(data / "ShanghaiTech/part_B/train_data"))
    label = labeller(config)
    matches = heads = 0
    started = time.perf_counter()
    for name in _PHOTOS:
        photo, truth = read_photo(dataset.store, name), np.asarray(dataset.annotations[name].points)
        found = box_centres(label(photo).people.heads)
        matches += count_matches(found, truth, 8)
        heads += len(found) + len(truth)
    return (time.perf_counter() - started) / len(_PHOTOS), 2 * matches / heads
