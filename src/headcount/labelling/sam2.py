"""SAM 2.1, through transformers."""

from typing import Any

import torch
from transformers import Sam2Config, Sam2Model

from headcount.data.arrays import Bytes, Floats
from headcount.hardware import best_device, fastest_dtype, network_input
from headcount.labelling.pretrained import load_whole
from headcount.weights import loading


class Sam2:
    def __init__(self, name: str, size: int) -> None:
        self.size = size
        self._device = best_device()
        self._dtype = fastest_dtype(self._device)
        with loading(name):
            config: Any = Sam2Config.from_pretrained(name)
            config.prompt_encoder_config.image_size = size
            config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
            self._model = load_whole(Sam2Model, name, config=config)
        self._model.to(self._device)
        # Positions stay in fp32: 16 bits cannot tell neighbouring pixels apart.
        self._positions = self._model.get_image_wide_positional_embeddings().to(self._dtype)
        self._model.vision_encoder.to(self._dtype)
        self._model.mask_decoder.to(self._dtype)
        self._model.mask_decoder.transformer.register_forward_pre_hook(_channels_last, with_kwargs=True)
        self._features: list[torch.Tensor] = []

    @torch.inference_mode()
    def embed(self, window: Bytes) -> None:
        features = self._model.get_image_embeddings(network_input(window[None], self._device, self._dtype))
        self._features = [level.to(self._dtype) for level in features]

    @torch.inference_mode()
    def prompt(self, boxes: Floats, points: Floats | None) -> torch.Tensor:
        # SAM 2 was trained with a box as two points, labelled 2 and 3, ahead of any clicks.
        clicks = torch.tensor(boxes, device=self._device).view(-1, 2, 2)
        if points is not None:
            clicks = torch.cat([clicks, torch.tensor(points, device=self._device)[:, None]], dim=1)
        labels = torch.tensor([2, 3, 1], device=self._device)[: clicks.shape[1]].expand(len(clicks), -1)
        sparse, dense = self._model.prompt_encoder(clicks[None] - 0.5, labels[None], None, None)
        logits: torch.Tensor = self._model.mask_decoder(
            image_embeddings=self._features[-1],
            image_positional_embeddings=self._positions,
            sparse_prompt_embeddings=sparse.to(self._dtype),
            dense_prompt_embeddings=dense.to(self._dtype),
            multimask_output=False,
            high_resolution_features=self._features[:-1],
        )[0]
        return logits[0, :, 0].float()


def _channels_last(_: torch.nn.Module, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Lay the maps out as the tokens that the decoder reads them as; it spares strided sums."""
    for name in ("image_embeddings", "image_positional_embeddings"):
        kwargs[name] = kwargs[name].contiguous(memory_format=torch.channels_last)
    return args, kwargs
