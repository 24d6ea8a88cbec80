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

_SPACING, _N_CONTOURS = 0.1, 128  # of the log bandwidth, between the contours that are tried
_LEAST_STEP = np.log(2.4)  # The more of the cluster a contour holds, the higher it must be.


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
    contours = np.minimum(wider_than_peak / _SPACING, _N_CONTOURS - 1).astype(np.int64)
    cells, shape = clusters * np.int64(_N_CONTOURS) + contours, (len(peaks), _N_CONTOURS)
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    n_inside = counts.cumsum(axis=1)
    middles = (np.arange(_N_CONTOURS) + 0.5) * _SPACING
    mean_inside = (counts * middles).cumsum(axis=1) / np.maximum(n_inside, 1)
    steps = middles + _SPACING / 2 - mean_inside
    shares = n_inside / n_inside[:, -1:]
    # A peaked hump's bandwidth does grow from its core, and on a line it grows fastest.
    excess = steps - _LEAST_STEP * max(1, 2 / density.dimension) - shares
    excess[(n_inside < density.indices.shape[1]) | (shares > 0.5)] = 0
    return contours <= np.where(excess.max(axis=1) > 0, excess.argmax(axis=1), -1)[clusters]
