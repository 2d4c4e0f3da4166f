"""The counting networks. Each maps a photo to three maps with one cell for 4 x 4 pixels."""

from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from headcount.config import Network
from headcount.errors import HeadcountError
from headcount.weights import loading

SIDE_MULTIPLE = 16
"""The sides of an input must be multiples of this."""


class Maps(NamedTuple):
    density: torch.Tensor
    """(B, H / 4, W / 4) people in each cell."""
    centres: torch.Tensor
    """(B, H / 4, W / 4) logit that a head is centred here."""
    log_sizes: torch.Tensor
    """(B, 2, H / 4, W / 4) log of that head's width and height in pixels."""


class DetectionHead(nn.Module):
    """Centres and sizes at stride 4, from features at stride 8."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(channels, 3 * 4, 1)
        _start_at(self.conv, torch.tensor([-4.0, 2.0, 2.0]).repeat_interleave(4))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        maps = functional.pixel_shuffle(self.conv(features).float(), 2)
        return maps[:, 0], maps[:, 1:]


class FastNetwork(nn.Module):
    """A backbone cut at stride 16, and a small FPN at stride 8."""

    WIDTH = 96

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.backbone = _backbone(backbone, pretrained, strides=(8, 16))
        fine, coarse = self.backbone.feature_info.channels()
        self.fine = nn.Conv2d(fine, self.WIDTH, 1)
        self.coarse = nn.Conv2d(coarse, self.WIDTH, 1)
        self.mix = nn.Sequential(
            nn.Conv2d(self.WIDTH, self.WIDTH, 3, padding=1, bias=False),
            nn.BatchNorm2d(self.WIDTH),
            nn.ReLU(inplace=True),
        )
        self.density = nn.Conv2d(self.WIDTH, 4, 1)
        _start_at(self.density, torch.tensor(-4.5))
        self.detection = DetectionHead(self.WIDTH)

    def forward(self, pixels: torch.Tensor) -> Maps:
        fine, coarse = self.backbone(pixels)
        features = self.mix(self.fine(fine) + functional.interpolate(self.coarse(coarse), scale_factor=2.0))
        # In 16 bits, a logit's rounding alone would move a count by a percent.
        with torch.autocast(pixels.device.type, enabled=False):
            features = features.float()
            density = functional.softplus(functional.pixel_shuffle(self.density(features), 2))
            return Maps(density[:, 0], *self.detection(features))


class PaperNetwork(nn.Module):
    """AdaSEEM's: a VGG without its last pool, upsampled twice, and a 512-256-128-1 head."""

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.backbone = _backbone(backbone, pretrained, strides=(16,))
        self.mix = nn.Sequential(
            nn.Conv2d(self.backbone.feature_info.channels()[0], 256, 3, padding=1),
            nn.ReLU(inplace=True),
            nn.Conv2d(256, 128, 3, padding=1),
            nn.ReLU(inplace=True),
        )
        self.density = nn.Conv2d(128, 1, 1)
        self.detection = DetectionHead(128)

    def forward(self, pixels: torch.Tensor) -> Maps:
        features = self.mix(
            functional.interpolate(self.backbone(pixels)[0], scale_factor=2.0, mode="bilinear")
        )
        with torch.autocast(pixels.device.type, enabled=False):
            features = features.float()
            density = (
                functional.interpolate(self.density(features).abs(), scale_factor=2.0, mode="bilinear") / 4
            )
            # Detached, so that the density learns from the paper's loss alone.
            return Maps(density[:, 0], *self.detection(features.detach()))


def build_network(network: Network, backbone: str, *, pretrained: bool) -> FastNetwork | PaperNetwork:
    return FastNetwork(backbone, pretrained) if network == "fast" else PaperNetwork(backbone, pretrained)


def _backbone(name: str, pretrained: bool, strides: tuple[int, ...]) -> Any:
    import timm

    with loading(name):
        with torch.device("meta"):
            offered: Any = timm.create_model(name, features_only=True).feature_info
        if not set(strides) <= set(offered.reduction()):
            raise HeadcountError(f"the backbone {name} has no features at strides {strides}; try a ResNet")
        indices = [offered.reduction().index(stride) for stride in strides]
        return timm.create_model(name, pretrained=pretrained, features_only=True, out_indices=indices)


def _start_at(conv: nn.Conv2d, bias: torch.Tensor) -> None:
    """Begin near a typical output, so that the first steps are not spent on reaching it."""
    nn.init.normal_(conv.weight, std=0.01)
    conv.bias = nn.Parameter(bias.expand(conv.out_channels).clone())
