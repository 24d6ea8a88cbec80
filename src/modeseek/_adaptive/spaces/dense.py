"""Rows of an array."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._core.clustering import largest_first
from ..._core.dataset import Dataset
from ..._core.transform import Transform
from ..._loops.cell_tree import FARTHEST
from ..._spatial.cell_index import fingerprints
from ..._spatial.compact_points import CompactPoints, Points
from ..._spatial.neighbour_search import NeighbourIndex, Neighbours, build_index
from ..._types import Array, Progress, State
from ..copies import graph_without_copies
from ..params import AdaptiveParams
from . import units
from .base import Fitted, Space
from .rows import as_points, distinct_rows
from .spreading import spread_steps


@dataclass(frozen=True, eq=False)
class DenseRows(Space):
    transform: Transform
    rescaled: bool  # whether each column has a unit of its own
    points: Points
    built: NeighbourIndex | None = None  # Without one, the first query builds the index.
    own_graph: Array | None = None  # the fit's neighbours, in the index's order
    kind = "dense"

    @classmethod
    def fit(
        cls, rows: Array, weights: Array | None, params: AdaptiveParams, progress: Progress
    ) -> Fitted:
        distinct = distinct_rows(Dataset(rows, weights), params.metric, params.threads)
        sample = np.asarray(rows[distinct.rows[: units.SAMPLE]], np.float64)
        transform, rescaled = units.choose_transform(sample, params.metric, params.rescale)
        points, keys = as_points(rows, distinct.rows, transform, params)
        if isinstance(points, np.ndarray) and not params.metric.is_spherical:
            spread_steps(points, transform.transform(sample))
        graph, nodes, are_tight = graph_without_copies(points, distinct.weights, params, progress)
        kept = graph.index.order[nodes]  # Near copies have become one point.
        first_rows = np.empty(len(graph), np.intp)
        first_rows[kept[::-1]] = distinct.rows[::-1]
        assert isinstance(graph.index, NeighbourIndex)
        space = cls(transform, rescaled, graph.index.points, graph.index, graph.indices)
        row_points = np.where(distinct.of_rows < 0, -1, kept[distinct.of_rows])
        return Fitted(space, graph, row_points, first_rows, keys, kept, are_tight)

    @cached_property
    def _index(self) -> NeighbourIndex:
        return self.built or build_index(self.points)

    def as_points(self, rows: Array, threads: int = 1) -> Array:
        points = self.transform.transform(np.asarray(rows, np.float64), threads)
        return np.clip(points, -FARTHEST, FARTHEST, out=points)

    def nearest(self, rows: Array, k: int, threads: int) -> Neighbours:
        return self._nearest_points(self.as_points(rows, threads), k, threads)

    def _nearest_points(self, points: Array, k: int, threads: int) -> Neighbours:
        places, distances = self._index.query(points, k, threads)
        return Neighbours(self._index.order[places].astype(np.int32), distances)

    def first_neighbours(self, count: int, k: int, threads: int) -> Neighbours:
        """The nearest others of the first points, which are a sample."""
        first = self.points.take(np.arange(min(count, len(self.points))), axis=0)
        indices, distances = self._nearest_points(first, min(k + 1, len(self.points)), threads)
        return Neighbours(indices[:, 1:], distances[:, 1:])

    def own_neighbours(self, k: int, threads: int) -> Array:
        order, known = self._index.order, self.own_graph
        places = self._index.query_own(k, threads).indices if known is None else known[:, :k]
        return order[places][np.argsort(order)].astype(np.int32)

    def coordinates(self) -> Array:
        return self.points.coordinates() if isinstance(self.points, CompactPoints) else self.points

    def keys(self, rows: Array, threads: int) -> Array:
        return fingerprints(self.transform.transform(np.asarray(rows, np.float64), threads))

    def centers(self, positions: Array, members: Array, shares: Array) -> Array:
        return self.transform.inverse_transform(positions)

    def largest_first(self, sizes: Array, positions: Array) -> Array:
        return largest_first(sizes, self.transform.inverse_transform(positions), self.transform)

    def scale(self, n_columns: int) -> Array:
        return self.transform.scale.copy() if self.rescaled else np.ones(n_columns)

    def to_state(self) -> State:
        points = self.points.to_state() if isinstance(self.points, CompactPoints) else self.points
        return {"transform": self.transform.to_state(), "rescaled": self.rescaled, "points": points}

    @classmethod
    def from_state(cls, state: State) -> Self:
        stored = state["points"]
        points = CompactPoints(**stored) if isinstance(stored, dict) else stored
        return cls(Transform.from_state(state["transform"]), state["rescaled"], points)
