"""The dual-tree traversal. What to prune is the business of ``rules``."""

import math
from typing import NamedTuple

from .._types import Array
from . import rules, sums
from .jit import helper, inline, loop
from .rules import PruningRule
from .sums import BUFFER, Workspace
from .tree import Nodes, box_distances


class Points(NamedTuple):
    by_column: Array  # [column, row], in the tree's order
    weights: Array
    centroids: Array  # [column, node]
    mass: Array  # [node]
    variance: Array  # [node]


class WalkScratch(NamedTuple):
    stack: Array  # [depth]: nodes still to visit
    distances: Array  # [depth, 2]: theirs from the group, least and greatest, squared
    ledger: Array  # see ``rules``
    midpoints: Array  # Σ w·K̄·(x - centre) and Σ w·K̄ over the nodes that stand at their midpoint


@inline
def push_children(
    work: Workspace, nodes: Nodes, scratch: WalkScratch, depth: int, child: int
) -> None:
    """Stack two siblings, the nearer on top: it raises the floor, and with it the budget."""
    a, b = child, child + 1
    near_a, far_a = box_distances(nodes, a, work.low, work.high)
    near_b, far_b = box_distances(nodes, b, work.low, work.high)
    if near_a < near_b or (near_a == near_b and far_a < far_b):
        a, b, near_a, near_b, far_a, far_b = b, a, near_b, near_a, far_b, far_a
    scratch.stack[depth], scratch.stack[depth + 1] = a, b
    scratch.distances[depth, 0], scratch.distances[depth, 1] = near_a, far_a
    scratch.distances[depth + 1, 0], scratch.distances[depth + 1, 1] = near_b, far_b


@helper
def _flush(
    work: Workspace, scratch: WalkScratch, filled: int, count: int, rule: PruningRule, n_before: int
) -> None:
    """Sum the buffer, and raise the floor to the least density that the group now has."""
    sums.flush(work, filled, count, rule.profile)
    is_settled = n_before > 16 and n_before % 8  # Later buffers raise the floor but little.
    if rule.kind == rules.EXACT or filled == 0 or is_settled:
        return
    top, least = work.exponent[0], math.inf
    for q in range(count):
        top = max(top, work.exponent[q])
    for q in range(count):
        least = min(least, work.mass[q] * (1 << int(min(top - work.exponent[q], 60))))
    log_floor = math.log(least) - top * math.log(2)
    spent = scratch.ledger[rules.WEIGHT_SPENT] * math.exp(
        scratch.ledger[rules.LOG_FLOOR] - log_floor
    )
    if spent < 0.5:
        before = scratch.ledger[rules.LOG_FLOOR]
        rules.raise_floor(scratch.ledger, log_floor + math.log1p(-spent))
        for j in range(len(scratch.midpoints)):
            scratch.midpoints[j] *= math.exp(before - scratch.ledger[rules.LOG_FLOOR])


@helper
def _report(
    work: Workspace, scratch: WalkScratch, queries: Array, first: int, count: int, results: Array
) -> None:
    """Add the nodes that stand at their midpoint, and each query's relative errors."""
    ledger, midpoints = scratch.ledger, scratch.midpoints
    for q in range(first, first + count):
        if midpoints[-1] > 0:
            own, other = (
                results[q, sums.LOG_WEIGHT],
                math.log(midpoints[-1]) + ledger[rules.LOG_FLOOR],
            )
            both = max(own, other) + math.log1p(math.exp(-abs(own - other)))
            results[q, sums.LOG_WEIGHT] = results[q, sums.LOG_DENSITY] = both
            for j in range(queries.shape[1]):
                step = midpoints[j] / midpoints[-1] + (sums.centre(work, j) - queries[q, j])
                results[q, j] += (step - results[q, j]) * math.exp(other - both)
        scale = math.exp(min(ledger[rules.LOG_FLOOR] - results[q, sums.LOG_WEIGHT], 700))
        results[q, sums.WEIGHT_ERROR] = scale * ledger[rules.WEIGHT_SPENT]
        results[q, sums.MOMENT_ERROR] = scale * ledger[rules.MOMENT_SPENT]


