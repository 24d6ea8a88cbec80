"""What the exact and dual-tree engines share: queries in groups, and points by column."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from .._loops import sums
from .._spatial.kd_tree import build_tree
from .._support.threads import chunks, run
from .._types import Array
from ._contract import Problem, Sums

# Called with a workspace, the sorted queries, some groups' ranges and boxes, the queries' original
# order, and the results to fill.
Summation = Callable[[sums.Workspace, Array, Array, Array, Array, Array], None]


def pair_cost(problem: Problem) -> float:
    """Nanoseconds per pair, fitted to the exact engine from 1 to 128 columns."""
    return (0.08 + 0.019 * problem.columns) * (1 if precision(problem) is np.float32 else 2.2)


def precision(problem: Problem) -> type:
    """float32 is good to 1e-4 bandwidths, but would move points across a flat window's edge."""
    enough = problem.accuracy >= (3e-4 if problem.density_only else 1e-3)
    suits = problem.kernel.differentiable and problem.weights_suit_float32
    return np.float32 if enough and suits else np.float64


def product_radius(problem: Problem, dtype: type) -> float:
    """How near its group's centre a query must be for dot products to give its distances."""
    if not problem.kernel.differentiable or problem.columns < 4:
        return 0.0
    # Rounding, at worst about unit roundoff · columns · 5r(r + 5), may use a fifth of the accuracy.
    room = min(problem.accuracy, 0.01) / (12.5 * float(np.finfo(dtype).eps) * problem.columns)
    return min(math.sqrt(room + 6.25) - 2.5, 4.0)  # Farther out, a step could be off by 1e-4.


def by_column(points: Array, threads: int = 1) -> Array:
    table = np.zeros((points.shape[1], len(points) + sums.COPY))
    run(lambda rows: np.copyto(table[:, rows], points[rows].T), chunks(len(points), 8192), threads)
    return table


def unit_weights(problem: Problem) -> tuple[Array, float]:
    """Weights of at most 1, to suit float32, and the power of two that they were divided by."""
    if problem.weights is None:
        return np.ones(len(problem.points)), 1.0
    scale = 2.0 ** math.ceil(math.log2(problem.weights.max()))
    return np.maximum(problem.weights / scale, 1e-200), scale


def padded(weights: Array) -> Array:
    return np.concatenate([weights, np.zeros(sums.COPY)])


def sum_in_groups(
    problem: Problem,
    queries: Array,
    size: int,
    width: float,
    dtype: type,
    summation: Summation,
    split_at_gaps: bool = True,
    inner_nodes: tuple[int, float] = (0, 0.0),
) -> Array:
    """Sort queries into groups of at most this size and width, and sum for each on the threads.

    ``inner_nodes`` is the size and width up to which an inner node of their tree is one group.
    """
    tree = build_tree(queries, size, width, split_at_gaps, problem.threads)
    nodes = tree.narrow_nodes(*inner_nodes)
    groups = tree.nodes.ranges[nodes]
    boxes = np.stack([tree.nodes.low[nodes], tree.nodes.high[nodes]], axis=1)
    sizes = np.diff(groups)[:, 0]
    results = np.empty((len(queries), problem.columns + sums.N_EXTRA_COLUMNS))

    def task(some: slice) -> None:
        largest = int(sizes[some].max())
        work = sums.workspace(problem.columns, largest, dtype, product_radius(problem, dtype))
        summation(work, tree.rows, groups[some], boxes[some], tree.order, results)

    # Tasks last from a millisecond to a tenth of a second if nothing is pruned.
    worst = size * len(problem.points) * pair_cost(problem)
    load = np.cumsum(np.maximum(sizes, size))
    n_tasks = 1 if problem.threads == 1 else 4 * problem.threads
    per_task = min(max(1e6 / worst, load[-1] / size / n_tasks), 1e8 / worst)
    tasks = (load - 1) // (size * math.ceil(per_task))
    edges = [0, *np.flatnonzero(np.diff(tasks)) + 1, len(groups)]
    run(task, list(itertools.starmap(slice, itertools.pairwise(edges))), problem.threads)
    place = np.empty_like(tree.order)
    place[tree.order] = np.arange(len(place))
    return results.take(place, axis=0)


def as_sums(results: Array, scale: float) -> Sums:
    logs = (results[:, c] + math.log(scale) for c in (sums.LOG_WEIGHT, sums.LOG_DENSITY))
    return Sums(np.ascontiguousarray(results[:, : sums.LOG_WEIGHT]), *logs)
