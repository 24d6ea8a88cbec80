"""Near copies: a few points that would fill each other's neighbour lists."""

from typing import NamedTuple

import numpy as np

from .._spatial.compact_points import Points
from .._spatial.neighbour_search import NeighbourIndex
from .._support.progress import portion
from .._support.tallies import renumbered
from .._types import Array, Progress
from .graph import N_NEIGHBORS, Graph, find_neighbours
from .params import AdaptiveParams

GAP = 1.5  # A group is tight if the next point is this many times as far as its last member.
LARGEST_GROUP = 128  # points. A larger one is a cluster in its own right.
_PROBED_PEAKS = 100
_LOOSEST_COPIES = 10  # Where nearly all points are in tight groups, looser ones are clusters...
_ROUNDING = 1e5  # ...and ones this tight are one point, written with different rounding.


class TightGroups(NamedTuple):
    """Every node is in one, most often alone."""

    labels: Array  # of the nodes
    centres: Array  # each group's central node
    sizes: Array
    radii: Array
    gaps: Array  # from the centre to the nearest node outside

    @property
    def are_the_rule(self) -> bool:
        return bool(np.mean(self.sizes > 1) > 0.5)

    @property
    def tightness(self) -> float:
        """A typical group's gap over its radius."""
        several = self.sizes > 1
        return float(np.median(self.gaps[several] / self.radii[several]))

    def copies(self) -> Array:
        """For each node, the one that it is a near copy of, or itself.

        Copies lie much closer together than the groups do to their nearest others.
        """
        are_copies = GAP * self.radii <= np.median(self.gaps)
        nodes = np.arange(len(self.labels))
        return np.where(are_copies[self.labels], self.centres[self.labels], nodes)


def find_tight_groups(graph: Graph) -> TightGroups | None:
    """None if they are too few and too small to matter."""
    n_nodes, k = graph.indices.shape
    resolution = 8 * np.finfo(graph.index.points.dtype).eps

    def groups_around(centres: Array, indices: Array, distances: Array) -> tuple[Array, ...]:
        """For each member, the centre included: itself, and its group's centre, radius and gap."""
        distances = np.maximum(distances, resolution)
        # By chance, the ratio of distances r + 1 and r exceeds g once in g^r nodes, or less often.
        least = np.maximum(GAP, n_nodes ** (1 / np.arange(1, distances.shape[1]))).astype("f4")
        is_gap = distances[:, 1:] > least * distances[:, :-1]
        rows = np.flatnonzero(is_gap.any(axis=1))
        ratios = is_gap[rows] * distances[rows, 1:] / distances[rows, :-1]
        last = ratios.argmax(axis=1) if len(rows) else rows
        members = np.column_stack([centres[rows], indices[rows]])
        inside = np.arange(members.shape[1]) <= last[:, None] + 1
        about = centres[rows], distances[rows, last], distances[rows, last + 1]
        return members[inside], *(np.repeat(values, last + 2) for values in about)

    def around_peaks(peaks: Array) -> tuple[Array, ...]:
        count = min(LARGEST_GROUP + 1, n_nodes)
        assert isinstance(graph.index, NeighbourIndex)
        indices, distances = graph.index.query(graph.points(peaks), count, graph.threads)
        return groups_around(peaks, indices[:, 1:], distances[:, 1:])

    nodes = np.arange(n_nodes)
    found = graph.by_tasks(lambda r: groups_around(nodes[r], graph.indices[r], graph.distances[r]))
    if n_nodes > k + 1:  # A group that fills its members' lists is seen from its densest member.
        peaks = _peaks(graph)
        found.append(around_peaks(peaks[:_PROBED_PEAKS]))
        rest = peaks[_PROBED_PEAKS:]
        if not len(found[-1][0]):  # Such groups are rare, so they are far tighter than the rest.
            rest = rest[graph.distances[rest, -1] < np.median(graph.distances[:, 0])]
        found.append(around_peaks(rest))
    members, centres, radii, gaps = map(np.concatenate, zip(*found, strict=True))

    # A node belongs to the tightest group that holds it.
    by_tightness = np.lexsort([centres, radii / gaps])
    tightest = by_tightness[np.unique(members[by_tightness], return_index=True)[1]]
    owners, node_radii, node_gaps = nodes.copy(), np.zeros(n_nodes), graph.distances[:, 0].copy()
    owners[members[tightest]] = centres[tightest]
    owners = np.where(owners[owners] == owners, owners, nodes)
    sizes = np.bincount(owners, minlength=n_nodes)
    if sizes.max() < max(2, k / 2) and np.count_nonzero(sizes) > 0.99 * n_nodes:
        return None
    shared = tightest[sizes[members[tightest]] > 1]
    node_radii[members[shared]], node_gaps[members[shared]] = radii[shared], gaps[shared]
    used = np.flatnonzero(sizes)
    return TightGroups(renumbered(owners), used, sizes[used], node_radii[used], node_gaps[used])


def _peaks(graph: Graph) -> Array:
    """The nodes whose farthest neighbour is nearer than any of their neighbours' is, shuffled."""
    reach = np.ascontiguousarray(graph.distances[:, -1])
    is_peak = graph.by_tasks(lambda r: reach[r] <= reach.take(graph.indices[r]).min(axis=1))
    return graph.nodes[np.concatenate(is_peak)[graph.nodes]]


def graph_without_copies(
    points: Points, weights: Array | None, params: AdaptiveParams, progress: Progress
) -> tuple[Graph, Array, bool]:
    """The graph in which near copies have become weights, each point's node in it, and whether
    its nodes may be clusters. The points must be distinct, and in random order."""
    graph = find_neighbours(points, weights, params, portion(progress, 0, 0.6))
    groups = find_tight_groups(graph) if len(graph) > N_NEIGHBORS else None  # else all are listed
    if groups is None:
        return graph, graph.nodes, False
    may_be_clusters = groups.are_the_rule and groups.tightness < _ROUNDING
    are_clusters = may_be_clusters and (
        groups.tightness < _LOOSEST_COPIES or len(groups.sizes) <= N_NEIGHBORS
    )
    originals = groups.copies()
    if are_clusters or (originals == np.arange(len(graph))).all():
        return graph, graph.nodes, False
    of_points = graph.index.order[originals][graph.nodes]
    numbers = renumbered(of_points)
    totals = np.bincount(numbers, weights).astype(float)
    merged = find_neighbours(graph.index.points[np.unique(of_points)], totals, params)
    return merged, merged.nodes[numbers], may_be_clusters
