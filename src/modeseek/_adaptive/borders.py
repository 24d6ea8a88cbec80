"""The graph between groups of nodes: what each group holds, and what links it to the others."""

from typing import NamedTuple

import numpy as np

from .._types import Array

NO_LINK = 1e-12  # the cut of a border that no link crosses
LEAST_CUT = 0.05  # about half a link. Smaller cuts differ only by chance.


class Groups(NamedTuple):
    """Sums over each group's nodes."""

    mass: Array
    height: Array  # Σ mass · log density
    density: Array  # Σ mass · density
    square: Array  # Σ mass · density²

    def merged(self, into: Array) -> "Groups":
        return Groups(*(np.bincount(into, values) for values in self))


class Borders(NamedTuple):
    """Sums over the links between each two groups that have any."""

    first: Array
    second: Array
    cut: Array  # Σ link, in units of the links of one node
    n_links: Array  # Σ 1, in the same units
    density: Array  # Σ link · density
    square: Array  # Σ link · density²

    def where(self, chosen: Array) -> "Borders":
        return Borders(*(values[chosen] for values in self))

    def extended(self, others: "Borders") -> "Borders":
        return Borders(*map(np.concatenate, zip(self, others, strict=True)))

    def merged(self, into: Array) -> "Borders":
        """With one entry for each pair of different groups."""
        first, second, count = into.take(self.first), into.take(self.second), int(into.max()) + 1
        between = np.flatnonzero(first != second)
        first, second = first.take(between), second.take(between)
        keys = np.minimum(first, second).astype(np.int64) * count + np.maximum(first, second)
        if count**2 < 16 * len(keys):
            is_used = np.bincount(keys) > 0
            pairs, which = np.flatnonzero(is_used), (is_used.cumsum() - 1).take(keys)
        else:
            pairs, which = np.unique(keys, return_inverse=True)
        sums = (np.bincount(which, values.take(between), len(pairs)) for values in self[2:])
        return Borders(pairs // count, pairs % count, *sums)


def unlinked(groups: Groups, first: Array, second: Array) -> Borders:
    """Borders across empty space, between those of these pairs that are two groups."""
    cut, low = np.full(len(first), NO_LINK), (groups.density / groups.mass).min()
    borders = Borders(first, second, cut, 1e6 * cut, cut * low, cut * low**2)
    return borders.where(first != second)


def dips(groups: Groups, borders: Borders) -> Array:
    """The log of the sparser group's mean density over that on the border.

    It is about zero for a cut through the middle of one Gaussian, in any dimension. Being a ratio
    of means, and not of a peak and a saddle, it grows no noisier with more rows. The means are
    weighted by the density, or the sparse background along a border would make a dip of its own.
    """
    mean = np.log(groups.square / groups.density)
    on_border = np.log(borders.square / borders.density)
    return np.minimum(mean[borders.first], mean[borders.second]) - on_border


def steps(groups: Groups, borders: Borders) -> Array:
    """The difference between the two groups' mean log densities."""
    mean = groups.height / groups.mass
    return np.abs(mean[borders.first] - mean[borders.second])


def gaps(borders: Borders) -> Array:
    """Minus the log of the mean link across each border. Links across empty space are weak."""
    return np.log(borders.n_links / borders.cut)


def round_cut(mass: Array, dimension: float) -> Array:
    """About the cut through the middle of a round cluster of this mass."""
    return 0.4 * mass ** (1 - 1 / dimension)


def best_borders(n_groups: int, borders: Borders, cost: Array) -> Array:
    """Each group's border of least cost, or -1. Ties go to the first."""
    ends, costs = np.concatenate([borders.first, borders.second]), np.concatenate([cost, cost])
    least = np.full(n_groups, np.inf)
    np.minimum.at(least, ends, costs)
    cheapest = np.flatnonzero((costs == least[ends]) & (costs < np.inf))
    best = np.full(n_groups, len(cost))
    np.minimum.at(best, ends[cheapest], cheapest % max(len(cost), 1))
    return np.where(best < len(cost), best, -1)


def components(n_nodes: int, first: Array, second: Array) -> Array:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = coo_array((np.ones(len(first)), (first, second)), (n_nodes, n_nodes))
    return connected_components(edges, directed=False)[1].astype(np.int32)


def absorb_small(borders: Borders, sizes: Array, least: float) -> Array:
    """Each group's new number, once those below this size have joined a best-linked neighbour."""
    joined = np.arange(len(sizes))
    while (small := sizes < least).any():
        best = best_borders(len(sizes), borders, -borders.cut)
        if not len(chosen := best[small & (best >= 0)]):
            break
        into = components(len(sizes), borders.first[chosen], borders.second[chosen])
        joined, sizes, borders = into[joined], np.bincount(into, sizes), borders.merged(into)
    return joined
