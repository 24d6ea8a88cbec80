"""Sums over a summary of the rows: a tree of cells, each of which counts as one Gaussian.

The tree is in ``_spatial/cell_tree.py``, and the sums in ``_loops/cell_sums.py``. One number sets
their error and their cost: the share of a query's density that a closed cell may stand for.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .._loops import cell_sums
from .._loops.cell_sums import NEVER, CellMoments, SumScratch
from .._loops.cell_tree import FAN, FARTHEST, LEAF_BLOCKS
from .._loops.simd import LANES, aligned
from .._loops.sums import UNIT
from .._spatial.cell_tree import CellTree, build_cell_tree
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._types import Array
from . import _groups
from ._contract import Engine, EngineConfig, Problem, Sums, gaussian_only
from ._dualtree import DualTreeEngine, near_share
from ._exact import ExactEngine

_ROUGH_SHARES = 0.3, 0.008, 0.001  # Steps are then off by about 0.12, 0.03 and 0.01 bandwidths.
_EXACT_SHARE = 1e-8  # What is left is rounding.
_PROBES = 32  # positions at which the steps are checked against exact sums
# The probes' mean error, over ``accuracy``. Errors add up along a path, and with larger ones weak
# modes come and go. Where the density is flat, and steps are shorter than usual, so is the error.
_ERROR, _USUAL_STEP = 0.15, 0.2
_SPREAD_AXES = 6  # A cell is taken to spread along no more than these.
# A cell's farthest row may lie towards the query: in one of so many cases, and always if it would
# outweigh the query's density by this factor.
_STRAGGLERS, _SPARSE = 100, 2
# In bandwidths from the origin, float32 serves for climbing up to the first, and for refining
# modes up to the second. It drops terms that matter below this density.
_CLIMBING_RANGE, _REFINING_RANGE, _LEAST_DENSITY = 4096.0, 32.0, 1e-12
_MOST_OPENED = 0.27  # of the rows; with more, adding up all pairs is quicker


@dataclass(frozen=True)
class Summary(EngineConfig):
    """Sum over cells with their rows' mean and variance, and over single rows only near the query.

    It checks its steps against exact sums on a sample, and opens more cells until they agree.

    Examples
    --------
    >>> from modeseek import MeanShift, engines
    >>> MeanShift(1.0, algorithm=engines.Summary()).fit([[0], [1], [9]]).labels_
    array([0, 0, 1])
    """

    _name = "summary"

    def _refusal(self, problem: Problem) -> str | None:
        if problem.density_only:
            return "it checks the error of steps, and not that of a density"
        if reason := gaussian_only(problem):
            return reason
        if _groups.precision(problem) is not np.float32:
            return "it works in float32, so accuracy must be 0.001 or more, and weights within 1e8"
        return None

    def _cost(self, problem: Problem, queries: float, limit: float) -> float:
        """It gains by its rough steps, so only in a fit."""
        rows, columns = problem.points.shape
        if not problem.labels_all_points or columns <= 3:
            return math.inf
        if (overhead := 2e7 + rows * (2000 + 150 * columns)) > limit:
            return overhead
        # A few thousand steps are nearly exact.
        return overhead + 1e4 * rows * near_share(problem) * _groups.pair_cost(problem)

    def _prepare(self, problem: Problem) -> Engine:
        return SummaryEngine.of(problem)


class CellSums:
    """The sums for any share, with other engines for the queries that the tree does not suit."""

    def __init__(self, problem: Problem) -> None:
        weights, self._scale = _groups.unit_weights(problem)
        self.problem, self._mean_weight = problem, float(weights.mean())
        given = None if problem.weights is None else weights
        tree = build_cell_tree(problem.points, given, UNIT, problem.threads)
        self._cells, self.order = _as_gaussians(tree), tree.order

    @cached_property
    def _all_pairs(self) -> Engine:
        return ExactEngine(self.problem)

    @cached_property
    def _dual_tree(self) -> Engine:
        return DualTreeEngine(self.problem).precise()

    def __call__(self, queries: Array, share: float, farthest: float) -> Sums:
        is_worth_a_trial = share < _ROUGH_SHARES[0] and len(queries) >= 4 * LANES
        if is_worth_a_trial and self.mostly_opens(
            queries[:: len(queries) // 8], share, _MOST_OPENED
        ):
            return self._all_pairs.evaluate(queries)
        # Fewer queries would not fill the vectors of all pairs.
        most_opened = _MOST_OPENED if len(queries) >= LANES else math.inf
        moments, densities = self._on_tree(queries, share, farthest, most_opened)
        is_far, is_costly = densities < _LEAST_DENSITY, np.isnan(densities)
        densities[is_far] = 1
        logs = np.log(densities) + math.log(self._scale)
        result = Sums(np.divide(moments, densities[:, None], out=moments), logs, logs)
        if is_far.any():
            result.amend(is_far, self._dual_tree.evaluate(queries[is_far]))
        if is_costly.any():
            result.amend(is_costly, self._all_pairs.evaluate(queries[is_costly]))
        return result

    def mostly_opens(self, queries: Array, share: float, fraction: float) -> bool:
        """Whether most of the queries open more than this fraction of the rows."""
        return bool(np.isnan(self._on_tree(queries, share, math.inf, fraction)[1]).mean() > 0.75)

    def _on_tree(
        self, queries: Array, share: float, farthest: float, most_opened: float
    ) -> tuple[Array, Array]:
        queries = np.ascontiguousarray(queries)
        cells, moments, densities = self._cells, np.zeros(queries.shape), np.zeros(len(queries))
        n_met, most = len(cells.means) + 1, most_opened * len(self.problem.points) / FAN
        straggler = math.log2(self._mean_weight * max(1 / _STRAGGLERS, share / _SPARSE))
        rule = cell_sums.OpeningRule(share, straggler, farthest, most)

        def task(some: slice) -> None:
            work = SumScratch(
                np.empty(queries.shape[1], np.float32),
                np.empty(n_met, np.intp),
                np.empty((n_met, FAN), np.float32),
                np.empty((n_met, FAN), np.float32),
                np.empty(len(cells.rows) + LEAF_BLOCKS, np.intp),
                aligned((cell_sums.CHUNK + 1, FAN), np.float32),
            )
            cell_sums.sum_over_cells(
                cells, rule, work, queries[some], moments[some], densities[some]
            )

        # A query's cost grows about as the inverse root of the share.
        size = max(2, int(4000 * math.sqrt(share) / self.problem.threads))
        run(task, chunks(len(queries), size), self.problem.threads)
        return moments, densities


def _as_gaussians(tree: CellTree) -> CellMoments:
    columns = tree.means.shape[1]
    variances = tree.spreads / (columns * UNIT**2)
    # The wider Gaussian of a large cell still expects a row as far out as its farthest, so no
    # small cluster hides in it.
    is_large = tree.sizes > LEAF_BLOCKS * FAN
    of_farthest = is_large * tree.squared_radii / (2 * np.log(tree.sizes + 2))
    widest = np.maximum(tree.spreads / min(columns, _SPREAD_AXES), of_farthest) / UNIT**2
    shapes = aligned((len(variances), cell_sums.N_FIELDS, FAN), np.float32)
    with np.errstate(divide="ignore"):
        log_masses = np.log2(tree.masses)
        shapes[:, cell_sums.LOG_HEIGHT] = log_masses - columns / 2 * np.log2(1 + variances)
        shapes[:, cell_sums.LOG_RISK] = log_masses + np.log2(widest / (1 + widest))
    shapes[:, cell_sums.PRECISION] = 1 / (1 + variances)
    shapes[:, cell_sums.RISK_PRECISION] = 1 / (1 + widest)
    shapes[:, cell_sums.RADIUS] = np.where(variances > 0, np.sqrt(tree.squared_radii), -FARTHEST)
    return CellMoments(tree.means, np.maximum(shapes, NEVER, out=shapes), tree.children, tree.rows)


@dataclass(frozen=True, eq=False)
class AtShare(Engine):
    sums: CellSums
    share: float
    farthest: float = _CLIMBING_RANGE

    def evaluate(self, queries: Array) -> Sums:
        return self.sums(queries, self.share, self.farthest)


@dataclass(frozen=True, eq=False)
class SummaryEngine(Engine):
    sums: CellSums

    @classmethod
    def of(cls, problem: Problem) -> Self:
        return cls(CellSums(problem))

    def rough_log_densities(self, queries: Array) -> Array:
        roughest = AtShare(self.sums, _ROUGH_SHARES[0])
        return np.concatenate(
            [roughest.evaluate(queries[c]).log_weight for c in chunks(len(queries))]
        )

    def precise(self) -> Engine:
        return AtShare(self.sums, _EXACT_SHARE, _REFINING_RANGE)

    @cached_property
    def _probes(self) -> Array:
        """Where some rows get to in two steps."""
        points, rng = self.sums.problem.points, np.random.default_rng(self.sums.problem.seed)
        probes = points[rng.integers(len(points), size=_PROBES)]
        for _ in range(2):
            probes += AtShare(self.sums, _ROUGH_SHARES[1]).steps(probes)
        return probes

    @cached_property
    def _share(self) -> float:
        """It is halved until the probes' steps are right."""
        share, exact = _ROUGH_SHARES[1], AtShare(self.sums, _EXACT_SHARE).steps(self._probes)
        flatness = min(float(np.median(lengths(exact))) / _USUAL_STEP, 1)
        while (share := share / 2) > _EXACT_SHARE:
            errors = lengths(AtShare(self.sums, share).steps(self._probes) - exact)
            if (
                math.sqrt(np.square(errors).mean())
                <= _ERROR * flatness * self.sums.problem.accuracy
            ):
                break
        return share

    def rougher(self) -> list[Engine]:
        return [
            AtShare(self.sums, share)
            for share in _ROUGH_SHARES
            if share > 5 * self._share
            and not self.sums.mostly_opens(self._probes, share, _MOST_OPENED / 2)
        ]

    def evaluate(self, queries: Array) -> Sums:
        return self.sums(queries, self._share, _CLIMBING_RANGE)
