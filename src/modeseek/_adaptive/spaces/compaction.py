"""Whether many wide rows may be kept in eight bits, and searched along a few principal axes.

They may if, in a sample, that finds nearly all the neighbours that the plain search does.
"""

import numpy as np

from ..._spatial.compact_points import CompactPoints
from ..._spatial.neighbour_search import InvertedFile, NeighbourIndex, build_index
from ..._types import Array
from ..graph import N_NEIGHBORS

FEWEST_POINTS, FEWEST_COLUMNS = 30_000, 64  # With fewer, the trial costs much of what it may save.
SAMPLE = 12_000  # points
_LEAST_RECALL = 0.95  # of each point's nearer half of the neighbours, whose links weigh the most
_FIRST_VARIANCE = 0.7  # The first trial has the axes that hold this share.
_AXES_SAMPLE, _PROBES = 1500, 300


def empty_compact_points(sample: Array, n_points: int, threads: int) -> CompactPoints | None:
    """Room for all points, or None if this float32 sample of them loses too many neighbours."""
    mean = np.median(sample[:_AXES_SAMPLE], axis=0)
    _, singular, axes = np.linalg.svd(sample[:_AXES_SAMPLE] - mean, full_matrices=False)
    variances = np.square(singular, dtype=float).cumsum()
    needed = int(np.searchsorted(variances, _FIRST_VARIANCE * variances[-1])) + 1
    n_axes = -(-needed // 8) * 8
    if 2 * n_axes > len(axes):
        return None

    def neighbours(index: NeighbourIndex, k: int) -> Array:
        return index.order[index.query(sample[:_PROBES], k + 1, threads).indices[:, 1:]]

    nearest = neighbours(InvertedFile(sample, len(sample), threads), N_NEIGHBORS // 2)
    while 2 * n_axes <= len(axes):
        trial = CompactPoints.empty(len(sample), mean, axes[:n_axes].copy())
        trial[:] = sample
        found = neighbours(build_index(trial, threads), N_NEIGHBORS)
        if (nearest[:, :, None] == found[:, None]).any(axis=2).mean() >= _LEAST_RECALL:
            return CompactPoints.empty(n_points, mean, trial.axes)
        n_axes = -(-3 * n_axes // 16) * 8
    return None
