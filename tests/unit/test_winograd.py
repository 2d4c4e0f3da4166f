from copy import deepcopy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from headcount.training.winograd import use_winograd

sides = st.sampled_from([4, 6, 8, 12])


def switched(conv):
    copy = deepcopy(conv)
    use_winograd(copy)
    return copy


@settings(max_examples=25)
@given(st.integers(1, 3), sides, sides, st.integers(1, 5), st.booleans())
def test_outputs_and_gradients_are_those_of_a_plain_convolution(batch, height, width, outputs, bias):
    torch.manual_seed(0)
    plain = nn.Conv2d(64, outputs, 3, padding=1, bias=bias)
    fast = switched(plain)
    assert type(fast) is not nn.Conv2d
    assert fast.state_dict().keys() == plain.state_dict().keys()
    features = torch.randn(batch, 64, height, width, requires_grad=True)
    gradient = torch.randn(batch, outputs, height, width)

    def results(conv):
        output = conv(features).mul_(2)  # In place, as the ReLU after it is.
        return output, *torch.autograd.grad(output, [features, *conv.parameters()], gradient)

    torch.testing.assert_close(results(fast), results(plain), atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize(
    "other",
    [
        {"stride": 2},
        {"dilation": 2},
        {"groups": 2},
        {"padding": 0},
        {"padding_mode": "reflect"},
        {"kernel_size": 5},
    ],
)
def test_other_convolutions_are_left_alone(other):
    conv = nn.Conv2d(64, 2, **{"kernel_size": 3, "padding": 1} | other)
    features = torch.randn(1, 64, 8, 8)
    assert torch.equal(switched(conv)(features), conv(features))
