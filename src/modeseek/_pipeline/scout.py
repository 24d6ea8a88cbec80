"""A short cut for rows deep inside a large cluster: step on a sample of the points.

A row is settled only if the sample has real weight around it, its first step lands near a known
mode, and the next ones reach that mode's ball. Rows of small clusters have no such weight around
them, and rows near a border do not head straight for a mode, so both take full steps instead.
"""

import math
from dataclasses import replace

import numpy as np

from .._types import Array
from ..engines._contract import lengths
from .field import Field
from .modes import Modes

_THINNINGS = (64, 8)
_SMALLEST = 512  # sample worth preparing
_SUPPORT = 8.0  # sampled points' worth of kernel weight
_STEPS = 3


class Scout:
    def __init__(self, field: Field) -> None:
        self._field = field
        self._samples: dict[int, Field] = {}

    def _sample(self, size: int) -> Field:
        if size not in self._samples:
            problem = self._field.problem
            draws = np.random.default_rng(problem.seed).random(size) + np.arange(size)
            weights = np.ones(len(problem.points)) if problem.weights is None else problem.weights
            ladder = np.cumsum(weights)
            chosen = np.searchsorted(ladder[:-1], draws * (ladder[-1] / size), side="right")
            sample = replace(problem, points=problem.points[chosen], weights=None)
            self._samples[size] = Field(sample, None, len(ladder), self._field.radius)
        return self._samples[size]

    def settle(self, starts: Array, modes: Modes) -> Array:
        """Each start's mode, or -1."""
        found = modes.capture(starts)
        for thinning in _THINNINGS:
            size, rows = len(self._field.problem.points) // thinning, np.flatnonzero(found < 0)
            if size < _SMALLEST or not self._field.method._local or not len(modes.balls()[1]):
                continue
            # A few rows go first, to see whether this sample settles any.
            for some in rows[:256], rows[256:]:
                if len(some):
                    found[some] = _follow(self._sample(size), starts.take(some, axis=0), modes)
                    if np.mean(found[some] >= 0) < 2 / thinning:
                        break
        return found


def _follow(sample: Field, at: Array, modes: Modes) -> Array:
    found, rows = np.full(len(at), -1, np.int32), np.arange(len(at))
    for step in range(_STEPS):
        result = sample.sums(at)
        at = at + result.steps
        if step == 0:
            landed = at
        reached = modes.capture(at)
        supported = result.log_weight >= math.log(_SUPPORT)
        good = np.flatnonzero(supported & (reached >= 0))
        near = lengths(landed[rows[good]] - modes.found.positions[reached[good]]) < 1
        good = good[near | (step == 0)]
        found[rows[good]] = reached[good]
        going = supported & (reached < 0)
        rows, at = rows[going], at[going]
        if not len(rows):
            break
    return found
