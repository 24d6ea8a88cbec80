"""Which level of a sweep to use.

The rule: take the most stable level. If its clusters are short-lived, add to each level's relative
stability its agreement with the adaptive clusters, and take the highest sum.

The checks on the result:

1. Without clear clusters, rows that are a few repeated values get a cluster for each.
2. A level that is neither stable nor near the adaptive clusters gives way to a single cluster.
3. A level that only one of the two supports gets a warning.
"""

from typing import NamedTuple

import numpy as np

from ..._adaptive.graph import N_NEIGHBORS
from ..._core.findings import Finding
from ..._types import Array
from . import diagnostics
from .levels import Levels
from .piles import level_of_piles
from .second_opinion import SecondOpinion
from .stability import STRUCTURE, dust_limit

# These were tuned on benchmarks/mixtures.py and on the cases in tests/fixed/test_automatic.py.
CLEAR = 1.5  # a stability that chance does not reach
LONG_LIFE = 1.3  # the mean excess lifetime of clusters that need no adaptive ones to support them
_GIANT, _MUCH_DUST = 0.55, 0.05  # They are still checked if one, or all tiny ones, hold this share.
# Adjusted Rand indices against the adaptive clusters: from the first, an unstable partition is
# preferred to a single cluster, and from the second it needs no warning.
MATCH, CLOSE_MATCH = 0.5, 0.8
ADAPTIVE_WEIGHT = 2.0  # weight of that index, against a partition's stability relative to the best
_WEAK = 1.0  # below this, clusters found in a sample may not hold in the whole table
_TIE = 0.03  # between two levels' scores


class ChosenLevel(NamedTuple):
    level: float
    findings: tuple[Finding, ...] = ()


def choose_level(levels: Levels) -> ChosenLevel:
    stability = levels.stability.max()
    is_stable = stability >= STRUCTURE
    scores = levels.stability / stability if is_stable else np.zeros(len(levels.stability))
    level = levels.middle_of(scores >= scores.max() - _TIE)
    if stability < CLEAR and (of_piles := level_of_piles(levels)) is not None:
        return ChosenLevel(of_piles)
    long_lived, needs_check = _standing(levels, level)
    if not needs_check:
        return ChosenLevel(level)

    opinion = SecondOpinion.of(levels)
    if opinion.n_clusters > 1 and not long_lived:
        level = _most_supported(levels, scores, opinion)
    if not is_stable:
        return _checked_without_stability(levels, level, opinion)
    reasons = opinion.findings_on(levels.fitted(level), long_lived)
    is_weak = levels.stability[level] < _WEAK and not long_lived
    if is_weak and opinion.n_clusters > 1 and not levels.sample.whole:
        reasons = reasons or diagnostics.bandwidth_warning(
            f"The best bandwidth's clusters are barely stable ({levels.stability[level]:.2f}), and "
            "only in a sample. Try `AdaptiveMeanShift`."
        )
    return ChosenLevel(level, reasons)


def _most_supported(levels: Levels, scores: Array, opinion: SecondOpinion) -> int:
    """A followed partition keeps the borders of finer ones, where a fit may draw others. So the
    leading level is fitted and scored again, until one keeps its lead."""
    agreements = np.array([opinion.agreement(labels) for labels in levels.partitions])
    confirmed = set()
    while True:
        totals = scores + ADAPTIVE_WEIGHT * agreements
        level = levels.middle_of(totals >= totals.max() - _TIE)
        if level in confirmed:
            return level
        agreements[level] = opinion.agreement(levels.fitted(level))
        confirmed.add(level)


def _standing(levels: Levels, level: int) -> tuple[bool, bool]:
    """Whether a level's clusters are long-lived, and whether it needs a second opinion."""
    labels, stability = levels.partitions[level], levels.stability[level]
    shares = np.bincount(labels, levels.sample.fractions)
    long_lived = stability >= max(LONG_LIFE * -(shares * np.log(shares)).sum(), STRUCTURE)
    dust = shares[np.bincount(labels) < dust_limit(len(labels))].sum()
    too_small_to_check = shares.max() * len(labels) < N_NEIGHBORS
    is_plain = long_lived and (dust < _MUCH_DUST or too_small_to_check)
    return long_lived, not is_plain or shares.max() > _GIANT


def _checked_without_stability(levels: Levels, level: int, opinion: SecondOpinion) -> ChosenLevel:
    agreement = opinion.agreement(levels.fitted(level)) if opinion.n_clusters > 1 else 0
    if agreement < MATCH:
        return ChosenLevel(0, diagnostics.no_stable_partition(opinion.n_clusters))
    if agreement < CLOSE_MATCH:
        message = (
            "No bandwidth gives stable clusters. These only come nearest to the "
            f"{opinion.n_clusters} that `AdaptiveMeanShift` finds in a sample; try it."
        )
        return ChosenLevel(level, diagnostics.bandwidth_warning(message))
    return ChosenLevel(level)
