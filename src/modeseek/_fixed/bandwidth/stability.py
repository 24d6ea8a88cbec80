"""The stability score of each partition in a bandwidth sweep.

A cluster's lifetime is the range of bandwidths, in octaves, over which a cluster with nearly the
same rows exists. Its excess is that lifetime minus the one expected of sampling noise. The score is
Σ -p·log p · excess, where p is a cluster's fraction of the weight, so the finer of two equally
stable partitions wins. Clusters too small to count ("dust") lower the score.
"""

import numpy as np

from ..._support.statistics import adjusted_rand
from ..._types import Array

PER_OCTAVE = 5  # bandwidths
MIN_COUNTED_SIZE = 4  # A cluster needs this many distinct rows to count.
# A cluster of pure noise lasts about 1.4/d octaves in d dimensions, as the number of modes goes as
# h^-d. Real clusters' lifetimes shrink too, about as 1/√d, and are scaled back.
_NOISE_LIFE, _MOST_DIMENSIONS = 1.4, 16
# The rest were fitted on the public tables, on seeds 0 to 69 of benchmarks/mixtures.py and on
# single Gaussians.
_SMALL_LIFE = 0.4  # Over the root of a cluster's rows, this is a margin for chance.
_SAME = 0.75  # the Jaccard index below which two clusters are different ones
# Octaves of mean excess from which the penalty for dust falls. It is zero at twice this.
_LASTING = 0.6
STRUCTURE = 0.35  # a stability that few samples of a single Gaussian reach


def dust_limit(rows: int) -> int:
    """The fewest rows that a cluster needs to count in the score."""
    return min(MIN_COUNTED_SIZE, max(2, rows // 4))


def _lifetimes(partitions: list[Array], shares: list[Array]) -> list[Array]:
    """Of each level's clusters, in levels. One that has changed somewhat counts in part.

    A cluster lies within its ancestors, so its Jaccard index with one is the ratio of their shares.
    """
    starts = np.cumsum([0, *map(len, shares)])
    share, parents = np.concatenate(shares), np.full(starts[-1], -1)
    for level in range(1, len(partitions)):
        parents[starts[level] + partitions[level]] = starts[level - 1] + partitions[level - 1]
    lives, clusters = np.ones(len(share)), np.arange(starts[1], len(share))
    ancestors = parents[clusters]
    while len(clusters):
        likeness = np.maximum(share[clusters] / share[ancestors] - _SAME, 0) / (1 - _SAME)
        lives[clusters] += likeness
        lives += np.bincount(ancestors, likeness, len(lives))
        goes_on = (likeness > 0) & (parents[ancestors] >= 0)
        clusters, ancestors = clusters[goes_on], parents[ancestors[goes_on]]
    return np.split(lives, starts[1:-1])


def stabilities(
    partitions: list[Array], fractions: Array, evidence: Array, dimensions: float
) -> Array:
    """One score for each partition of the same distinct rows. Each divides the one before it.

    ``evidence`` is the number of observations that each row counts as.
    """
    shares = [np.bincount(labels, fractions) for labels in partitions]
    counts = [np.bincount(labels, evidence) for labels in partitions]
    scores, dimensions = [], min(dimensions, _MOST_DIMENSIONS)
    for life, share, count in zip(_lifetimes(partitions, shares), shares, counts, strict=True):
        counted = count >= dust_limit(len(fractions))
        beyond_noise = life / PER_OCTAVE - _NOISE_LIFE / dimensions
        excess = beyond_noise * np.sqrt(dimensions) - _SMALL_LIFE / np.sqrt(count)
        # The largest cluster survives shedding small ones, so cap its excess at the best other's.
        others = counted & (np.arange(len(share)) != (largest := share.argmax()))
        excess[largest] = min(excess[largest], excess[others].max(initial=0))
        entropy = -share * np.log(share)
        score = max((entropy * excess)[counted].sum(), 0.0)
        # Dust counts against short-lived clusters, but beside long-lived ones it is background.
        mean_excess = score / max(entropy[counted].sum(), 1e-300)
        scores.append(
            score * share[counted].sum() ** (2 * min(max(2 - mean_excess / _LASTING, 0), 1))
        )
    return np.array(scores)


def agreement(a: Array, b: Array, weights: Array) -> float:
    """The adjusted Rand index of two partitions, over pairs of distinct rows."""

    def together(labels: Array) -> float:
        sizes = np.bincount(np.unique(labels, return_inverse=True)[1], weights)
        return float(np.square(sizes).sum() - np.square(weights).sum())

    weights = weights / weights.sum()
    pairs = np.array([[together(labels)] for labels in (a * (b.max() + 1) + b, a, b)])
    return float(adjusted_rand(*pairs / max(together(a * 0), 1e-300))[0])
