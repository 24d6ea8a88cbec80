"""Exact neighbour queries."""

import numpy as np

from .._loops import neighbours
from .._loops.neighbours import FAR, WIDE
from .._loops.simd import aligned
from .._loops.tree import add_up
from .._support.threads import chunks, run
from .._types import Array
from .kd_tree import build_tree

_COUNTING = np.arange(float(WIDE))


def padded_by_column(points: Array) -> Array:
    table = aligned((points.shape[1], (len(points) // WIDE + 2) * WIDE))
    table[:, : len(points)], table[:, len(points) :] = points.T, FAR
    return table


def _tasks(queries: Array, work_each: float) -> list[slice]:
    return chunks(len(queries), int(np.clip(5e7 / work_each, 1, 4096)))


def nearest(points: Array, queries: Array, threads: int = 1) -> Array:
    """The index of each query's nearest point."""
    if len(points) > 500 and len(queries) > 100 and points.shape[1] <= 10:
        from scipy.spatial import KDTree

        return KDTree(points, balanced_tree=False).query(queries)[1]
    table, found = padded_by_column(points), np.empty(len(queries), np.intp)
    run(
        lambda c: neighbours.nearest(queries[c], table, len(points), _COUNTING, found[c]),
        _tasks(queries, points.size),
        threads,
    )
    return found


def ranked_distances(points: Array, rank: int, threads: int) -> Array:
    """In some order, each point's distance to the point that has ``rank`` nearer ones."""
    points = build_tree(points, 4, split_at_gaps=False).rows
    table, distances = padded_by_column(points), np.empty(len(points))

    def fill(rows: slice) -> None:
        neighbours.ranked_distances(
            points[rows], table, rank, aligned(table.shape[1:]), distances[rows]
        )

    run(fill, _tasks(points, points.size), threads)
    return distances


class Windows:
    """Sums of the points within a radius of each query."""

    def __init__(self, points: Array, radius: float, threads: int) -> None:
        tree = build_tree(points, 64, split_at_gaps=False)
        self._nodes, self._table = tree.nodes, padded_by_column(tree.rows)
        self._radius, self._threads = float(radius), threads
        self._sums = np.zeros((len(tree.nodes.child), points.shape[1] + 1))
        add_up(tree.nodes, np.column_stack([tree.rows, np.ones(len(points))]), self._sums)

    def __call__(self, queries: Array) -> tuple[Array, Array]:
        """The sums, and the numbers of points."""
        sums = np.zeros((len(queries), queries.shape[1] + 1))

        def fill(rows: slice) -> None:
            stack, partial = np.empty(len(self._sums) + 2, np.intp), np.zeros((sums.shape[1], WIDE))
            neighbours.window_sums(
                queries[rows],
                self._radius,
                self._nodes,
                self._sums,
                self._table,
                _COUNTING,
                stack,
                partial,
                sums[rows],
            )

        run(fill, _tasks(queries, self._table.size), self._threads)
        return sums[:, :-1], sums[:, -1]
