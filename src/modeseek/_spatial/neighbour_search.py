"""The k nearest neighbours of many points, behind one small interface."""

import math
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from .._loops import nearest_k, quantised
from .._loops.neighbours import WIDE
from .._support.progress import silent
from .._support.threads import chunks, run
from .._types import Array, Progress
from .compact_points import CompactPoints, Points
from .kd_tree import build_tree
from .nearest import padded_by_column

# All of these were measured with benchmarks/neighbours.py.
MOST_TREE_COLUMNS = 4
_CELL_SIZE, _PROBES = 256, 12  # So a query meets about 3,000 points.
_CENTROID_CELL_SIZE = 32  # for the index of the centroids
_TRAINING_ROWS_PER_CELL, _TRAINING_ROUNDS = 24, 3
_CANDIDATES = 1.6  # for each neighbour


class Neighbours(NamedTuple):
    """For each query, from the nearest on."""

    indices: Array  # int32: places in the index's ``order``
    distances: Array  # float32


class NeighbourIndex(ABC):
    points: Points
    order: Array  # of the points, in which neighbours tend to be close together
    _batch: int  # queries for one task

    @abstractmethod
    def _search(self, queries: Array, own: Array, k: int, best: Array) -> None:
        """Fill ``best`` with keys, passing over the point at place ``own[query]``."""

    def query(self, queries: Array, k: int, threads: int = 1) -> Neighbours:
        return self._neighbours(queries, None, k, threads, silent)

    def query_own(self, k: int, threads: int = 1, progress: Progress = silent) -> Neighbours:
        """For the points in ``order``, their nearest other points."""
        return self._neighbours(self.points, self.order, k, threads, progress)

    def _neighbours(
        self, queries: Points, order: Array | None, k: int, threads: int, progress: Progress
    ) -> Neighbours:
        shape = len(queries), k
        found = Neighbours(np.empty(shape, np.int32), np.empty(shape, np.float32))

        def fill(rows: slice) -> None:
            places = np.arange(rows.start, rows.stop)
            some = queries.take(places if order is None else order[rows], axis=0)
            best = _no_keys(len(places), k)
            self._search(some, np.full(len(places), -1) if order is None else places, k, best)
            found.indices[rows], found.distances[rows] = _decoded(best[:, 1 : k + 1])

        # At least two tasks. No answer depends on the task that its query falls in.
        batch = min(self._batch, max(-(-len(queries) // (2 * threads)), 512))
        run(fill, chunks(len(queries), batch), threads, progress)
        return found


def _no_keys(n_queries: int, k: int) -> Array:
    best = np.full((n_queries, 1 + -(-k // nearest_k.STEP) * nearest_k.STEP), np.inf)
    best[:, 0] = -1
    return best


def _decoded(keys: Array) -> Neighbours:
    """A key's lowest 32 bits are the point. They change its square by no more than a millionth."""
    return Neighbours(keys.view(np.int64).astype(np.int32), np.sqrt(keys.astype(np.float32)))


def build_index(points: Points, threads: int = 1) -> NeighbourIndex:
    """The points must be in random order, and their distances must suit float32."""
    if isinstance(points, CompactPoints):
        return TwoPasses(points, threads)
    if points.shape[1] <= MOST_TREE_COLUMNS:
        return KDTree(points, threads)
    return InvertedFile(points, _CELL_SIZE, threads)


class KDTree(NeighbourIndex):
    """Exact, for few columns."""

    _batch = 8192

    def __init__(self, points: Array, threads: int = 1) -> None:
        tree = build_tree(
            np.asarray(points, np.float64), WIDE, split_at_gaps=False, threads=threads
        )
        self.points, self.order = points, tree.order
        self._nodes, self._by_column = tree.nodes, padded_by_column(tree.rows)

    def _search(self, queries: Array, own: Array, k: int, best: Array) -> None:
        depth = len(self._nodes.child) + 1
        nearest_k.search_tree(
            np.ascontiguousarray(queries, np.float64),
            own,
            k,
            self._nodes,
            self._by_column,
            np.empty(depth, np.intp),
            np.empty(depth),
            best,
        )


class InvertedFile(NeighbourIndex):
    """Points in k-means cells. A query is compared with those of the cells nearest to it.

    With few cells it visits them all, and is exact. The centroids have an index of this kind too,
    which keeps the cost of a query nearly constant.
    """

    points: Array
    _batch = 4096

    def __init__(self, points: Array, cell_size: int, threads: int) -> None:
        self.points = np.asarray(points, np.float32)
        n_cells = len(points) // cell_size
        if n_cells <= 1 or len(points) <= 2 * _CENTROID_CELL_SIZE:
            cells, centroids = np.zeros(len(points), np.int32), self.points[:1]
        else:
            cells, centroids = _k_means(self.points, n_cells, threads)
        sizes = np.bincount(cells, minlength=len(centroids))
        used, self._router = np.flatnonzero(sizes), None
        if len(used) > 2 * _PROBES:
            self._router = InvertedFile(centroids[used], _CENTROID_CELL_SIZE, threads)
            used = used[self._router.order]  # So that nearby cells lie together in the cache.
        numbers = np.empty(len(sizes), np.min_scalar_type(len(used)))
        numbers[used], sizes = np.arange(len(used)), sizes[used]
        self.order = np.argsort(numbers[cells], kind="stable")
        self._edges = np.append(0, np.cumsum(sizes))
        # The median of a few members, which an outlier cannot drag away as it would the mean.
        members = self.order[self._edges[:-1] + np.arange(5)[:, None] % sizes]
        self._origins = np.sort(self.points[members], axis=0)[2]

    def query_own(self, k: int, threads: int = 1, progress: Progress = silent) -> Neighbours:
        """Where every cell is visited, each two points are compared once, for both of them."""
        if self._router is not None:
            return super().query_own(k, threads, progress)
        queries, places = self.points.take(self.order, axis=0), np.arange(len(self.order))

        def of_cells(task: int) -> Array:
            best, ends = _no_keys(len(places), k), self._edges[1:]
            counts = np.where(np.arange(len(ends)) % threads == task, ends, 0)
            visitors = np.concatenate([places[:count] for count in counts])
            self._compare(queries, places, k, visitors, counts, best, mirror=True)
            return best[:, 1 : k + 1]

        keys = run(of_cells, range(min(threads, len(self._origins))), threads, progress)
        return _decoded(np.sort(np.hstack(keys), axis=1)[:, :k])

    def _search(self, queries: Array, own: Array, k: int, best: Array) -> None:
        queries, rows = np.ascontiguousarray(queries, np.float32), np.arange(len(queries))
        n_cells = len(self._origins)
        if self._router is not None:
            probes = self._router.query(queries, _PROBES).indices
            # The nearest cell goes first, and then few of the others' points need inserting.
            for cells in probes[:, :1], probes[:, 1:]:
                self._visit(queries, own, k, rows, cells, best)
            rows = np.flatnonzero(np.isinf(best[:, k]))  # Their cells held too few points.
            best[rows, 1:] = np.inf
        if len(rows):
            self._visit(queries, own, k, rows, np.tile(np.arange(n_cells), (len(rows), 1)), best)

    def _visit(
        self, queries: Array, own: Array, k: int, rows: Array, cells: Array, best: Array
    ) -> None:
        """Compare each of these rows of the queries with the points of its row of cells."""
        n_cells = len(self._origins)
        small = cells.ravel().astype(np.min_scalar_type(n_cells))  # They sort in linear time.
        visitors = rows[np.argsort(small, kind="stable") // cells.shape[1]]
        self._compare(queries, own, k, visitors, np.bincount(small, minlength=n_cells), best)

    def _compare(
        self,
        queries: Array,
        own: Array,
        k: int,
        visitors: Array,
        counts: Array,
        best: Array,
        mirror: bool = False,
    ) -> None:
        """The visitors come cell by cell, so many for each."""
        work = nearest_k.workspace(queries.shape[1], int(np.diff(self._edges).max()))
        nearest_k.search_cells(
            queries,
            own,
            k,
            visitors,
            np.append(0, np.cumsum(counts)),
            self.points,
            self.order,
            self._edges,
            self._origins,
            work,
            best,
            mirror,
        )


class TwoPasses(NeighbourIndex):
    """For wide points: candidates from their principal coordinates, checked in all columns."""

    points: CompactPoints
    _batch = InvertedFile._batch

    def __init__(self, points: CompactPoints, threads: int) -> None:
        self.points, self._first_pass = points, build_index(points.coordinates(threads), threads)
        self.order = self._first_pass.order

    def _search(self, queries: Array, own: Array, k: int, best: Array) -> None:
        points, count = self.points, min(math.ceil(_CANDIDATES * k), len(self.points))
        offsets = np.subtract(queries, points.mean, dtype=np.float32)
        candidates = self._first_pass.query(points.along_axes.of(offsets), count).indices
        quantised.check_candidates(
            offsets, own, k, candidates, self.order, points.codes, points.steps, best
        )


def _k_means(points: Array, n_cells: int, threads: int) -> tuple[Array, Array]:
    """Each point's cell, and the centroids, from a few rounds of Lloyd's algorithm on the first."""

    def nearest_cell(centroids: Array, some: Array) -> Array:
        index = InvertedFile(centroids, _CENTROID_CELL_SIZE, threads)
        return index.order[index.query(some, 1, threads).indices[:, 0]].astype(np.int32)

    training, centroids = points[: n_cells * _TRAINING_ROWS_PER_CELL], points[:n_cells]
    for _ in range(_TRAINING_ROUNDS):
        centroids = _means(training, nearest_cell(centroids, training))
    return nearest_cell(centroids, points), centroids


def _means(points: Array, cells: Array) -> Array:
    """Of the cells that are not empty."""
    sizes = np.bincount(cells)
    sums = np.zeros((len(sizes), points.shape[1]))
    nearest_k.add_by_cell(points, cells, sums)
    return (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32)
