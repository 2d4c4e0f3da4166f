"""What the labeller needs from a SAM: embed a window once, then prompt it many times."""

from typing import Protocol

import torch

from headcount.config import LabellingConfig
from headcount.data.arrays import Bytes, Floats


class Segmenter(Protocol):
    size: int
    """Side of the square window that it takes."""

    def embed(self, window: Bytes) -> None:
        """Take a (size, size, 3) RGB window for the prompts that follow."""

    def prompt(self, boxes: Floats, points: Floats | None) -> torch.Tensor:
        """(N, size / 4, size / 4) mask logits, for (N, 4) boxes and, if given, a point in each."""


def load_segmenter(config: LabellingConfig) -> Segmenter:
    if config.sam == "sam2":
        from headcount.labelling.sam2 import Sam2

        return Sam2(config.sam_model, config.sam_size)
    from headcount.labelling.sam1 import OriginalSam

    return OriginalSam(config.sam_model)
