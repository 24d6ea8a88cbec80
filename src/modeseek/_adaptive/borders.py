"""The graph between groups of nodes: what each group holds, and what links it to the others."""

from typing import NamedTuple

import numpy as np

from .._loops import graph as loops
from .._spatial.neighbour_search import build_index
from .._support.tallies import best_of_each
from .._types import Array
from .density import NO_LINK, Density
from .graph import by_tasks


class Groups(NamedTuple):
    n_nodes: Array
    weight: Array  # relative to a typical node's
    density: Array  # Σ weight · density
    square: Array  # Σ weight · density²
    inner_cut: Array  # the largest cut between parts that it was merged from

    def merged(self, into: Array) -> "Groups":
        inner_cut = np.zeros(into.max() + 1)
        np.maximum.at(inner_cut, into, self.inner_cut)
        n_nodes, weight, density, square = (np.bincount(into, values) for values in self[:4])
        return Groups(n_nodes, weight, density, square, inner_cut)


class Borders(NamedTuple):
    """One entry for each pair of groups that are linked."""

    first: Array
    second: Array
    cut: Array  # Σ link, in units of the links of one node
    cut_density: Array  # Σ link · density
    cut_square: Array  # Σ link · density²
    usual_cut: Array  # the cut if its links weighed what those across borders do on average
    kept_apart: Array  # positive if the two must not merge

    def where(self, chosen: Array) -> "Borders":
        return Borders(*(values[chosen] for values in self))

    def merged(self, into: Array) -> "Borders":
        return self._replace(first=into[self.first], second=into[self.second]).added_up()

    def added_up(self) -> "Borders":
        """With one entry for each pair of different groups."""
        low = np.minimum(self.first, self.second).astype(np.int64)
        high = np.maximum(self.first, self.second)
        between = low != high
        pairs, which = np.unique((low << 32 | high)[between], return_inverse=True)
        sums = (np.bincount(which, values[between], len(pairs)) for values in self[2:])
        return Borders(pairs >> 32, pairs & 0xFFFFFFFF, *sums)


def group_graph(density: Density, labels: Array) -> tuple[Groups, Borders]:
    """The labels are numbered from 0, with no gaps."""
    labels, weights = labels.astype(np.int32, copy=False), density.weights

    def of_rows(rows: slice) -> tuple[Borders, float]:
        indices, links = density.indices[rows], density.links[rows]
        total = links.sum(dtype=float)
        if weights is not None:
            links = (links * np.sqrt(weights[rows, None] * weights[indices])).astype(np.float32)
        pairs, sums = np.empty(links.size, np.int64), np.empty((4, links.size))
        count = loops.crossing_links(
            rows.start, indices, links, labels, density.values, pairs, sums
        )
        first, second = pairs[:count] >> 32, pairs[:count] & 0xFFFFFFFF
        cut, cut_density, cut_square, n_links = sums[:, :count]
        found = Borders(first, second, cut, cut_density, cut_square, n_links, np.zeros(count))
        return found.added_up(), total

    parts, totals = zip(*by_tasks(of_rows, len(labels), density.threads), strict=True)
    borders = Borders(*map(np.concatenate, zip(*parts, strict=True))).added_up()
    unit = 2 * max(sum(totals), 1e-30) / len(labels)  # A node's links, and as many that lead to it.
    mean_link = borders.cut.sum() / max(borders.usual_cut.sum(), 1)
    borders = borders._replace(
        cut=borders.cut / unit,
        cut_density=borders.cut_density / unit,
        cut_square=borders.cut_square / unit,
        usual_cut=borders.usual_cut * mean_link / unit,
    )
    masses = density.values if weights is None else weights * density.values
    n_nodes, weight, mass = (np.bincount(labels, v).astype(float) for v in (None, weights, masses))
    groups = Groups(
        n_nodes, weight, mass, np.bincount(labels, masses * density.values), np.zeros(len(n_nodes))
    )
    return groups, borders.where(borders.cut > NO_LINK)


def dips(groups: Groups, borders: Borders) -> Array:
    """The log of the sparser group's mean density over that on the border.

    It is about zero for a cut through the middle of one Gaussian, in any dimension. Being a ratio
    of means, and not of a peak and a saddle, it grows no noisier with more rows. The means are
    weighted by the density, or the sparse background along a border would make a dip of its own.
    """
    mean = np.log(groups.square / groups.density)
    on_border = np.log(borders.cut_square / borders.cut_density)
    return np.minimum(mean[borders.first], mean[borders.second]) - on_border


def best_borders(n_groups: int, borders: Borders, cost: Array) -> Array:
    """Each group's border of least cost, or -1. Ties go to the first."""
    ends, costs = np.concatenate([borders.first, borders.second]), np.tile(cost, 2)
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
    return connected_components(edges, directed=False)[1].astype(np.int64)


def absorb_small(borders: Borders, sizes: Array, least: float, places: Array | None) -> Array:
    """Join each group of less than this size to its best-linked neighbour; return the new groups.

    With ``places``, a point for each group, one that has no border joins the nearest.
    """
    joined, first_sizes = np.arange(len(sizes)), sizes
    while len(sizes) > 1 and (small := sizes < least).any():
        best = best_borders(len(sizes), borders, -borders.cut)
        if len(chosen := best[small & (best >= 0)]):
            first, second = borders.first[chosen], borders.second[chosen]
        elif places is not None:
            index = build_index(places[best_of_each(joined, first_sizes)])
            nearest = index.order[index.query_own(1).indices[:, 0]]
            first, second = index.order[small[index.order]], nearest[small[index.order]]
        else:
            break
        into = components(len(sizes), first, second)
        joined, sizes, borders = into[joined], np.bincount(into, sizes), borders.merged(into)
    return joined
