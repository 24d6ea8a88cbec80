"""Matrix products in float32, on the calling thread."""

import numpy as np

from .._loops import products
from .._loops.simd import LANES, aligned
from .._support.arrays import enlarged
from .._types import Array


class Products:
    """Of any rows with a few fixed vectors."""

    def __init__(self, vectors: Array) -> None:
        self._count, n_blocks = len(vectors), -(-len(vectors) // LANES)
        padded = enlarged(vectors, n_blocks * LANES)
        self._blocks = aligned((n_blocks, vectors.shape[1], LANES), np.float32)
        self._blocks[:] = padded.reshape(n_blocks, LANES, -1).swapaxes(1, 2)

    def of(self, rows: Array) -> Array:
        """[row, vector]."""
        padded = enlarged(np.asarray(rows, np.float32), len(rows) + 4 - len(rows) % 4)
        out = np.empty((len(self._blocks), len(padded), LANES), np.float32)
        products.by_blocks(padded, self._blocks, out)
        return np.hstack(list(out))[: len(rows), : self._count]
