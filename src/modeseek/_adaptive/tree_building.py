"""Building the hierarchy: leaves merge within their clusters, and then the clusters do."""

from typing import NamedTuple

import numpy as np

from .._spatial.neighbour_search import build_index
from .._support.tallies import best_of_each
from .._types import Array
from .borders import LEAST_CUT, Borders, round_cut, unlinked
from .candidates.pool import Pool
from .choice import Choice
from .hierarchy import Hierarchy
from .linkage import Merges, agglomerate
from .partition import Partition, parents

_LATER = 1000.0  # added to the cost of a merge between clusters
_NEAREST = 5  # Each cluster may merge with so many by distance alone.
_PLACED = 5000  # nodes, besides the modes, from which the leaves' means are taken
# These two were set for the ARI of a cut at the true count, on the labelled sets.
_SIZE_POWER = 0.85  # Below 1, a small cluster lasts longer.
_FLOOR = 0.1  # added to each cut, so that parts with no link merge by their size and distance


class _Parts(NamedTuple):
    mass: Array
    means: Array  # along the sample's axes
    clusters: Array

    def merged(self, into: Array) -> "_Parts":
        from scipy.sparse import csc_array

        mass = np.bincount(into, self.mass)
        shares = (self.mass / mass[into]).astype(np.float32)
        means = csc_array((shares, into, np.arange(len(into) + 1))) @ self.means
        return _Parts(mass, means, parents(into, self.clusters))


def build_hierarchy(pool: Pool, choice: Choice, partition: Partition) -> Hierarchy:
    mass, clusters = partition.groups.mass, partition.clusters
    leaves, borders = _Parts(mass, _leaf_means(pool, partition), clusters), partition.borders
    if clusters.max() > 0:
        index, members = build_index(leaves.merged(clusters).means), best_of_each(clusters, mass)
        nearest = index.query_own(min(_NEAREST, clusters.max())).indices
        ends = np.repeat(index.order, nearest.shape[1]), index.order[nearest.ravel()]
        added = unlinked(partition.groups, members[ends[0]], members[ends[1]])
        borders = borders.extended(added).merged(np.arange(len(mass)))
    merges = agglomerate(leaves, borders, pool.graph.dimension, _cost)
    tree = _tree(merges, mass, int(clusters.max()) + 1, pool.graph.dimension)
    if choice.clusters.max() == 0:  # The judge found that every split is chance.
        tree.stability[:] = 0
    return tree


def _leaf_means(pool: Pool, partition: Partition) -> Array:
    nodes = np.r_[partition.peaks, pool.graph.nodes[:_PLACED]]
    leaves, places = partition.leaves[nodes], pool.sample.places_of(pool.graph, nodes)
    return _Parts(np.ones(len(nodes)), places, leaves).merged(leaves).means


def _cost(parts: _Parts, widths: Array, borders: Borders) -> Array:
    """The log of Ward's cost times that of Bonald et al. (2018): the sizes over the cut."""
    a, b = parts.mass[borders.first], parts.mass[borders.second]
    offsets = parts.means.take(borders.first, axis=0)
    offsets -= parts.means.take(borders.second, axis=0)
    ward = np.log(a * b / (a + b) * np.einsum("nj,nj->n", offsets, offsets) + 1e-30)
    bonald = np.log((a * b) ** _SIZE_POWER / (borders.cut + _FLOOR))
    is_between = parts.clusters[borders.first] != parts.clusters[borders.second]
    return ward + bonald + _LATER * is_between


def _tree(merges: Merges, leaf_masses: Array, n_chosen: int, dimension: float) -> Hierarchy:
    """A node's stability compares how narrow its border is with how narrow its inner splits are."""
    n_leaves = len(leaf_masses)
    n_inside = n_leaves - n_chosen
    tops, masses, children = list(range(n_leaves)), leaf_masses.tolist(), []
    for kept, absorbed in zip(merges.kept.tolist(), merges.absorbed.tolist(), strict=True):
        children.append((tops[kept], tops[absorbed]))
        masses.append(masses[tops[kept]] + masses[tops[absorbed]])
        tops[kept] = len(masses) - 1
    pairs = np.array(children, np.intp).reshape(-1, 2)
    sides = np.take(masses, pairs)
    expected = round_cut(sides.prod(axis=1) / sides.sum(axis=1), dimension)
    separations = np.log(expected / (merges.cuts + LEAST_CUT / 5))

    # A leaf is taken to split as easily as the parts of clusters typically do.
    births = [float(np.median(separations[:n_inside])) if n_inside else 0.0] * n_leaves
    for (a, b), separation in zip(children, separations.tolist(), strict=True):
        births.append(max(separation, births[a], births[b]))
    deaths = np.full(len(births), -np.inf)
    deaths[pairs] = separations[:, None]
    stability = -np.expm1(-np.maximum(deaths - births, 0))

    heights = merges.heights - _LATER * (np.arange(n_leaves - 1) >= n_inside)
    lowest = np.full(n_leaves, heights.min() if len(heights) else 0.0)
    return Hierarchy(pairs, np.r_[lowest, np.maximum.accumulate(heights)], stability, n_chosen)
