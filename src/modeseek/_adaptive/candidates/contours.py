"""Candidates from a contour of the density: each dense core is a cluster, and so is all the rest.

They suit a dense group on a background, such as a star cluster or a tight class among others.
"""

import numpy as np

from ..._support.tallies import renumbered
from ..._types import Array
from ..borders import LEAST_CUT, components
from ..cells import Cells
from .base import Candidate


def contours(cells: Cells, heights: Array, sample_nodes: Array) -> list[Candidate]:
    ordered = np.sort(heights)[:: 1 + len(heights) // 20_000]
    return [_at(level, cells, heights, sample_nodes) for level in _levels(ordered)]


def _levels(ordered: Array) -> list[float]:
    """Where the log densities fall best into two classes, by Otsu's rule and, for a small dense
    class, by Kittler and Illingworth's."""
    n_rows = len(ordered)
    if n_rows < 40:
        return []
    centred, below = ordered - ordered.mean(), np.arange(1, n_rows)
    sizes = np.array([below, n_rows - below])
    running = (np.cumsum(centred**power) for power in (1, 2))
    means, squares = (np.array([sums[:-1], sums[-1] - sums[:-1]]) / sizes for sums in running)
    variances = np.maximum(squares - means**2, 0) + 1e-3 * centred.var() + 1e-12
    otsu = (sizes * variances).sum(axis=0).argmin()
    errors = (sizes * (np.log(variances) - 2 * np.log(sizes))).sum(axis=0)
    kittler = n_rows // 2 + errors[n_rows // 2 : -8].argmin()
    # Each level lies halfway between its classes' medians.
    return [float(ordered[[n // 2, (n + n_rows) // 2]].mean()) for n in sorted({otsu, kittler})]


def _at(level: float, cells: Cells, heights: Array, sample_nodes: Array) -> Candidate:
    borders, reaches = cells.borders, heights[cells.peaks] > level
    joins = reaches[borders.first] & reaches[borders.second] & (borders.cut > LEAST_CUT)
    cores = components(len(reaches), borders.first[joins], borders.second[joins])
    is_mostly_inside = cells.groups.height / cells.groups.mass + heights.max() > level
    is_core = np.bincount(cores, cells.groups.mass * is_mostly_inside)[cores] >= 10
    numbers = renumbered(np.r_[0, (cores + 1) * is_core])[1:]  # The rest is 0.

    def labels_of(nodes: Array | slice = slice(None)) -> Array:
        return numbers[cells.labels[nodes]] * (heights[nodes] > level)

    count = int(numbers.max()) + 1
    return Candidate(numbers * is_mostly_inside, labels_of(sample_nodes), count, labels_of)
