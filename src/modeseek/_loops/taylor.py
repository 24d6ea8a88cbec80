"""The improved fast Gauss transform: exp(a·b) as a Taylor series about each cluster's centre."""

import math
from typing import NamedTuple

from .._types import Array
from .jit import inline, loop


class TaylorSeries(NamedTuple):
    # Monomials by degree. Each is an earlier one times a coordinate, over that coordinate's power.
    parents: Array
    columns: Array
    powers: Array
    centres: Array  # [cluster, column]
    radii: Array
    masses: Array
    orders: Array
    starts: Array  # of each cluster's rows of ``coefficients``
    coefficients: Array  # [term, column + 1]: for Σ w·K·(x - centre), and last for Σ w·K


@loop
def add_centre(points: Array, centre: int, cluster: int, squares: Array, clusters: Array) -> int:
    """One round of farthest-point clustering. Return the point that is now the farthest."""
    farthest = 0
    for i in range(len(points)):
        square = 0.0
        for j in range(points.shape[1]):
            square += (points[i, j] - points[centre, j]) ** 2
        if square < squares[i]:
            squares[i], clusters[i] = square, cluster
        if squares[i] > squares[farthest]:
            farthest = i
    return farthest


@inline
def _offset(rows: Array, i: int, centres: Array, cluster: int, offset: Array) -> float:
    square = 0.0
    for j in range(rows.shape[1]):
        offset[j] = rows[i, j] - centres[cluster, j]
        square += offset[j] ** 2
    return square


@loop
def expand(
    points: Array,
    weights: Array,
    clusters: Array,
    series: TaylorSeries,
    offset: Array,
    terms: Array,
) -> None:
    """Add the points to their clusters' coefficients."""
    for i in range(len(points)):
        cluster = clusters[i]
        terms[0] = weights[i] * math.exp(-0.5 * _offset(points, i, series.centres, cluster, offset))
        offset[-1], start = 1.0, series.starts[cluster]
        for t in range(series.starts[cluster + 1] - start):
            if t:
                terms[t] = terms[series.parents[t]] * offset[series.columns[t]] / series.powers[t]
            for j in range(len(offset)):
                series.coefficients[start + t, j] += terms[t] * offset[j]


@loop
def evaluate(
    queries: Array, series: TaylorSeries, cutoff: float, offset: Array, terms: Array, sums: Array
) -> None:
    """Add to ``sums`` Σ w·K·(x - q), then Σ w·K, then bounds on the errors of both."""
    columns = queries.shape[1]
    for q in range(len(queries)):
        for cluster in range(len(series.centres)):
            square, radius = (
                _offset(queries, q, series.centres, cluster, offset),
                series.radii[cluster],
            )
            if square > (2 * cutoff + radius) ** 2:
                continue
            distance = math.sqrt(square)
            error = series.masses[cluster] * math.exp(-0.5 * max(distance - radius, 0.0) ** 2)
            if distance <= cutoff + radius:
                for k in range(series.orders[cluster]):
                    error *= distance * radius / (k + 1)
                start, count = (
                    series.starts[cluster],
                    series.starts[cluster + 1] - series.starts[cluster],
                )
                terms[0] = math.exp(-0.5 * square)
                for t in range(1, count):
                    terms[t] = terms[series.parents[t]] * offset[series.columns[t]]
                for j in range(columns + 1):
                    value = 0.0
                    for t in range(count):
                        value += terms[t] * series.coefficients[start + t, j]
                    sums[q, j] += value
                for j in range(columns):
                    sums[q, j] -= value * offset[j]
            sums[q, columns + 1] += error * (distance + radius)
            sums[q, columns + 2] += error
