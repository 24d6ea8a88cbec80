"""The test of whether points in many dimensions are more than one hump.

They are if their neighbour graph is clearly easier to cut than that of a hump that resembles them.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np

from .._types import Array
from .basins import find_basins
from .communities import improved, merged, network_of
from .density import Density, with_relative_links
from .graph import Graph, Places, find_neighbours
from .params import AdaptiveParams
from .projections import geodesic_coordinates, principal_components
from .reference import humps_like, mixed_humps_like

SAMPLE = 3000  # points
HUMP_MARGIN = 0.055  # of the log of a hump's 1 - Q over the points', where Q is the modularity
_RESOLUTION = 0.35  # At this one, a hump in many dimensions is best left whole.
_BEYOND_DOUBT = 0.3  # Of 600 humps, none came near this log ratio.
_FIRST_LOOK = 600  # points
_REFERENCES = 4  # samples, in a close case


def has_clusters(points: Array, params: AdaptiveParams) -> bool:
    """The points must be in random order."""
    if len(points) > 2 * _FIRST_LOOK:
        few = points[:_FIRST_LOOK]
        ratio = _shortfall(next(humps_like(few)), params) / _shortfall(few, params)
        if np.log(ratio) > 3 * HUMP_MARGIN:
            return True
    # Two clusters make all columns correlated, and then the reference is long and easy to cut too.
    # But the halves of no hump are more compact than a uniform one's, which leave a quarter.
    if _two_means_index(points) < 0.25 - 1 / np.sqrt(len(points)):
        return True
    own = _shortfall(points, params)

    def log_ratio(references: Iterator[Array]) -> float:
        ratios = (np.log(_shortfall(sample, params) / own) for sample in references)
        first = next(ratios)
        if not 0 < first < _BEYOND_DOUBT:
            return first
        return np.mean([first, *islice(ratios, _REFERENCES - 1)])

    by_columns = log_ratio(humps_like(points))
    if not HUMP_MARGIN < by_columns < _BEYOND_DOUBT:
        return bool(by_columns > HUMP_MARGIN)
    return bool(log_ratio(mixed_humps_like(points)) > HUMP_MARGIN)


def _two_means_index(points: Array) -> float:
    """The share of the variance along the principal axis that the best cut in two leaves."""
    along = np.sort(principal_components(points, 1)[:, 0].astype(float))
    along -= along.mean()
    n_points, total = len(along), np.square(along).sum()
    left = np.arange(1, n_points)
    between = along.cumsum()[:-1] ** 2 * n_points / (left * (n_points - left))
    outliers = n_points // 20
    return float(1 - between[outliers : len(between) - outliers].max() / (total or 1))


def graph_has_clusters(graph: Graph, nodes: Array) -> bool:
    """The same for some nodes, in random order, where there are no columns to imitate.

    The hump is a Gaussian whose links are as long, along each main axis, as the graph's. Its 1 - Q
    is that of the best grid of slabs, which a search beats by more the fewer the dimensions are.
    """
    from scipy.special import ndtri

    numbers = np.full(len(graph), -1, np.int32)
    numbers[nodes] = own = np.arange(len(nodes), dtype=np.int32)
    indices, distances = numbers[graph.indices[nodes]], graph.distances[nodes]
    indices = np.where(indices < 0, own[:, None], indices)  # The rare link that leaves is idle.
    is_whole = len(nodes) == len(graph)
    places = graph.points(nodes) if is_whole else geodesic_coordinates(indices, distances)
    part = replace(
        graph, index=Places(places, own), indices=indices, distances=distances, weights=None
    )
    density = with_relative_links(part)

    steps = []
    for axis in np.argsort(-places.var(axis=0))[:6]:
        scores = ndtri((places[:, axis].argsort().argsort() + 0.5) / len(nodes))
        squares = np.square(scores[:, None] - scores[density.indices])
        steps.append(np.sqrt(np.average(squares, weights=density.links)))
    # The share of the links of length 1 that cross the walls between so many equal slabs.
    walls = [np.exp(-0.5 * ndtri(np.arange(1, n) / n) ** 2).sum() / np.pi for n in range(1, 9)]
    grids = np.array(list(product(range(8), range(4), range(3), range(2))))
    uncut = np.maximum(1 - np.take(walls, grids) * np.sort(steps)[:4], 0).prod(axis=1)
    of_a_hump = (1 - uncut + _RESOLUTION / (grids + 1).prod(axis=1)).min()
    return bool(np.log(of_a_hump / _graph_shortfall(density)) > 0.2 + 1 / part.dimension)


def _shortfall(points: Array, params: AdaptiveParams) -> float:
    return _graph_shortfall(with_relative_links(find_neighbours(points, None, params)))


def _graph_shortfall(density: Density) -> float:
    """1 - Q: the share of the links that are cut, plus the penalty for large clusters."""
    network, labels = network_of(density), find_basins(density, reach=2)
    for _ in range(2):
        labels = improved(network, labels, _RESOLUTION)
    between, total = merged(network, labels), network.volumes.sum()
    penalty = _RESOLUTION * np.square(between.volumes / total).sum()
    return float(between.links.sum(dtype=float) / total + penalty)