@loop
def traverse(
    work: Workspace,
    scratch: WalkScratch,
    queries: Array,
    groups: Array,
    options: Array,
    nodes: Nodes,
    points: Points,
    rule: PruningRule,
    results: Array,
) -> None:
    """Walk the points' tree for each group, a node of the queries' tree, nearest nodes first.

    ``options`` holds each group's expected step length and its threshold for the relative rule.
    """
    exact, ledger = rule.kind == rules.EXACT, scratch.ledger
    for g in range(len(groups)):
        first, count = groups[g, 0], groups[g, 1] - groups[g, 0]
        sums.begin(work, queries, first, count)
        near, far = box_distances(nodes, groups[g, 0] * 0, work.low, work.high)
        scratch.stack[0], scratch.distances[0, 0], scratch.distances[0, 1] = 0, near, far
        ledger[rules.LOG_FLOOR] = math.log(rule.total) - 0.5 * far * (1 + 1e-12)
        ledger[rules.WEIGHT_SPENT] = ledger[rules.MOMENT_SPENT] = 0.0
        ledger[rules.REACH], ledger[rules.LOG_GAP] = options[g, 0], options[g, 1]
        for j in range(len(scratch.midpoints)):
            scratch.midpoints[j] = 0.0
        depth, filled, spread_within_nodes, room = 1, first * 0, 0.0, BUFFER // 8
        n_flushes = first * 0
        while depth:
            depth -= 1
            node = scratch.stack[depth]
            near, far = scratch.distances[depth, 0], scratch.distances[depth, 1]
            weight, variance = points.mass[node], points.variance[node]
            verdict = rules.judge(rule, ledger, weight, variance, near, far)
            if verdict == rules.DROP:
                continue
            if verdict == rules.MIDPOINT:
                floor = ledger[rules.LOG_FLOOR]
                weight *= 0.5 * (math.exp(-0.5 * near - floor) + math.exp(-0.5 * far - floor))
                scratch.midpoints[-1] += weight
                for j in range(queries.shape[1]):
                    scratch.midpoints[j] += weight * (
                        points.centroids[j, node] - sums.centre(work, j)
                    )
                continue
            if verdict == rules.CENTROID:
                source, weights, start, size = points.centroids, points.mass, node, 1
                spread_within_nodes += weight * variance
            elif nodes.child[node]:
                push_children(work, nodes, scratch, depth, nodes.child[node])
                depth += 2
                continue
            else:
                source, weights, start = points.by_column, points.weights, nodes.ranges[node, 0]
                size = nodes.ranges[node, 1] - start
            if filled + size > BUFFER:
                _flush(work, scratch, filled, count, rule, n_flushes)
                filled, n_flushes = 0, n_flushes + 1
            sums.copy_points(work, filled, source, weights, start, size)
            filled += size
            # Sum early while the floor is unknown, or when the next node lies much further off.
            gap = scratch.distances[depth - 1, 0] - near if depth else 0.0
            if not exact and (filled >= room or gap > 25):
                _flush(work, scratch, filled, count, rule, n_flushes * (gap <= 25))
                filled, room, n_flushes = 0, 2 * room if room < BUFFER else room, n_flushes + 1
        sums.flush(work, filled, count, rule.profile)
        sums.write_results(work, first, count, rule.profile, results)
        if exact:  # A centroid is nearer, on average, than the points that it stands for.
            for q in range(first, first + count):
                density = math.exp(results[q, sums.LOG_DENSITY]) - spread_within_nodes
                results[q, sums.LOG_DENSITY] = math.log(max(density, 0.0))
        else:
            _report(work, scratch, queries, first, count, results)
