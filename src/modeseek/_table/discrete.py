"""How the judge sees rows with flags, categories and rounded values.

The gap between two values of one column is no border between clusters, but the graph would take it
for one. So the judge sees the rows blurred across such gaps, along the axes on which the columns
agree. A gap that several columns share outlasts that.
"""

from typing import NamedTuple

import numpy as np

from .._adaptive.params import AdaptiveParams
from .._adaptive.spaces.rows import distinct_rows
from .._core.dataset import Dataset
from .._fixed.bandwidth.rules import sample_size
from .._support.arrays import product
from .._types import Array

FEW_VALUES = 10  # A column with no more is a rating or a count.
_MOST_ROWS, _FOR_AXES = 20_000, 2_000
_TIES = 4  # A value that occurs so often is rounded.
_VISIBLE = 0.1  # a blur, over the columns' typical spread
_WHOLLY_DISCRETE = 0.2  # a blur, over its column's spread


class Columns(NamedTuple):
    """What the fit needs to know of the prepared columns. It takes them in the order of their
    names, so that the table's order does not change the random blur."""

    order: Array  # the places of the columns that the other fields describe
    owners: Array  # the table's column that each came from
    flag_blurs: Array  # 0 for one that is no flag
    weights: Array
    are_independent: bool  # of each other, and each without plain groups


class Blurred(NamedTuple):
    rows: Array  # a sample
    mean: Array
    axes: Array
    limits: Array  # A wild value is drawn in to these, or it would set an axis.

    def project(self, rows: Array) -> Array:
        return product(rows.clip(*self.limits) - self.mean, self.axes)


def gaps_beside_ties(values: Array) -> Array:
    """For each value that is often repeated, the distance to the nearest other; else 0."""
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    nearest = np.nan_to_num(np.minimum(gaps[:-1], gaps[1:]), posinf=0)
    return np.where(counts >= _TIES, nearest, 0)[places]


def sample_of(data: Dataset, params: AdaptiveParams, most: int = _MOST_ROWS) -> Array:
    """Rows in proportion to their weights, whatever their order."""
    distinct = distinct_rows(data, params.metric, params.threads)
    weights = np.ones(len(distinct.rows)) if distinct.weights is None else distinct.weights
    size = min(most, round(sample_size(data.weights, len(data.rows))))
    running = weights.cumsum()
    chosen = running.searchsorted((np.arange(size) + 0.5) / size * running[-1])
    return data.rows[distinct.rows[np.random.default_rng(0).permutation(chosen)]]


def tame_limits(sample: Array, is_flag: Array) -> Array:
    """For each column, the least and the greatest value that is not wild."""
    low, high = np.quantile(sample, [0.05, 0.95], axis=0)
    reach = np.where(is_flag | (high == low), np.inf, 3 * (high - low))
    return np.array([low - reach, high + reach])


def blurred(sample: Array, columns: Columns, seed: int = 0) -> Blurred | None:
    """None if no column's steps are large enough to matter."""
    rng, is_flag = np.random.default_rng(seed), columns.flag_blurs > 0
    limits = tame_limits(sample, is_flag)
    sample = sample.clip(*limits)
    blurs = np.tile(columns.flag_blurs, (len(sample), 1))
    ordered = np.sort(sample, axis=0)
    has_ties = (ordered[_TIES - 1 :] == ordered[: max(len(ordered) - _TIES + 1, 0)]).any(axis=0)
    for j in np.flatnonzero(has_ties & ~is_flag):
        blurs[:, j] = gaps_beside_ties(sample[:, j]) / 2
    centred = sample - sample.mean(axis=0)
    variances, blur_variances = centred.var(axis=0), np.square(blurs).mean(axis=0)
    if not blur_variances.max() > _VISIBLE**2 * np.median(variances):
        return None

    # Horn's parallel analysis: the axes with more variance than unrelated columns would give.
    some = centred[:_FOR_AXES]
    orders = np.array([rng.permutation(len(some)) for _ in range(columns.owners.max() + 1)])
    by_chance = _principal(np.take_along_axis(some, orders[columns.owners].T, axis=0))[0]
    spreads, axes = _principal(some)
    n_shared = max(int(np.argmin(np.append(spreads > by_chance, False))), 2)
    unshared = some - product(product(some, axes[:, :n_shared]), axes[:, :n_shared].T)
    blurs[:, is_flag] = np.maximum(blurs[:, is_flag], unshared.std(axis=0)[is_flag])
    # A continuous column can hold clusters by itself, so with such columns more axes are kept.
    discrete_variances = np.minimum(blur_variances / _WHOLLY_DISCRETE**2, variances)
    discreteness = discrete_variances.sum() / variances.sum()
    axes = axes[:, : n_shared + round((1 - discreteness) ** 2 * axes.shape[1])]
    rows = product(centred + blurs * rng.normal(size=blurs.shape), axes)
    return Blurred(rows, sample.mean(axis=0), axes, limits)


def _principal(centred: Array) -> tuple[Array, Array]:
    """The spreads, and the axes as columns."""
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    return spreads, axes.T
