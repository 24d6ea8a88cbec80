"""Merge the basins into a tree: first those with the widest and densest border for their size."""

from typing import NamedTuple

import numpy as np

from ..._support.neighbour_search import build_index
from ..._support.tallies import best_of_each
from ..._types import Array
from .basins import NO_LINK, Borders, added_up

# docs/adaptive.md says how these were set.
DIP_WEIGHT = 1.0  # of the dip in log density at a border, against the log of its cut
LEAST_CUT = 0.05  # in rows; added to every cut, as smaller ones differ only by chance


class Groups(NamedTuple):
    """Sums over the rows of each basin, or of each node of the tree."""

    n_rows: Array  # distinct ones
    weight: Array  # relative to a typical row's
    density: Array  # Σ weight · density

    def merged(self, into: Array) -> "Groups":
        return Groups(*(np.bincount(into, values) for values in self))


class Linkage(NamedTuple):
    """Merge t joins two nodes into node ``n_leaves + t``, as in SciPy's linkage matrices."""

    children: Array  # [merge, 2]
    cut: Array  # 0 between pieces of the graph
    dip: Array


def dips(groups: Groups, borders: Borders) -> Array:
    """The log of the sparser group's mean density over that on the border.

    It is about zero for a cut through the middle of one Gaussian, in any dimension. Being a ratio
    of means, and not of a peak and a saddle, it grows no noisier with more rows. Means of the log
    would not do: the sparse background along a border would make a dip of its own.
    """
    mean = groups.density / groups.weight
    on_border = borders.cut_density / borders.cut
    return np.log(np.minimum(mean[borders.first], mean[borders.second]) / on_border)


def _dissimilarity(groups: Groups, borders: Borders) -> Array:
    """The linkage of Bonald et al. (2018), made larger by a dip in the density."""
    a, b = groups.weight[borders.first], groups.weight[borders.second]
    return np.log(a * b / (borders.cut + LEAST_CUT)) + DIP_WEIGHT * dips(groups, borders)


def _best_borders(n_groups: int, borders: Borders, cost: Array) -> Array:
    """Each group's border of least cost, or -1. Ties go to the first."""
    ends = np.concatenate([borders.first, borders.second])
    least = np.full(n_groups, np.inf)
    np.minimum.at(least, ends, np.tile(cost, 2))
    cheapest = np.flatnonzero(np.tile(cost, 2) == least[ends])
    best = np.full(n_groups, len(cost))
    np.minimum.at(best, ends[cheapest], cheapest % len(cost))
    return np.where(best < len(cost), best, -1)


def _relabelled(borders: Borders, into: Array) -> Borders:
    return added_up(borders._replace(first=into[borders.first], second=into[borders.second]))


def _components(n_nodes: int, first: Array, second: Array) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(first)), (first, second)), (n_nodes, n_nodes))
    return connected_components(edges, directed=False)[1].astype(np.int64)


def absorb_small(
    borders: Borders, sizes: Array, least: float, places: Array
) -> tuple[Array, Borders]:
    """Join each basin of less than this size to its best-linked neighbour, or else its nearest.

    Return each basin's leaf of the tree, and the leaves' borders.
    """
    leaves, basin_sizes = np.arange(len(sizes)), sizes
    while len(sizes) > 1 and (small := sizes < least).any():
        best = _best_borders(len(sizes), borders, -borders.cut)
        if len(chosen := best[small & (best >= 0)]):
            first, second = borders.first[chosen], borders.second[chosen]
        else:
            index = build_index(places[best_of_each(leaves, basin_sizes)])
            nearest = index.order[index.query_own(1).indices[:, 0]]
            first, second = index.order[small[index.order]], nearest[small[index.order]]
        into = _components(len(sizes), first, second)
        leaves, sizes, borders = into[leaves], np.bincount(into, sizes), _relabelled(borders, into)
    return leaves, borders


def link(groups: Groups, borders: Borders, places: Array) -> Linkage:
    """In each round, every two groups that are each other's best neighbour merge.

    ``places`` has a point for each leaf, by which pieces that no link joins are put in order.
    """
    borders = Borders(*(values[borders.cut > NO_LINK] for values in borders))
    n_leaves = len(groups.n_rows)
    nodes, leaf_groups, n_nodes = np.arange(n_leaves), np.arange(n_leaves), n_leaves
    leaf_weights, rounds = groups.weight, []
    while len(borders.cut):
        best = _best_borders(len(nodes), borders, _dissimilarity(groups, borders))
        numbers = np.arange(len(borders.cut))
        mutual = (best[borders.first] == numbers) & (best[borders.second] == numbers)
        kept, absorbed = borders.first[mutual], borders.second[mutual]
        children = np.column_stack([nodes[kept], nodes[absorbed]])
        rounds.append(Linkage(children, borders.cut[mutual], dips(groups, borders)[mutual]))

        remains = np.ones(len(nodes), bool)
        remains[absorbed] = False
        into = np.cumsum(remains) - 1
        into[absorbed] = into[kept]
        nodes[kept] = n_nodes + np.arange(len(kept))
        nodes, n_nodes, leaf_groups = nodes[remains], n_nodes + len(kept), into[leaf_groups]
        groups, borders = groups.merged(into), _relabelled(borders, into)
    children = _join_pieces(nodes, n_nodes, places[best_of_each(leaf_groups, leaf_weights)])
    rounds.append(Linkage(children, np.zeros(len(children)), np.zeros(len(children))))
    return Linkage(*map(np.concatenate, zip(*rounds, strict=True)))


def _join_pieces(nodes: Array, n_nodes: int, places: Array) -> Array:
    """Merges that join each piece to its nearest, round after round, as in Borůvka's algorithm."""
    children: list[tuple[int, int]] = []
    while len(nodes) > 1:
        index = build_index(places)
        nearest, distances = (values[:, 0] for values in index.query_own(1))
        parents = {int(node): int(node) for node in nodes}

        def root(node: int, parents: dict[int, int] = parents) -> int:
            while parents[node] != node:
                parents[node] = parents[parents[node]]
                node = parents[node]
            return node

        ordered = nodes[index.order]
        for i in np.argsort(distances, kind="stable"):
            a, b = root(int(ordered[i])), root(int(ordered[nearest[i]]))
            if a != b:
                parents[a] = parents[b] = parents[n_nodes] = n_nodes
                children.append((a, b))
                n_nodes += 1
        nodes, into = np.unique([root(int(node)) for node in nodes], return_inverse=True)
        sums = np.zeros((len(nodes), places.shape[1]))
        np.add.at(sums, into, places)
        places = sums / np.bincount(into)[:, None]
    return np.array(children, np.int64).reshape(-1, 2)
