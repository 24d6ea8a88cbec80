"""Cluster a sample at many bandwidths, and choose the most stable partition."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.findings import Finding
from ..._kernels import radial
from ..._support import checks
from ..._support.progress import portion, silent
from ..._types import Array, Progress
from ..settings import Settings
from . import samples
from .choice import CLEAR, choose_level
from .levels import Levels, bandwidth_at
from .rules import deviations
from .samples import SweepSample
from .stability import STRUCTURE

_UNEQUAL = 2.0  # Columns whose spreads differ by more may be in different units...
_BENEFIT = 1.3  # ...but are rescaled only if that makes the clusters this much more stable.
_CLOSER = 0.7  # A local sample is swept only if its spacing is at most this times the random one's.


class Sweep(NamedTuple):
    bandwidths: Array  # ascending; one row each if the columns were rescaled
    n_clusters: Array
    stability: Array
    best: float | Array
    best_stability: float = 0.0
    findings: tuple[Finding, ...] = ()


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
    best, reasons = choose_level(levels)
    steps = np.union1d(np.arange(len(levels.partitions)), [best])
    widths = np.array([found.spread_over_columns(bandwidth_at(levels.top, step)) for step in steps])
    counts, scores, place = levels.counts, levels.stability, int(np.searchsorted(steps, best))
    if len(steps) > len(counts):  # The best is not one of the levels.
        counts = np.insert(counts, place, levels.fitted(best).max() + 1)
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
    sample: SweepSample, settings: Settings, progress: Progress, like: _Found | None = None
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
    found: _Found, sample: SweepSample, rows: Array, weights: Array | None, progress: Progress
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
