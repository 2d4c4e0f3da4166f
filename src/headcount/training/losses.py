"""The losses that recipes are made of."""

from collections.abc import Callable

import torch
from torch.nn import functional

from headcount.counting.networks import Maps
from headcount.geometry import CELL, box_centres
from headcount.training.batches import Batch
from headcount.training.examples import Example
from headcount.training.targets import person_masks

_BLOCK = 32 // CELL
_BLOCK_WEIGHT = 0.3
_EXCESS_WEIGHT = 0.1
_CENTRE_WEIGHT = 0.3
_SIZE_WEIGHT = 0.3
_L2_WEIGHT = 10
_MASK_WEIGHT = 0.05
_PAPER_STRIDE = 8
_PAPER_DISTANCE_SCALE = 512 * 0.6


def poisson_loss(rate: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return rate - target + torch.xlogy(target, target) - target * (rate + 1e-8).log()


def squared_loss(value: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return _L2_WEIGHT * (value - target) ** 2


def trusted_density_loss(
    density: torch.Tensor,
    target: torch.Tensor,
    trusted: torch.Tensor,
    by_cell: Callable[[torch.Tensor, torch.Tensor], torch.Tensor] = poisson_loss,
) -> dict[str, torch.Tensor]:
    """A loss by cell, and L1 by block. Where labels are incomplete, they are a floor and a soft ceiling."""
    cells = by_cell(density, target) * torch.where(trusted | (density < target), 1, _EXCESS_WEIGHT)
    error = density - target
    both_ways, shortfall = (
        functional.avg_pool2d(part, _BLOCK, divisor_override=1)
        for part in (error * trusted, -error * ~trusted)
    )
    blocks = both_ways.abs().sum() + shortfall.relu().sum()
    return {"cells": cells.sum(), "blocks": _BLOCK_WEIGHT * blocks}


def robust_loss(density: torch.Tensor, crop: Example) -> torch.Tensor:
    """AdaSEEM's equations 2 and 3 for one crop, unweighted: (count, distance, background).

    The cost grows with the distance to the head; as printed, equation 3 would repel density.
    """
    step = _PAPER_STRIDE // CELL
    density = functional.avg_pool2d(density[None], step, divisor_override=1)[0]
    masks = person_masks(crop.people, density.shape, _PAPER_STRIDE).to(density.device)
    # Even a person smaller than a cell owns one.
    masks = masks >= masks.amax((1, 2), keepdim=True).clamp(min=1e-6) / 2
    trusted = torch.from_numpy(crop.trusted.copy()).to(density.device)
    certain = trusted.view(len(density), step, -1, step).all(3).all(1)
    background = (density * (certain & ~masks.any(0))).sum()
    heads = torch.from_numpy(box_centres(crop.people.heads)).to(density.device) / _PAPER_STRIDE
    y, x = (torch.arange(length, device=density.device) + 0.5 for length in density.shape)
    distances = torch.hypot(x - heads[:, 0, None, None], y[:, None] - heads[:, 1, None, None])
    owned = density * masks
    totals = owned.sum((1, 2))
    spread = (owned * torch.expm1(distances / _PAPER_DISTANCE_SCALE)).sum((1, 2)) / (totals + 1e-8)
    return torch.stack([(totals - 1).abs().sum(), spread.sum(), background])


def head_terms(maps: Maps, batch: Batch, squared: bool) -> dict[str, torch.Tensor]:
    """Cross-entropy, or L2, on head centres; L1 on log sizes; and the mask of a network that has one."""
    targets, terms = batch.targets, {}
    if maps.mask is not None:
        terms["mask"] = _MASK_WEIGHT * _map_loss(maps.mask, batch.head_masks, batch.trusted)
    centres = _map_loss(maps.centres, targets.centres, batch.trusted, squared)
    sizes = (maps.log_sizes - targets.log_sizes).abs().sum(1) * targets.density
    return terms | {"centres": _CENTRE_WEIGHT * centres, "sizes": _SIZE_WEIGHT * sizes.sum()}


def _map_loss(
    logits: torch.Tensor, target: torch.Tensor, trusted: torch.Tensor, squared: bool = False
) -> torch.Tensor:
    if squared:
        cells = squared_loss(logits.sigmoid(), target)
    else:
        cells = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    return (cells * (trusted | (logits.sigmoid() < target))).sum()
