"""Times counting against its baselines, in one run: `python -m benchmarks.speed MODEL`."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from benchmarks.baselines import counting_baselines
from headcount import Counter
from headcount.cli.tables import print_table
from headcount.data.photos import find_photos


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    durations = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        durations.append(time.perf_counter() - started)
    return statistics.median(durations)


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def main(model: str, folder: str) -> None:
    store, names = find_photos(folder)
    counter, photos = Counter.load(model), iter(map(store.uri, names))
    ours = median_seconds(lambda: counter(next(photos)), 50)
    rows = [["count 1024x768: Python API, decoding and peaks included", f"{ours:.3f}", ""]]

    one = median_seconds(
        partial(python, "-m", "headcount", "count", store.uri(names[0]), "--model", model), 3
    )
    every = median_seconds(partial(python, "-m", "headcount", "count", folder, "--model", model, "--json"), 1)
    rows.append(["count 1024x768: command, one photo", f"{one:.3f}", ""])
    rows.append(
        ["count 1024x768: command, each further photo", f"{(every - one) / (len(names) - 1):.3f}", ""]
    )

    large = np.tile(np.asarray(Image.open(store.uri(names[0]))), (5, 5, 1))
    rows.append(["count 20 megapixels: Python API", f"{median_seconds(partial(counter, large), 2):.3f}", ""])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)

    with torch.inference_mode():
        for name, network in counting_baselines().items():
            theirs = median_seconds(partial(network, torch.randn(1, 3, 768, 1024)), 3)
            rows.append(
                [f"baseline 1024x768: {name}, network alone", f"{theirs:.3f}", f"{theirs / ours:.1f}x"]
            )

    help_seconds = median_seconds(partial(python, "-m", "headcount", "--help"), 5)
    torch_seconds = median_seconds(partial(python, "-c", "import torch"), 5)
    rows.append(["headcount --help", f"{help_seconds:.3f}", ""])
    rows.append(["baseline: import torch", f"{torch_seconds:.3f}", f"{torch_seconds / help_seconds:.1f}x"])
    headings = "work", "seconds", "ours is faster by"
    print_table(
        {name: (name, "{}") for name in headings}, [dict(zip(headings, row, strict=True)) for row in rows]
    )
    print(f"\nPeak memory while counting: {peak:.1f} GB")


if __name__ == "__main__":
    if not (sys.argv[1:] and sys.argv[1] and os.environ.get("HEADCOUNT_DATA")):
        sys.exit("error: give MODEL=REF, and set HEADCOUNT_DATA to a folder that holds ShanghaiTech")
    main(sys.argv[1], str(Path(os.environ["HEADCOUNT_DATA"], "ShanghaiTech/part_B/test_data/images")))
