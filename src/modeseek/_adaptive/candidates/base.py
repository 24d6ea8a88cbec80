"""What every candidate has."""

from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

from ..._types import Array


class Family(IntEnum):
    COMMUNITIES = 0
    NARROW_BORDERS = 1
    DEEP_BORDERS = 2
    POOLED = 3
    K_MEANS = 4
    OWN_COVARIANCES = 5
    FLAT_AXES = 6
    CONTOURS = 7


class Candidate(NamedTuple):
    """Clusters are numbered from 0, alike in both arrays. Either may lack some."""

    of_cells: Array
    of_sample: Array
    n_clusters: int
    of_nodes: Callable[[], Array]  # It takes a pass over all nodes.
    level: float = 0.0  # the log resolution, or the height of the next merge, where it has one
    lifetime: float = 0.0  # the range of levels that give it
