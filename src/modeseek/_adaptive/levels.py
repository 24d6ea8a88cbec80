"""The few levels of a hierarchy that stand best for all of them."""

import numpy as np

from .._support.arrays import lengths
from .._support.statistics import adjusted_rand
from .._types import Array
from .hierarchy import Hierarchy

MOST_LEVELS = 6
_FINEST = 300  # clusters, unless the chosen level has nearly as many
_LEAST_GAIN = 0.005  # in mean agreement, for which a level is worth listing


def notable_levels(tree: Hierarchy, leaf_weights: Array, places: Array, chosen: int) -> Array:
    """Numbers of clusters, rising, the chosen one among them.

    They are medoids: every level should agree closely with one of them. A level counts for more
    the longer it lasts in the tree, and the better it agrees with the chosen one.
    """
    finest = min(tree.n_leaves, max(_FINEST, 2 * chosen))
    if finest < 2:
        return np.array([chosen])
    counts = np.unique(np.append(np.geomspace(2, finest, 400).round().astype(int), chosen))
    agreement, own = _agreements(tree, leaf_weights, counts), np.searchsorted(counts, chosen)
    heights = _heights(tree, leaf_weights, places)[::-1]  # The first is the last merge.
    lives = -np.diff(heights, prepend=heights[0], append=0)[counts - 1]
    spacing = (np.gradient(np.log(counts)) if len(counts) > 1 else np.ones(1)) * (counts > 1)
    weights = lives / max(lives.sum(), 1e-300) + spacing / spacing.sum()
    weights *= agreement[own] + 1e-9  # A single cluster agrees with no other level.
    weights /= weights.sum()

    def best_addition(others: list[int]) -> tuple[int, float]:
        covered = agreement[others].max(axis=0)
        gains = (np.maximum(agreement - covered, 0) * weights).sum(axis=1)
        return int(gains.argmax()), gains.max()

    medoids = [int(own)]
    while len(medoids) < MOST_LEVELS and (best := best_addition(medoids))[1] > _LEAST_GAIN:
        medoids.append(best[0])
    for place in 3 * list(range(1, len(medoids))):
        medoids[place] = best_addition(medoids[:place] + medoids[place + 1 :])[0]
    return np.unique(counts[medoids])


def _heights(tree: Hierarchy, leaf_weights: Array, places: Array) -> Array:
    """Of the merges. Those of parts that no link joins rise with the log of their distance."""
    heights, apart = tree.linkage()[:, 2], np.isinf(tree.rising_heights())
    if apart.any():
        sums = list(places * leaf_weights[:, None])
        for a, b in tree.children:
            sums.append(sums[a] + sums[b])
        sides = (np.array(sums) / tree.totals(leaf_weights)[:, None])[tree.children[apart]]
        logs = np.maximum.accumulate(np.log(lengths(sides[:, 0] - sides[:, 1]) + 1e-300))
        heights[apart] += logs - logs[0]
    return heights


def _agreements(tree: Hierarchy, leaf_weights: Array, counts: Array) -> Array:
    """The adjusted Rand index of every two levels. As they nest, the sizes alone give it."""
    shares = tree.totals(leaf_weights / leaf_weights.sum())
    joined = 2 * shares[tree.children].prod(axis=1)
    together = np.square(shares[: tree.n_leaves]).sum() + np.append(0, joined.cumsum())
    pairs = together[tree.n_leaves - counts]  # the share of all pairs that lie in one cluster
    return adjusted_rand(np.minimum.outer(pairs, pairs), pairs[:, None], pairs).clip(0, 1)
