"""A model in PyTorch, from bytes of RGB to its maps."""

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from headcount.counting.engine import Precision
from headcount.counting.model_files import Model
from headcount.counting.networks import SIDE_MULTIPLE, build_network
from headcount.data.arrays import CELL, Bytes, Floats
from headcount.hardware import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    best_device,
    fastest_dtype,
    fold_batch_norms,
    normalized,
)

_NOISE_FLOOR = 3e-4  # A softplus never reaches zero, and a blank photo has many cells.
_REACH = 32 // CELL
_MIN_PEAK = 0.4


def load_network(model: Model) -> nn.Module:
    network = build_network(model.network, model.backbone, pretrained=False)
    network.load_state_dict(safetensors.torch.load(model.weights))
    return network


def save_weights(network: nn.Module) -> bytes:
    return safetensors.torch.save(
        {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    )


class Mapper(nn.Module):
    """What an `Engine` computes, for photos of any size. Every engine and export comes from this."""

    mean: tuple[float, ...] = IMAGENET_MEAN
    std: tuple[float, ...] = IMAGENET_STD

    def __init__(self, model: Model, dtype: torch.dtype = torch.float32) -> None:
        super().__init__()
        self.network, self._dtype, self._min_peak = load_network(model), dtype, model.min_peak
        fold_batch_norms(self.eval())
        for name, part in self.network.named_children():
            if name not in ("density", "detection"):
                part.to(dtype)

    def forward(self, photos: torch.Tensor) -> torch.Tensor:
        height, width = photos.shape[1:3]
        padding = 0, _rounded_up(width, SIDE_MULTIPLE) - width, 0, _rounded_up(height, SIDE_MULTIPLE) - height
        density, centres, log_sizes, _ = self.network(
            functional.pad(normalized(photos, self._dtype, self.mean, self.std), padding)
        )
        density, centres = density[:, None], centres[:, None].sigmoid()
        density = density.where(density > _NOISE_FLOOR, 0) * self._credence(centres)
        maps = torch.cat([density, centres, log_sizes], dim=1)
        return maps[..., : _rounded_up(height, CELL) // CELL, : _rounded_up(width, CELL) // CELL]

    def _credence(self, centres: torch.Tensor) -> torch.Tensor | float:
        """Texture gives a faint density with no sure head near it, which adds up to a phantom crowd."""
        if not self._min_peak:
            return 1
        nearby = functional.max_pool2d(functional.max_pool2d(centres, 2), _REACH + 1, 1, _REACH // 2)
        # A ramp and not a step, so that noise in the photo cannot make the count jump.
        ramp = (2 * nearby / self._min_peak - 1.5).clamp(0, 1)
        return functional.interpolate(ramp, scale_factor=2.0)


class TorchEngine:
    def __init__(self, model: Model, precision: Precision) -> None:
        self._device = best_device()
        self.batch = 8 if self._device.type == "cuda" else 1
        self._mapper = Mapper(model, torch.float32 if precision == "fp32" else fastest_dtype(self._device))
        self._mapper.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, tiles: Bytes) -> Floats:
        maps: Floats = self._mapper(torch.tensor(tiles, device=self._device)).cpu().numpy()
        return maps


def choose_min_peak(model: Model, crops: Bytes) -> float:
    """A briefly trained network is sure of no head, and must not count nobody for that."""
    engine = TorchEngine(model, "fastest")
    strongest = np.quantile([engine(crop[None])[0, 1].max() for crop in crops], 0.9)
    return min(round(float(strongest) / 2, 2), _MIN_PEAK)


def _rounded_up(length: int, multiple: int) -> int:
    return (length + multiple - 1) // multiple * multiple
