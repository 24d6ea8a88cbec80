"""The tree of the modes. The chosen clusters are one of its levels."""

from dataclasses import dataclass, fields

import numpy as np

from .._spatial.neighbour_search import build_index
from .._stages.climbing.shared_paths import final_leaders
from .._support.tallies import best_of_each, renumbered
from .._types import Array, State
from .borders import components, group_graph
from .linkage import Merges, agglomerate
from .partition import Partition, parents


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Merge t joins two nodes into node ``n_leaves + t``, as in SciPy's linkage matrices. The
    merges are in order, so that the first ones give any number of clusters."""

    children: Array  # [merge, 2]
    heights: Array  # of the nodes; infinite where no link joins the two sides
    stability: Array  # of the nodes, up to 1
    n_chosen: int

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    def level(self, n_clusters: int) -> Array:
        """Each leaf's node, where there are this many clusters, or as many as there are leaves."""
        n_merges = max(self.n_leaves - n_clusters, 0)
        above = np.arange(self.n_leaves + n_merges)
        above[self.children[:n_merges]] = above[self.n_leaves :, None].copy()
        return final_leaders(above)[: self.n_leaves]

    def clusters(self, n_clusters: int) -> Array:
        """Each leaf's cluster at that level, numbered from 0."""
        return renumbered(self.level(n_clusters))

    def totals(self, leaf_values: Array) -> Array:
        """For every node, the sum over its leaves."""
        values = leaf_values.tolist()
        for a, b in self.children.tolist():
            values.append(values[a] + values[b])
        return np.array(values, float)

    def rising_heights(self) -> Array:
        """Of the merges, none lower than one before it. A cut at a height is then a level."""
        return np.maximum.accumulate(self.heights[self.n_leaves :])

    def linkage(self) -> Array:
        """SciPy's matrix. Its heights rise strictly, and are highest where no link joins."""
        heights = self.rising_heights() - self.heights[: self.n_leaves].min()
        highest = heights.max(initial=1, where=np.isfinite(heights))
        heights = np.minimum(heights, 1.25 * highest)
        heights += 1e-9 * highest * np.arange(1, self.n_leaves)
        counts = self.totals(np.ones(self.n_leaves))[self.n_leaves :]
        return np.column_stack([self.children, heights, counts])

    def to_state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def build_hierarchy(partition: Partition, places: Array) -> Hierarchy:
    """Leaves merge within their clusters, and then the clusters do. ``places`` has a point for each
    leaf, by which parts that no link joins are put in order."""
    groups, borders = group_graph(partition.density, partition.leaves)
    clusters = parents(partition.leaves, partition.clusters)
    across = clusters[borders.first] != clusters[borders.second]
    within = agglomerate(groups, borders._replace(kept_apart=1.0 * across), partition.by_dips)

    # A cluster may be in pieces, such as a few stray rows and the cluster that they joined.
    names = np.unique(within.labels, return_index=True)[1]  # of the pieces: their first leaves
    first_piece = np.unique(clusters[names], return_index=True)[1][clusters[names]]
    strays = np.flatnonzero(first_piece != np.arange(len(names)))
    lowest = np.full(len(strays), -np.inf)
    joins = Merges(names[first_piece[strays]], names[strays], lowest, lowest)

    of_clusters = borders.merged(clusters)
    between = agglomerate(groups.merged(clusters), of_clusters, partition.by_dips)
    leaf_of = np.unique(clusters, return_index=True)[1]
    upper = between.merges._replace(
        kept=leaf_of[between.merges.kept], absorbed=leaf_of[between.merges.absorbed]
    )
    largest = best_of_each(between.labels[clusters], groups.weight)
    stages = within.merges, joins, upper, _by_distance(largest, places[largest])
    merges = Merges(*map(np.concatenate, zip(*stages, strict=True)))
    one_hump = parents(partition.leaves, partition.one_hump)
    return _tree(merges, clusters.max() + 1, one_hump, partition.by_dips)


def _by_distance(names: Array, places: Array) -> Merges:
    """Join each part to its nearest, round after round, as in Borůvka's algorithm."""
    pairs = [np.empty((0, 2), np.intp)]
    while len(names) > 1:
        index = build_index(places)
        nearest, distances = (values[:, 0] for values in index.query_own(1))
        order = np.argsort(distances, kind="stable")
        first, second = index.order[order], index.order[nearest[order]]
        pairs.append(np.column_stack([names[first], names[second]]))
        into = components(len(names), first, second)
        sums = np.zeros((into.max() + 1, places.shape[1]))
        np.add.at(sums, into, places)
        names = names[np.unique(into, return_index=True)[1]]
        places = sums / np.bincount(into)[:, None]
    kept, absorbed = np.concatenate(pairs).T
    return Merges(kept, absorbed, np.full(len(kept), np.inf), np.full(len(kept), np.inf))


def _tree(merges: Merges, n_chosen: int, one_hump: Array, by_dips: bool) -> Hierarchy:
    """From merges that name any leaf of either side. Those inside the clusters come first."""
    n_leaves = len(one_hump)
    n_inside = n_leaves - n_chosen
    own_heights = merges.separation if by_dips else merges.cost
    finite = own_heights[np.isfinite(own_heights)]
    inner = merges.separation[:n_inside][np.isfinite(merges.separation[:n_inside])]
    # A leaf is taken to split as easily as the parts of clusters typically do.
    births = [float(np.median(inner)) if len(inner) else 0.0] * n_leaves
    heights = [float(finite.min()) if len(finite) else 0.0] * n_leaves
    deaths, by_chance = np.zeros(2 * n_leaves - 1), np.zeros(2 * n_leaves - 1, bool)
    above = list(range(n_leaves))
    children: list[tuple[int, int]] = []

    def top(node: int) -> int:
        while above[node] != node:
            above[node] = above[above[node]]
            node = above[node]
        return node

    columns = merges.kept, merges.absorbed, own_heights, merges.separation
    for kept, absorbed, height, separation in zip(*(c.tolist() for c in columns), strict=True):
        a, b = top(kept), top(absorbed)
        if a != b:
            above[a] = above[b] = len(above)
            above.append(len(above))
            deaths[a] = deaths[b] = separation
            by_chance[a] = by_chance[b] = len(children) < n_inside and one_hump[kept]
            children.append((a, b))
            heights.append(max(height, heights[a], heights[b]))
            births.append(max(separation, births[a], births[b]))

    in_pieces = np.isinf(births)
    lives = np.where(in_pieces | by_chance, 0, deaths - np.where(in_pieces, 0, births))
    stability = -np.expm1(-np.maximum(lives, 0))
    stability[-1] = 0

    is_outside = np.arange(n_leaves - 1) >= n_inside
    order = np.lexsort(
        (np.array(heights[n_leaves:]), is_outside)
    )  # It is stable, so children stay first.
    nodes = np.append(np.arange(n_leaves), n_leaves + order)
    pairs = np.argsort(nodes)[np.array(children, np.intp).reshape(-1, 2)[order]]
    return Hierarchy(pairs, np.array(heights)[nodes], stability[nodes], int(n_chosen))
