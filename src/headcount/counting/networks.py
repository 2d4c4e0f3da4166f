"""The counting networks. Each maps a photo to three maps with one cell for 4 x 4 pixels."""

import logging
from itertools import islice
from typing import Any, NamedTuple

import torch
from torch import nn
from torch.nn import functional

from headcount.config import Network
from headcount.counting.narrowing import inherit
from headcount.errors import HeadcountError
from headcount.runtime.weights import loading

SIDE_MULTIPLE = 16
"""The sides of an input must be multiples of this."""


class Maps(NamedTuple):
    density: torch.Tensor
    """(B, H / 4, W / 4) people in each cell."""
    centres: torch.Tensor
    """(B, H / 4, W / 4) logit that a head is centred here."""
    log_sizes: torch.Tensor
    """(B, 2, H / 4, W / 4) log of that head's width and height in pixels."""
    mask: torch.Tensor | None = None
    """(B, H / 4, W / 4) logit that a head covers the cell, from the network that predicts it."""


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
        self.backbone = self._backbone(backbone, pretrained)
        # Training the first layer and its norm takes a tenth of a step, and gains nothing.
        for stem in islice(self.backbone.children(), 2):
            stem.requires_grad_(False)
        fine, coarse = self.backbone.feature_info.channels()
        self.fine = nn.Conv2d(fine, self.WIDTH, 1)
        self.coarse = nn.Conv2d(coarse, self.WIDTH, 1)
        self.mix = _mixer(self.WIDTH)
        self.density = _density_head(self.WIDTH)
        self.detection = DetectionHead(self.WIDTH)

    def forward(self, pixels: torch.Tensor) -> Maps:
        fine, coarse = self.backbone(pixels)
        features = self.mix(self.fine(fine) + functional.interpolate(self.coarse(coarse), scale_factor=2.0))
        # In 16 bits, a logit's rounding alone would move a count by a percent.
        with torch.autocast(pixels.device.type, enabled=False):
            features = features.float()
            density = functional.softplus(functional.pixel_shuffle(self.density(features), 2))
            return Maps(density[:, 0], *self.detection(features))

    def _backbone(self, name: str, pretrained: bool) -> Any:
        return build_backbone(name, pretrained, strides=(8, 16))


class LeanNetwork(FastNetwork):
    """The same on half of a ResNet-18's channels, which is a quarter of the work."""

    WIDTH = 64

    def _backbone(self, name: str, pretrained: bool) -> Any:
        import timm

        if name.partition(".")[0] != "resnet18":
            raise HeadcountError(
                f"the lean network is cut from a resnet18, and not from {name}; use the fast one"
            )
        shape: dict[str, Any] = {"layers": (1, 2, 2, 1), "channels": (32, 64, 128, 128)}
        narrow: Any = timm.create_model("resnet18", features_only=True, out_indices=(2, 3), **shape)
        # timm's stem has 64 channels, whatever follows it.
        narrow.conv1, narrow.bn1 = nn.Conv2d(3, 32, 5, 2, 2, bias=False), nn.BatchNorm2d(32)
        narrow.layer1[0].conv1, narrow.layer1[0].downsample = nn.Conv2d(32, 32, 3, 1, 1, bias=False), None
        if pretrained:
            inherit(narrow, super()._backbone(name, pretrained))
        return narrow


class PaperNetwork(nn.Module):
    """AdaSEEM's: a VGG without its last pool, upsampled twice, and a 512-256-128-1 head."""

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.backbone = build_backbone(backbone, pretrained, strides=(16,))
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


class HeadMaskNetwork(nn.Module):
    """The head-mask paper's: two branches on the photo masked to its heads, fused mid-way with RGB."""

    WIDTH = 256

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        self.backbone = build_backbone(backbone, pretrained, strides=(8, 16))
        self.branches = nn.ModuleList(build_backbone(backbone, pretrained, strides=(8,)) for _ in range(2))
        fine, coarse = self.backbone.feature_info.channels()
        self.mask = nn.Conv2d(fine, 4, 1)
        _start_at(self.mask, torch.tensor(-2.0))
        self.fuse = nn.Conv2d(3 * fine, self.WIDTH, 1)
        self.coarse = nn.Conv2d(coarse, self.WIDTH, 1)
        self.mix = _mixer(self.WIDTH)
        self.density = _density_head(self.WIDTH)
        self.detection = DetectionHead(self.WIDTH + 4)

    def forward(self, pixels: torch.Tensor, known_masks: torch.Tensor | None = None) -> Maps:
        """In training, `known_masks` replaces the predicted masks of the batch's first crops."""
        fine, coarse = self.backbone(pixels)
        logits = functional.pixel_shuffle(self.mask(fine), 2)
        masks = logits.detach().sigmoid()
        if known_masks is not None:
            masks[: len(known_masks), 0] = known_masks
        heads = pixels * functional.interpolate(masks, size=pixels.shape[2:], mode="bilinear")
        fused = self.fuse(torch.cat([fine, *(branch(heads)[0] for branch in self.branches)], dim=1))
        features = self.mix(fused + functional.interpolate(self.coarse(coarse), scale_factor=2.0))
        with torch.autocast(pixels.device.type, enabled=False):
            features = features.float()
            density = functional.softplus(self.density(features))
            centres, log_sizes = self.detection(torch.cat([features, density.detach()], dim=1))
            return Maps(functional.pixel_shuffle(density, 2)[:, 0], centres, log_sizes, logits[:, 0].float())


def build_network(network: Network, backbone: str, *, pretrained: bool) -> nn.Module:
    """Each has the layers `density` and `detection`, which must stay in fp32."""
    kinds = {"fast": FastNetwork, "lean": LeanNetwork, "paper": PaperNetwork, "head-mask": HeadMaskNetwork}
    return kinds[network](backbone, pretrained)


def _mixer(width: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(width, width, 3, padding=1, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True)
    )


def _density_head(width: int) -> nn.Conv2d:
    """Four cells of stride 4 for each position of stride 8."""
    conv = nn.Conv2d(width, 4, 1)
    _start_at(conv, torch.tensor(-4.5))
    return conv


def build_backbone(name: str, pretrained: bool, strides: tuple[int, ...]) -> Any:
    import timm

    logging.getLogger("timm").setLevel(logging.ERROR)  # It warns that the classifier is left out.
    with loading(name):
        with torch.device("meta"):
            offered: Any = timm.create_model(name, features_only=True).feature_info
        if not set(strides) <= set(offered.reduction()):
            raise HeadcountError(f"the backbone {name} has no features at strides {strides}; try a ResNet")
        indices = [offered.reduction().index(stride) for stride in strides]
        backbone: Any = timm.create_model(
            name, pretrained=pretrained, features_only=True, out_indices=indices
        )
    # timm's MobileNets and EfficientNets keep the stages after the last that is asked for, and run them.
    if stages := getattr(backbone, "_stage_out_idx", None):
        del backbone.blocks[max(stages) :]
    return backbone


def _start_at(conv: nn.Conv2d, bias: torch.Tensor) -> None:
    """Begin near a typical output, so that the first steps are not spent on reaching it."""
    nn.init.normal_(conv.weight, std=0.01)
    conv.bias = nn.Parameter(bias.expand(conv.out_channels).clone())
