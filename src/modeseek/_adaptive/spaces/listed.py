"""A graph from lists of neighbours alone, for input that has no dense coordinates.

Lists are arrays [row, k], from the nearest on. A missing entry has an infinite distance.
"""

from dataclasses import dataclass

import numpy as np

from ..._spatial.neighbour_search import Neighbours
from ..._types import Array
from ..graph import Coordinates, Graph, close_count
from ..params import AdaptiveParams
from ..projections import geodesic_coordinates
from .base import Space


@dataclass(frozen=True, eq=False)
class ListedSpace(Space):
    """It keeps the fit's graph, which would take long to find again, or cannot be."""

    neighbours: Array
    places: Array

    def own_neighbours(self, k: int, threads: int) -> Array:
        return self.neighbours[:, :k]

    def coordinates(self) -> Array:
        return self.places


def filled(lists: Neighbours) -> Neighbours:
    """A list that is short repeats its last entry."""
    last = np.maximum(np.isfinite(lists.distances).sum(axis=1, keepdims=True) - 1, 0)
    places = np.minimum(np.arange(lists.indices.shape[1]), last)
    return Neighbours(*(np.take_along_axis(values, places, axis=1) for values in lists))


def restricted(lists: Neighbours, numbers: Array) -> Neighbours:
    """With the neighbours renumbered, and without those whose number is -1."""
    indices = numbers[lists.indices].astype(np.int32)
    distances = np.where(indices < 0, np.float32(np.inf), lists.distances)
    order = np.argsort(distances, axis=1, kind="stable")
    return Neighbours(*(np.take_along_axis(v, order, axis=1) for v in (indices.clip(0), distances)))


def graph_of_lists(
    lists: Neighbours, weights: Array | None, params: AdaptiveParams
) -> tuple[Graph, Array]:
    """Also return each point's row. Rows without weight or without neighbours have no point."""
    is_kept = np.ones(len(lists.indices), bool) if weights is None else weights > 0
    while (
        alone := is_kept & ~(np.isfinite(lists.distances) & is_kept[lists.indices]).any(axis=1)
    ).any():
        is_kept &= ~alone
    if not is_kept.any():
        raise ValueError(f"no row of X has a neighbour; got n_samples = {len(is_kept)}")
    # A fixed shuffle of the ranks by the neighbours' distances does not depend on the rows' order.
    reach = np.where(np.isfinite(lists.distances), lists.distances, 0).sum(axis=1, dtype=float)
    rows = np.flatnonzero(is_kept)[np.argsort(reach[is_kept], kind="stable")]
    rows = rows[np.random.default_rng(0).permutation(len(rows))]
    numbers = np.full(len(is_kept), -1)
    numbers[rows] = np.arange(len(rows))

    lists = restricted(Neighbours(lists.indices[rows], lists.distances[rows]), numbers)
    k = int(np.median(np.isfinite(lists.distances).sum(axis=1)))
    indices, distances = filled(Neighbours(lists.indices[:, :k], lists.distances[:, :k]))
    places = Coordinates(geodesic_coordinates(indices, distances), np.arange(len(rows)))
    n_close = k if params.n_neighbors else min(k, close_count(len(rows)))
    kept = None if weights is None else weights[rows]
    graph = Graph(places, indices, distances, kept, max(n_close, 1), params.threads)
    return graph, rows
