"""The random-feature theorems, for a kernel with k(0) = 1 and lengths in bandwidths.

``docs/error-bounds.md`` derives them.
"""

import math

import numpy as np

from .._support.threads import chunks
from .._types import Array

_STEEPEST = math.exp(-0.5)  # the Gaussian kernel's greatest slope


def density_bound(features: int, delta: float, columns: int, diameter: float) -> float:
    """Theorem 1 at a point, where the diameter is 0, and Theorem 2 over a region."""
    if not diameter:
        return math.sqrt(2 * math.log(4 / delta) / features)
    slope = math.sqrt(columns) + math.sqrt(2 * math.log(2 / delta) / features) + _STEEPEST
    gaps = np.geomspace(1e-7, 1, 200)  # radii of an ε-net over the region; each gives a valid bound
    log_net = columns * np.log1p(math.sqrt(2) * diameter / gaps)
    return float(np.min(np.sqrt(2 * (log_net + math.log(4 / delta)) / features) + slope * gaps))


def features_needed(error: float, delta: float, columns: int, diameter: float) -> int:
    low, high = 0, 2**62
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (low, middle)
            if density_bound(middle, delta, columns, diameter) <= error
            else (middle, high)
        )
    return high


def gaussian_derivatives(at: Array, points: Array, weights: Array) -> tuple[Array, Array]:
    """The gradient and Hessian of Σ w·K, in float64."""
    columns = at.shape[1]
    gradients, hessians = np.zeros(at.shape), np.zeros((len(at), columns, columns))
    for place, gradient, hessian in zip(at, gradients, hessians, strict=True):
        for rows in chunks(len(points)):
            offsets = points[rows] - place
            k = weights[rows] * np.exp(-0.5 * np.square(offsets).sum(axis=1))
            gradient += np.einsum("n,nj->j", k, offsets)
            hessian += np.einsum("ni,nj->ij", k[:, None] * offsets, offsets) - k.sum() * np.eye(
                columns
            )
    return gradients, hessians


def kantorovich_radius(
    residual: Array, hessians: Array, hessian_error: Array, lipschitz: float
) -> Array:
    """Theorem 5: a bound on the distance to a critical point, or infinity if none can be proven."""
    curvature = np.abs(np.linalg.eigvalsh(hessians)).min(axis=1) - hessian_error
    with np.errstate(all="ignore"):
        alpha = lipschitz * residual / curvature**2
        radius = 2 * residual / curvature / (1 + np.sqrt(1 - 2 * alpha))
    return np.where((curvature > 0) & (alpha <= 0.5), radius, np.inf)
