"""The training loop. It can stop after any step and go on to the very same weights."""

import json
import math
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import batched

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.utils.data import DataLoader

from headcount.config import OptimizerName, TrainingConfig
from headcount.errors import HeadcountError
from headcount.geometry import Pixels
from headcount.runtime.device import autocast, best_device, cores_shared, fastest_dtype, normalized
from headcount.runtime.workers import side_by_side
from headcount.training.batches import Batch, Batches
from headcount.training.examples import Example
from headcount.training.losses import head_terms
from headcount.training.optimizer import Soap
from headcount.training.recipes import load_recipe

CHECKPOINT_FORMAT = 2
"""Adds SOAP's state to Adam's."""
_OPTIMIZERS: dict[OptimizerName, Callable[..., torch.optim.Optimizer]] = {
    "soap": Soap,
    "adamw": partial(torch.optim.AdamW, fused=True),
}
_WARM_UP = 0.05
_FROZEN_NORMS_FROM = 0.75
_CURVE_POINTS = 100
_MOST_PROCESSES = 8
_CROPS_A_SPELL = 256


class Trainer:
    def __init__(
        self, network: nn.Module, examples: Sequence[Example], config: TrainingConfig, seed: Sequence[int]
    ) -> None:
        self.steps = config.steps_for(len(examples))
        self.step = 0
        self.curves: list[dict[str, float]] = []
        """The loss terms at up to a hundred steps."""
        self._config = config
        self._recipe, self._batches = load_recipe(config), Batches(examples, config, seed)
        self._device = best_device()
        self._dtype = fastest_dtype(self._device)
        self.network = network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimizer = _OPTIMIZERS[config.optimizer](
            network.parameters(), config.learning_rate, weight_decay=config.weight_decay
        )
        self._scaler = torch.GradScaler(self._device.type, enabled=self._dtype == torch.float16)
        for module in network.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 0.02

    def batches(self, processes: int | None = None) -> Iterator[Batch]:
        """Those of the steps that are left. By default, spare cores cut them while a GPU trains."""
        on_gpu, steps = self._device.type == "cuda", range(self.step, self.steps)
        if processes is None and on_gpu and hasattr(os, "fork"):
            processes = min(torch.get_num_threads() - 1, _MOST_PROCESSES)
        if processes:
            yield from DataLoader(
                self._batches,
                None,
                sampler=steps,
                num_workers=processes,
                pin_memory=on_gpu,
                multiprocessing_context="fork",  # They share the photos on disk, and copy none.
            )
        else:
            # No core is spare, so all of them cut crops for a while, and then all of them train.
            for spell in batched(steps, math.ceil(_CROPS_A_SPELL / self._config.batch), strict=False):
                with cores_shared(len(spell)) as workers:
                    batches = side_by_side(self._batches.__getitem__, spell, workers)
                yield from batches

    def advance(self, batch: Batch) -> None:
        config, batch = self._config, batch.to(self._device)
        pixels = normalized(batch.photos, torch.float32)
        # Half the crops must make do with a predicted mask, as every photo does at inference.
        guidance = [batch.head_masks[: config.batch // 2]] if config.network == "head-mask" else []
        progress = (self.step + 0.5) / self.steps
        if config.anneal:
            share = min(progress / _WARM_UP, (1 + math.cos(math.pi * progress)) / 2)
            self._optimizer.param_groups[0]["lr"] = config.learning_rate * share
        # The last steps see the statistics that inference will, or counts would carry their noise.
        self.network.train(progress < _FROZEN_NORMS_FROM)
        with autocast(self._device, self._dtype):
            maps = self.network(pixels, *guidance)
        sums = self._recipe.density_terms(maps.density, batch) | head_terms(
            maps, batch, config.centre_loss == "squared"
        )
        terms = {name: term / config.batch for name, term in sums.items()}
        loss = torch.stack(list(terms.values())).sum()
        self._optimizer.zero_grad()
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimizer)
        nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self.step += 1
        # Reading a value makes the host wait for the GPU, so it is done only now and then.
        if self.step % math.ceil(self.steps / _CURVE_POINTS) == 0 or self.step == self.steps:
            self._check_finite()
            self.curves.append(
                {"step": self.step, "loss": loss.item()} | {k: v.item() for k, v in terms.items()}
            )

    def sample_photos(self, count: int) -> Pixels:
        """(count, H, W, 3) crops like those that it trains on."""
        return np.stack([crop.photo for crop in self._batches.crops(self.steps, count)])

    def _check_finite(self) -> None:
        if not nn.utils.get_total_norm(self.network.parameters()).isfinite():
            raise HeadcountError(f"training diverged by step {self.step}; lower training.learning_rate")

    def checkpoint(self) -> bytes:
        self._check_finite()
        tensors = {f"network/{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"optimizer/{index}/{name}": tensor for name, tensor in state.items()}
        notes = {"format": CHECKPOINT_FORMAT, "step": self.step, "curves": self.curves}
        tensors["notes"] = torch.tensor(list(json.dumps(notes).encode()), dtype=torch.uint8)
        return safetensors.torch.save({name: tensor.cpu().contiguous() for name, tensor in tensors.items()})

    def resume(self, checkpoint: bytes) -> None:
        tensors = safetensors.torch.load(checkpoint)
        notes = json.loads(tensors["notes"].numpy().tobytes())
        if notes["format"] > CHECKPOINT_FORMAT:
            raise HeadcountError("this checkpoint comes from a newer Headcount; upgrade to continue the run")
        self.step, self.curves = notes["step"], notes["curves"]
        self.network.load_state_dict({name: tensors[f"network/{name}"] for name in self.network.state_dict()})
        parameters, optimizer = list(self.network.parameters()), self._optimizer.state_dict()
        for key, tensor in tensors.items():
            if key.startswith("optimizer/"):
                _, index, name = key.split("/")
                if name.startswith("exp_avg"):  # Fused AdamW needs these laid out as the parameter is.
                    tensor = torch.empty_like(parameters[int(index)]).copy_(tensor)
                optimizer["state"].setdefault(int(index), {})[name] = tensor
        self._optimizer.load_state_dict(optimizer)
