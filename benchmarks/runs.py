"""Whole runs, from unlabelled photos to a registered model, against release 0.5.0's."""

import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.releases import CHECKOUT, unpack_source
from benchmarks.timing import printed_by, python, show

_RELEASE = "0c83a8f"


class _Run(NamedTuple):
    preset: str
    photos: int
    stages: int = 1
    steps: int | None = None

    def __str__(self) -> str:
        return f"{self.preset}, {self.photos} photos" + f", {self.steps} steps a stage" * bool(self.steps)


_TENTH_OF_STANDARD = _Run("standard", 20, stages=3, steps=400)
# The part, our run and the release's. Part A's photos are too varied for 20 to be enough.
_RACES = [
    ("part_B", _Run("lean", 20), _Run("quick", 70)),
    ("part_A", _Run("lean", 70), _Run("quick", 70)),
    ("part_B", _TENTH_OF_STANDARD, _TENTH_OF_STANDARD),
]


def main(_: str, data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        release = unpack_source(_RELEASE, Path(folder))
        for name, our_run, their_run in _RACES:
            part = data / "ShanghaiTech" / name
            ours, theirs = _measure(CHECKOUT / "src", part, our_run), _measure(release, part, their_run)
            show(
                [name, "seconds", "peak GB", "test MAE", "times as long"],
                [[str(our_run), *ours], [f"0.5.0's {their_run}", *theirs, theirs[0] / ours[0]]],
            )


def _measure(source: Path, part: Path, run: _Run) -> tuple[float, float, float]:
    """The time and memory of a run in an empty home, and its model's MAE."""
    with tempfile.TemporaryDirectory() as home:
        config = Path(home, "config.json")
        config.write_text(json.dumps({"training": {"steps": run.steps}} if run.steps else {}))
        size = f"--preset={run.preset}", f"--limit={run.photos}", f"--stages={run.stages}"
        train = "run", part / "train_data/images", *size, f"--config={config}"
        cost = python("-m", "headcount", *train, f"--home={home}", folder=source)
        evaluate = "evaluate", part / "test_data", f"--model=models:/headcount/{run.stages}", "--json"
        _, scores = printed_by("-m", "headcount", *evaluate, f"--home={home}")
    return *cost, json.loads(scores)["mae"]
