"""The three jobs on the best device, and the host's work that must keep up with them."""

import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

import torch

from benchmarks.labelling import labeller
from benchmarks.timing import show
from headcount import Counter
from headcount.config import Config, TrainingConfig
from headcount.counting.counter import SEPARATION
from headcount.counting.networks import build_network
from headcount.counting.scales import merge_levels, pyramid
from headcount.geometry import Pixels
from headcount.media.photos import decode_photo
from headcount.runtime.device import best_device
from headcount.training.examples import Example
from headcount.training.loop import Trainer
from headcount.training.recipes import load_recipe

_STEPS = 64  # A CPU cuts crops in spells, and this many steps take in two whole ones.


def main(ref: str, data: Path) -> None:
    on_gpu = best_device().type == "cuda"
    length = 20 if on_gpu else 1
    paths = sorted((data / "ShanghaiTech/part_B/train_data/images").iterdir())
    files, counter = [path.read_bytes() for path in paths[: 20 * length]], Counter.load(ref)
    photos = [decode_photo(file, "a photo") for file in files[: 2 + 2 * length]]
    examples, labelling = _labelled(photos)
    training = {
        kind: _steps(examples, TrainingConfig(network=kind), _STEPS * length) for kind in ("fast", "lean")
    }
    rows = [
        ["photos counted, from their files' bytes", len(files) * _rate(lambda: counter([*files]), 1)],
        ["photos decoded and merged across scales, by one thread", _host_rate(counter, files[0])],
        ["photos labelled and localized", labelling],
        *([f"training steps of the {kind} network", rate] for kind, rate in training.items()),
        *(
            [f"crops from the loader, with {processes} more processes", _crops(examples, processes)]
            for processes in (0, 2)
        ),
    ]
    show([torch.cuda.get_device_name() if on_gpu else "no GPU", "a second"], rows)


def _rate(work: Callable[[], object], repeats: int) -> float:
    work()
    started = time.perf_counter()
    for _ in range(repeats):
        work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return repeats / (time.perf_counter() - started)


def _host_rate(counter: Counter, file: bytes) -> float:
    maps = [counter.engine(level[None])[0] for level in pyramid(decode_photo(file, "a photo"))]
    return _rate(lambda: (pyramid(decode_photo(file, "a photo")), merge_levels(maps, SEPARATION)), 20)


def _labelled(photos: list[Pixels]) -> tuple[list[Example], float]:
    config = Config()
    label, recipe = labeller(config), load_recipe(config.training)
    labels = label(photos[:1])  # The first is slow.
    started = time.perf_counter()
    labels += label(photos[1:])
    rate = (len(photos) - 1) / (time.perf_counter() - started)
    return list(map(recipe.example, photos, labels, strict=True)), rate


def _trainer(examples: list[Example], config: TrainingConfig) -> Trainer:
    return Trainer(build_network(config.network, config.backbone, pretrained=False), examples, config, [0])


def _steps(examples: list[Example], config: TrainingConfig, count: int) -> float:
    trainer = _trainer(examples, config)
    batches = trainer.batches()
    return _rate(lambda: trainer.advance(next(batches)), count)


def _crops(examples: list[Example], processes: int) -> float:
    config = TrainingConfig()
    batches = _trainer(examples, config).batches(processes)
    return _STEPS * config.batch * _rate(lambda: list(islice(batches, _STEPS)), 3)
