"""The angle between directions, in radians."""

import numpy as np

from .._support import checks
from .._support.arrays import with_length
from .._types import Array
from .base import Metric


class Cosine(Metric):
    name = "cosine"
    takes_sparse_rows = True

    def embed(self, rows: Array, name: str = "X") -> Array:
        checks.finite(name, rows)
        if rows.shape[1] < 2:
            raise ValueError("metric='cosine' needs at least two columns; got n_features = 1")
        largest = np.abs(rows).max(axis=1, keepdims=True)
        if not largest.all():
            raise ValueError(
                f"row {largest.argmin()} of {name} is all zeros, so it has no direction "
                "for metric='cosine'"
            )
        return with_length(rows / largest, 1.0)

    def restore(self, points: Array) -> Array:
        return with_length(points, 1.0)
