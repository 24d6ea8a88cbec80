"""Small statistics that several methods need."""

import numpy as np

from .._types import Array
from .arrays import product


def rounding_step(gaps: Array, share: float = 0.5) -> float:
    """The least gap between neighbouring values, if this share of the gaps equal it; else 0."""
    return float(gaps.min()) if len(gaps) and np.quantile(gaps, share) <= 1.01 * gaps.min() else 0.0


def adjusted_rand(in_both: Array, in_one: Array, in_other: Array) -> Array:
    """From the shares of all pairs of rows that two partitions keep together."""
    by_chance = in_one * in_other
    room = (in_one + in_other) / 2 - by_chance
    return np.divide(in_both - by_chance, room, np.ones_like(room), where=room > 1e-12)


def principal_axes(centred: Array, count: int) -> Array:
    """[column, axis]: up to 32, of float32 rows. In many columns, by power iteration."""
    basis, by_column = np.eye(min(centred.shape[1], 64), dtype=np.float32), centred.T.copy()
    if len(by_column) > len(basis):
        basis = by_column[:, :40]  # Rows make a start that turns with the columns.
        for _ in range(2):
            basis = _orthonormal(product(by_column, product(centred, basis)))
    along = product(centred, basis)
    axes = np.linalg.eigh(product(along.T, along).astype(float))[1][:, ::-1][:, :count]
    return product(basis, axes.astype(np.float32))


def _orthonormal(vectors: Array) -> Array:
    """Columns that span the same space. One that adds nothing becomes nearly zero."""
    vectors = vectors.astype(float)
    squares, axes = np.linalg.eigh(product(vectors.T, vectors))
    scales = np.sqrt(np.maximum(squares, 1e-12 * squares[-1] + 1e-300))
    return product(vectors, axes / scales).astype(np.float32)
