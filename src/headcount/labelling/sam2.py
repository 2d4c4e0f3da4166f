"""SAM 2.1, through transformers."""

from typing import Any

import torch
from transformers import Sam2Config, Sam2Model

from headcount.config import LabellingConfig
from headcount.geometry import Floats, Indices, Pixels
from headcount.labelling.pretrained import load_whole
from headcount.labelling.sam import Embedding
from headcount.labelling.sheet import Sheet
from headcount.runtime.device import best_device, fastest_dtype, network_input
from headcount.runtime.weights import loading

_STRIDE = 16
_COLUMNS, _ROWS = 7, 4
_LOGIT_BIAS = 1.5  # With so little background in view, the decoder takes some of the person for it.


class Sam2:
    """Its decoder reads only the prompted portrait, which is some thirty times less work than the sheet."""

    batch = 64

    def __init__(self, labelling: LabellingConfig) -> None:
        name, size = labelling.sam_model, labelling.sam_size
        columns, rows = size // _COLUMNS // _STRIDE, size // _ROWS // _STRIDE
        self.sheet = Sheet(size, columns * _STRIDE, rows * _STRIDE)
        self._device = best_device()
        self._dtype = fastest_dtype(self._device)
        with loading(name):
            config: Any = Sam2Config.from_pretrained(name)
            config.vision_config.backbone_feature_sizes = [[size // stride] * 2 for stride in (4, 8, 16)]
            self._model = load_whole(Sam2Model, name, config=config)
        self._model.to(self._device)
        # Each portrait passes for the middle of a picture of the size that SAM was trained on. Positions
        # stretched over a smaller picture would make people seem larger than their features say.
        positions = self._model.get_image_wide_positional_embeddings().to(self._dtype)
        x, y = (positions.shape[3] - columns) // 2, (positions.shape[2] - rows) // 2
        self._positions = positions[..., y : y + rows, x : x + columns]
        self._shift = torch.tensor([x, y], device=self._device) * _STRIDE - 0.5
        # The prompt encoder stays in fp32: 16 bits cannot tell neighbouring pixels apart.
        self._model.vision_encoder.to(self._dtype)
        self._model.mask_decoder.to(self._dtype)

    @torch.inference_mode()
    def embed(self, pixels: Pixels) -> Embedding:
        features = self._model.get_image_embeddings(network_input(pixels[None], self._device, self._dtype))
        return [self.sheet.cut(level[0].to(self._dtype)).transpose(0, 1) for level in features]

    @torch.inference_mode()
    def prompt(
        self, embedding: Embedding, portraits: Indices, boxes: Floats, points: Floats | None
    ) -> torch.Tensor:
        # SAM 2 was trained with a box as two points, labelled 2 and 3, ahead of any clicks.
        clicks = torch.tensor(boxes, device=self._device).view(-1, 1, 2, 2)
        if points is not None:
            clicks = torch.cat([clicks, torch.tensor(points, device=self._device).view(-1, 1, 1, 2)], dim=2)
        labels = torch.tensor([2, 3, 1], device=self._device)[: clicks.shape[2]].expand(len(clicks), 1, -1)
        sparse, dense = self._model.prompt_encoder(clicks + self._shift, labels, None, None)
        *fine, coarse = (level[portraits] for level in embedding)
        logits: torch.Tensor = self._model.mask_decoder(
            image_embeddings=coarse,
            image_positional_embeddings=self._positions.expand_as(coarse),
            sparse_prompt_embeddings=sparse.to(self._dtype),
            dense_prompt_embeddings=dense[..., :1, :1].to(self._dtype),  # With no mask, it is a constant.
            multimask_output=True,
            high_resolution_features=fine,
        )[0]
        # Of its three answers, the last is the whole and not a part.
        return logits[:, 0, -1].float() + _LOGIT_BIAS
