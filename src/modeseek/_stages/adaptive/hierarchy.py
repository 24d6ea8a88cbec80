"""The tree of modes, and the choice of the clusters in it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields

import numpy as np

from ..._types import Array, State
from ..climbing.shared_paths import final_leaders
from .linkage import LEAST_CUT, Groups, Linkage

# docs/adaptive.md says how these were set. A life is a difference of log conductances.
DIP_WEIGHT = 1.6
DIP_PRIOR = 0.3  # A dip counts for half where the cut is this small.
BASIN_CUT = 2.3  # A cut through a basin of n rows is taken to be this times √n.
CHANCE_LIFE = 1.0  # that a part of one cluster has...
SMALL_CHANCE_LIFE = 8.0  # ...plus this over the root of its rows
FULL_LIFE = 1.1  # Excess life beyond about this adds nothing, so finer clusters can win.
CHANCE_STABILITY = 0.06  # the mean stability that the parts of one cluster may reach...
SMALL_CHANCE_SCORE = 1.5  # ...and their further score, over the root of the rows


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Merge t joins two nodes into node ``n_leaves + t``. The merges are in order, so that the
    first ones give any number of clusters, and the chosen clusters are one such level."""

    children: Array  # [merge, 2]
    heights: Array  # for each node, its clearest split; infinite between pieces of the graph
    stability: Array  # for each node, from -1 to 1
    n_chosen: int
    score: float  # Σ -p·log p · stability of the chosen clusters, beyond what chance would give

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    def level(self, n_clusters: int) -> Array:
        """Each leaf's node, where there are this many clusters, or as many as there are leaves."""
        n_merges = max(self.n_leaves - n_clusters, 0)
        parents = np.arange(self.n_leaves + n_merges)
        parents[self.children[:n_merges]] = parents[self.n_leaves :, None].copy()
        return final_leaders(parents)[: self.n_leaves]

    def totals(self, leaf_values: Array) -> Array:
        """For every node, the sum over its leaves."""
        return _over_nodes(sum, leaf_values, self.children)

    def to_state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def build_hierarchy(leaves: Groups, linkage: Linkage) -> Hierarchy:
    n_leaves, children = len(leaves.n_rows), linkage.children
    counts, weights = (_over_nodes(sum, values, children) for values in leaves[:2])
    separation = _separation(weights[children], linkage)
    # A node is born when its clearest split closes, and dies when it merges.
    within_basins = np.log(np.sqrt(leaves.n_rows) / BASIN_CUT)
    births = _over_nodes(max, within_basins, children, separation)
    deaths = np.zeros(len(births))
    deaths[children] = separation[:, None]

    in_pieces = np.isinf(births)
    lives = np.where(in_pieces, 0, deaths) - np.where(in_pieces, 0, births)
    excess = lives - CHANCE_LIFE - SMALL_CHANCE_LIFE / np.sqrt(counts)
    stability = np.where(
        excess > 0, np.tanh(excess / FULL_LIFE), np.maximum(excess, -1) / FULL_LIFE
    )
    shares = weights / weights[-1]
    entropy = -shares * np.log(np.minimum(shares, 1))
    scores = np.where(in_pieces, -np.inf, entropy * stability)
    scores[-1], stability[-1] = -np.inf, 0  # All rows together are judged below.
    chosen, inside = _best_clusters(scores, children)
    by_chance = CHANCE_STABILITY * entropy[chosen].sum() + SMALL_CHANCE_SCORE / math.sqrt(
        counts[-1]
    )
    score = float(max(scores[chosen].sum() - by_chance, 0))
    if score == 0 and not in_pieces[-1]:
        inside[:] = True

    order = np.lexsort([births[n_leaves:], ~inside])  # It is stable, so children stay first.
    nodes = np.append(np.arange(n_leaves), n_leaves + order)
    renumbered = np.argsort(nodes)
    return Hierarchy(
        renumbered[children[order]],
        births[nodes],
        np.maximum(stability[nodes], -1),
        n_leaves - int(inside.sum()),
        score,
    )


def _separation(weights: Array, linkage: Linkage) -> Array:
    """How distinct the two sides of each merge are: -log conductance, plus the dip between them."""
    harmonic = weights.prod(axis=1) / weights.sum(axis=1)
    dip = linkage.dip * linkage.cut / (linkage.cut + DIP_PRIOR)
    separation = np.log(harmonic / (linkage.cut + LEAST_CUT)) + DIP_WEIGHT * dip
    return np.where(linkage.cut > 0, separation, np.inf)


def _over_nodes(
    combine: Callable, leaves: Array, children: Array, own: Array | None = None
) -> Array:
    """For every node, the sum or the maximum of its children's values and its ``own``."""
    values = leaves.tolist() + ([0.0] * len(children) if own is None else own.tolist())
    for node, (a, b) in enumerate(children.tolist(), len(leaves)):
        values[node] = combine((values[node], values[a], values[b]))
    return np.array(values, float)


def _best_clusters(scores: Array, children: Array) -> tuple[Array, Array]:
    """Of all ways to cover the leaves with nodes, take that with the highest total score.

    Return those nodes, and whether each merge lies inside one of them.
    """
    n_leaves, pairs = len(children) + 1, children.tolist()
    best, whole = scores.tolist(), [True] * len(scores)
    for node, (a, b) in enumerate(pairs, n_leaves):
        if best[a] + best[b] > best[node]:
            best[node], whole[node] = best[a] + best[b], False
    chosen = list(whole)
    for node in range(len(scores) - 1, n_leaves - 1, -1):
        if whole[node]:
            a, b = pairs[node - n_leaves]
            whole[a] = whole[b] = True
            chosen[a] = chosen[b] = False
    return np.flatnonzero(chosen), np.array(whole[n_leaves:], bool)
