"""Rows of a sparse matrix, such as TF-IDF. Every pair that shares a column is compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._loops import sparse_search
from ..._spatial.cell_index import fingerprints
from ..._spatial.neighbour_search import Neighbours
from ..._support.progress import portion, silent
from ..._support.threads import chunks, run
from ..._types import Array, Progress, State
from ..graph import N_NEIGHBORS, Coordinates
from ..params import AdaptiveParams
from .base import Fitted, Rows
from .listed import ListedSpace, filled, graph_of_lists


@dataclass(frozen=True, eq=False)
class SparseRows(ListedSpace):
    points: Rows
    by_direction: bool  # Then rows that share no column are no neighbours.
    kind = "sparse"

    @classmethod
    def fit(
        cls, rows: Rows, weights: Array | None, params: AdaptiveParams, progress: Progress
    ) -> Fitted:
        if params.rescale or not params.metric.takes_sparse_rows:
            option = "rescale" if params.rescale else f"metric={params.metric.name!r}"
            raise ValueError(f"{option} does not go with sparse rows")
        by_direction = params.metric.is_spherical
        points = _as_points(rows, by_direction)
        keys = _keys(points)
        counted = np.arange(len(keys)) if weights is None else np.flatnonzero(weights)
        keys, first, of_counted = np.unique(keys[counted], return_index=True, return_inverse=True)
        totals = np.bincount(of_counted, None if weights is None else weights[counted]).astype(
            float
        )
        points, k = points[counted[first]], params.n_neighbors or N_NEIGHBORS
        search = _Search(points, by_direction)
        lists = search.nearest(None, k, params.threads, portion(progress, 0, 0.7))
        graph, kept = graph_of_lists(lists, None if (totals == 1).all() else totals, params)

        numbers, row_points = np.full(len(keys), -1), np.full(rows.shape[0], -1)
        numbers[kept] = np.arange(len(kept))
        row_points[counted] = numbers[of_counted]
        assert isinstance(graph.index, Coordinates)
        space = cls(graph.indices, graph.index.points, points[kept], by_direction)
        first_rows = counted[first[kept]]
        return Fitted(space, graph, row_points, first_rows, keys[kept], numbers[kept])

    @cached_property
    def _search(self) -> "_Search":
        return _Search(self.points, self.by_direction)

    def nearest(self, rows: Rows, k: int, threads: int) -> Neighbours:
        return filled(self._search.nearest(_as_points(rows, self.by_direction), k, threads, silent))

    def keys(self, rows: Rows, threads: int) -> Array:
        return _keys(_as_points(rows, self.by_direction))

    def centers(self, positions: Array, members: Array, shares: Array) -> Rows:
        from scipy.sparse import csr_array

        edges = np.arange(len(members) + 1) * members.shape[1]
        shape = len(members), self.points.shape[0]
        means = csr_array((shares.ravel(), members.ravel(), edges), shape) @ self.points
        return _as_points(means, self.by_direction)

    def to_state(self) -> State:
        names = "neighbours", "places", "points", "by_direction"
        return {name: getattr(self, name) for name in names}

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["neighbours"], state["places"], state["points"], state["by_direction"])


def _squared_norms(points: Rows) -> Array:
    return np.asarray(points.power(2).sum(axis=1)).ravel()


def _as_points(rows: Rows, by_direction: bool) -> Rows:
    from scipy.sparse import csr_array

    points = csr_array(rows, dtype=np.float64, copy=True)
    points.sum_duplicates()
    points.eliminate_zeros()
    if not (is_finite := np.isfinite(points.data)).all():
        row = np.searchsorted(points.indptr, is_finite.argmin(), side="right") - 1
        raise ValueError(f"row {row} of X has a value that is NaN or infinity")
    if by_direction:
        points.data /= np.repeat(np.sqrt(_squared_norms(points)), np.diff(points.indptr))
    return points


def _keys(points: Rows) -> Array:
    """A row's hash is the sum of its entries'."""
    entries = fingerprints(np.column_stack([points.indices, points.data]))
    return np.diff(np.append(np.uint64(0), entries.cumsum())[points.indptr])


class _Search:
    def __init__(self, points: Rows, by_direction: bool) -> None:
        self._points, self._by_column = points, _compressed(points.tocsc())
        self._by_direction = by_direction
        self._half_norms = np.zeros(points.shape[0]) if by_direction else _squared_norms(points) / 2

    def nearest(self, queries: Rows | None, k: int, threads: int, progress: Progress) -> Neighbours:
        """Without queries, each point's nearest others."""
        rows = self._points if queries is None else queries
        n_rows = rows.shape[0]
        own = np.arange(n_rows) if queries is None else np.full(n_rows, -1)
        floor = 0.0 if self._by_direction else -np.inf
        found, best = np.zeros((n_rows, k), np.int32), np.full((n_rows, k), floor)

        def fill(some: slice) -> None:
            scores, halves = np.empty(len(self._half_norms)), self._half_norms
            sparse_search.search(
                _compressed(rows[some]),
                self._by_column,
                halves,
                own[some],
                scores,
                found[some],
                best[some],
            )

        run(fill, chunks(n_rows, 256), threads, progress)
        squares = (2 if self._by_direction else _squared_norms(rows)[:, None]) - 2 * best
        distances = np.where(best > floor, np.sqrt(np.maximum(squares, 0)), np.inf)
        return Neighbours(found, distances.astype(np.float32))


def _compressed(matrix: Rows) -> sparse_search.Compressed:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data
