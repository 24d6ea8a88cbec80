"""From a graph to its clusters: candidates, their features, and the judge's choice."""

from typing import NamedTuple

import numpy as np

from .._support.tallies import renumbered
from .._types import Array
from .candidates.pool import Pool
from .features import describe
from .judge import trained_judge

# Of the gate's probability of one mode: above the first the clusters are called weak, and above
# the second there are none.
DOUBTFUL, SURE = 0.3, 0.85


class Choice(NamedTuple):
    clusters: Array  # of the nodes, numbered from 0
    one_hump: float  # a probability
    confidence: float = 1.0


def choose(pool: Pool, are_tight: bool) -> Choice:
    """Nodes that stand for tight groups of rows, and form no clusters, are the clusters."""
    one_hump, nodes = 1.0, np.arange(len(pool.graph), dtype=np.int32)
    if pool.candidates:
        best, one_hump, confidence = trained_judge()(*describe(pool))
        if one_hump <= SURE:
            return Choice(renumbered(pool.candidates[best].of_nodes()), one_hump, confidence)
    return Choice(nodes, 0.0) if are_tight else Choice(0 * nodes, one_hump, 0.0)
