"""Small operations on arrays, and the forms in which the compiled loops take them."""

from typing import Any

import numpy as np

from .._types import Array

_NO_WEIGHTS = np.empty(0)
_SMALL_PRODUCT = 1 << 18  # multiplications


def lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("...j,...j->...", vectors, vectors))


def with_length(vectors: Array, length: float) -> Array:
    """The same directions, scaled to one length."""
    return vectors * (length / np.maximum(lengths(vectors), 1e-300))[:, None]


def bounding_box(rows: Array) -> Array:
    """The least and the greatest of each column. NumPy is slow down short rows, so they are
    first folded into long ones."""
    whole = len(rows) // 256 * 256
    if whole:
        folded = rows[:whole].reshape(whole // 256, 256, -1)
        rows = np.concatenate([folded.min(axis=0), folded.max(axis=0), rows[whole:]])
    return np.array([rows.min(axis=0), rows.max(axis=0)])


def enlarged(array: Array, length: int) -> Array:
    """A copy with zeros added along the first axis."""
    larger = np.zeros((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


def static_n_features(rows: Array) -> tuple[int, ...]:
    """A tuple with an entry for each column, up to four.

    A tuple's length is a constant to the compiler, which can then unroll loops over few columns.
    """
    return (0,) * min(rows.shape[1], 4)


def weights_for_loop(weights: Array | None, rows: slice = slice(None)) -> Array:
    """Some rows' weights. To a loop, an empty array means that every weight is 1."""
    return _NO_WEIGHTS if weights is None else weights[rows]


def without_zero_weights(rows: Array, weights: Array | None) -> tuple[Array, Array | None]:
    if weights is None or weights.all():
        return rows, weights
    return np.compress(weights > 0, rows, axis=0), weights[weights > 0]


def writable(state: Any) -> Any:
    """The same state, with copies of any read-only arrays. The compiled loops refuse those, and
    joblib and Dask hand them over."""
    if isinstance(state, np.ndarray):
        return np.require(state, requirements=["W", "A", "E"])
    if isinstance(state, dict):
        return {name: writable(value) for name, value in state.items()}
    return [writable(value) for value in state] if isinstance(state, list) else state


def product(left: Array, right: Array) -> Array:
    """``left @ right`` on the calling thread. BLAS ignores ``n_jobs``, but starts no threads for
    products as small as these blocks."""
    block = max(_SMALL_PRODUCT // max(right.size, 1), 1)
    whole = len(left) // block * block
    result = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    blocks = left[:whole].reshape(whole // block, block, left.shape[1])
    np.matmul(blocks, right, out=result[:whole].reshape(len(blocks), block, right.shape[1]))
    np.matmul(left[whole:], right, out=result[whole:])
    return result
