"""Dual-tree mean shift: kd-trees over the queries and the points, with a bound on every step.

The traversal is in ``_loops/traversal.py``, the pruning rules in ``_loops/rules.py``, and the local
expansions in ``_loops/expansion.py``.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np

from .._loops import expansion, rules, sums, traversal
from .._loops.tree import add_up, summarise
from .._spatial.duplicates import unique_rows
from .._spatial.kd_tree import Tree, build_tree
from .._support import checks
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._types import Array
from . import _groups
from ._contract import Engine, EngineConfig, Problem, Sums

_PRUNING_SHARE = 0.8  # of the error budget; the rest is for rounding
# An inner node of the queries' tree prunes about as well as its leaves while it is this narrow, as
# a share of the kernel's reach. These set only the speed, and were timed with benchmarks/steps.py.
_INNER_NODE_QUERIES, _INNER_NODE_WIDTH = 128, 0.3
_EXPANDED_QUERIES, _FEWEST_POINTS_TO_EXPAND = 4096, 10_000
_USUAL_STEP = 1.5  # bandwidths; the error of a longer step may need a second pass


@dataclass(frozen=True)
class DualTree(EngineConfig):
    """Prune with kd-trees, and bound the error of every step.

    Parameters
    ----------
    tau : float, optional
        Use the rule of Wang, Lee, Gray and Rehg in place of ``accuracy``: the error of a mean
        is at most ``tau`` times the mean, in the 1-norm. That depends on where the origin is,
        and far from it allows an error of many bandwidths.

    Examples
    --------
    >>> from modeseek import engines, mean_shift_step
    >>> step = mean_shift_step([[1.0]], [[1.0], [2.0]], 1.0, algorithm=engines.DualTree())
    >>> bool(step.error_bound[0] <= 0.01)
    True
    """

    tau: float | None = None
    _name = "dualtree"

    def _allows_new_origin(self) -> bool:
        return self.tau is None

    def _cost(self, problem: Problem, queries: float, limit: float) -> float:
        rows, columns = problem.points.shape
        overhead = (
            (6e6 if queries > 2 * rows else 2e5)
            + (rows + queries) * (60 + 12 * columns)
            + queries * 150
        )
        if overhead > limit:
            return overhead
        return overhead + 1.2 * queries * rows * near_share(problem) * _groups.pair_cost(problem)

    def _prepare(self, problem: Problem) -> Engine:
        tau = None if self.tau is None else checks.positive("tau", self.tau, below=1)
        return DualTreeEngine(problem, tau)


def near_share(problem: Problem) -> float:
    """The share of pairs that lie in boxes too near to prune, from a sample."""
    rows, columns = problem.points.shape
    pairs = np.random.default_rng(0).integers(rows, size=(2, 512))
    distances = lengths(problem.points[pairs[0]] - problem.points[pairs[1]])
    # Boxes are wider than their points, the more so with more columns.
    reach = problem.kernel.pruning_reach + 0.5 * math.sqrt(columns)
    if columns > 3:
        reach += np.quantile(distances, 0.02)
    return float(np.mean(distances < reach))


def _summarise(tree: Tree, weights: Array, points: traversal.Points, threads: int) -> None:
    def fill(chosen: Array) -> None:
        summarise(
            tree.nodes, chosen, tree.rows, weights, points.mass, points.centroids, points.variance
        )

    leaves = np.flatnonzero(tree.nodes.child == 0)
    run(fill, np.array_split(leaves, len(chunks(len(weights)))), threads)
    fill(np.flatnonzero(tree.nodes.child)[::-1].copy())


class DualTreeEngine(Engine):
    def __init__(self, problem: Problem, tau: float | None = None) -> None:
        self._problem = problem = problem.distinct()
        # Beyond a kernel's support, points can be left out with no error at all.
        self._prunes_exactly = math.isfinite(problem.kernel.support)
        self._tau = None if self._prunes_exactly else tau
        self._refining = False
        # In more columns a box test costs more and prunes less, so leaves are larger.
        self._size = 32 if problem.columns <= 4 else 64 if problem.columns <= 12 else 128
        leaf_size = 32 if problem.columns <= 4 else sums.BUFFER
        tree = build_tree(problem.points, leaf_size, threads=problem.threads)
        weights, self._scale = _groups.unit_weights(problem)
        weights, count = weights[tree.order], len(tree.nodes.child)
        self._nodes = tree.nodes
        self._points = traversal.Points(
            _groups.by_column(tree.rows, problem.threads),
            _groups.padded(weights),
            np.zeros((problem.columns, count + sums.COPY)),
            np.zeros(count + sums.COPY),
            np.zeros(count),
        )
        _summarise(tree, weights, self._points, problem.threads)
        if self._tau:
            original = problem.origin + problem.bandwidth * tree.rows
            parts = np.c_[np.maximum(original, 0), np.maximum(-original, 0), np.ones(len(weights))]
            self._signed = np.zeros((count, parts.shape[1]))
            add_up(tree.nodes, np.ascontiguousarray(parts * weights[:, None]), self._signed)

    def precise(self) -> Engine:
        refiner = copy.copy(self)
        refiner._tau, refiner._refining = None, True
        return refiner

    def evaluate(self, queries: Array) -> Sums:
        distinct, _, ids = unique_rows(queries, self._problem.threads)
        if ids is None:
            return self._evaluate(queries)
        *rest, bound = self._evaluate(distinct)
        steps, weight, density = (values.take(ids, axis=0) for values in rest)
        return Sums(steps, weight, density, None if bound is None else bound[ids])

    def _evaluate(self, queries: Array) -> Sums:
        accuracy = self._problem.accuracy
        dtype = np.float64 if self._tau else _groups.precision(self._problem)
        tolerance = min(1e-6, accuracy) if self._refining else _PRUNING_SHARE * accuracy
        result = self._traverse(queries, dtype, tolerance, np.full(len(queries), _USUAL_STEP))
        # Pruning assumed a step length and a rounding error, so the bound is checked afterwards.
        # Queries that fail are redone in float64: first with the known length, then with no
        # pruning.
        for retry in () if self._tau else (tolerance / 2, 0.0):
            assert result.error_bound is not None
            failed = np.flatnonzero(~(result.error_bound <= accuracy))
            if not len(failed):
                break
            reach = 1 + np.nan_to_num(lengths(result.steps[failed]))
            result.amend(failed, self._traverse(queries[failed], np.float64, retry, reach))
        return result

    def _traverse(self, queries: Array, dtype: type, tolerance: float, reach: Array) -> Sums:
        problem, columns, depth = self._problem, self._problem.columns, len(self._nodes.child) + 2
        rule = rules.PruningRule(
            self._rule_kind(), problem.kernel.profile, tolerance, self._points.mass[0]
        )
        if problem.density_only:
            reach = np.ones(len(queries))

        inner_nodes, fewest_to_expand = self._inner_nodes(dtype)

        def summation(
            work: sums.Workspace, rows: Array, groups: Array, boxes: Array, order: Array, out: Array
        ) -> None:
            stack, options = np.empty(depth, np.intp), np.empty((len(groups), 2))
            scratch = traversal.WalkScratch(
                stack, np.empty((depth, 2)), np.empty(5), np.empty(columns + 1)
            )
            first, last = groups[0, 0], groups[-1, 1]
            options[:, 0] = np.maximum.reduceat(reach[order[first:last]], groups[:, 0] - first)
            if self._tau:
                gaps, bounds = np.empty(len(groups)), np.empty((2, columns))
                rules.relative_l1_thresholds(
                    self._nodes, self._signed, boxes, self._tau, stack, bounds, gaps
                )
                options[:, 1] = gaps
            is_narrow = lengths(boxes[:, 1] - boxes[:, 0]) <= expansion.WIDTH
            if (crowded := is_narrow & (np.diff(groups)[:, 0] >= fewest_to_expand)).any():
                expansion.expand(
                    work,
                    scratch,
                    expansion.series(columns),
                    rows,
                    groups[crowded],
                    boxes[crowded],
                    self._nodes,
                    self._points,
                    tolerance,
                    out,
                )
                groups, options = groups[~crowded], options[~crowded]
            traversal.traverse(
                work, scratch, rows, groups, options, self._nodes, self._points, rule, out
            )

        # Rounding grows with a query's distance from its group's centre, and the box's diagonal
        # overstates that the more, the more columns there are.
        width = 32.0 if problem.density_only else float(np.clip(3200 * problem.accuracy, 4, 32))
        width *= max(1, math.sqrt(columns) / 2) * (4 if dtype is np.float64 else 1)
        # Where all the queries are crowded, larger leaves fill the vectors better than inner nodes.
        span = lengths(np.ptp(queries[:: 1 + len(queries) // 256], axis=0))
        size = 128 if span * (128 / len(queries)) ** (1 / columns) < 1.5 else self._size
        results = _groups.sum_in_groups(
            problem, queries, size, width, dtype, summation, inner_nodes=inner_nodes
        )
        result = _groups.as_sums(results, self._scale)
        with np.errstate(all="ignore"):
            bound = self._bound(queries, result, results, dtype)
        return result._replace(error_bound=np.where(np.isnan(bound), np.inf, bound))

    def _inner_nodes(self, dtype: type) -> tuple[tuple[int, float], float]:
        """The largest size and width of a query node that is traversed as one group, and the fewest
        queries for which a group gets a local expansion."""
        problem = self._problem
        is_large = len(problem.points) >= _FEWEST_POINTS_TO_EXPAND
        if dtype is np.float32 and problem.columns <= 3 and is_large and not self._refining:
            return (_EXPANDED_QUERIES, expansion.WIDTH), expansion.fewest_queries(problem.columns)
        return (_INNER_NODE_QUERIES, _INNER_NODE_WIDTH * problem.kernel.pruning_reach), math.inf

    def _rule_kind(self) -> int:
        if self._prunes_exactly:
            return rules.EXACT
        if self._tau:
            return rules.RELATIVE_L1
        return rules.DENSITY if self._problem.density_only else rules.STEP

    def _bound(self, queries: Array, result: Sums, results: Array, dtype: type) -> Array:
        """The error bound for pruning plus rounding, as derived in ``docs/error-bounds.md``."""
        problem, unit = self._problem, float(np.finfo(dtype).eps) / 2
        step, scaling = lengths(result.steps), 2.0**-51 * lengths(queries)
        radius = results[:, sums.RADIUS]
        adding = (sums.BUFFER + 8) * unit + 2.0**-52 * len(problem.points) / 32
        if self._prunes_exactly:
            return (
                np.zeros(len(step)) if problem.density_only else 2 * adding * (1 + radius) + scaling
            )
        # At least the mean squared distance of the points, weighted as in the sum.
        square = 2 * (math.log(problem.total) - result.log_weight) + 4
        distance = np.sqrt(square)
        rounding = unit * (square * (problem.columns + 5) / 2 + 2 * radius * distance + 96)
        by_products = radius < 1.001 * _groups.product_radius(problem, dtype)
        rounding += by_products * unit * (problem.columns + 2) * radius * (radius + distance)
        rounding += scaling * distance
        weight, moment = results[:, sums.WEIGHT_ERROR], results[:, sums.MOMENT_ERROR]
        left = np.maximum(1 - weight - rounding, 0)
        if problem.density_only:
            return (weight + rounding + adding) / left
        spread = np.sqrt(np.maximum(square * (1 + 64 * unit * problem.columns) - step**2, 4))
        error = moment + weight * step + rounding * spread
        return error / left + 2 * adding * (distance + radius) + scaling
