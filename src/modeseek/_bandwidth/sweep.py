"""Cluster a sample at many bandwidths, and choose the most stable partition."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._adaptive.graph import N_NEIGHBORS
from .._kernels import radial
from .._stages.clustering import Doubt
from .._stages.dataset import Dataset
from .._stages.settings import Settings
from .._stages.transform import Transform
from .._support import checks
from .._support.arrays import lengths
from .._support.progress import portion, silent
from .._types import Array, Progress
from . import doubts, samples
from .levels import Levels, bandwidth_at
from .rules import deviations
from .samples import Sample
from .second_opinion import SecondOpinion
from .stability import PER_OCTAVE, STRUCTURE, dust_limit

_UNEQUAL = 2.0  # Columns whose spreads differ by more may be in different units...
_BENEFIT = 1.3  # ...but are rescaled only if that makes the clusters this much more stable.
# These were tuned on benchmarks/mixtures.py and on the cases in tests/bandwidth/test_automatic.py.
CLEAR = 1.5  # a stability that chance does not reach
LONG_LIFE = 1.3  # octaves; clusters with this mean lifetime skip the adaptive check...
_GIANT, _MUCH_DUST = 0.55, 0.05  # ...unless the largest, or all tiny ones, hold this fraction
# Adjusted Rand indices against the adaptive clusters: from the first, an unstable partition is
# preferred to a single cluster, and from the second it needs no warning.
MATCH, CLOSE_MATCH = 0.5, 0.8
ADAPTIVE_WEIGHT = 2.0  # weight of that index, against a partition's stability relative to the best
# A stability that takes dozens of long-lived clusters; tiny ones are then ignored.
_OVERWHELMING = 6.0
_WEAK = 1.0  # below this, clusters found in a sample may not hold in the whole table
_CLOSER = 0.7  # A local sample is swept only if its spacing is at most this times the random one's.
_PILE_COPIES = 8  # the copies that a repeated value needs to be a cluster by itself
_FEW_PILES = 16  # With at most this many distinct rows, two copies are enough.
_MOST_PILES = 200
_PILE_GAP = 5.0  # bandwidths between the closest piles
_FINER_STEPS, _FINER_ROWS = 4, 300  # steps between two levels, tried for up to this many rows


class Sweep(NamedTuple):
    bandwidths: Array  # ascending; one row each if the columns were rescaled
    n_clusters: Array
    stability: Array
    best: float | Array
    best_stability: float = 0.0
    doubts: tuple[Doubt, ...] = ()


def sweep(
    rows: Array, weights: Array | None, settings: Settings, progress: Progress = silent
) -> Sweep:
    # Any engine gives the same clusters, and the other options must not change the choice.
    settings = replace(
        Settings(settings.kernel, settings.metric, blurring=settings.blurring),
        n_jobs=settings.n_jobs,
        random_state=settings.random_state,
    )
    settings.metric.embed(rows)  # Validate before sampling, so that errors give the right row.
    rows, weights = samples.counted_rows(checks.finite("X", rows), weights, settings)
    sample = samples.random_sample(rows, weights, settings)
    found = _sweep_sample(sample, settings, portion(progress, 0, 1 if sample.whole else 0.8))
    if found is None:
        return Sweep(np.ones(1), np.ones(1, np.intp), np.zeros(1), 1.0)
    if not sample.whole and found.levels.stability.max() < 2 * CLEAR:
        found = _with_a_closer_look(found, sample, rows, weights, portion(progress, 0.8, 0.95))
    levels = found.levels
    best, reasons = _choose(levels)
    steps = np.union1d(np.arange(len(levels.partitions)), [best])
    widths = np.array([found.spread_over_columns(bandwidth_at(levels.top, step)) for step in steps])
    counts, scores, place = levels.counts, levels.stability, int(np.searchsorted(steps, best))
    if len(steps) > len(counts):  # The best is not one of the levels.
        counts = np.insert(counts, place, levels.labels_at(best).max() + 1)
        scores = np.insert(scores, place, 0)
    chosen = widths[place] if widths.ndim > 1 else float(widths[place])
    return Sweep(widths[::-1], counts[::-1], scores[::-1], chosen, float(scores[place]), reasons)


class _Found(NamedTuple):
    levels: Levels  # of the columns that vary
    varying: Array

    def spread_over_columns(self, bandwidth: float | Array) -> float | Array:
        """A column that does not vary gets the widest of the others' bandwidths."""
        if not np.ndim(bandwidth):
            return bandwidth
        widths = np.full(len(self.varying), np.max(bandwidth))
        widths[self.varying] = bandwidth
        return widths


def _sweep_sample(
    sample: Sample, settings: Settings, progress: Progress, like: _Found | None = None
) -> _Found | None:
    """Sweep in the columns' own units or standardised, whichever is more stable, or in the units of
    ``like``. None if no column varies."""
    spherical = settings.metric.is_spherical
    places = settings.metric.embed(sample.rows)
    inliers = samples.inliers(places) | (sample.evidence > 1)
    spread, weights = deviations(places[inliers], sample.weights[inliers]), sample.weights[inliers]
    if not spread.any():
        return None
    varying = np.ones(len(spread), bool) if spherical else spread > 0
    if not spherical:  # Drop constant columns, including those in which only outliers differ.
        places = np.ascontiguousarray(places[:, varying])
        sample = sample._replace(rows=places)
    units: list[float | Array] = [float(spread.max())]
    if like and np.ndim(like.levels.top):
        units = [np.asarray(like.spread_over_columns(like.levels.top))[varying]]
    elif not (like or spherical) and spread.max() > _UNEQUAL * spread[varying].min():
        units.append(spread[varying])

    results = []
    for k, unit in enumerate(units):
        top, dimensions = samples.extent((places[inliers] - places[inliers][0]) / unit, weights)
        top *= radial(settings.kernel).width_for_unit_variance(dimensions)
        lowest = 0.0 if spherical else samples.grain(places / unit) / top
        metres = settings.metric.radian
        report = portion(progress, k / len(units), (k + 1) / len(units))
        results.append(
            Levels.of(sample, top * (unit * metres), lowest, dimensions, settings, report)
        )
    usual, rescaled = results[0], results[-1]
    gains = rescaled.stability.max() > max(_BENEFIT * usual.stability.max(), STRUCTURE)
    return _Found(rescaled if gains else usual, varying)


