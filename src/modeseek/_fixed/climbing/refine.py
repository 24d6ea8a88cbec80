"""From a stalled path to its mode.

A path also stalls on plateaus and saddles. So the mean-shift map is linearised, and the point
jumps to where T steps of the linear map lead: along an eigenvector with eigenvalue λ, the step
times (1 - λᵀ)/(1 - λ). Near a mode T is infinite, which is Newton's method; elsewhere T is as
large as a short jump allows, which follows the path that plain steps would take.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._support.arrays import lengths
from ..._support.threads import chunks
from ..._types import Array
from ..operator import MeanShiftOperator

Lookup = Callable[[Array], Array]  # from positions to their modes, or -1

_PROBE = 0.01  # for finite differences: large against rounding, small against the kernel
_JUMP = 0.25  # bandwidths; the linear map is trusted this far. No jump exceeds twice that.
_DIRECTIONS = 6  # With more columns, the Jacobian is estimated in only this many directions.
_SPARE_LANES, _FEW_POINTS = 32, 200
_NOISE = 2e-6  # A step this short may be only rounding.
_LEVEL = 2e-3  # An eigenvalue this close to 1 is treated as 1.
_HORIZONS = 3.0 ** np.arange(12)[:, None, None]  # the values of T that are tried


class RefinedModes(NamedTuple):
    positions: Array
    log_density: Array
    contraction: Array  # the Jacobian's largest eigenvalue: the rate of linear convergence
    converged: Array


def _linearise(operator: MeanShiftOperator, at: Array) -> tuple[Array, Array, Array, Array]:
    """Steps, log densities, an orthonormal basis [point, vector, column], and its Jacobian."""
    count, columns = at.shape
    # With few points, the probes fill spare SIMD lanes, so the whole Jacobian costs no more.
    if columns <= _DIRECTIONS or (columns < _SPARE_LANES and count <= _FEW_POINTS):
        offsets = _PROBE * np.eye(columns + 1, columns, -1)
        result = operator.sums((at[:, None] + offsets).reshape(-1, columns), precise=True)
        steps = result.steps.reshape(count, columns + 1, columns)
        jacobian = (steps[:, 1:] - steps[:, :1]) / _PROBE + np.eye(columns)
        basis = np.broadcast_to(np.eye(columns), jacobian.shape)
        return steps[:, 0], result.log_density[:: columns + 1], basis, jacobian

    # Lanczos iteration. It starts from the step, plus a small fixed vector in case that is zero.
    result = operator.sums(at, precise=True)
    basis, images = np.zeros((2, count, _DIRECTIONS, columns))
    vector = result.steps + 1e-6 * np.sin(np.arange(1.0, columns + 1) ** 2) / np.sqrt(columns)
    rows = np.arange(count)
    for k in range(_DIRECTIONS):
        unit = basis[rows, k] = vector / lengths(vector)[:, None]
        moved = operator.sums(at[rows] + _PROBE * unit, precise=True).steps
        vector = images[rows, k] = (moved - result.steps[rows]) / _PROBE + unit
        vector -= np.einsum("pk,pkj->pj", np.einsum("pkj,pj->pk", basis[rows], vector), basis[rows])
        # The residual becomes a new direction only if it could change a jump noticeably.
        more = lengths(vector) > 0.1 / np.sqrt(columns) * _JUMP
        rows, vector = rows[more], vector[more]
        if not len(rows):
            break
    return result.steps, result.log_density, basis, np.einsum("pkj,plj->pkl", basis, images)


def _jumps(steps: Array, basis: Array, jacobian: Array) -> tuple[Array, Array]:
    """Each point's jump along its linearised map, and that map's largest eigenvalue."""
    eigenvalues, vectors = np.linalg.eigh(0.5 * (jacobian + jacobian.transpose(0, 2, 1)))
    directions = np.einsum("pkl,pkj->plj", vectors, basis)
    components, largest = np.einsum("plj,pj->pl", directions, steps), eigenvalues[:, -1]
    gain = 1 / np.maximum(1 - eigenvalues, 1e-9)  # Newton's method
    # Where the density is flat to within rounding, there is nowhere to go.
    flat = (np.abs(eigenvalues - 1) < _LEVEL) & (np.abs(components) < _NOISE)
    gain[flat] = 1
    repelling = largest > 1 + _LEVEL
    if (limited := (lengths(gain * components) > _JUMP) | repelling).any():
        # Exactly on a saddle, leave it towards the side with the larger coordinates.
        on_saddle = repelling & (np.abs(components[:, -1]) < _NOISE)
        escape = directions[on_saddle, -1]
        side = np.sign(escape[np.arange(len(escape)), np.abs(escape).argmax(axis=1)])
        components[on_saddle, -1] = _NOISE * side
        gain[limited] = _limited_gain(eigenvalues[limited], components[limited], flat[limited])
    return steps + np.einsum("pl,plj->pj", (gain - 1) * components, directions), largest


def _limited_gain(eigenvalues: Array, components: Array, flat: Array) -> Array:
    """(1 - λᵀ)/(1 - λ) for each direction, at the T that makes the jump ``_JUMP`` long."""
    points, rate = np.arange(len(eigenvalues)), np.log(np.maximum(eigenvalues, 1e-9)) + 1e-12
    gain_by_horizon = np.expm1(np.minimum(_HORIZONS * rate, 50)) / np.expm1(rate)
    gain_by_horizon[:, flat] = 1
    longest = np.maximum((lengths(gain_by_horizon * components) <= _JUMP).sum(axis=0) - 1, 0)
    gain = gain_by_horizon[longest, points]
    # The next T overshoots the limit, so interpolate towards it.
    further = gain_by_horizon[np.minimum(longest + 1, len(_HORIZONS) - 1), points]
    near, far = lengths(gain * components), lengths(further * components)
    share = np.clip((_JUMP - near) / np.maximum(far - near, 1e-300), 0, 1)
    return gain + share[:, None] * (further - gain)


def refine_modes(
    operator: MeanShiftOperator,
    stalls: Array,
    tol: float,
    max_iter: int,
    known: Lookup | None = None,
) -> RefinedModes:
    """The modes of stalled paths. A path that leaves for a basin that is ``known`` stops there."""
    count, columns = stalls.shape
    result = RefinedModes(stalls.copy(), np.empty(count), np.ones(count), np.ones(count, bool))
    if not operator.problem.kernel.differentiable:  # Its steps reach a fixed point by themselves.
        return result._replace(log_density=operator.sums(stalls).log_density)
    close = min(max(tol / 4, 1e-5), 1e-3)
    for block in chunks(count, (1 << 18) // columns):
        rows, last = np.arange(block.start, block.stop), np.zeros((1, columns))
        jump_share = np.ones(len(rows))
        for _ in range(max(max_iter, 100)):
            at = result.positions[rows]
            steps, result.log_density[rows], basis, jacobian = _linearise(operator, at)
            jumps, result.contraction[rows] = _jumps(steps, basis, jacobian)
            # A jump that reverses has overshot a shallow mode, so halve the longest jump allowed.
            jump_share[np.einsum("pj,pj->p", jumps, np.broadcast_to(last, jumps.shape)) < 0] *= 0.5
            jumps *= np.minimum(1, jump_share * 2 * _JUMP / (lengths(jumps) + 1e-300))[:, None]
            moved = result.positions[rows] = at + jumps
            going = lengths(moved - at) > close
            if known and (far := lengths(moved - stalls[rows]) > _JUMP).any():
                going[far] &= known(moved[far]) < 0
            rows, last, jump_share = rows[going], jumps[going], jump_share[going]
            if not len(rows):
                break
        result.converged[rows] = False
    return result
