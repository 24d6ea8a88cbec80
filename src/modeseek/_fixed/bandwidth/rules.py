"""Scott's and Silverman's rules, which suit density estimation."""

import math

import numpy as np

from ..._kernels import Kernel, radial
from ..._metrics import Metric
from ..._support import checks
from ..._support.statistics import rounding_step
from ..._types import Array
from .samples import SMOOTH

RULES = ("scott", "silverman")


def sample_size(weights: Array | None, rows: int) -> float:
    """Weights count as repeated rows, or, where they are fractions, by Kish's effective size."""
    if weights is None:
        return float(rows)
    relative = weights / weights.max()
    return float(max(weights.sum(), relative.sum() ** 2 / np.square(relative).sum()))


def deviations(rows: Array, weights: Array | None) -> Array:
    """Each column's standard deviation: exactly 0 if it is constant, and safe from overflow."""
    if weights is not None:
        rows, weights = rows[weights > 0], weights[weights > 0]
    offsets = rows - rows[0]
    scale = np.maximum(np.abs(offsets).max(axis=0), 1e-300)
    offsets /= scale
    offsets -= np.average(offsets, axis=0, weights=weights)
    return scale * np.sqrt(np.average(offsets**2, axis=0, weights=weights))


def rule_of_thumb(
    rule: str, rows: Array, weights: Array | None, metric: Metric, kernel: Kernel
) -> float | Array:
    """One bandwidth for each column; on a sphere, or for a single column, one number."""
    size, spherical = sample_size(weights, len(rows)), metric.is_spherical
    spread = deviations(metric.embed(checks.finite("X", rows)), weights)
    spread *= math.sqrt(size / (size - 1)) if size > 1.5 else 1
    dimensions = max(1, len(spread) - 1 if spherical else int(np.count_nonzero(spread)))
    factor = (size * ((dimensions + 2) / 4 if rule == "silverman" else 1)) ** (
        -1 / (dimensions + 4)
    )
    factor *= radial(kernel).width_for_unit_variance(dimensions)
    if spherical:
        angle = math.sqrt(np.square(spread).sum() / dimensions) * factor
        return angle * (metric.radian) or 1.0
    bandwidths = np.where(spread > 0, spread * factor, spread.max() * factor or 1.0)
    return float(bandwidths[0]) if len(bandwidths) == 1 else bandwidths


def wider_than_steps(bandwidth: float | Array, rows: Array, kernel: Kernel) -> float | Array:
    """A rule's bandwidth shrinks with more rows, until it would show each rounded value's spike."""
    steps = np.zeros(rows.shape[1])
    for j, column in enumerate(rows[:: 1 + len(rows) // 10_000].T):
        if 2 <= len(gaps := np.diff(np.unique(column))) < len(column) / 4:
            steps[j] = rounding_step(gaps)
    width = SMOOTH if kernel.differentiable else radial(kernel).width_for_unit_variance(len(steps))
    widened = np.maximum(bandwidth, width * steps)
    return widened if np.ndim(bandwidth) else float(widened.max())
