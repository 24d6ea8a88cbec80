"""Connected components of points that lie within a radius of each other."""

from .._types import Array
from .jit import inline, loop
from .simd import item
from .union_find import root


@inline
def _apart(low_a: Array, high_a: Array, a: int, low_b: Array, high_b: Array, b: int) -> bool:
    """Whether two boxes, or points, are a unit or more apart."""
    square, columns = 0.0, low_a.shape[1]
    for j in range(columns):
        above = item(low_a, a * columns + j) - item(high_b, b * columns + j)
        below = item(low_b, b * columns + j) - item(high_a, a * columns + j)
        square += above * above if above > 0 else below * below if below > 0 else 0.0
        if square >= 1:
            return True
    return False


@loop
def link(
    points: Array, edges: Array, low: Array, high: Array, axis: int, start: int, parents: Array
) -> int:
    """Join the cells that hold a pair of points less than a unit apart.

    Cell ``a`` has the points from ``edges[a]`` to ``edges[a + 1]``, all close together, in the box
    from ``low[a]`` to ``high[a]``; cells are sorted by their low edge along ``axis``. It works from
    cell ``start`` for a fraction of a second, and returns the next.
    """
    effort = 0
    for a in range(start, len(low)):
        if effort > 20_000_000:
            return a
        for b in range(a + 1, len(low)):
            if low[b, axis] - high[a, axis] >= 1:
                break
            effort += 1
            if _apart(low, high, a, low, high, b):
                continue
            first, second = root(parents, a), root(parents, b)
            for p in range(edges[a], edges[a + 1]):
                if first == second:
                    break
                if _apart(points, points, p, low, high, b):
                    continue
                for q in range(edges[b], edges[b + 1]):
                    effort += 1
                    if not _apart(points, points, p, points, points, q):
                        parents[max(first, second)] = first = second = min(first, second)
                        break
    for a in range(len(low)):
        parents[a] = root(parents, a)
    return len(low)
