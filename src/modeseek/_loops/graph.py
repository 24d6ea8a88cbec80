"""The vote of each row's k nearest neighbours."""

import numpy as np

from .._types import Array
from .jit import loop
from .simd import item

_LEAST_OWN_VOTE = np.float32(1e-3)  # So a row that stands apart keeps its label.


@loop
def vote(
    indices: Array, links: Array, own: Array, labels: Array, tallies: Array, winners: Array
) -> None:
    """The label with the most weight around each row. Its ``own`` counts as its strongest link.

    ``tallies`` is zeros, one for each label.
    """
    for i in range(len(indices)):
        strongest, winner = _LEAST_OWN_VOTE, own[i]
        for a in range(indices.shape[1]):
            tallies[item(labels, indices[i, a])] += links[i, a]
            strongest = max(strongest, links[i, a])
        most = tallies[winner] + strongest
        for a in range(indices.shape[1]):
            label = item(labels, indices[i, a])
            if tallies[label] > most:
                winner, most = label, tallies[label]
            tallies[label] = 0
        winners[i] = winner
