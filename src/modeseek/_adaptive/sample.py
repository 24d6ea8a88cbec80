"""A bounded sample of the nodes along their principal axes, for the clusters' geometry."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from .._support.arrays import lengths, product
from .._support.statistics import principal_axes
from .._support.threads import chunks, run
from .._types import Array
from .graph import Graph

N_AXES = 32
_SMALLEST, _LARGEST = 700, 2000  # Between these, the sample is a quarter of the nodes.


class Projection(NamedTuple):
    origin: Array
    longest: float  # A wild row is drawn in to this, or it would set the axes and every spread.
    axes: Array  # [column, axis], scaled so that the sample has a total variance of 1
    mean: Array  # of the sample, along the axes

    def of(self, points: Array) -> Array:
        return product(_drawn_in(points, self.origin, self.longest), self.axes) - self.mean


class Sample(NamedTuple):
    nodes: Array  # A heavy one may come several times.
    places: Array  # [row, axis], float32
    projection: Projection

    @classmethod
    def of(cls, graph: Graph) -> Self:
        most = min(max(_SMALLEST, len(graph) // 4), _LARGEST)
        nodes = graph.nodes[:most]
        if graph.weights is not None:
            running = np.sqrt(graph.weights[graph.nodes]).cumsum()
            size = int(min(most, max(len(graph), running[-1])))
            nodes = graph.nodes[running.searchsorted((np.arange(size) + 0.5) / size * running[-1])]
        points = graph.points(nodes)
        origin = np.median(points[:: 1 + len(points) // 200], axis=0)
        radii = lengths(points - origin)
        longest = 3 * float(np.quantile(radii, 0.9)) or float(radii.max()) or 1.0
        offsets = _drawn_in(points, origin, longest)
        axes = principal_axes(offsets - offsets.mean(axis=0), N_AXES)
        places = product(offsets, axes)
        mean, unit = places.mean(axis=0), np.sqrt(places.var(axis=0).sum()) or np.float32(1)
        projection = Projection(origin, longest, axes / unit, mean / unit)
        return cls(nodes, (places - mean) / unit, projection)

    def places_of(
        self, graph: Graph, nodes: Array, then: Callable[[Array], Array] = np.asarray
    ) -> Array:
        """Any nodes' places or, to save memory, what ``then`` makes of each batch of them."""
        batches = chunks(len(nodes), min(8192, (1 << 19) // len(self.projection.origin)))

        def of_batch(batch: slice) -> Array:
            return then(self.projection.of(graph.points(nodes[batch])))

        return np.concatenate(run(of_batch, batches, graph.threads))


def _drawn_in(points: Array, origin: Array, longest: float) -> Array:
    """Offsets from the origin, in units of the longest."""
    offsets = points - origin
    offsets /= np.maximum(lengths(offsets), longest)[:, None]
    return offsets.astype(np.float32, copy=False)
