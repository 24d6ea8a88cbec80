"""Passes over a graph in which every row has k links, to its nearest neighbours.

Each loop takes some rows of the [row, k] arrays, and looks their neighbours up in whole ones.
"""

import numpy as np

from .._types import Array
from .jit import loop
from .simd import item

_LEAST_OWN_VOTE = np.float32(1e-3)  # So a row that stands apart keeps its label.


@loop
def average(indices: Array, links: Array, own: Array, values: Array, means: Array) -> None:
    """The mean of each row's own value, with weight 1, and its neighbours'."""
    for i in range(len(indices)):
        summed, weight = own[i], 1.0
        for a in range(indices.shape[1]):
            summed += links[i, a] * item(values, indices[i, a])
            weight += links[i, a]
        means[i] = summed / weight


@loop
def uphill(
    first: int,
    indices: Array,
    links: Array,
    reach: int,
    weakest: float,
    density: Array,
    steps: Array,
) -> None:
    """Each row's best-linked denser neighbour among its nearest ``reach``, or the row itself."""
    for i in range(len(indices)):
        row = first + i
        steps[i], strongest = row, weakest
        for a in range(reach):
            j = indices[i, a]
            denser = density[j] > density[row] or (density[j] == density[row] and j < row)
            if denser and links[i, a] > strongest:
                steps[i], strongest = j, links[i, a]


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


@loop
def crossing_links(
    first: int,
    indices: Array,
    links: Array,
    labels: Array,
    density: Array,
    pairs: Array,
    sums: Array,
) -> int:
    """List the links between different labels, and return how many entries that took.

    An entry is a pair of labels, in one number, with four sums over its links: of the link, times
    the density at it, times that again, and of 1.
    """
    count = 0
    for i in range(len(indices)):
        row, start = first + i, count
        for a in range(indices.shape[1]):
            j = indices[i, a]
            if labels[j] != labels[row]:
                pair = np.int64(min(labels[j], labels[row])) << 32 | max(labels[j], labels[row])
                entry = start
                while entry < count and pairs[entry] != pair:
                    entry += 1
                if entry == count:
                    pairs[entry] = pair
                    sums[0, entry] = sums[1, entry] = sums[2, entry] = sums[3, entry] = 0
                    count += 1
                sums[0, entry] += links[i, a]
                at_link = 0.5 * (density[row] + density[j])
                sums[1, entry] += links[i, a] * at_link
                sums[2, entry] += links[i, a] * at_link**2
                sums[3, entry] += 1
    return count
