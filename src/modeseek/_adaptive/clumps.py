"""Dense clumps in a sparse field, such as a star cluster among field stars.

The density does not dip around a clump, and its basin takes in part of the field, so no test of a
border finds it. What marks it is a step: a contour of the density, inside which the typical
bandwidth is a fraction of that on the contour. No smooth hump has such a step in its denser half.
"""

import numpy as np

from .._support.tallies import best_of_each
from .._types import Array
from .borders import components, group_graph
from .partition import Partition, common_refinement, parents

_STEP, _N_STEPS = 0.1, 128  # of the log bandwidth, between the contours that are tried


def with_clumps(partition: Partition) -> Partition:
    """Cut the clumps out of the clusters that are otherwise one hump."""
    density = partition.density
    inside = _inside_steps(partition) & partition.one_hump
    if not inside.any():
        return partition
    parts = common_refinement(partition.leaves, inside)
    groups, borders = group_graph(density, parts)
    is_inside, clusters = parents(parts, inside), parents(parts, partition.clusters)
    first, second = borders.first, borders.second
    joins = is_inside[first] & is_inside[second] & (clusters[first] == clusters[second])
    pieces = components(len(clusters), first[joins], second[joins])
    is_clump = is_inside & (np.bincount(pieces, groups.n_nodes)[pieces] >= density.indices.shape[1])
    clusters = common_refinement(clusters, np.where(is_clump, pieces + 1, 0))[parts]
    return partition._replace(
        clusters=clusters, leaves=common_refinement(clusters, partition.leaves)
    )


def _inside_steps(partition: Partition) -> Array:
    """Whether each node is inside the contour of its cluster with the highest step, if any."""
    density, clusters = partition.density, partition.clusters
    peaks = density.heights[best_of_each(clusters, density.heights)]
    wider_than_peak = (peaks[clusters] - density.heights) / density.dimension
    contours = np.minimum(wider_than_peak / _STEP, _N_STEPS - 1).astype(np.int64)
    cells, shape = clusters * np.int64(_N_STEPS) + contours, (len(peaks), _N_STEPS)
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    n_inside = counts.cumsum(axis=1)
    middles = (np.arange(_N_STEPS) + 0.5) * _STEP
    mean_inside = (counts * middles).cumsum(axis=1) / np.maximum(n_inside, 1)
    steps = middles + _STEP / 2 - mean_inside
    steps[(n_inside < density.indices.shape[1]) | (2 * n_inside > n_inside[:, -1:])] = 0
    # On a line the bandwidth is the density, and a skewed hump's may halve.
    least = np.log(2) * max(1, 2 / density.dimension)
    return contours <= np.where(steps.max(axis=1) > least, steps.argmax(axis=1), -1)[clusters]
