"""Straight-line distance."""

from .._types import Array
from .base import Metric


class Euclidean(Metric):
    name = "euclidean"
    is_spherical = False
    takes_sparse_rows = True

    def embed(self, rows: Array, name: str = "X") -> Array:
        return rows  # Their values are checked in the pass that scales them.

    def restore(self, points: Array) -> Array:
        return points
