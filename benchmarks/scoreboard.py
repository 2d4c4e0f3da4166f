"""Accuracy on every scene: `python -m benchmarks.scoreboard [--model REF | --train] [--only NAME...]`"""

import argparse
import io
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import headcount
from benchmarks.scenes import NAMES, Photo, Scene, read_photos, read_scene, split_nobody
from benchmarks.timing import show
from benchmarks.tracks import movement
from headcount import Counter
from headcount.evaluation.calibrating import fit_calibration
from headcount.evaluation.metrics import count_matches

_FOUND_WITHIN = 12
_COUNTED, _DRAWS = 10, 100
_FIGURES = "people", "MAE", "bias", "missed", "false", "F1, 8 px"


class Score(NamedTuple):
    figures: list[float]
    """Per photo: people, MAE, bias, missed and false heads; and F1 at 8 px."""
    counts: np.ndarray
    """(N, 2) true and predicted."""


def score(counter: Counter, photos: list[Photo]) -> Score:
    rows = []
    for photo in photos:
        crowd, people = counter(photo.file), len(photo.heads)
        close, found = (count_matches(crowd.points, photo.heads, radius) for radius in (8, _FOUND_WITHIN))
        error, points = (crowd.count or 0) - people, len(crowd.points)
        rows.append([people, abs(error), error, people - found, points - found, 2 * close, points + people])
    *figures, matched, candidates = np.mean(rows, axis=0).tolist()
    return Score([*figures, matched / candidates], np.array([(row[0], row[0] + row[2]) for row in rows]))


def calibrations(counts: np.ndarray) -> list[float]:
    """Over many draws of ten photos, on the others: MAE, coverage, and the share of draws under 80%."""
    random, rows = np.random.default_rng(0), []
    for counted, others in (np.split(random.permutation(counts), [_COUNTED]) for _ in range(_DRAWS)):
        calibration, true = fit_calibration(*counted.T).calibration, others[:, 0]
        corrected = calibration.factor * others[:, 1]
        low, high = np.array([calibration.interval(count) for count in corrected]).T
        coverage = np.mean((low <= true) & (true <= high))
        rows.append([np.abs(corrected - true).mean(), coverage, coverage < 0.8])
    return list(np.mean(rows, axis=0).tolist())


def trained_on(scene: Scene, config: str | None, preset: str | None) -> list[list[object]]:
    """For each stage: its number, its figures and whether it passes its checks."""
    with tempfile.TemporaryDirectory() as folder:
        for number, file in enumerate(scene.training):
            Path(folder, f"{number}.jpg").write_bytes(file)
        run = headcount.train(folder, preset=preset or scene.preset, config=config, model_name="scoreboard")
    return [
        [each.stage, *score(Counter.load(each.model), scene.scored).figures, not each.checks.failures]
        for each in (stage.report for stage in run.stages)
    ]


def hard_cases(counter: Counter, data: Path) -> list[list[str]]:
    crowds = [counter(path) for path in split_nobody(data)[1]]
    empty = np.array([crowd.count for crowd in crowds if crowd.count is not None])
    streets = [photo.file for photo in read_scene("ShanghaiTech B", data).scored]
    greys = [counter(Image.open(io.BytesIO(file)).convert("L")).count for file in streets]
    drift = np.abs(np.array(greys, float) / np.array([counter(file).count for file in streets], float) - 1)
    dense = [
        f"{counter(each.file).count or 0:.0f} of {len(each.heads)}"
        for each in read_photos(data / "hard/UCF_CC_50")
    ]
    return [
        [
            f"{len(empty)} photos of nobody",
            f"{(empty < 1).mean():.0%} count under 1; the worst {empty.max():.0f}",
        ],
        ["grey copies of Part B", f"{drift.mean():.0%} off on average; {drift.max():.0%} at worst"],
        ["the densest crowds", "; ".join(dense)],
    ]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default="starter")
    parser.add_argument("--train", action="store_true", help="train a model on each scene's own photos")
    parser.add_argument("--config", help="settings for --train")
    parser.add_argument("--preset", help="for --train, in place of each scene's own")
    parser.add_argument("--only", nargs="+", choices=NAMES)
    arguments = parser.parse_args()
    if not os.environ.get("HEADCOUNT_DATA"):
        parser.error("set HEADCOUNT_DATA to the folder of the datasets")
    data, names = Path(os.environ["HEADCOUNT_DATA"]), arguments.only or NAMES
    if arguments.train:
        rows = [
            [name, *row]
            for name in names
            for row in trained_on(read_scene(name, data), arguments.config, arguments.preset)
        ]
        show(["scene", "stage", *_FIGURES, "passes its checks"], rows)
        return
    counter = Counter.load(arguments.model)
    scores = {name: score(counter, read_scene(name, data).scored) for name in names}
    show(["scene", *_FIGURES], [[name, *each.figures] for name, each in scores.items()])
    show(
        ["calibrated by ten photos", "MAE", "coverage", "draws under 80%"],
        [
            [name, *calibrations(each.counts)]
            for name, each in scores.items()
            if len(each.counts) > 2 * _COUNTED
        ],
    )
    if not arguments.only:
        show(["case", "result"], hard_cases(counter, data) + movement(counter, data))


if __name__ == "__main__":
    main()
