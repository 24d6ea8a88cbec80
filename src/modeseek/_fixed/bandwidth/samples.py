"""The samples that a bandwidth sweep runs on, and the range of bandwidths to try."""

import math
from typing import NamedTuple

import numpy as np

from ..._metrics import Metric
from ..._spatial.duplicates import collapse, has_many_copies
from ..._support.arrays import lengths, without_zero_weights
from ..._support.statistics import rounding_step
from ..._types import Array
from ..settings import Settings

# Sample sizes: large where the lattice makes a fit linear, and smaller where it is quadratic.
_LATTICE_ROWS, _PAIRWISE_ROWS, _FEWEST_ROWS = 12_000, 3000, 400
_CHEAP_COLUMNS = 16  # With more, the sample shrinks so that a step costs less.
_LOCAL_ROWS = 2000
_PROBES = 100
# A row is a "pile", which may be a cluster by itself, if it has this many times the median
# weight...
_PILE_RATIO = 10
_PILE_SHARE = 0.01  # ...and this fraction of the total.
SMOOTH = 0.6  # steps: a Gaussian this wide shows no ripple on evenly spaced values


class SweepSample(NamedTuple):
    """Distinct rows in sorted order, so that a repeated row and a weighted one give the same
    result."""

    rows: Array
    weights: Array
    whole: bool  # whether these are all the distinct rows

    @property
    def fractions(self) -> Array:
        return np.maximum(self.weights / self.weights.sum(), 1e-300)

    @property
    def evidence(self) -> Array:
        """How many independent observations each row counts as: 1, or for a pile its weight over
        the median. Duplicating every row must not make clusters look more significant."""
        relative = self.weights / np.quantile(self.weights, 0.5, method="lower")
        is_pile = (relative >= _PILE_RATIO) & (self.weights >= _PILE_SHARE * self.weights.sum())
        return np.where(is_pile, relative, 1.0)


def _size(columns: int, settings: Settings) -> int:
    if columns <= 3 and settings.kernel.separable and not settings.blurring:
        return _LATTICE_ROWS
    return int(
        np.clip(
            _PAIRWISE_ROWS * (_CHEAP_COLUMNS / columns) ** (2 / 3), _FEWEST_ROWS, _PAIRWISE_ROWS
        )
    )


def _sorted(rows: Array, weights: Array | None, whole: bool) -> SweepSample:
    rows, weights, _ = collapse(rows, weights)
    order = np.lexsort(rows.T[:8][::-1])
    return SweepSample(rows[order], weights[order], whole)


def counted_rows(
    rows: Array, weights: Array | None, settings: Settings
) -> tuple[Array, Array | None]:
    """The rows of nonzero weight. Duplicates are collapsed if they would fill the sample."""
    rows, weights = without_zero_weights(rows, weights)
    if len(rows) > _size(rows.shape[1], settings) and has_many_copies(rows):
        return collapse(rows, weights, settings.threads)[:2]
    return rows, weights


def random_sample(rows: Array, weights: Array | None, settings: Settings) -> SweepSample:
    size = _size(rows.shape[1], settings)
    if len(rows) <= size:
        return _sorted(rows, weights, True)
    chosen = np.random.default_rng(settings.random_state).choice(len(rows), size, replace=False)
    if weights is None:
        return _sorted(rows[chosen], None, False)
    # Heavy rows are always included, so their weights are scaled by the sampling rate.
    heavy = np.flatnonzero(weights > _PILE_SHARE / 10 * weights.sum())
    light = np.setdiff1d(chosen, heavy)
    shares = np.append(weights[light], weights[heavy] * (size / len(rows)))
    return _sorted(rows[np.append(light, heavy)], shares, False)


def local_sample(
    rows: Array, weights: Array | None, units: Array | float, settings: Settings
) -> SweepSample:
    """All the rows near a random one, to find clusters too small to survive random sampling."""
    places = settings.metric.embed(rows)
    size = min(_LOCAL_ROWS, _size(rows.shape[1], settings))
    centre = places[np.random.default_rng(settings.random_state).integers(len(rows))]
    with np.errstate(over="ignore"):
        chosen = np.argpartition(lengths((places - centre) / units), size)[:size]
    return _sorted(rows[chosen], None if weights is None else weights[chosen], False)


def neighbour_distances(points: Array, rank: int) -> Array:
    """For some of the points, the distance to the other point of this rank, from 1."""
    probes = points[np.random.default_rng(0).permutation(len(points))[:_PROBES]]
    rank, by_column = min(rank, len(points) - 1), np.ascontiguousarray(points.T)
    stride = math.isqrt(len(points) // (rank + 1))  # It makes both selections equally short.

    def distance(probe: Array) -> float:
        offsets = by_column - probe[:, None]
        squares = np.einsum("jn,jn->n", offsets, offsets)
        too_far = squares > np.partition(squares[::stride], rank)[rank]
        return np.partition(squares[~too_far], rank)[rank] ** 0.5

    return np.array([distance(probe) for probe in probes])


def spacing(sample: SweepSample, units: Array | float, metric: Metric) -> float:
    """The median distance from a row to its third nearest neighbour."""
    return float(np.median(neighbour_distances(metric.embed(sample.rows) / units, 3)))


def inliers(points: Array) -> Array:
    """A mask that drops rows over ten times as far from the median as the 95th percentile is."""
    offsets = np.abs(points - np.quantile(points, 0.5, axis=0, method="lower"))
    usual = np.quantile(offsets, 0.95, axis=0, method="lower")
    near = ((offsets <= 10 * usual) | (usual == 0)).all(axis=1)
    return near if near.mean() >= 0.8 else np.ones(len(points), bool)


def extent(points: Array, weights: Array) -> tuple[float, float]:
    """A bandwidth that makes one cluster of these points, and their effective dimension."""
    points = (points - np.average(points, axis=0, weights=weights)) * np.sqrt(
        weights / weights.sum()
    )[:, None]
    # Without BLAS, whose threads n_jobs does not govern.
    rows = points if len(points) >= points.shape[1] else np.ascontiguousarray(points.T)
    covariance = np.einsum("ni,nj->ij", rows, rows)
    vector = covariance[np.diagonal(covariance).argmax()]
    for _ in range(30):
        vector = np.einsum("ij,j->i", covariance, vector / lengths(vector))
    # In few dimensions the first principal axis decides, and in many the distance between points.
    variance = np.trace(covariance)
    return math.sqrt(max(1.7 * lengths(vector), 0.6 * variance)), variance**2 / np.square(
        covariance
    ).sum()


def grain(points: Array) -> float:
    """The bandwidth below which each value of a rounded column becomes its own cluster."""
    gaps = (np.diff(np.unique(column)) for column in points.T)
    return SMOOTH * max((rounding_step(own) for own in gaps if len(own) >= 5), default=0.0)
