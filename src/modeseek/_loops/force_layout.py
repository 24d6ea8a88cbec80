"""One step of a graph's layout in four columns of float32."""

import numpy as np

from .._types import Array
from .jit import loop
from .simd import item, load, store, total, zeros

COLUMNS = 4
SAMPLED = 16  # rows that repel each row in a step


@loop
def step(
    places: Array,
    first: int,
    edges: Array,
    linked: Array,
    links: Array,
    pool: Array,
    offsets: Array,
    repulsion: float,
    softness: float,
    rate: float,
    moved: Array,
) -> None:
    """Move the rows from ``first`` on, one for each of ``offsets``, and write them to ``moved``.

    A row takes a mean-shift step over its links, given as a CSR matrix, with the kernel
    1/(1 + d²). It is pushed away by ``SAMPLED`` rows of ``pool`` [column, row], from its offset on.
    """
    one, pitch = np.float32(1), pool.shape[1]
    for i in range(first, first + len(offsets)):
        here = load(places, COLUMNS * i, COLUMNS)
        pull, weight, degree = zeros(places, COLUMNS), np.float32(1e-30), np.float32(0)
        for e in range(edges[i], edges[i + 1]):
            towards = load(places, COLUMNS * np.intp(item(linked, e)), COLUMNS) - here
            kernel = item(links, e) / (one + total(towards * towards))
            pull += towards * kernel
            weight += kernel
            degree += item(links, e)

        at = offsets[i - first]
        dx = item(places, COLUMNS * i) - load(pool, at, SAMPLED)
        dy = item(places, COLUMNS * i + 1) - load(pool, pitch + at, SAMPLED)
        dz = item(places, COLUMNS * i + 2) - load(pool, 2 * pitch + at, SAMPLED)
        dw = item(places, COLUMNS * i + 3) - load(pool, 3 * pitch + at, SAMPLED)
        squares = dx * dx + dy * dy + dz * dz + dw * dw
        push = (
            rate
            * repulsion
            * degree
            / (weight * SAMPLED)
            / ((squares + one) * (squares + softness))
        )

        store(moved, COLUMNS * i, here + pull * (rate / weight))
        moved[i, 0] += total(dx * push)
        moved[i, 1] += total(dy * push)
        moved[i, 2] += total(dz * push)
        moved[i, 3] += total(dw * push)
