"""Soft membership from a row's mean squared distance to each cluster's points.

In many dimensions a row's neighbours often agree, although it is barely nearer to their cluster
than to another. A cluster's share falls as a power of that distance. The power is fitted, so that
the shares of fitted points are as near as possible to their neighbours' votes.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .._loops import nearest_k
from .._spatial.compact_points import Points
from .._spatial.products import Products
from .._support.arrays import lengths, with_length
from .._support.threads import chunks
from .._types import Array

SAMPLE = 1500  # points
_ROWS_AT_A_TIME = 1024
_HIGHEST_POWER = 200.0
_ROUNDING = 1e-6  # of a float32 product, over the squares of its factors


class _Centring(NamedTuple):
    origin: Array
    longest: float  # An outlier is drawn in to this, or it would set its cluster's spread.
    by_direction: bool  # Embeddings have much in common, so directions are taken from their mean.

    @classmethod
    def of(cls, sample: Array, by_direction: bool) -> Self:
        origin = (np.mean if by_direction else np.median)(sample.astype(float), axis=0)
        return cls(origin, 2 * float(np.quantile(lengths(sample - origin), 0.99)), by_direction)

    def offsets(self, points: Array) -> Array:
        offsets = points - self.origin
        if self.by_direction:
            return with_length(offsets, 1)
        return offsets * (self.longest / np.maximum(lengths(offsets), self.longest))[:, None]


@dataclass(frozen=True, eq=False)
class Affinity:
    centring: _Centring
    means: Array  # of each cluster's offsets
    mean_squares: Array
    power: float = 1.0

    @classmethod
    def fit(cls, points: Points, labels: Array, votes: Array, by_direction: bool) -> Self:
        """``votes`` is [point, cluster], for the first points. A label of -1 is background."""
        from scipy.optimize import minimize_scalar
        from scipy.special import log_softmax

        n_clusters, sample = votes.shape[1], points.take(np.arange(len(votes)), axis=0)
        centring = _Centring.of(sample, by_direction)
        groups = np.where(labels < 0, n_clusters, labels).astype(np.int32)
        sums, squares = np.zeros((n_clusters + 1, points.shape[1])), np.empty(len(points))
        for rows in chunks(len(points), _ROWS_AT_A_TIME):
            some = points.take(np.arange(rows.start, rows.stop), axis=0)
            offsets = centring.offsets(some)
            nearest_k.add_by_cell(offsets.astype(np.float32), groups[rows], sums)
            squares[rows] = lengths(offsets) ** 2
        sizes = np.maximum(np.bincount(groups, minlength=len(sums)), 1)
        means, mean_squares = sums / sizes[:, None], np.bincount(groups, squares, len(sums)) / sizes
        plain = cls(centring, means[:-1], mean_squares[:-1])
        logs = plain._log_squares(sample)

        def cross_entropy(power: float) -> float:
            return -np.einsum("nc,nc->", log_softmax(-power * logs, axis=1), votes)

        return replace(plain, power=minimize_scalar(cross_entropy, bounds=(0, _HIGHEST_POWER)).x)

    def shares(self, points: Array) -> Array:
        from scipy.special import softmax

        return softmax(-self.power * self._log_squares(points), axis=1)

    def _log_squares(self, points: Array) -> Array:
        offsets = self.centring.offsets(points)
        both = lengths(offsets)[:, None] ** 2 + self.mean_squares
        squares = both - 2 * Products(self.means).of(offsets)
        return np.log(np.maximum(squares, _ROUNDING * both + 1e-300))