def _with_a_closer_look(
    found: _Found, sample: Sample, rows: Array, weights: Array | None, progress: Progress
) -> _Found:
    """Also sweep a local sample, and return that if its clusters are more stable."""
    settings = found.levels.settings
    units = found.spread_over_columns(found.levels.top) if not settings.metric.is_spherical else 1.0
    local = samples.local_sample(rows, weights, units, settings)
    spacings = [samples.spacing(some, units, settings.metric) for some in (local, sample)]
    if spacings[0] > _CLOSER * spacings[1]:
        return found
    nearby = _sweep_sample(local, settings, progress, found)
    clearer = nearby and nearby.levels.stability.max() > max(found.levels.stability.max(), CLEAR)
    return nearby if nearby and clearer else found


def _choose(levels: Levels) -> tuple[float, tuple[Doubt, ...]]:
    """The level to use, which may be fractional, and any warnings about it."""
    best, sample = levels.best, levels.sample
    stability, weights = levels.stability[best], sample.weights
    if stability < CLEAR and (level := _level_of_piles(levels)) is not None:
        return level, ()
    shares = np.bincount(levels.partitions[best], weights) / weights.sum()
    long_lived = stability >= max(LONG_LIFE * -(shares * np.log(shares)).sum(), STRUCTURE)
    dust = shares[np.bincount(levels.partitions[best]) < dust_limit(len(weights))].sum()
    too_small_to_check = shares[0] * len(weights) < N_NEIGHBORS
    is_plain = stability >= _OVERWHELMING or (
        long_lived and (dust < _MUCH_DUST or too_small_to_check)
    )
    if is_plain and shares[0] <= _GIANT:
        return best, ()

    opinion = SecondOpinion.of(levels)
    agreements = np.array([opinion.agreement(labels) for labels in levels.partitions])
    if stability >= STRUCTURE:
        if opinion.n_clusters > 1 and not long_lived:
            scores = levels.stability / stability + ADAPTIVE_WEIGHT * agreements
            best = levels.middle_of(scores >= scores.max() - 0.03)
        reasons = opinion.doubts_about(levels.partitions[best], long_lived)
        if (
            not (reasons or long_lived)
            and stability < _WEAK
            and opinion.n_clusters > 1
            and not sample.whole
        ):
            reasons = doubts.doubt(
                f"The best bandwidth's clusters are barely stable ({stability:.2f}), and only in a "
                "sample. Try AdaptiveMeanShift."
            )
        return best, reasons
    if opinion.n_clusters > 1:
        nearest = levels.middle_of(agreements >= agreements.max() - 0.01)
        if agreements.max() >= CLOSE_MATCH:
            return nearest, ()
        if (between := _between_levels(levels, opinion)) is not None:
            return between, ()
        if agreements.max() >= MATCH:
            return nearest, doubts.doubt(
                "No bandwidth gives stable clusters. These only come nearest to the "
                f"{opinion.n_clusters} that AdaptiveMeanShift finds in a sample; try it."
            )
    return 0, doubts.no_stable_partition(opinion.n_clusters)


def _between_levels(levels: Levels, opinion: SecondOpinion) -> float | None:
    """Search between levels: a small, high-dimensional table can go from one cluster to singletons
    within a level or two."""
    counts = levels.counts
    if len(opinion.labels) > _FINER_ROWS:
        return None
    first = max(int(np.argmax(counts >= opinion.n_clusters)) - 1, 0)
    steps = first + np.arange(1, 2 * _FINER_STEPS) / _FINER_STEPS
    steps = steps[steps < len(counts) - 1]
    scores = np.array([opinion.agreement(levels.labels_at(s)) for s in steps])
    return float(steps[scores.argmax()]) if scores.max(initial=0) >= CLOSE_MATCH else None


def _level_of_piles(levels: Levels) -> float | None:
    """If the rows are a few repeated values, the level at which each value is a cluster."""
    sample, settings = levels.sample, levels.settings
    copies = _PILE_COPIES if len(sample.rows) > _FEW_PILES else 2
    piles = sample.weights >= max(copies, sample.weights.max() / 100)
    total = sample.weights.sum()
    few = 1 < piles.sum() <= min(2 * total**0.5, _MOST_PILES)
    if not (sample.whole and few and sample.weights[piles].sum() >= 0.95 * total):
        return None
    transform = Transform.around(Dataset(sample.rows), levels.top, settings.metric, settings.kernel)
    points = transform.transform(sample.rows)
    if samples.grain(points) and _neighbours_touch(points[piles]):  # They are a rounded sample.
        return None
    gap = _gaps(points[piles]).min()
    return float(max(np.ceil(PER_OCTAVE * np.log2(_PILE_GAP / gap)), 0))


def _gaps(points: Array) -> Array:
    """The distance from each point to its nearest distinct neighbour."""
    distances = lengths(points[:, None] - points)
    return np.where(distances > 0, distances, np.inf).min(axis=1)


def _neighbours_touch(points: Array) -> bool:
    gaps = _gaps(points)
    return bool(np.median(gaps) <= 1.01 * gaps.min())
