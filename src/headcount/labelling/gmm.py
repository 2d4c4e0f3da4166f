"""Weighted Gaussian mixtures in two dimensions, many fitted at once."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Mixtures:
    proportions: Doubles
    """(N, K)"""
    means: Doubles
    """(N, K, 2)"""
    covariances: Doubles
    """(N, K, 2, 2)"""


def fit_mixtures(
    points: Doubles, weights: Doubles, start: Mixtures, iterations: int, regularization: float
) -> Mixtures:
    """EM on N weightings, (N, P), of the same (P, 2) points.

    Both of its steps are linear in the monomials of a point, so each is one matrix product.
    """
    x, y = points.T
    monomials = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y])
    weights = weights / weights.sum(axis=1, keepdims=True)
    mixtures = start
    for _ in range(iterations):
        log_densities = np.tensordot(_log_density_coefficients(mixtures), monomials, axes=1)
        shares = np.exp(log_densities - log_densities.max(axis=1, keepdims=True))
        shares *= (weights / shares.sum(axis=1))[:, None]
        moments = np.tensordot(shares, monomials.T, axes=1)
        proportions = moments[..., 0] + 1e-12
        moments /= proportions[..., None]
        means = moments[..., 1:3]
        covariances = moments[..., [[3, 4], [4, 5]]] - means[..., :, None] * means[..., None, :]
        mixtures = Mixtures(proportions, means, covariances + regularization * np.eye(2))
    return mixtures


def _log_density_coefficients(mixtures: Mixtures) -> Doubles:
    """(N, K, 6): each weighted component's log density as a polynomial, up to a shared constant."""
    precisions = np.linalg.inv(mixtures.covariances)
    linear = np.einsum("nkij,nkj->nki", precisions, mixtures.means)
    constant = np.log(mixtures.proportions) - 0.5 * (
        np.log(np.linalg.det(mixtures.covariances)) + (linear * mixtures.means).sum(axis=2)
    )
    quadratic = precisions[..., [0, 0, 1], [0, 1, 1]] * [-0.5, -1, -0.5]
    return np.concatenate([constant[..., None], linear, quadratic], axis=2)
