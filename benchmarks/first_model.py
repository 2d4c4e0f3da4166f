"""From unlabelled photos to a registered model that beats the paper, against release 0.5.0."""

import json
import tempfile
from pathlib import Path

from benchmarks.releases import CHECKOUT, unpack_source
from benchmarks.timing import python, show

_RELEASE = "0c83a8f"
_AT_HAND = 70
# How many of those we label. Part A's are too varied for 20; see docs/benchmarks.md.
_LABELLED = {"part_B": 20, "part_A": _AT_HAND}


def main(_: str, data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        release = unpack_source(_RELEASE, Path(folder))
        for name, photos in _LABELLED.items():
            part = data / "ShanghaiTech" / name
            ours = _run(CHECKOUT / "src", part, "lean", photos)
            theirs = _run(release, part, "quick", _AT_HAND)
            show(
                [f"one stage on {name}", "seconds", "peak GB", "test MAE", "times as long"],
                [
                    [f"lean, {photos} photos", *ours],
                    [f"0.5.0's quick, {_AT_HAND} photos", *theirs, theirs[0] / ours[0]],
                ],
            )


def _run(source: Path, part: Path, preset: str, photos: int) -> tuple[float, float, float]:
    """The time and memory of a run in an empty home, and its model's MAE."""
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryFile() as output:
        run = "run", part / "train_data/images", f"--preset={preset}", f"--limit={photos}", "--stages=1"
        cost = python("-m", "headcount", *run, f"--home={home}", folder=source)
        evaluate = "evaluate", part / "test_data", "--model=models:/headcount/1", "--json"
        python("-m", "headcount", *evaluate, f"--home={home}", output=output)
        output.seek(0)
        return *cost, json.load(output)["mae"]
