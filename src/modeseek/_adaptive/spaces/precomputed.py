"""Distances that the user has computed: a sparse graph of neighbours, or a full matrix."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._spatial.neighbour_search import Neighbours
from ..._support.threads import chunks
from ..._types import Array, Progress, State
from ..borders import components
from ..graph import N_NEIGHBORS, Coordinates
from ..params import AdaptiveParams
from .base import Fitted, Rows
from .listed import ListedSpace, filled, graph_of_lists, restricted

_BELOW_ZERO, _ABOVE_ZERO = 1e-4, 1e-12  # of a typical distance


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
        matrix, k = _with_both_triangles(rows), params.n_neighbors or N_NEIGHBORS
        counted = np.ones(n_rows, bool) if weights is None else weights > 0
        lists = _nearest(matrix, k, counted, skip_diagonal=True)
        originals = _originals(lists, counted)
        if (originals != np.arange(n_rows)).any():
            lists = _nearest_originals(matrix, k, originals, counted)
            weights = np.bincount(originals, weights, n_rows).astype(float)
        graph, first_rows = graph_of_lists(lists, weights, params)
        points = np.full(n_rows, -1)
        points[first_rows] = np.arange(len(first_rows))
        points = points[originals]
        assert isinstance(graph.index, Coordinates)
        space = cls(graph.indices, graph.index.points, points)
        return Fitted(space, graph, points, first_rows, np.empty(0, "u8"), points[:0])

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


def _with_both_triangles(matrix: Rows) -> Rows:
    """A matrix with distances on one side of its diagonal alone is mirrored."""
    if isinstance(matrix, np.ndarray):
        above = any(row[i + 1 :].any() for i, row in enumerate(matrix))
        below = any(row[:i].any() for i, row in enumerate(matrix))
        return matrix if above == below else matrix + matrix.T
    entries = matrix.tocoo()
    if (entries.row < entries.col).any() == (entries.row > entries.col).any():
        return matrix
    ends = np.r_[entries.row, entries.col], np.r_[entries.col, entries.row]
    return _least_entries(*ends, np.tile(entries.data, 2), matrix.shape[0])


def _least_entries(rows: Array, columns: Array, values: Array, size: int) -> Rows:
    """A sparse matrix with the least value that is given for each place, even if that is 0."""
    from scipy.sparse import csr_array

    order = np.argsort(values, kind="stable")
    places = rows[order].astype(np.int64) * size + columns[order]
    places, first = np.unique(places, return_index=True)
    edges = places.searchsorted(np.arange(size + 1) * size)
    return csr_array((values[order[first]], places % size, edges), (size, size))


def _originals(lists: Neighbours, counted: Array) -> Array:
    """For each row, the first at no distance from it. Equal rows would fill each other's lists."""
    rows, ranks = np.nonzero((lists.distances == 0) & counted[:, None])
    groups = components(len(counted), rows, lists.indices[rows, ranks])
    return np.unique(groups, return_index=True)[1][groups]


def _nearest_originals(matrix: Rows, k: int, originals: Array, counted: Array) -> Neighbours:
    numbers = np.arange(len(originals))
    if not isinstance(matrix, np.ndarray):
        entries = matrix.tocoo()
        ends = originals[entries.row], originals[entries.col]
        matrix = _least_entries(*ends, entries.data, len(numbers))
    lists = _nearest(matrix, k, counted & (originals == numbers), skip_diagonal=True)
    # A row that listed only its copies is its own neighbour.
    alone = (np.bincount(originals, minlength=len(numbers)) > 1) & np.isinf(lists.distances[:, 0])
    lists.indices[alone, 0] = numbers[alone]
    lists.distances[alone, 0] = lists.distances.min(initial=1, where=lists.distances > 0)
    return lists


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
        distances = _without_rounding_errors(distances)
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


def _without_rounding_errors(distances: Array) -> Array:
    """One minus a cosine, say, is only near 0 for equal rows, and may be below."""
    some = distances[:: 1 + len(distances) // 16]
    positive = some[(some > 0) & np.isfinite(some)]
    typical = np.median(positive) if len(positive) else 0
    is_zero = (distances >= -_BELOW_ZERO * typical) & (distances <= _ABOVE_ZERO * typical)
    return np.where(is_zero, 0, distances)


def _padded(matrix: Rows, some: slice) -> tuple[Array, Array]:
    """The columns and the values of some rows' entries, filled up with infinite ones."""
    edges = matrix.indptr[some.start : some.stop + 1]
    is_entry = np.arange(max(np.diff(edges).max(), 1)) < np.diff(edges)[:, None]
    columns, values = np.zeros(is_entry.shape, np.intp), np.full(is_entry.shape, np.inf)
    columns[is_entry] = matrix.indices[edges[0] : edges[-1]]
    values[is_entry] = matrix.data[edges[0] : edges[-1]]
    return columns, values
