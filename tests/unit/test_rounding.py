import numpy as np
import pytest
import torch
from torch import nn

from headcount.counting.engine import OnnxEngine
from headcount.counting.graphs import int8_graph
from headcount.counting.rounding import offset_rounding


class FaintWeights(nn.Module):
    """A third of its output comes from weights that round to zero in 7 bits."""

    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 5, bias=False).requires_grad_(False)
        self.conv.weight.fill_(0.004)[:, 0, 0, 0] = 0.64

    def forward(self, photos):
        return self.conv(photos.permute(0, 3, 1, 2).float())


@pytest.mark.parametrize(("exact", "share"), [((), 1), (("conv",), 0.68)])
def test_int8_keeps_the_mean_of_a_layer_that_is_offset(exact, share):
    crops, module = np.random.default_rng(0).integers(0, 256, (8, 32, 32, 3), np.uint8), FaintWeights().eval()
    mean = float(module(torch.tensor(crops)).mean())
    offset_rounding(module, crops, exact)
    assert OnnxEngine(int8_graph(module, crops))(crops).mean() == pytest.approx(share * mean, rel=0.03)
