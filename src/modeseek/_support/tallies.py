"""Counting and renumbering long arrays of ids."""

import numpy as np

from .._loops import hashing
from .._types import Array
from .arrays import weights_for_loop
from .threads import ROWS, chunks, run, slabs


def translate(ids: Array, table: Array, threads: int = 1, out: Array | None = None) -> Array:
    """``table[ids]``, where an id of -1 takes the last entry."""
    result = np.empty(len(ids), table.dtype) if out is None else out
    run(lambda c: hashing.translate(ids[c], table, result[c]), chunks(len(ids), 8 * ROWS), threads)
    return result


def tally(ids: Array, weights: Array | None, size: int, threads: int = 1) -> Array:
    """The weight, or number of rows, with each id."""

    def add(slab: slice) -> Array:
        sums = np.zeros(size)
        hashing.tally(ids[slab], weights_for_loop(weights, slab), sums)
        return sums

    return sum(run(add, slabs(len(ids), size), threads), np.zeros(size))


def best_of_each(groups: Array, scores: Array) -> Array:
    """For groups numbered from 0, the first member with the highest score."""
    best = np.full(groups.max() + 1, -np.inf)
    np.maximum.at(best, groups, scores)
    winners = np.flatnonzero(scores == best[groups])[::-1]
    members = np.empty(len(best), np.intp)
    members[groups[winners]] = winners
    return members


def ranks_in_groups(groups: Array) -> Array:
    """For groups numbered from 0, how many of its group come before each member."""
    sizes, ranks = np.bincount(groups), np.empty(len(groups), np.intp)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    ranks[np.argsort(groups, kind="stable")] = np.arange(len(groups)) - starts
    return ranks


def renumbered(labels: Array) -> Array:
    """From 0 with no gaps, in the same order."""
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1).take(labels)


def final_leaders(leaders: Array) -> Array:
    """``leaders[i]`` is the item that i joined. Follow each such chain to its end."""
    while not np.array_equal(leaders, further := leaders.take(leaders)):
        leaders = further
    return leaders
