"""Points in eight bits a column: a point is the mean, plus its step times its row of codes."""

import numpy as np

from .._types import Array
from .elementary import maximum
from .jit import loop
from .nearest_k import insert
from .simd import LANES, item, lane, like, load, prefetch, total, zeros

_LARGEST_CODE = 127
_CACHE_LINE = 64


@loop
def encode(points: Array, mean: Array, codes: Array, steps: Array) -> None:
    columns = points.shape[1]
    whole = columns // LANES * LANES
    for i in range(len(points)):
        sizes, largest = zeros(points, LANES), np.float32(1e-30)
        for j in range(0, whole, LANES):
            offsets = load(points, i * columns + j, LANES) - load(mean, j, LANES)
            sizes = maximum(sizes, maximum(offsets, 0.0 - offsets))
        for j in range(LANES):
            largest = max(largest, lane(sizes, j))
        for j in range(whole, columns):
            largest = max(largest, abs(points[i, j] - mean[j]))
        steps[i] = largest / _LARGEST_CODE
        per_step, row, row_codes = np.float32(1) / steps[i], points[i], codes[i]
        for j in range(columns):
            row_codes[j] = np.int32(np.rint((row[j] - mean[j]) * per_step))


@loop
def check_candidates(
    queries: Array,
    own: Array,
    k: int,
    candidates: Array,
    order: Array,
    codes: Array,
    steps: Array,
    best: Array,
) -> None:
    """Keep each query's nearest candidates, which are places in ``order``, as ``nearest_k`` does.

    The queries are relative to the mean.
    """
    columns = queries.shape[1]
    whole = columns // LANES * LANES
    for q in range(len(queries)):
        ahead = min(q + 1, len(queries) - 1)
        for c in range(candidates.shape[1]):
            coming = item(order, candidates[ahead, c])
            prefetch(steps, coming)
            for j in range(0, columns + _CACHE_LINE - 1, _CACHE_LINE):
                prefetch(codes, coming * columns + j)
            place = candidates[q, c]
            if place == own[q]:
                continue
            point, squares = order[place], zeros(queries, LANES)
            for j in range(0, whole, LANES):
                code = like(squares, load(codes, point * columns + j, LANES))
                offsets = load(queries, q * columns + j, LANES) - code * item(steps, point)
                squares += offsets * offsets
            square = total(squares)
            for j in range(whole, columns):
                square += (queries[q, j] - codes[point, j] * steps[point]) ** 2
            if square < best[q, k]:
                insert(best, q, square, place)
