"""Replacing equal rows, or nearly equal ones, by one row with their weight."""

import numpy as np

from .._loops import hashing
from .._support.arrays import enlarged, static_n_features, weights_for_loop
from .._support.tallies import tally
from .._types import Array
from .cell_index import CellIndex, fingerprints, group_by_cell


def has_many_copies(rows: Array) -> bool:
    """Whether a sample suggests that collapsing equal rows would pay."""
    sample = np.ascontiguousarray(rows[:: max(1, int(len(rows) ** 0.5) // 8)])
    # If each row occurs twice, a sample of m from n holds about m²/2n equal pairs. Half will do.
    return _n_repeats(fingerprints(sample)) > 0.25 * len(sample) ** 2 / len(rows)


def _n_repeats(keys: Array) -> int:
    ordered = np.sort(keys)
    return int(np.count_nonzero(ordered[1:] == ordered[:-1]))


def unique_rows(rows: Array, threads: int) -> tuple[Array, Array, Array | None]:
    """The distinct rows, their fingerprints, and if any are equal, which of them each row is."""
    keys = fingerprints(rows, threads=threads)
    if not _n_repeats(keys):  # Sorting is quicker than a table that outgrows the cache.
        return rows, keys, None
    ids, first = CellIndex().add_keys(keys)
    return rows.take(first, axis=0), keys[first], ids


def collapse(rows: Array, weights: Array | None, threads: int = 1) -> tuple[Array, Array, Array]:
    """The distinct rows, their weights, and which of them each row is."""
    _, ids, first = group_by_cell(rows, threads=threads)
    return rows.take(first, axis=0), tally(ids, weights, len(first), threads), ids


class CellMeans:
    """The weight and the mean of the points in each cell, from any number of batches."""

    def __init__(self, scale: float, columns: int) -> None:
        self.index = CellIndex(scale)
        self._corners, self._sums = np.empty((0, columns)), np.empty((0, columns + 1))

    def add(self, points: Array, weights: Array | None) -> Array:
        """Return each point's cell."""
        (ids, first), count = self.index.add(points), self.index.count
        if count > len(self._sums):
            room = count + len(self._sums)
            self._corners, self._sums = enlarged(self._corners, room), enlarged(self._sums, room)
        new = slice(count - len(first), count)
        self._corners[new], self._sums[new] = points.take(first, axis=0), 0
        weights = weights_for_loop(weights)
        hashing.tally_offsets(
            ids, points, static_n_features(points), weights, self._corners, self._sums
        )
        return ids

    def result(self) -> tuple[Array, Array]:
        corners, sums = self._corners[: self.index.count], self._sums[: self.index.count]
        return corners + sums[:, :-1] / sums[:, -1:], sums[:, -1].copy()


def merge_cells(points: Array, weights: Array | None, scale: float) -> tuple[Array, Array, Array]:
    """As ``collapse``, but the points of each cell become one, at their mean."""
    cells = CellMeans(scale, points.shape[1])
    ids = cells.add(points, weights)
    return *cells.result(), ids
