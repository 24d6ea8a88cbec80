"""scikit-learn's mean shift, with the same results, on modeseek's loops.

Change ``from sklearn.cluster import MeanShift`` to ``from modeseek.compat import MeanShift``.
``docs/how-to/scikit-learn.md`` lists the few cases in which the results differ.
"""

import warnings
from typing import Any, NamedTuple, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn import cluster
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._estimators.base import all_or_nothing
from ._spatial.cell_index import group_by_cell
from ._spatial.nearest import Windows, nearest, ranked_distances
from ._support import checks
from ._support.arrays import lengths
from ._support.tallies import tally
from ._types import Array

__all__ = ["MeanShift", "estimate_bandwidth", "get_bin_seeds", "mean_shift"]
# Taken now, as a program may put ours in its place.
_checked_estimate = cluster.estimate_bandwidth


def estimate_bandwidth(
    X: ArrayLike,
    *,
    quantile: float = 0.3,
    n_samples: int | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> np.float64:
    """As :func:`sklearn.cluster.estimate_bandwidth`.

    Examples
    --------
    >>> from modeseek.compat import estimate_bandwidth
    >>> float(estimate_bandwidth([[0], [1], [4], [6]], quantile=0.5))
    1.5
    """
    # On a single row this costs little, and raises scikit-learn's own errors.
    _checked_estimate([[0]], quantile=quantile, n_samples=n_samples, n_jobs=n_jobs)
    rows, generator = check_array(X), check_random_state(random_state)
    if n_samples is not None:
        rows = rows[generator.permutation(len(rows))[:n_samples]]
    return _mean_reach(checks.table("X", rows), quantile, n_jobs)


def _mean_reach(rows: Array, quantile: float, n_jobs: int | None) -> np.float64:
    rank = max(int(len(rows) * quantile), 1) - 1
    return ranked_distances(rows, rank, effective_n_jobs(n_jobs)).mean()


def get_bin_seeds(X: Any, bin_size: float, min_bin_freq: int = 1) -> Any:
    """As :func:`sklearn.cluster.get_bin_seeds`.

    Examples
    --------
    >>> from modeseek.compat import get_bin_seeds
    >>> get_bin_seeds([[0.9], [1.2], [3.0]], 1.0)
    array([[1.],
           [3.]], dtype=float32)
    """
    return _bin_seeds(X, bin_size, min_bin_freq)[0]


def _bin_seeds(X: Any, size: float, least: int) -> tuple[Any, Array | None]:
    """The seeds and, unless they are the rows themselves, a row in each one's bin."""
    if size == 0:
        return X, None
    bins = np.ascontiguousarray(np.round(np.asarray(X) / size), float)
    _, ids, first = group_by_cell(bins)
    first = first[tally(ids, None, len(first)) >= least]
    if len(first) == len(bins):
        message = (
            f"Binning data failed with provided bin_size={size:f}, using data points as seeds."
        )
        warnings.warn(message, stacklevel=3)
        return X, None
    # Far from the origin, float32 would put a seed outside its bin.
    dtype: Any = np.float32 if np.abs(bins).max() < 2**20 else np.float64
    return bins[first].astype(dtype) * size, first


class _Ends(NamedTuple):
    positions: Array
    counts: Array  # of the rows in the last window
    n_iter: int
    empty: Array  # the seeds with no row in their first window


def _climb(windows: Windows, seeds: Array, bandwidth: float, max_iter: int) -> _Ends:
    at, ends, counts = seeds, [], []
    for step in range(max_iter + 1):
        sums, count = windows(at)
        if step == 0:
            empty = count == 0
        if not count.all():
            at, sums, count = at[count > 0], sums[count > 0], count[count > 0]
        # With no bandwidth a window holds copies of one row, whose mean may round to another.
        means = sums / count[:, None] if bandwidth else at
        done = (lengths(means - at) <= 1e-3 * bandwidth) | (step == max_iter)
        ends.append(means[done])
        counts.append(count[done])
        if done.all():
            break
        at = means[~done]
        at = at[group_by_cell(at, 2.0**40 / bandwidth).first]  # Paths that have met go on as one.
    return _Ends(np.concatenate(ends), np.concatenate(counts), step, empty)


def _strongest(ends: _Ends, bandwidth: float, rivals: Array) -> tuple[Array, Array]:
    """Going from the fullest window down, the ends with no earlier one within a bandwidth."""
    from scipy.spatial import KDTree

    first = group_by_cell(ends.positions).first
    order = first[np.lexsort([*ends.positions[first].T[::-1], ends.counts[first]])[::-1]]
    candidates = np.concatenate([rivals, ends.positions[order]])
    tree, beaten, kept = KDTree(candidates), np.zeros(len(candidates), bool), []
    for i in range(len(candidates)):
        if not beaten[i]:
            beaten[tree.query_ball_point(candidates[i], bandwidth)] = True
            kept.append(i - len(rivals))
    winners = order[[i for i in kept if i >= 0]]
    return ends.positions[winners], ends.counts[winners]


class MeanShift(cluster.MeanShift):
    """As :class:`sklearn.cluster.MeanShift`: a flat window, and labels by the nearest centre.

    Examples
    --------
    >>> from modeseek.compat import MeanShift
    >>> MeanShift(bandwidth=2).fit([[0], [1], [8], [9], [10]]).labels_
    array([1, 1, 0, 0, 0])
    """

    @all_or_nothing
    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the clusters."""
        self._validate_params()
        given = validate_data(self, X)
        rows, threads = checks.table("X", given), effective_n_jobs(self.n_jobs)
        bandwidth = (
            _mean_reach(rows, 0.3, self.n_jobs) if self.bandwidth is None else self.bandwidth
        )
        seeds, members = rows, None
        if self.seeds is not None:
            seeds = check_array(self.seeds)
            if seeds.shape[1] != rows.shape[1]:
                raise ValueError(f"seeds has {seeds.shape[1]} features, but X has {rows.shape[1]}")
        elif self.bin_seeding:
            seeds, members = _bin_seeds(given, bandwidth, self.min_bin_freq)
            if not len(seeds):
                raise ValueError(f"No bin holds min_bin_freq={self.min_bin_freq} points.")

        windows = Windows(rows, bandwidth, threads)
        ends = _climb(windows, checks.table("seeds", seeds), bandwidth, self.max_iter)
        centres, counts = _strongest(ends, bandwidth, rows[:0])
        if members is not None and ends.empty.any():
            # A bin's middle can be out of reach of its rows. Start from one, lest they be lost.
            rescued = _climb(windows, rows[members[ends.empty]], bandwidth, self.max_iter)
            more, more_counts = _strongest(rescued, bandwidth, centres)
            centres, counts = np.concatenate([centres, more]), np.append(counts, more_counts)
            centres = centres[np.lexsort([*centres.T[::-1], counts])[::-1]]
        self.n_iter_ = ends.n_iter
        if not len(centres):
            raise ValueError(
                f"No point was within bandwidth={bandwidth:f} of any seed. "
                "Try a different seeding strategy or increase the bandwidth."
            )
        self.cluster_centers_ = centres.astype(given.dtype if given.dtype.kind == "f" else float)
        centres = self.cluster_centers_.astype(float)
        self.labels_ = nearest(centres, rows, threads)
        if not self.cluster_all:
            self.labels_[lengths(rows - centres[self.labels_]) > bandwidth] = -1
        return self

    def predict(self, X: ArrayLike) -> Array:
        """The nearest centre to each row."""
        check_is_fitted(self)
        rows = checks.table("X", validate_data(self, X, reset=False))
        return nearest(self.cluster_centers_.astype(float), rows, effective_n_jobs(self.n_jobs))


def mean_shift(
    X: ArrayLike,
    *,
    bandwidth: float | None = None,
    seeds: ArrayLike | None = None,
    bin_seeding: bool = False,
    min_bin_freq: int = 1,
    cluster_all: bool = True,
    max_iter: int = 300,
    n_jobs: int | None = None,
) -> tuple[Array, Array]:
    """As :func:`sklearn.cluster.mean_shift`: the centres and the labels.

    Examples
    --------
    >>> from modeseek.compat import mean_shift
    >>> mean_shift([[0], [1], [8], [9], [10]], bandwidth=2)[0]
    array([[9. ],
           [0.5]])
    """
    options = {name: value for name, value in locals().items() if name != "X"}
    model = MeanShift(**options).fit(X)
    return model.cluster_centers_, model.labels_
