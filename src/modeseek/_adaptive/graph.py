"""The neighbour graph: each point's nearest others."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from .._spatial.compact_points import Points
from .._spatial.neighbour_search import MOST_TREE_COLUMNS, NeighbourIndex, build_index
from .._support.devices import OWN_LOOPS
from .._support.progress import silent
from .._support.threads import chunks, run
from .._types import Array, Progress
from .params import AdaptiveParams

N_NEIGHBORS = 20
_ROWS_PER_TASK = 8192

Result = TypeVar("Result")


class Coordinates(NamedTuple):
    """In place of an index, for a graph that came without points: coordinates made up from it."""

    points: Array
    order: Array


@dataclass(frozen=True, eq=False)
class Graph:
    """Its nodes are the points in the index's order, which keeps neighbours close in memory."""

    index: NeighbourIndex | Coordinates
    indices: Array  # [node, k]: its neighbours, from the nearest on
    distances: Array  # [node, k]
    weights: Array | None
    n_close: int  # the neighbours within a node's kernel: fewer than k if there are few nodes
    threads: int

    def __len__(self) -> int:
        return len(self.indices)

    @property
    def has_values(self) -> bool:
        """Whether the points are the rows themselves, and were not made up from the graph."""
        return isinstance(self.index, NeighbourIndex)

    def points(self, nodes: Array) -> Array:
        return self.index.points.take(self.index.order[nodes], axis=0)

    @cached_property
    def nodes(self) -> Array:
        """Each point's node. The points are in random order, so the first ones are a sample."""
        nodes = np.empty(len(self), np.int32)
        nodes[self.index.order] = np.arange(len(self), dtype=np.int32)
        return nodes

    @cached_property
    def dimension(self) -> float:
        return intrinsic_dimension(self.distances[self.nodes[:5000]], self.index.points.shape[1])

    def by_tasks(self, function: Callable[[slice], Result]) -> list[Result]:
        return by_tasks(function, len(self), self.threads)


def intrinsic_dimension(distances: Array, n_columns: int) -> float:
    """By Levina and Bickel's maximum likelihood, from some points' distances to their nearest."""
    sample = distances[distances[:, 0] > 0].astype(float)
    if sample.shape[1] < 2 or not len(sample):
        return 1.0
    estimate = 1 / max(np.log(sample[:, -1:] / sample[:, :-1]).mean(), 1e-2)
    return float(np.clip(estimate, 1, n_columns))  # The ties of a grid inflate it.


def by_tasks(function: Callable[[slice], Result], n_rows: int, threads: int) -> list[Result]:
    return run(function, chunks(n_rows, _ROWS_PER_TASK), threads)


def close_count(n_points: int) -> int:
    """About the root of the number of points, as usual for a density from neighbours."""
    root = math.sqrt(n_points)
    return int(max(0.7 * root, min(root, N_NEIGHBORS / 2)))


def find_neighbours(
    points: Points, weights: Array | None, params: AdaptiveParams, progress: Progress = silent
) -> Graph:
    """The points must be distinct, and in random order."""
    n_points, n_columns = points.shape
    k, threads = min(params.n_neighbors or N_NEIGHBORS, n_points - 1), params.threads
    index = build_index(points, threads)
    if k == 0:  # A lone point is its own neighbour.
        found = np.zeros((1, 1), np.int32), np.zeros((1, 1), np.float32)
    elif params.device == OWN_LOOPS or n_columns <= MOST_TREE_COLUMNS:
        found = index.query_own(k, threads, progress)
    else:  # In few columns a tree does so little work that no device gains on it.
        from ..engines._torch.neighbours import nearest_others

        found = nearest_others(index.points.take(index.order, axis=0), k, params.device, progress)
    n_close = max(1, k if params.n_neighbors else min(k, close_count(n_points)))
    ordered = None if weights is None else weights[index.order]
    return Graph(index, *found, ordered, n_close, threads)
