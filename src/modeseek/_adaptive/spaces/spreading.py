"""Columns of a few evenly spaced values, such as ratings, would cut every cluster into slices.

So each value is spread over its step, as if it had been rounded from there.
"""

import numpy as np

from ..._support.statistics import rounding_step
from ..._types import Array

_MOST_VALUES = 1 / 8  # of the rows in the sample


def spread_steps(points: Array, sample: Array) -> None:
    """In place. The points are in random order, and the sample has the first in float64."""
    ordered = np.sort(sample, axis=0)
    n_values = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    steps, counts = np.zeros(len(n_values)), {}
    # Two values are a flag, with nothing between them.
    for j in np.flatnonzero((n_values > 2) & (n_values < _MOST_VALUES * len(sample))):
        values, counts[j] = np.unique(ordered[:, j], return_counts=True)
        steps[j] = rounding_step(np.diff(values))
    # A step that all columns share makes an even grid, and no slices.
    widths = steps - steps[n_values > 2].min(initial=steps.max())
    for j in np.flatnonzero(widths > 0.01 * steps):
        rng = np.random.default_rng(counts[j])  # So the order of the columns changes nothing.
        points[:, j] += widths[j] * rng.uniform(-0.5, 0.5, len(points))
