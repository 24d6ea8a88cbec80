"""Values that an instrument clipped at a limit.

They lie on a face, an edge or a corner of the data, which looks far denser than the cloud that they
came from. So the density is estimated with each put back at a random place beyond the limit.
"""

import numpy as np

from .._types import Array


def unclipped(points: Array, k: int) -> Array | None:
    """None if no column has a pile at a limit. ``k`` points make a pile."""
    restored = None
    for j, values in enumerate(points.T):
        for outwards, limit in (-1, values.min()), (1, values.max()):
            clipped = np.flatnonzero(values == limit)
            if not k <= len(clipped) < len(values) - k:
                continue
            depths = np.abs(values[values != limit] - limit)
            nearest = np.sort(np.partition(depths, k)[: k + 1])
            # A pile beyond a gap, or one of a few whole numbers, is a value in its own right.
            if 2 * nearest[0] > nearest[k] or len(np.unique(nearest)) <= k // 2:
                continue
            # A half-normal tail, whose density at the limit continues that inside.
            count = min(len(depths) - 1, max(k, len(clipped) // 4))
            per_unit = count / np.partition(depths, count)[count]
            spread = np.sqrt(2 / np.pi) * len(clipped) / per_unit
            draws = np.abs(np.random.default_rng([j, outwards + 1]).normal(size=len(clipped)))
            restored = points.copy() if restored is None else restored
            restored[clipped, j] += outwards * spread * draws
    return restored
