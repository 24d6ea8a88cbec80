"""Pruning rules: what may stand in for a node of points, and what error that leaves.

The derivations are in ``docs/error-bounds.md``. Weights and errors are relative to ``floor``, a
lower bound on Σ w·K for every query of the group, so nothing underflows far from the data.
"""

import math
from typing import NamedTuple

from .._types import Array
from .jit import helper, inline, loop
from .sums import WINDOW
from .tree import Nodes, box_distances

# Rules
STEP, DENSITY, RELATIVE_L1, EXACT = range(4)
# Verdicts
OPEN, DROP, CENTROID, MIDPOINT = range(4)
# Entries of a group's ledger
LOG_FLOOR, WEIGHT_SPENT, MOMENT_SPENT, REACH, LOG_GAP = range(5)


class PruningRule(NamedTuple):
    kind: int
    profile: int  # the kernel's
    tolerance: float
    total: float  # the weight of all points


@inline
def raise_floor(ledger: Array, log_floor: float) -> None:
    if log_floor > ledger[LOG_FLOOR]:
        shrink = math.exp(ledger[LOG_FLOOR] - log_floor)
        ledger[LOG_FLOOR] = log_floor
        ledger[WEIGHT_SPENT] *= shrink
        ledger[MOMENT_SPENT] *= shrink


@inline
def _spend(ledger: Array, weight_error: float, moment_error: float, allowed: float) -> bool:
    """Book the errors, if they move the step by no more than is allowed."""
    if not moment_error + ledger[REACH] * weight_error <= allowed:
        return False
    ledger[WEIGHT_SPENT] += weight_error
    ledger[MOMENT_SPENT] += moment_error
    return True


@inline
def _centroid_errors(most: float, variance: float, near: float) -> tuple[float, float]:
    """Taylor's remainder at the centroid, where the first-order terms cancel."""
    scale = 0.5 * most * variance
    return scale * max(1.0, near), scale * max(2.0, near * math.sqrt(near))


@inline
def _step_rule(
    rule: PruningRule, ledger: Array, most: float, weight: float, variance: float, near: float
) -> int:
    """Keep the step within ``tolerance`` bandwidths."""
    unspent = rule.tolerance - ledger[MOMENT_SPENT] - ledger[REACH] * ledger[WEIGHT_SPENT]
    # A node gets a part of what is left, so the budget never runs out and none is lost. A few
    # dozen nodes per group lie near enough to need it.
    allowed = unspent * max(1 / 24, weight / rule.total)
    if _spend(ledger, most, most * math.sqrt(max(1.0, near)), allowed):
        return DROP
    weight_error, moment_error = _centroid_errors(most, variance, near)
    return CENTROID if _spend(ledger, weight_error, moment_error, allowed) else OPEN


@inline
def _density_rule(
    rule: PruningRule,
    ledger: Array,
    most: float,
    weight: float,
    variance: float,
    near: float,
    far: float,
) -> int:
    """DT-KDE: prune when ΔK ≤ 2τ·f_min/N. The centroid may use the same share of the error."""
    allowed = rule.tolerance * weight / rule.total
    if _spend(ledger, most, 0.0, allowed):
        return DROP
    if _spend(ledger, _centroid_errors(most, variance, near)[0], 0.0, allowed):
        return CENTROID
    half_gap = -0.5 * most * math.expm1(0.5 * (near - far))
    return MIDPOINT if _spend(ledger, half_gap, 0.0, allowed) else OPEN


@inline
def _relative_l1_rule(ledger: Array, most: float, near: float, far: float) -> int:
    """DT-MS: prune when ΔK is under the threshold from ``relative_l1_thresholds``."""
    fraction = -math.expm1(0.5 * (near - far))
    if math.log(fraction) - 0.5 * near > ledger[LOG_GAP]:
        return OPEN
    half_gap = 0.5 * most * fraction
    return MIDPOINT if _spend(ledger, half_gap, half_gap * math.sqrt(far), 1e100) else OPEN


@helper
def judge(
    rule: PruningRule, ledger: Array, weight: float, variance: float, near: float, far: float
) -> int:
    """The verdict on a node whose squared distances from the group lie in [near, far]."""
    if rule.kind == EXACT:  # A node lies outside every query's support, or inside every one.
        return DROP if near > WINDOW else CENTROID if far < 1 else OPEN
    most = weight * math.exp(-0.5 * near - ledger[LOG_FLOOR])
    if rule.kind == STEP:
        return _step_rule(rule, ledger, most, weight, variance, near)
    if rule.kind == DENSITY:
        return _density_rule(rule, ledger, most, weight, variance, near, far)
    return _relative_l1_rule(ledger, most, near, far)


@loop
def relative_l1_thresholds(
    nodes: Nodes, sums: Array, boxes: Array, tau: float, stack: Array, bounds: Array, gaps: Array
) -> None:
    """log min(τ·f_min·L/(N·U), τ·L/S) for each box of queries.

    ``sums`` holds, per node, Σ w·x over the positive coordinates, Σ w·|x| over the negative ones,
    and Σ w. L and U bound ‖Σ w·K·x‖₁ over the box.
    """
    columns = boxes.shape[2]
    for g in range(len(boxes)):
        for j in range(columns):
            bounds[0, j] = bounds[1, j] = 0.0
        density, depth, stack[0] = 0.0, 1, 0
        while depth:
            depth -= 1
            node = stack[depth]
            near, far = box_distances(nodes, node, boxes[g, 0], boxes[g, 1])
            if nodes.child[node] and near < 50 and far - near > 0.1:
                stack[depth], stack[depth + 1] = nodes.child[node], nodes.child[node] + 1
                depth += 2
                continue
            most, least = math.exp(-0.5 * near), math.exp(-0.5 * far)
            density += least * sums[node, -1]
            for j in range(columns):
                bounds[0, j] += least * sums[node, j] - most * sums[node, columns + j]
                bounds[1, j] += most * sums[node, j] - least * sums[node, columns + j]
        lower = upper = absolute = 0.0
        for j in range(columns):
            lower += max(bounds[0, j], -bounds[1, j], 0.0)
            upper += max(-bounds[0, j], bounds[1, j])
            absolute += sums[0, j] + sums[0, columns + j]
        gaps[g] = -math.inf
        if lower > 0:
            # τ/(1 + τ) in place of τ makes up for dividing by the estimated density.
            share = min(density / (sums[0, -1] * upper), 1 / absolute)
            gaps[g] = math.log(tau / (1 + tau) * lower * share)
