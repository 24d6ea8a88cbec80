"""Random Fourier features, fused so that no matrix of points by features exists.

Frequencies and phases are in whole turns. The sketch of the density is a sum of waves,
ĝ(x) = Σ amplitude · cos(frequency · x - phase). The arithmetic has the frequencies' precision.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .elementary import sine_and_cosine
from .hashing import mix
from .jit import inline, loop
from .simd import LANES, Vec, aligned, item, lane, like, load, store, zeros

_LIMIT = 1e30  # Phases are noise long before this; it only keeps them finite in float32.
_RUN = 64  # Terms added in the working precision before they go into float64.


class Waves(NamedTuple):
    frequencies: Array  # [feature, column]
    phases: Array
    amplitudes: Array


class StepParams(NamedTuple):
    """The constants of one step of Algorithm 1."""

    probe: Array  # μ along each column; empty for the analytic gradient
    rate: Array  # what multiplies the gradient, or the difference of densities
    floor: float  # the least density to divide by; -inf for none
    cap: float  # the longest step
    normals: Array  # evenly spaced quantiles of the normal distribution
    salt: np.uint64  # differs between steps and between seeds


@loop
def encode(points: Array, weights: Array, by_column: Array, run: Array, sums: Array) -> None:
    """Add Σ w·cos and Σ w·sin of each feature's angle to ``sums`` [2, feature].

    ``by_column`` is [column, feature], padded to whole vectors, and ``run`` is [_RUN, column + 1].
    """
    columns, features = by_column.shape
    for first in range(0, len(points), _RUN):
        count = min(_RUN, len(points) - first)
        for i in range(count):
            for j in range(columns):
                run[i, j] = min(max(points[first + i, j], -_LIMIT), _LIMIT)
            run[i, columns] = weights[first + i] if len(weights) else 1.0
        for k in range(0, features, LANES):
            real = imaginary = zero = zeros(by_column, LANES)
            for i in range(count):
                angle, row = zero, i * (columns + 1)
                for j in range(columns):
                    angle += load(by_column, j * features + k, LANES) * item(run, row + j)
                sine, cosine = sine_and_cosine(angle)
                weight = item(run, row + columns)
                real, imaginary = real + cosine * weight, imaginary + sine * weight
            store(sums, k, load(sums, k, LANES) + real)
            store(sums, features + k, load(sums, features + k, LANES) + imaginary)


def run_scratch(columns: int, dtype: type) -> Array:
    return np.empty((_RUN, columns + 1), dtype)


def lane_scratch(columns: int, dtype: type) -> Array:
    return aligned((3, columns, LANES), dtype)


@inline
def _transpose(points: Array, first: int, lanes: Array) -> int:
    count = min(LANES, len(points) - first)
    for i in range(count):
        for j in range(points.shape[1]):
            lanes[j, i] = min(max(points[first + i, j], -_LIMIT), _LIMIT)
    return count


@inline
def _angle(waves: Waves, k: int, lanes: Array, start: float) -> Vec:
    columns = len(lanes)
    angle = load(lanes, 0, LANES) * item(waves.frequencies, k * columns) + start
    for j in range(1, columns):
        angle += load(lanes, j * LANES, LANES) * item(waves.frequencies, k * columns + j)
    return angle


@inline
def _value_and_gradient(waves: Waves, lanes: Array, gradient: Array) -> Vec:
    columns = len(lanes)
    value = zeros(lanes, LANES)
    for j in range(columns):
        store(gradient, j * LANES, value)
    for k in range(len(waves.phases)):
        sine, cosine = sine_and_cosine(_angle(waves, k, lanes, -item(waves.phases, k)))
        value += cosine * item(waves.amplitudes, k)
        sine = sine * item(waves.amplitudes, k) * (-2 * math.pi)
        for j in range(columns):
            term = sine * item(waves.frequencies, k * columns + j)
            store(gradient, j * LANES, load(gradient, j * LANES, LANES) + term)
    return value


@inline
def _value_and_difference(waves: Waves, lanes: Array, half_probe: Array) -> tuple[Vec, Vec]:
    """ĝ(x) and ĝ(x + probe) - ĝ(x), the latter by the half-angle identity, which cannot cancel."""
    value = difference = zeros(lanes, LANES)
    for k in range(len(waves.phases)):
        sine, cosine = sine_and_cosine(_angle(waves, k, lanes, -item(waves.phases, k)))
        half_sine, half_cosine = sine_and_cosine(_angle(waves, k, half_probe, -0.0))
        amplitude = item(waves.amplitudes, k)
        value += cosine * amplitude
        difference += (sine * half_cosine + cosine * half_sine) * (half_sine * amplitude)
    return value, difference * -2.0


@loop
def evaluate(queries: Array, waves: Waves, scratch: Array, values: Array, gradients: Array) -> None:
    """ĝ and its gradient."""
    for first in range(0, len(queries), LANES):
        count = _transpose(queries, first, scratch[0])
        value = _value_and_gradient(waves, scratch[0], scratch[1])
        for i in range(count):
            values[first + i] = lane(value, i)
            for j in range(queries.shape[1]):
                gradients[first + i, j] = scratch[1, j, i]


@loop
def ascend(points: Array, keys: Array, waves: Waves, params: StepParams, scratch: Array) -> None:
    """Move each point by one step of equation 6, in place.

    A point's random direction comes from its key, so its path does not depend on the other rows,
    their order or the threads.
    """
    columns = points.shape[1]
    lanes, direction, half_probe = scratch[0], scratch[1], scratch[2]
    for first in range(0, len(points), LANES):
        count = _transpose(points, first, lanes)
        if len(params.probe):
            for i in range(count):
                state = keys[first + i] ^ params.salt
                for j in range(columns):
                    state = mix(state)
                    direction[j, i] = params.normals[state & np.uint64(len(params.normals) - 1)]
                    half_probe[j, i] = 0.5 * params.probe[j] * direction[j, i]
            value, difference = _value_and_difference(waves, lanes, half_probe)
        else:
            value = _value_and_gradient(waves, lanes, direction)
            difference = like(value, 1.0)
        for i in range(count):
            factor, length = lane(difference, i) / max(lane(value, i), params.floor), 0.0
            for j in range(columns):
                length += (factor * params.rate[j] * direction[j, i]) ** 2
            if length > params.cap**2:
                factor *= params.cap / math.sqrt(length)
            for j in range(columns if math.isfinite(factor) else 0):
                points[first + i, j] += factor * params.rate[j] * direction[j, i]
