"""The ``sampled_steps`` shortcut: rows deep inside a large cluster step on a sample of the points.

A row is assigned only if the sample has enough weight around it, its first step lands near a known
mode, the next ones reach that mode's capture ball, and the basin is wide against their
sampling error. Rows of small clusters and rows near a border fail these tests, and take full steps.
"""

import math
from dataclasses import replace

import numpy as np

from ..._support.arrays import lengths
from ..._types import Array
from ..operator import MeanShiftOperator
from .capture_balls import CaptureBalls
from .found_modes import FoundModes

_THINNINGS = (64, 8)  # The samples hold one point in this many; the smaller is tried first.
_SMALLEST_SAMPLE = 512  # A smaller one is not worth an engine of its own.
_MANY_POINTS = 1 << 16
_LEAST_WEIGHT = 8.0  # the least Σ K over the sample that a row needs
_MOST_STEPS = 3
_TRIAL_ROWS = 256  # tried first, to see whether a sample assigns enough rows to be worth using


class SubsampleAssigner:
    def __init__(self, operator: MeanShiftOperator) -> None:
        self._operator = operator
        self._samples: dict[int, MeanShiftOperator] = {}
        n_points = len(operator.problem.points) if operator.config._holds_all_points else 0
        self._thinnings = [t for t in _THINNINGS if n_points // t >= _SMALLEST_SAMPLE]

    def sample_for_modes(self) -> MeanShiftOperator | None:
        """The smaller sample, if the points are so many that finding its modes first saves time."""
        is_large = self._thinnings and len(self._operator.problem.points) >= _MANY_POINTS
        return self._sample(self._thinnings[0]) if is_large else None

    def assign_modes(self, starts: Array, found: FoundModes, balls: CaptureBalls) -> Array:
        """Each start's mode, or -1."""
        modes = np.full(len(starts), -1, np.int32)
        for thinning in self._thinnings if len(balls.modes) else ():
            unassigned = np.flatnonzero(modes < 0)
            for rows in unassigned[:_TRIAL_ROWS], unassigned[_TRIAL_ROWS:]:
                if not len(rows):
                    break
                sample = self._sample(thinning)
                modes[rows] = _climb(sample, starts.take(rows, axis=0), found, balls)
                if np.mean(modes[rows] >= 0) < 2 / thinning:
                    break
        return modes

    def _sample(self, thinning: int) -> MeanShiftOperator:
        """A stratified sample, in proportion to the weights."""
        problem = self._operator.problem
        if (size := len(problem.points) // thinning) not in self._samples:
            draws = np.random.default_rng(problem.seed).random(size) + np.arange(size)
            draws *= problem.total / size
            if problem.weights is None:
                chosen = np.minimum(draws.astype(np.intp), len(problem.points) - 1)
            else:
                chosen = np.searchsorted(np.cumsum(problem.weights)[:-1], draws, side="right")
            sample = replace(problem, points=problem.points[chosen], weights=None)
            radius = self._operator.radius
            self._samples[size] = MeanShiftOperator.build(sample, None, len(problem.points), radius)
        return self._samples[size]


def well_supported(found: FoundModes) -> Array:
    """The positions of a sample's distinct modes that have enough weight around them."""
    peaks = found.peaks
    return found.positions[peaks[found.log_density[peaks] >= math.log(_LEAST_WEIGHT)]]


def _climb(
    sample: MeanShiftOperator, starts: Array, found: FoundModes, balls: CaptureBalls
) -> Array:
    first = sample.sums(starts)
    landings, weights = starts + first.steps, np.exp(first.log_weight)
    modes, rows = np.full(len(starts), -1, np.int32), np.flatnonzero(weights >= _LEAST_WEIGHT)
    at = landings[rows]
    for n_steps in range(1, _MOST_STEPS + 1):
        modes[rows] = balls.look_up(at, sample.problem.threads)
        rows, at = rows[modes[rows] < 0], at[modes[rows] < 0]
        if not len(rows) or n_steps == _MOST_STEPS:
            break
        at = at + sample.sums(at).steps
    arrived = np.flatnonzero(modes >= 0)
    is_sure = _is_sure(landings[arrived], weights[arrived], modes[arrived], found)
    modes[arrived[~is_sure]] = -1
    return modes


def _is_sure(landings: Array, weights: Array, modes: Array, found: FoundModes) -> Array:
    """Whether a first step on the sample ended too near its mode to have crossed a border."""
    miss = lengths(landings - found.positions[modes])
    error = 2 * np.sqrt(np.abs(found.contraction[modes]) / weights)  # two standard errors
    ball, sure = found.ball_radii[modes], found.sure_radii[modes]
    return (miss + error <= ball) | ((miss < np.maximum(ball, 2 * sure)) & (error <= sure))
