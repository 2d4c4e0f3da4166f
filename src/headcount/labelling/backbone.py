"""DETR's backbone in int8. It is four fifths of the detector's work, and twice as fast so on a CPU."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.fx.experimental.optimization import fuse

from headcount.counting.engine import OnnxEngine
from headcount.counting.graphs import int8_graph
from headcount.media.textures import empty_scene
from headcount.runtime.device import int8_overflows, normalized
from headcount.runtime.progress import log

Cache = Callable[[str, Callable[[], bytes]], bytes]
"""Returns the file of a name, which it makes by the function unless it has kept one."""

_REVISION = 1  # Raise it when the graph changes, so that stored ones are not reused.
_CALIBRATION_SCENES = 16
_SCENE_SIDE = 192
_HEADROOM = 2.5  # People excite the deep layers about this much more than textures do.


def has_timm_backbone(detector: Any) -> bool:
    """The ResNet of transformers' own will not do: it refuses the graph's fourth channel."""
    config = detector.config
    return bool(config.model_type == "detr" and config.backbone_config.model_type == "timm_backbone")


def fold_frozen_norms(encoder: Any) -> None:
    """torch.fx merges only torch's own batch norms into their convolutions, so DETR's become those first."""
    for name, frozen in list(encoder.model.named_modules()):
        if type(frozen).__name__ == "DetrFrozenBatchNorm2d":
            norm = nn.BatchNorm2d(len(frozen.weight))
            norm.load_state_dict(frozen.state_dict(), strict=False)
            encoder.model.set_submodule(name, norm)
    encoder.model = fuse(encoder.model.eval(), inplace=True)


class Int8Backbone(nn.Module):
    """Stands in for DETR's backbone, but takes pixels from 0 to 255. Its graph is kept in `cache`."""

    def __init__(
        self, backbone: nn.Module, mean: tuple[float, ...], std: tuple[float, ...], cache: Cache
    ) -> None:
        super().__init__()
        portable = int8_overflows()
        key = hashlib.sha256(repr((_REVISION, mean, std, portable)).encode())
        for tensor in backbone.state_dict().values():
            key.update(tensor.contiguous().numpy())
        name = f"detectors/{key.hexdigest()[:20]}.int8.onnx"
        graph = cache(name, lambda: _convert(_LastFeatures(backbone, mean, std), portable))
        self._engine = OnnxEngine(graph)

    def forward(self, pixels: torch.Tensor, _: torch.Tensor) -> list[tuple[torch.Tensor, torch.Tensor]]:
        tiles = pixels.permute(0, 2, 3, 1).round().byte().numpy()
        features = torch.from_numpy(np.concatenate([self._engine(tile[None]) for tile in tiles]))
        return [
            (features.to(pixels.dtype).permute(0, 3, 1, 2), torch.ones(features.shape[:3], dtype=torch.bool))
        ]


class _LastFeatures(nn.Module):
    def __init__(self, backbone: nn.Module, mean: tuple[float, ...], std: tuple[float, ...]) -> None:
        super().__init__()
        self.backbone, self._mean, self._std = backbone, mean, std

    def forward(self, photos: torch.Tensor) -> torch.Tensor:
        pixels = normalized(photos, torch.float32, self._mean, self._std)
        features: torch.Tensor = self.backbone(pixels, pixels[:, 0])[-1][0]
        return features.permute(0, 2, 3, 1)


def _convert(backbone: nn.Module, portable: bool) -> bytes:
    log.info("Converting the detector to int8, once")
    # Generated scenes, so that no photo's labels depend on another photo.
    random = np.random.default_rng(0)
    scenes = np.stack([empty_scene(_SCENE_SIDE, _SCENE_SIDE, random) for _ in range(_CALIBRATION_SCENES)])
    scenes[:, 0, 0], scenes[:, 0, 1] = 0, 255  # Or a photo's highlights would be clipped.
    return int8_graph(backbone.eval(), scenes, headroom=_HEADROOM, portable=portable)
