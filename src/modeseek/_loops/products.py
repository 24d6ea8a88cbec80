"""A small matrix times a stack of vectors, with the sums held in registers."""

from .._types import Array
from .jit import inline, loop
from .simd import AVX512, LANES, Vec, item, load, store, zeros

Four = tuple[Vec, Vec, Vec, Vec]


@inline
def store_four(vectors: Array, first: int, four: Four) -> None:
    store(vectors, first * LANES, four[0])
    store(vectors, (first + 1) * LANES, four[1])
    store(vectors, (first + 2) * LANES, four[2])
    store(vectors, (first + 3) * LANES, four[3])


@inline
def _add(sums: Four, x: Vec, matrix: Array, at: int, down: int) -> Four:
    a, b = sums[0] + x * item(matrix, at), sums[1] + x * item(matrix, at + down)
    c, d = sums[2] + x * item(matrix, at + 2 * down), sums[3] + x * item(matrix, at + 3 * down)
    return a, b, c, d


@inline
def multiply(
    out: Array, rows: int, matrix: Array, down: int, across: int, vectors: Array, count: int
) -> None:
    """out[i] = Σ matrix[i·down + k·across] · vectors[k], with ``rows`` rounded up to fours."""
    zero, i = zeros(out, LANES), 0
    while AVX512 and out.itemsize == 4 and i + 4 < rows:  # Only then do eight sums fit.
        upper = lower = (zero, zero, zero, zero)
        for k in range(count):
            x, at = load(vectors, k * LANES, LANES), i * down + k * across
            upper, lower = (
                _add(upper, x, matrix, at, down),
                _add(lower, x, matrix, at + 4 * down, down),
            )
        store_four(out, i, upper)
        store_four(out, i + 4, lower)
        i += 8
    for first in range(i, rows, 4):
        sums = (zero, zero, zero, zero)
        for k in range(count):
            sums = _add(
                sums, load(vectors, k * LANES, LANES), matrix, first * down + k * across, down
            )
        store_four(out, first, sums)


@loop
def by_blocks(rows: Array, blocks: Array, out: Array) -> None:
    """``blocks`` is [block, column, lane] and ``out`` [block, row, lane]. Rows come in fours."""
    for block in range(len(blocks)):
        multiply(out[block], len(rows), rows, rows.shape[1], 1, blocks[block], rows.shape[1])
