"""SOAP (Vyas et al. 2024): AdamW, along the directions in which a layer's gradients vary independently.

It is written out here because pytorch-optimizer's takes three times as long a step.
"""

from collections.abc import Iterable

import torch
from torch import nn

_MEAN_DECAY, _SQUARE_DECAY = 0.95, 0.99
_STEPS_BETWEEN_SAMPLES = 2
_STEPS_BETWEEN_TURNS = 40
_EARLY_TURNS = (1, 10, 20)
_AXES = range(3)

type State = dict[str, torch.Tensor]


class Soap(torch.optim.Optimizer):
    """Each parameter's state is a flat set of tensors, so that a checkpoint needs no pickle."""

    def __init__(self, parameters: Iterable[nn.Parameter], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for parameter in group["params"]:
            if parameter.grad is not None:
                parameter.mul_(1 - group["lr"] * group["weight_decay"])
                parameter.sub_(_update(parameter.grad, self.state[parameter]), alpha=group["lr"])


def _update(gradient: torch.Tensor, state: State) -> torch.Tensor:
    if not state:
        state |= {"exp_avg": torch.zeros_like(gradient), "exp_avg_sq": torch.zeros_like(gradient)}
    step = int(state.setdefault("step", torch.zeros(())).add_(1))
    if gradient.ndim < 2:
        return _adam(gradient, state, step)
    if step % _STEPS_BETWEEN_SAMPLES == 1 or "basis0" not in state:
        _sample_covariances(_block(gradient), state)
    if step in _EARLY_TURNS or step % _STEPS_BETWEEN_TURNS == 0:
        _turn_bases(state)
    bases = [state[f"basis{axis}"] for axis in _AXES]
    update = _adam(_rotated(gradient, [basis.T for basis in bases]), state, step)
    return _rotated(update, bases)


def _adam(gradient: torch.Tensor, state: State, step: int) -> torch.Tensor:
    mean = state["exp_avg"].lerp_(gradient, 1 - _MEAN_DECAY)
    square = state["exp_avg_sq"].mul_(_SQUARE_DECAY).addcmul_(gradient, gradient, value=1 - _SQUARE_DECAY)
    warming_up = (1 - _SQUARE_DECAY**step) ** 0.5 / (1 - _MEAN_DECAY**step)
    return torch.div(mean, square.sqrt().add_(1e-9)).mul_(warming_up)


def _sample_covariances(gradient: torch.Tensor, state: State) -> None:
    decay = _SQUARE_DECAY**_STEPS_BETWEEN_SAMPLES
    for axis, length in enumerate(gradient.shape):
        if f"basis{axis}" not in state:
            state[f"basis{axis}"] = torch.eye(length, device=gradient.device)
            state[f"covariance{axis}"] = gradient.new_zeros(length, length)
        rows = gradient.movedim(axis, 0).flatten(1)
        state[f"covariance{axis}"].addmm_(rows, rows.T, beta=decay, alpha=1 - decay)


def _turn_bases(state: State) -> None:
    """To the covariances' eigenvectors. Adam's averages turn with them."""
    turns = []
    for axis in _AXES:
        # A diverged network is reported by the trainer, and not by a failed decomposition.
        covariance = (state[f"covariance{axis}"] / state[f"covariance{axis}"].trace()).nan_to_num(0, 0, 0)
        covariance.diagonal().add_(1e-7)
        basis = torch.linalg.eigh(covariance).eigenvectors.contiguous()
        turns.append(basis.T @ state[f"basis{axis}"])
        state[f"basis{axis}"] = basis
    state["exp_avg"].copy_(_rotated(state["exp_avg"], turns))
    state["exp_avg_sq"].copy_(_rotated(state["exp_avg_sq"], [turn**2 for turn in turns]))


def _block(weights: torch.Tensor) -> torch.Tensor:
    """(outputs, positions, inputs): how a channels-last kernel lies in memory."""
    return weights.movedim(1, -1).reshape(len(weights), -1, weights.shape[1])


def _rotated(weights: torch.Tensor, matrices: list[torch.Tensor]) -> torch.Tensor:
    outputs, positions, inputs = matrices
    block = outputs @ (positions @ _block(weights) @ inputs.T).flatten(1)
    return block.view(weights.movedim(1, -1).shape).movedim(-1, 1)
