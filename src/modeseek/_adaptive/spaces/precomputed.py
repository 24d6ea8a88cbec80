"""Distances that the user has computed: a sparse graph of neighbours, or a full matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._spatial.neighbour_search import Neighbours
from ..._support.threads import chunks
from ..._types import Array, Progress, State
from ..graph import N_NEIGHBORS, Places
from ..params import AdaptiveParams
from .base import Fitted, Rows
from .listed import ListedSpace, cluster_lists, filled, restricted


@dataclass(frozen=True, eq=False)
class Precomputed(ListedSpace):
    column_points: Array  # each fitted row's point, or -1
    kind = "precomputed"

    @classmethod
    def fit(
        cls, rows: Rows, weights: Array | None, params: AdaptiveParams, progress: Progress
    ) -> Fitted:
        n_rows = rows.shape[0]
        if rows.shape[1] != n_rows:
            raise ValueError(
                f"with metric='precomputed', X must be square, with a row and a column for each "
                f"sample; got {n_rows} × {rows.shape[1]}"
            )
        counted = np.ones(n_rows, bool) if weights is None else weights > 0
        lists = _nearest(rows, params.n_neighbors or N_NEIGHBORS, counted, skip_diagonal=True)
        graph, partition, first_rows = cluster_lists(lists, weights, params)
        points = np.full(n_rows, -1)
        points[first_rows] = np.arange(len(first_rows))
        assert isinstance(graph.index, Places)
        space = cls(graph.indices, graph.index.points, points)
        return Fitted(space, graph, partition, points, first_rows, np.empty(0, "u8"), points[:0])

    def nearest(self, rows: Rows, k: int, threads: int) -> Neighbours:
        lists = _nearest(rows, k, self.column_points >= 0, skip_diagonal=False)
        return filled(restricted(lists, self.column_points))

    def centers(self, positions: Array, members: Array, shares: Array) -> None:
        return None

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["neighbours"], state["places"], state["column_points"])


def _nearest(matrix: Rows, k: int, allowed: Array, skip_diagonal: bool) -> Neighbours:
    """Each row's least entries in the allowed columns. A stored 0 is a distance."""
    n_rows = matrix.shape[0]
    found = Neighbours(np.zeros((n_rows, k), np.int32), np.full((n_rows, k), np.inf, np.float32))
    is_dense = isinstance(matrix, np.ndarray)
    widest = matrix.shape[1] if is_dense else np.diff(matrix.indptr).max(initial=1)
    for some in chunks(n_rows, (1 << 22) // max(widest, 1)):
        if is_dense:
            distances = matrix[some]
            columns = np.broadcast_to(np.arange(matrix.shape[1]), distances.shape)
        else:
            columns, distances = _padded(matrix, some)
        for is_bad, what in (np.isnan(distances), "missing"), (distances < 0, "negative"):
            if is_bad.any():
                row = some.start + is_bad.any(axis=1).argmax()
                raise ValueError(f"row {row} of X has a {what} distance, with metric='precomputed'")
        is_own = skip_diagonal & (columns == np.arange(some.start, some.stop)[:, None])
        distances = np.where(allowed[columns] & ~is_own, distances, np.inf)
        order = np.argsort(distances, axis=1, kind="stable")[:, :k]
        found.indices[some, : order.shape[1]] = np.take_along_axis(columns, order, axis=1)
        found.distances[some, : order.shape[1]] = np.take_along_axis(distances, order, axis=1)
    return found


def _padded(matrix: Rows, some: slice) -> tuple[Array, Array]:
    """The columns and the values of some rows' entries, filled up with infinite ones."""
    edges = matrix.indptr[some.start : some.stop + 1]
    is_entry = np.arange(max(np.diff(edges).max(), 1)) < np.diff(edges)[:, None]
    columns, values = np.zeros(is_entry.shape, np.intp), np.full(is_entry.shape, np.inf)
    columns[is_entry] = matrix.indices[edges[0] : edges[-1]]
    values[is_entry] = matrix.data[edges[0] : edges[-1]]
    return columns, values
