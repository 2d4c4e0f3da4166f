import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from headcount.training.optimizer import Soap


def descend(optimizer, parameter, loss, steps):
    for _ in range(steps):
        optimizer.zero_grad()
        loss(parameter).backward()
        optimizer.step()
    return parameter.detach()


def adamw(parameters, lr, weight_decay):
    return torch.optim.AdamW(parameters, lr, (0.95, 0.99), weight_decay=weight_decay)


def test_on_a_bias_it_is_adamw():
    def end(kind):
        bias = nn.Parameter(torch.arange(5.0))
        return descend(kind([bias], 0.05, 0.1), bias, lambda bias: (bias - 0.3).abs().pow(3).sum(), 30)

    torch.testing.assert_close(end(Soap), end(adamw))


def test_it_fits_a_layer_whose_inputs_are_correlated_far_sooner_than_adamw():
    def error(kind):
        random = torch.Generator().manual_seed(0)
        truth = torch.randn(6, 12, 3, 3, generator=random) / 10
        kernel = nn.Parameter(torch.zeros_like(truth, memory_format=torch.channels_last))

        def loss(kernel):
            pixels = torch.randn(1, 12, 5, 5, generator=random).cumsum(1).cumsum(2).cumsum(3)
            return torch.conv2d(pixels, kernel - truth).square().mean()

        return (descend(kind([kernel], 0.01, 0), kernel, loss, 300) - truth).square().mean().item()

    assert error(Soap) < error(adamw) / 3


@given(st.lists(st.integers(1, 4), max_size=4), st.sampled_from([0, 1e-30, 1, 1e12]))
def test_a_gradient_of_any_shape_and_size_gives_a_bounded_step_downhill(shape, size):
    gradient = size * torch.randn(shape, generator=torch.Generator().manual_seed(0))
    weights = nn.Parameter(torch.zeros(shape))
    moved = descend(Soap([weights], 0.1, 0), weights, lambda each: (each * gradient).sum(), 11)
    assert moved.norm() <= 11 * 0.1 * 1.5 * weights.numel() ** 0.5
    assert (moved * gradient).sum() < 0 or size < 1


@pytest.mark.parametrize("fault", [torch.nan, torch.inf])
def test_a_diverged_gradient_reaches_the_weights_where_the_trainer_looks_for_it(fault):
    weights = nn.Parameter(torch.ones(3, 3, 3, 3))
    assert descend(Soap([weights], 0.1, 0), weights, lambda each: (each * fault).sum(), 1).isnan().all()
