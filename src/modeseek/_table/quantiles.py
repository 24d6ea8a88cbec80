"""Quantiles of columns with gaps and weights."""

import numpy as np

from .._types import Array


def column_quantiles(values: Array, weights: Array, shares: list[float]) -> Array:
    """[quantile, column]. The columns without gaps or weights are done at once."""
    found = np.empty((len(shares), values.shape[1]))
    is_plain = np.isfinite(values).all(axis=0) & (weights.min() == weights.max() > 0)
    found[:, is_plain] = np.quantile(values[:, is_plain], shares, axis=0)
    for j in np.flatnonzero(~is_plain):
        found[:, j] = quantiles(values[:, j], weights, shares)
    return found


def quantiles(values: Array, weights: Array, shares: list[float]) -> Array:
    """Of the values that are known."""
    counted = np.isfinite(values) & (weights > 0)
    if not counted.any():
        return np.full(len(shares), np.nan)
    if np.ptp(weights) == 0:
        return np.quantile(values[counted], shares)
    return np.quantile(values[counted], shares, weights=weights[counted], method="inverted_cdf")
