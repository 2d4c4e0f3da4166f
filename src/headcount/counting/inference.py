"""A model in PyTorch, from bytes of RGB to its maps."""

import safetensors.torch
import torch
from torch import nn
from torch.nn import functional

from headcount.counting.engine import Precision
from headcount.counting.model_files import Model
from headcount.counting.networks import SIDE_MULTIPLE, build_network
from headcount.geometry import CELL, Floats, Pixels
from headcount.runtime.device import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    autocast,
    best_device,
    fastest_dtype,
    normalized,
)

_NOISE_FLOOR = 3e-4  # A softplus never reaches zero, and a blank photo has many cells.
_REACH = 32 // CELL
_TILES_AT_ONCE = {"cpu": 1, "cuda": 8}
_MIN_PEAKS = (0.4, 0.35, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05)


def load_network(model: Model) -> nn.Module:
    network = build_network(model.network, model.backbone, pretrained=False)
    stored = safetensors.torch.load(model.weights)  # It may also hold layers that are never run.
    network.load_state_dict({name: stored[name] for name in network.state_dict()})
    return network


def save_weights(network: nn.Module) -> bytes:
    return safetensors.torch.save(
        {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    )


class PhotoNetwork(nn.Module):
    """What an `Engine` computes, for photos of any size. Every engine and export comes from this."""

    def __init__(self, model: Model, density_factor: float = 1) -> None:
        super().__init__()
        self.network, self._min_peak, self._factor = load_network(model), model.min_peak, density_factor
        self.eval()

    def forward(self, photos: torch.Tensor) -> torch.Tensor:
        height, width = photos.shape[1:3]
        padding = 0, _rounded_up(width, SIDE_MULTIPLE) - width, 0, _rounded_up(height, SIDE_MULTIPLE) - height
        density, centres, log_sizes, _ = self.network(self._pixels(photos, padding))
        density, centres = density[:, None], centres[:, None].sigmoid()
        density = density.where(density > _NOISE_FLOOR, 0) * _sure_head_gate(centres, self._min_peak)
        maps = torch.cat([density * self._factor, centres, log_sizes], dim=1)
        return maps[..., : _rounded_up(height, CELL) // CELL, : _rounded_up(width, CELL) // CELL]

    def _pixels(self, photos: torch.Tensor, padding: tuple[int, ...]) -> torch.Tensor:
        return functional.pad(normalized(photos, torch.float32), padding)


class RgbaNetwork(PhotoNetwork):
    """The same on opaque RGBA, which its first layer normalizes: in int8, a pass over floats is dear."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        mean, std = torch.tensor([IMAGENET_MEAN, IMAGENET_STD])[..., None, None]
        for conv in self.modules():
            if isinstance(conv, nn.Conv2d) and conv.in_channels == 3:
                colours = conv.weight / (255 * std)
                # Alpha takes the mean away. A bias would take it from the padding too.
                alpha = -(colours * mean).sum(1, keepdim=True)
                conv.weight, conv.in_channels = nn.Parameter(torch.cat([colours, alpha], dim=1)), 4

    def _pixels(self, photos: torch.Tensor, padding: tuple[int, ...]) -> torch.Tensor:
        return functional.pad(photos.permute(0, 3, 1, 2), padding).float()


def _sure_head_gate(centres: torch.Tensor, min_peak: float) -> torch.Tensor | float:
    """Texture gives a faint density with no sure head near it, which adds up to a phantom crowd."""
    if not min_peak:
        return 1
    nearby = functional.max_pool2d(functional.max_pool2d(centres, 2), _REACH + 1, 1, _REACH // 2)
    # A ramp and not a step, so that noise in the photo cannot make the count jump.
    ramp = (2 * nearby / min_peak - 1.5).clamp(0, 1)
    return functional.interpolate(ramp, scale_factor=2.0)


class TorchEngine:
    def __init__(self, model: Model, precision: Precision) -> None:
        self._device = best_device()
        self.batch = _TILES_AT_ONCE[self._device.type]
        self._dtype = torch.float32 if precision == "fp32" else fastest_dtype(self._device)
        self._network = PhotoNetwork(model)
        self._network.to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    @torch.inference_mode()
    def __call__(self, tiles: Pixels) -> Floats:
        with autocast(self._device, self._dtype):
            maps: Floats = self._network(torch.tensor(tiles, device=self._device)).cpu().numpy()
        return maps


def choose_min_peak(maps: Floats, tolerance: float) -> float:
    """The strictest `min_peak` that costs at most a share `tolerance` of the people in an engine's maps.

    How sure a network is of a head depends on its labels and on how long it trained.
    """
    density, centres = torch.from_numpy(maps[:, :2]).split(1, dim=1)
    enough = (1 - tolerance) * density.sum()
    return next(
        (peak for peak in _MIN_PEAKS if (density * _sure_head_gate(centres, peak)).sum() >= enough), 0
    )


def _rounded_up(length: int, multiple: int) -> int:
    return (length + multiple - 1) // multiple * multiple
