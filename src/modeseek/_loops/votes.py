"""The vote of the nearest labelled positions, in float32."""

import math
from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from .._types import Array
from .cell_tree import FAN, lowest_lane, squares_to
from .elementary import minimum
from .jit import loop
from .simd import if_less, item, lane, least, load, negative_lanes, put, store, total, zeros


class Roll(NamedTuple):
    """The voters, in blocks of ``FAN`` that lie close together."""

    positions: Array  # [block, column, lane]
    labels: Array  # [block, lane], as floats
    centres: Array  # of the blocks, themselves in blocks
    limits: Array  # the squared distance from its centre beyond which a block cannot vote
    reaches: Array  # [block, lane]: a query must lie within that of its nearest voter
    horizon: float  # None votes from farther away.
    margin: float  # A voter counts if any with another label is this many times as far.


@loop
def vote(
    roll: Roll,
    queries: Array,
    own: Array,
    blocks: Array,
    squares: Array,
    nearest: Array,
    support: Array,
) -> None:
    """Each query's nearest voter, and the number that count for its label.

    Unless ``own`` is empty, it gives the voter that each query is, which does not vote.
    ``blocks`` and ``squares`` are scratch for each block and each voter.
    """
    columns, zero = queries.shape[1], zeros(squares, FAN)
    for q in range(len(queries)):
        count = nearest[q] = support[q] = 0
        for first in range(0, len(roll.limits), FAN):
            to_centres = squares_to(roll.centres, first * columns, queries, q * columns, columns)
            near = negative_lanes(to_centres - load(roll.limits, first, FAN))
            while near:
                put(blocks, count, first + trailing_zeros(near))
                near, count = near & (near - 1), count + 1
        lowest, where = zero + math.inf, zero
        for i in range(count):
            first = item(blocks, i) * FAN
            some = squares_to(roll.positions, first * columns, queries, q * columns, columns)
            store(squares, i * FAN, some)
            if len(own) and first <= own[q] < first + FAN:
                put(squares, i * FAN + own[q] - first, math.inf)
                some = load(squares, i * FAN, FAN)
            where, lowest = if_less(some, lowest, first, where), minimum(some, lowest)
        k = lowest_lane(lowest)
        nearest[q] = int(lane(where, k)) + k
        if not lane(lowest, k) < item(roll.reaches, nearest[q]) ** 2:
            continue
        label, others, counts = item(roll.labels, nearest[q]), zero + math.inf, zero
        for i in range(count):
            apart = load(roll.labels, item(blocks, i) * FAN, FAN) - label
            some = load(squares, i * FAN, FAN)
            others = minimum(others, if_less(apart * apart, 0.5, math.inf, some))
        limit = min(least(others) / roll.margin**2, roll.horizon**2)
        for i in range(count):
            counts += if_less(load(squares, i * FAN, FAN), limit, 1.0, 0.0)
        support[q] = total(counts)
