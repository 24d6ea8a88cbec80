"""The stability score of each partition in a bandwidth sweep.

A cluster's lifetime is the range of bandwidths, in octaves, over which a cluster with nearly the
same rows exists. Its excess is that lifetime minus the one expected of sampling noise. The score is
Σ -p·log p · excess, where p is a cluster's fraction of the weight, so the finer of two equally
stable partitions wins. Clusters too small to count ("dust") lower the score.
"""

import numpy as np

from .._types import Array

PER_OCTAVE = 5  # bandwidths
MIN_COUNTED_SIZE = 4  # A cluster needs this many distinct rows to count.
# These were fitted on the public tables, on seeds 0 to 69 of benchmarks/mixtures.py and on single
# Gaussians. Changing any by a third moves the mean adjusted Rand index by about 0.01.
_SAME = 0.75  # the Jaccard index below which two clusters are different ones
_NOISE_LIFE, _SMALL_LIFE = 0.75, 2.0  # lifetime of noise in octaves: the first + the second / √rows
_QUICKER = 0.75  # Lifetimes shrink as d^-0.75 in d dimensions, and are scaled back.
# Octaves of mean excess from which the penalty for dust falls. It is zero at twice this.
_LASTING = 0.6
STRUCTURE = 0.35  # a stability that few samples of a single Gaussian reach


def dust_limit(rows: int) -> int:
    """The fewest rows that a cluster needs to count in the score."""
    return min(MIN_COUNTED_SIZE, max(2, rows // 4))


def _best_overlaps(
    a: Array, b: Array, sizes_a: Array, sizes_b: Array, weights: Array
) -> list[Array]:
    """For each cluster of either partition, its best Jaccard index with one of the other."""
    pairs = a * len(sizes_b) + b
    if len(sizes_a) * len(sizes_b) <= 4 * len(a):
        shared = np.bincount(pairs, weights)
        shared = shared[pairs := np.flatnonzero(shared)]
    else:
        pairs, which = np.unique(pairs, return_inverse=True)
        shared = np.bincount(which, weights)
    in_a, in_b = np.divmod(pairs, len(sizes_b))
    jaccard = shared / (sizes_a[in_a] + sizes_b[in_b] - shared)
    best = [np.zeros(len(sizes_a)), np.zeros(len(sizes_b))]
    np.maximum.at(best[0], in_a, jaccard)
    np.maximum.at(best[1], in_b, jaccard)
    return best


def stabilities(
    partitions: list[Array], weights: Array, evidence: Array, dimensions: float
) -> Array:
    """One score for each partition of the same distinct rows. Clusters are numbered largest first.

    ``evidence`` is the number of observations that each row counts as.
    """
    # A run of equal partitions is worked out once.
    starts = [
        t for t, now in enumerate(partitions) if not t or not np.array_equal(now, partitions[t - 1])
    ]
    runs, levels = np.diff([*starts, len(partitions)]), [partitions[t] for t in starts]
    shares = [np.bincount(labels, weights) / weights.sum() for labels in levels]
    counts = [np.bincount(labels, evidence) for labels in levels]
    solid = [count >= dust_limit(len(weights)) for count in counts]
    lives = [np.full(len(share), float(run)) for share, run in zip(shares, runs, strict=True)]
    for t, labels in enumerate(levels):
        for s in range(t + 1, len(levels)):
            overlaps = _best_overlaps(
                labels, levels[s], shares[t], shares[s], weights / weights.sum()
            )
            here, there = (np.maximum(overlap - _SAME, 0) / (1 - _SAME) for overlap in overlaps)
            lives[t] += here * runs[s]
            lives[s] += there * runs[t]
            if not here[solid[t]].any():
                break
    scores = []
    for life, share, count, counted in zip(lives, shares, counts, solid, strict=True):
        octaves = life / PER_OCTAVE * min(dimensions, 16) ** _QUICKER
        excess = octaves - _NOISE_LIFE - _SMALL_LIFE / np.sqrt(count)
        # The largest cluster survives shedding small ones, so cap its excess at the best other's.
        excess[0] = min(excess[0], excess[1:][counted[1:]].max(initial=0))
        entropy = -share * np.log(share)
        score = max((entropy * excess)[counted].sum(), 0.0)
        # Dust counts against short-lived clusters, but beside long-lived ones it is background.
        mean_excess = score / max(entropy[counted].sum(), 1e-300)
        scores.append(
            score * share[counted].sum() ** (2 * min(max(2 - mean_excess / _LASTING, 0), 1))
        )
    return np.repeat(scores, runs)


def agreement(a: Array, b: Array, weights: Array) -> float:
    """The adjusted Rand index of two partitions, over pairs of distinct rows."""

    def together(labels: Array) -> float:
        sizes = np.bincount(np.unique(labels, return_inverse=True)[1], weights)
        return float(np.square(sizes).sum() - np.square(weights).sum())

    weights = weights / weights.sum()
    in_a, in_b, in_both = together(a), together(b), together(a * (b.max() + 1) + b)
    by_chance = in_a * in_b / max(together(a * 0), 1e-300)
    most = (in_a + in_b) / 2 - by_chance
    return (in_both - by_chance) / most if most > 1e-12 else 1.0
