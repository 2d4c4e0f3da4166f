"""Counting a 1024x768 photo against its baselines, and what int8 costs in accuracy."""

from functools import partial
from pathlib import Path

import torch

from benchmarks.baselines import counting_baselines
from benchmarks.timing import median_seconds, python, show
from headcount import Counter
from headcount.evaluation.scoring import score_dataset
from headcount.media.photos import find_photos
from headcount.runtime.device import best_device

_COMMAND = "the command, for each further photo"


def main(ref: str, data: Path) -> None:
    dataset = data / "ShanghaiTech/part_B/test_data"
    store, names = find_photos(str(dataset))
    seconds, errors = {}, {}
    for precision in ("fastest", "fp32"):
        counter, name = Counter.load(ref, precision=precision), f"Python API, one photo, {precision}"
        seconds[name] = median_seconds(partial(next, map(counter, map(store.uri, names))), 50)
        errors[name] = f"{score_dataset(counter, str(dataset)).mae:.2f}"
    # The difference between two commands leaves out their start.
    photos, count = (
        [store.uri(name) for name in names],
        ("-m", "headcount", "count", "--json", "--model", ref),
    )
    few, many = (python(*count, *photos[:number]).seconds for number in (4, 304))
    seconds[_COMMAND] = (many - few) / 300
    for name, network in counting_baselines().items():
        seconds[name] = median_seconds(
            partial(_forward, network.to(best_device()), torch.randn(1, 3, 768, 1024)), 3
        )
    ours = seconds[_COMMAND]
    show(
        ["count a 1024x768 photo", "seconds", "times as long", "MAE on Part B"],
        [[name, each, each / ours, errors.get(name, "")] for name, each in seconds.items()],
    )


@torch.inference_mode()
def _forward(network: torch.nn.Module, pixels: torch.Tensor) -> torch.Tensor:
    """Fetching the density waits for a GPU to finish."""
    density: torch.Tensor = network(pixels.to(best_device()))[0]
    return density.cpu()
