"""The Gaussian kernel's partitions at rising bandwidths, by following the modes.

Only at the narrowest bandwidth does every row climb. Each wider one starts from the modes of the
last, so clusters merge and never split, and a level costs about as much as it has clusters.
"""

from collections.abc import Iterator

import numpy as np

from ..._loops import window_climb
from ..._loops.neighbours import WIDE
from ..._spatial.kd_tree import build_tree
from ..._support.arrays import static_n_features
from ..._support.tallies import best_of_each
from ..._support.threads import chunks, run
from ..._types import Array
from ..merge import join_nearby

_LIGHTEST = 1e-12  # share of the weight; float32 would lose the density of a lighter row
_MOST_STEPS = 300
_PATHS_PER_TASK = 256
_MOST_WITHOUT_A_TREE = 1000  # points. It would save a millisecond, and takes a second to compile.


def follow_modes(
    points: Array, weights: Array, bandwidths: Array, radius: float | None, threads: int
) -> Iterator[Array]:
    """The points' labels at each of these rising bandwidths. They may lie on a sphere."""
    is_small = len(points) <= _MOST_WITHOUT_A_TREE
    tree = None if is_small else build_tree(points, WIDE, split_at_gaps=False)
    order = np.arange(len(points)) if tree is None else tree.order
    shares = np.maximum(weights[order] / weights.sum(), _LIGHTEST)
    table = window_climb.padded_table(points[order], shares)

    width = static_n_features(points)

    def climb(starts: Array, density: Array, bandwidth: float) -> None:
        def task(some: slice) -> None:
            search = tree and (tree.nodes, np.empty(len(tree.nodes.child) + 1, np.intp))
            work = window_climb.window(table)
            window_climb.climb(
                table,
                width,
                search,
                bandwidth,
                radius,
                _MOST_STEPS,
                work,
                starts[some],
                density[some],
            )

        size = min(-(-len(starts) // threads), _PATHS_PER_TASK)
        run(task, chunks(len(starts), size), threads)

    # A row's own weight, or a mode's density at a narrower bandwidth, bounds its density below.
    modes, density, labels = points[order], shares, np.argsort(order)
    for bandwidth in bandwidths:
        if len(modes) > 1:
            climb(modes, density, bandwidth)
            groups = join_nearby(modes / bandwidth)
            peaks = best_of_each(groups, density)
            modes, density, labels = modes[peaks], density[peaks], groups[labels]
        yield labels
