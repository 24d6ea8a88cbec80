"""A mergeable summary for many columns: fewer rows, weighted to have nearly the same density.

Rows are drawn in the order of a tree of cells, so each cell keeps its weight. Where the density is
low more of them are kept, and a lone row always is.
"""

from dataclasses import replace
from typing import NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed
from scipy.stats.contingency import crosstab

from .._core.transform import Transform
from .._fixed.climbing.climber import Climber
from .._fixed.operator import MeanShiftOperator
from .._fixed.settings import Settings
from .._types import Array
from ..engines._contract import Problem
from ..engines._summary import Summary, SummaryEngine
from .partitions import Part, add_in_a_tree

MOST_VALUES = 8_000_000  # rows times columns
_LEAST_PER_KERNEL = 2  # rows that are kept under one kernel, whatever the rate
_SLACK = 2  # So many times the rows that are wanted may be kept.
_CHECKED_ROWS = 500


class Thinned(NamedTuple):
    points: Array
    weights: Array
    rows: int  # that they stand for


def thinned_rows(parts: list[Delayed], transform: Transform, settings: Settings) -> Thinned | None:
    """None if the rows are too sparse, or their weights too unequal, to be thinned enough."""
    n_rows = sum(dask.compute(*(dask.delayed(_count)(part) for part in parts)))
    most = MOST_VALUES / len(transform.scale)
    thinning = _Thinning(transform, replace(settings, n_jobs=1), most / max(n_rows, 1), most)
    each = [dask.delayed(thinning.of_part)(part) for part in parts]
    return add_in_a_tree(thinning.add, each).compute()


def _count(part: Part) -> int:
    return len(part.rows) if part.weights is None else int(np.count_nonzero(part.weights))


class _Thinning(NamedTuple):
    transform: Transform
    settings: Settings
    rate: float
    most: float

    def of_part(self, part: Part) -> Thinned | None:
        points, weights = part.counted(part.points(self.transform))
        weights = np.ones(len(points)) if weights is None else weights
        return self._at_rate(Thinned(points, weights, len(points)), slack=1)

    def add(self, several: list[Thinned | None]) -> Thinned | None:
        if len(found := [some for some in several if some]) < len(several):
            return None
        points, weights, rows = zip(*found, strict=True)
        whole = Thinned(np.concatenate(points), np.concatenate(weights), sum(rows))
        return self._at_rate(whole, _SLACK)

    def _at_rate(self, given: Thinned, slack: float) -> Thinned | None:
        if len(given.points) <= slack * self.rate * given.rows:
            return given
        problem = self.settings.problem(self.transform, given.points, given.weights)
        if Summary()._refusal(problem):
            return None
        kept = Thinned(*thinned(problem, self.rate * given.rows), given.rows)
        return kept if len(kept.points) <= _SLACK * self.most else None


def thinned(problem: Problem, count: float) -> tuple[Array, Array]:
    """About so many of the points, by systematic sampling, and their new weights."""
    engine, points = SummaryEngine.of(problem), problem.points
    weights = np.ones(len(points)) if problem.weights is None else problem.weights
    densities = np.maximum(np.exp(engine.rough_log_densities(points)), weights)
    # The root is between an even error everywhere, and the least error for the most rows.
    needs = weights / np.sqrt(densities)
    chances = np.maximum(count * needs / needs.sum(), _LEAST_PER_KERNEL * weights / densities)
    order = engine.sums.order
    chances = np.minimum(chances[order], 1)
    start = np.random.default_rng([problem.seed, len(points)]).random()
    is_kept = np.diff(np.floor(start + np.append(0, chances.cumsum()))) > 0
    kept = order[is_kept]
    return points[kept], weights[kept] / chances[is_kept]


def share_moved(problem: Problem, labels: Array, settings: Settings, radius: float | None) -> float:
    """Of the weight of the points, which have these labels, by thinning them to a half."""
    assert problem.weights is not None
    if Summary()._refusal(problem):
        return 0.0
    rng = np.random.default_rng(problem.seed)
    some = rng.choice(len(labels), _CHECKED_ROWS, p=problem.weights / problem.total)
    points, weights = thinned(problem, len(labels) / 2)
    halved = MeanShiftOperator(replace(problem, points=points, weights=weights), Summary(), radius)
    climber = Climber(halved, settings)
    reached = climber.assign_modes(problem.points[some])
    table = crosstab(labels[some], climber.modes.groups[reached]).count
    return 1 - min(table.max(axis=0).sum(), table.max(axis=1).sum()) / len(some)
