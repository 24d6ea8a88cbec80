"""CUDA kernels. Each is made for a number of columns, so that its arrays stay in registers."""

import functools
import math
from typing import Any

import numba
import numpy as np
from numba import cuda

from .._types import Array
from .sums import FLAT, WINDOW

THREADS = 128
MOST_COLUMNS = 1024


def layout(columns: int) -> tuple[int, int]:
    """How many threads share a query, and how many of its columns each holds."""
    sharers = 1 << (-(-columns // 16) - 1).bit_length()
    return sharers, -(-columns // sharers)


def _tile(columns: int) -> int:
    """Rows that fit in shared memory."""
    return max(1, min(16, 1024 // columns))


@functools.cache
def pair_sums(columns: int, dtype: type, profile: int) -> Any:
    """A kernel for Σ w·K·(x - q), Σ w·K, Σ w·K·d² and the exponent that they are scaled by.

    Coordinates are [row, 2, column], a value and its rounding error, whose differences are good
    to 48 bits in float32. The grid's second axis cuts up the points; each cut has its own results.
    """
    flat = profile == FLAT
    (sharers, own), real = layout(columns), numba.from_dtype(np.dtype(dtype))
    width = sharers * own
    tile, zero, half, edge = _tile(width), dtype(0), dtype(0.5), dtype(WINDOW)

    def kernel(queries: Array, points: Array, weights: Array, results: Array) -> None:
        shared = cuda.shared.array((tile, 2, width), real)
        shares = cuda.shared.array((tile, THREADS), real)
        query, run = cuda.local.array((2, own), real), cuda.local.array(own, real)
        moments = cuda.local.array(own, numba.float64)
        thread = cuda.threadIdx.x
        q, mine = (cuda.blockIdx.x * THREADS + thread) // sharers, thread % sharers
        for j in range(own):
            row = min(q, queries.shape[0] - 1)
            query[0, j], query[1, j] = (
                queries[row, 0, j * sharers + mine],
                queries[row, 1, j * sharers + mine],
            )
            moments[j] = 0.0
        mass, squares, nearest = 0.0, 0.0, zero if flat else dtype(math.inf)
        for first in range(cuda.blockIdx.y * tile, points.shape[0], cuda.gridDim.y * tile):
            count = min(tile, points.shape[0] - first)
            cuda.syncthreads()
            for i in range(thread, count * 2 * width, THREADS):
                p, part, j = i // (2 * width), i // width % 2, i % width
                shared[p, part, j] = points[first + p, part, j]
            cuda.syncthreads()
            for p in range(count):
                square = zero
                for j in range(own):
                    c = j * sharers + mine
                    offset = (shared[p, 0, c] - query[0, j]) + (shared[p, 1, c] - query[1, j])
                    square += offset * offset
                shares[p, thread] = square
            cuda.syncthreads()
            for j in range(own):
                run[j] = zero
            run_mass = run_squares = zero
            for p in range(count):
                square = zero
                for k in range(sharers):
                    square += shares[p, thread - mine + k]
                if flat:
                    value = weights[first + p] if square < edge else zero
                else:
                    if square < nearest:  # Sums are relative to the nearest point so far.
                        shrink, nearest = math.exp(half * (square - nearest)), square
                        mass, run_mass = mass * shrink, run_mass * dtype(shrink)
                        for j in range(own):
                            moments[j], run[j] = moments[j] * shrink, run[j] * shrink
                    value = weights[first + p] * dtype(math.exp(half * (nearest - square)))
                run_mass += value
                run_squares += value * square if flat else zero
                for j in range(own):
                    c = j * sharers + mine
                    run[j] += value * (
                        (shared[p, 0, c] - query[0, j]) + (shared[p, 1, c] - query[1, j])
                    )
            mass, squares = mass + run_mass, squares + run_squares
            for j in range(own):
                moments[j] += run[j]
        if q < queries.shape[0]:
            for j in range(own):
                results[cuda.blockIdx.y, q, j * sharers + mine] = moments[j]
            if mine == 0:
                out = results[cuda.blockIdx.y, q]
                out[width], out[width + 1], out[width + 2] = mass, squares, -0.5 * nearest

    return cuda.jit(kernel)


@functools.cache
def wave_sums(columns: int, dtype: type) -> Any:
    """A kernel for sums of waves, which both makes a sketch and evaluates it.

    For each row a of ``left``, over the rows b of ``right`` with their amplitude and phase last, it
    gives -Σ amplitude·sin(a·b - phase)·b, and then Σ amplitude·cos and Σ amplitude·sin.
    """
    real, width, zero = numba.from_dtype(np.dtype(dtype)), columns + 2, dtype(0)
    tile = max(1, min(64, 4096 // width))

    def kernel(left: Array, right: Array, results: Array) -> None:
        shared, own = cuda.shared.array((tile, width), real), cuda.local.array(columns, real)
        run, totals = cuda.local.array(width, real), cuda.local.array(width, numba.float64)
        row = cuda.blockIdx.x * THREADS + cuda.threadIdx.x
        for j in range(columns):
            own[j] = left[min(row, left.shape[0] - 1), j]
        for j in range(width):
            totals[j] = 0.0
        for first in range(cuda.blockIdx.y * tile, right.shape[0], cuda.gridDim.y * tile):
            count = min(tile, right.shape[0] - first)
            cuda.syncthreads()
            for i in range(cuda.threadIdx.x, count * width, THREADS):
                shared[i // width, i % width] = right[first + i // width, i % width]
            cuda.syncthreads()
            for j in range(width):
                run[j] = zero
            for p in range(count):
                angle = -shared[p, columns + 1]
                for j in range(columns):
                    angle += own[j] * shared[p, j]
                sine = shared[p, columns] * math.sin(angle)
                for j in range(columns):
                    run[j] -= sine * shared[p, j]
                run[columns] += shared[p, columns] * math.cos(angle)
                run[columns + 1] += sine
            for j in range(width):
                totals[j] += run[j]
        for j in range(width if row < left.shape[0] else 0):
            results[cuda.blockIdx.y, row, j] = totals[j]

    return cuda.jit(kernel)
