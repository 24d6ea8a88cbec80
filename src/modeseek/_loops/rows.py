"""Passes over a table. NumPy is slow at these when rows are short."""

from .jit import Array, loop


@loop
def rescale(rows: Array, origin: Array, bandwidth: Array, limit: float, out: Array) -> bool:
    """(rows - origin) / bandwidth. Return whether every result is below ``limit`` in size."""
    within = True
    for i in range(len(rows)):
        for j in range(len(origin)):
            x = out[i, j] = (rows[i, j] - origin[j]) / bandwidth[j]
            within &= abs(x) < limit
    return within
