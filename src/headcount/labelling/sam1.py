"""The original SAM, through the segment-anything package."""

import re
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from segment_anything import sam_model_registry

from headcount.config import LabellingConfig
from headcount.geometry import Floats, Indices, Pixels
from headcount.labelling.sam import Embedding
from headcount.labelling.sheet import Sheet
from headcount.runtime.device import autocast, best_device, fastest_dtype, network_input
from headcount.runtime.weights import loading

_ARCHITECTURES = {768: "vit_b", 1024: "vit_l", 1280: "vit_h"}

# From the hub's names to the package's, applied in order.
_RENAMES = [
    (r"^vision_encoder\.layers", "image_encoder.blocks"),
    (r"^vision_encoder", "image_encoder"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv1", "neck.0"),
    (r"neck\.layer_norm1", "neck.1"),
    (r"neck\.conv2", "neck.2"),
    (r"neck\.layer_norm2", "neck.3"),
    (r"mask_embed\.conv1", "mask_downscaling.0"),
    (r"mask_embed\.layer_norm1", "mask_downscaling.1"),
    (r"mask_embed\.conv2", "mask_downscaling.3"),
    (r"mask_embed\.layer_norm2", "mask_downscaling.4"),
    (r"mask_embed\.conv3", "mask_downscaling.6"),
    (r"upscale_conv1", "output_upscaling.0"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"upscale_conv2", "output_upscaling.3"),
    (r"layer_norm", "norm"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r"(_head|_mlps\.\d)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
    (
        r"^(shared_image_embedding|prompt_encoder\.shared_embedding)\.positional_embedding",
        "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix",
    ),
]


def read_weights(name: str) -> dict[str, torch.Tensor]:
    """The package's state dict, from an official `.pth` file, a hub name or a copy of a hub folder."""
    path = Path(name)
    if path.suffix == ".pth":
        return dict(torch.load(path, map_location="cpu", weights_only=True))
    file = path / "model.safetensors" if path.is_dir() else hf_hub_download(name, "model.safetensors")
    renamed = {}
    for key, tensor in load_file(file).items():
        for pattern, replacement in _RENAMES:
            key = re.sub(pattern, replacement, key)
        renamed[key] = tensor
    return renamed


class OriginalSam:
    sheet = Sheet(1024, 96, 160)
    batch = 8

    def __init__(self, config: LabellingConfig) -> None:
        name = config.sam_model
        self._device = best_device()
        self._dtype = fastest_dtype(self._device)
        with loading(name):
            weights = read_weights(name)
            self._model = sam_model_registry[_ARCHITECTURES[weights["image_encoder.pos_embed"].shape[-1]]]()
            self._model.load_state_dict(weights)
        self._model.eval().to(self._device)
        self._model.image_encoder.to(self._dtype)

    @torch.inference_mode()
    def embed(self, pixels: Pixels) -> Embedding:
        image = network_input(pixels[None], self._device, self._dtype)
        return [self._model.image_encoder(image).float()]

    @torch.inference_mode()
    def prompt(
        self, embedding: Embedding, portraits: Indices, boxes: Floats, points: Floats | None
    ) -> torch.Tensor:
        shift = self.sheet.corners[portraits].astype(np.float32) - 0.5
        clicks = None
        if points is not None:
            positions = torch.tensor(points + shift, device=self._device)[:, None]
            clicks = positions, torch.ones(len(points), 1, device=self._device)
        corners = torch.tensor(boxes + np.tile(shift, 2), device=self._device)
        sparse, dense = self._model.prompt_encoder(points=clicks, boxes=corners, masks=None)
        positions = self._model.prompt_encoder.get_dense_pe()
        with autocast(self._device, self._dtype):
            logits: torch.Tensor = self._model.mask_decoder(
                *embedding, positions, sparse, dense, multimask_output=False
            )[0]
        return self.sheet.cut(logits[:, 0])[torch.arange(len(portraits)), portraits.tolist()].float()
