"""The nearest neighbours of sparse rows, through an inverted index."""

import numpy as np

from .._types import Array
from .jit import loop
from .simd import item

Compressed = tuple[Array, Array, Array]  # SciPy's indptr, indices and data


@loop
def search(
    queries: Compressed,
    by_column: Compressed,
    half_norms: Array,
    own: Array,
    scores: Array,
    found: Array,
    best: Array,
) -> None:
    """For each query, the points with the highest x·q - ``half_norms``, in falling order.

    It passes over the point ``own[query]``. ``best`` starts as the score that a point must beat,
    and ``scores`` is room for one for each point.
    """
    (query_edges, columns, values), (column_edges, points, entries) = queries, by_column
    last = found.shape[1] - 1
    for q in range(len(found)):
        for i in range(len(scores)):
            scores[i] = -half_norms[i]
        for e in range(query_edges[q], query_edges[q + 1]):
            for f in range(column_edges[columns[e]], column_edges[columns[e] + 1]):
                scores[np.uintp(item(points, f))] += values[e] * item(entries, f)
        limit = best[q, last]
        for i in range(len(scores)):
            if scores[i] > limit and i != own[q]:
                at = last
                while at and best[q, at - 1] < scores[i]:
                    best[q, at], found[q, at] = best[q, at - 1], found[q, at - 1]
                    at -= 1
                best[q, at], found[q, at] = scores[i], i
                limit = best[q, last]
