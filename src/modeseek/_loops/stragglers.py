"""Gaussian sums for so few queries that vectors of them would be mostly empty."""

import math

from .._types import Array
from .jit import loop
from .simd import item


@loop
def one_by_one(
    queries: Array,
    static_n_features: tuple[int, ...],
    points: Array,
    weights: Array,
    margin: float,
    steps: Array,
    logs: Array,
) -> None:
    """Fill zeros with the steps, and ``logs`` with log Σ w·K, for up to three columns.

    Points whose squared distance exceeds the least so far by ``margin`` are passed over.
    """
    columns = len(static_n_features)
    for q in range(len(queries)):
        least, mass = math.inf, 0.0
        for i in range(len(points)):
            square = 0.0
            for j in range(columns):
                offset = item(points, i * columns + j) - item(queries, q * columns + j)
                square += offset * offset
            if square > least + margin:
                continue
            rescale = 1.0
            if square < least:
                rescale, least = math.exp(0.5 * (square - least)), square
            kernel = math.exp(0.5 * (least - square)) * (weights[i] if len(weights) else 1.0)
            mass = mass * rescale + kernel
            for j in range(columns):
                steps[q, j] = steps[q, j] * rescale + kernel * (points[i, j] - queries[q, j])
        for j in range(columns):
            steps[q, j] /= mass
        logs[q] = math.log(mass) - 0.5 * least
