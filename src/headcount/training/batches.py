"""Each step's crops and targets. They depend on the seed and the step's number alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset

from headcount.config import TrainingConfig
from headcount.training.examples import Example
from headcount.training.sampling import CropSampler
from headcount.training.targets import Targets, head_masks, head_targets, head_weights


class Batch(NamedTuple):
    crops: list[Example]
    photos: torch.Tensor
    """(B, H, W, 3) RGB bytes."""
    targets: Targets
    trusted: torch.Tensor
    head_masks: torch.Tensor

    def to(self, device: torch.device) -> Batch:
        tensors = self.photos, self.trusted, self.head_masks, *self.targets
        photos, trusted, masks, *targets = (each.to(device, non_blocking=True) for each in tensors)
        return Batch(self.crops, photos, Targets(*targets), trusted, masks)


class Batches(Dataset[Batch]):
    def __init__(self, examples: Sequence[Example], config: TrainingConfig, seed: Sequence[int]) -> None:
        self._sampler, self._config, self._seed = CropSampler(examples, config), config, seed

    def __getitem__(self, step: int) -> Batch:
        crops = self.crops(step, self._config.batch)
        return Batch(
            crops,
            torch.from_numpy(np.stack([crop.photo for crop in crops])),
            Targets(*map(torch.stack, zip(*map(self._targets, crops), strict=True))),
            torch.from_numpy(np.stack([crop.trusted for crop in crops])),
            head_masks(crops),
        )

    def crops(self, step: int, count: int) -> list[Example]:
        random = np.random.default_rng([*self._seed, step])
        return [self._sampler.crop(random) for _ in range(count)]

    def _targets(self, crop: Example) -> Targets:
        weights = head_weights(crop.people, self._config.hidden)
        return head_targets(
            crop.people.heads, crop.trusted.shape, self._config.kernels == "head-sized", weights
        )
