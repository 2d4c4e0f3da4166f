"""What the labeller needs from a SAM: embed a sheet of people once, then prompt it many times."""

from typing import Protocol

import torch

from headcount.geometry import Floats, Indices, Pixels
from headcount.labelling.sheet import Sheet

type Embedding = list[torch.Tensor]


class Segmenter(Protocol):
    sheet: Sheet
    batch: int
    """The most prompts that it should be given at once."""

    def embed(self, pixels: Pixels) -> Embedding:
        """A sheet's features, from its RGB pixels. Several threads may call this and `prompt` at once."""

    def prompt(
        self, embedding: Embedding, portraits: Indices, boxes: Floats, points: Floats | None
    ) -> torch.Tensor:
        """Mask logits over N of the sheet's portraits, at a quarter of their size.

        Each has a box and, if `points` is given, a point, in the portrait's own pixels.
        """
