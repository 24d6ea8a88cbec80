"""The Gaussian kernel's partitions at rising bandwidths, by following the modes.

Only at the narrowest bandwidth does every row climb. Each wider one starts from the modes of the
last, so clusters merge and never split, and a level costs about as much as it has clusters.
"""

from collections.abc import Iterator

import numpy as np

from .._loops import scale_space
from .._loops.neighbours import WIDE
from .._spatial.kd_tree import build_tree, single_leaf
from .._spatial.nearest import padded_by_column
from .._stages.merge import join_nearby
from .._support.tallies import best_of_each
from .._support.threads import chunks, run
from .._types import Array

_LIGHTEST = 1e-12  # share of the weight; float32 would lose the density of a lighter row
_PATHS_PER_TASK = 256
_MOST_WITHOUT_A_TREE = 1000  # points. It would save a millisecond, and takes a second to compile.


def follow_modes(
    points: Array, weights: Array, bandwidths: Array, radius: float | None, threads: int
) -> Iterator[Array]:
    """The points' labels at each of these rising bandwidths. They may lie on a sphere."""
    is_small = len(points) <= _MOST_WITHOUT_A_TREE
    tree = single_leaf(points) if is_small else build_tree(points, WIDE, split_at_gaps=False)
    shares = np.maximum(weights[tree.order] / weights.sum(), _LIGHTEST)
    padded_shares = np.pad(shares, (0, 2 * WIDE)).astype(np.float32)
    sources = scale_space.Points(tree.nodes, padded_by_column(tree.rows), padded_shares)

    def climb(starts: Array, density: Array, bandwidth: float) -> None:
        def task(some: slice) -> None:
            work = scale_space.window(sources)
            scale_space.climb(sources, bandwidth, radius or 0.0, work, starts[some], density[some])

        size = min(-(-len(starts) // threads), _PATHS_PER_TASK)
        run(task, chunks(len(starts), size), threads)

    # A row's own weight, or a mode's density at a narrower bandwidth, bounds its density below.
    modes, density, labels = tree.rows, shares, np.argsort(tree.order)
    for bandwidth in bandwidths:
        if len(modes) > 1:
            climb(modes, density, bandwidth)
            groups = join_nearby(modes / bandwidth)
            peaks = best_of_each(groups, density)
            modes, density, labels = modes[peaks], density[peaks], groups[labels]
        yield labels
