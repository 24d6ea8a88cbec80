"""Passes over a table. NumPy is slow at these when rows are short."""

from .._types import Array
from .jit import loop
from .simd import item


@loop
def rescale(
    rows: Array,
    static_n_features: tuple[int, ...],
    origin: Array,
    bandwidth: Array,
    limit: float,
    out: Array,
) -> bool:
    """(rows - origin) / bandwidth. Return whether every result is below ``limit`` in size."""
    within, columns = True, len(static_n_features) if len(static_n_features) <= 3 else len(origin)
    for i in range(len(rows)):
        for j in range(columns):
            x = out[i, j] = (item(rows, i * columns + j) - origin[j]) / bandwidth[j]
            within &= abs(x) < limit
    return within
