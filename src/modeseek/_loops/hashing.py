"""Number the distinct rows, or grid cells, of an array."""

import numpy as np

from .._types import Array
from .jit import inline, loop
from .simd import item


@inline
def mix(x: np.uint64) -> np.uint64:
    """A bijection of 64 bits in which every input bit moves every output bit."""
    x = (x ^ (x >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return x ^ (x >> np.uint64(32))


@inline
def probe(slots: Array, known: Array, key: np.uint64) -> np.uint64:
    """The slot that holds the key's number, or the free one where it belongs."""
    mask = np.uint64(len(slots) - 1)
    slot = key & mask
    while slots[slot] >= 0 and known[np.uint64(slots[slot])] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def row_key(rows: Array, i: int, static_n_features: tuple[int, ...], scale: float) -> np.uint64:
    """Hash ``floor(scale · row)``, or the row itself if ``scale`` is 0.

    ``static_n_features`` has one entry per column, which unrolls the loop, or is longer than three.
    """
    columns, key = (
        len(static_n_features) if len(static_n_features) <= 3 else rows.shape[1],
        np.uint64(0),
    )
    for j in range(columns):
        x = item(rows, i * columns + j)
        bits = np.float64((np.floor(x * scale) if scale else x) + 0.0).view(np.uint64)  # 0 for -0
        key += mix(bits + np.uint64(j + 1) * np.uint64(0x2545F4914F6CDD1D))
    return key


@loop
def fingerprint(rows: Array, static_n_features: tuple[int, ...], scale: float, keys: Array) -> None:
    for i in range(len(rows)):
        keys[i] = row_key(rows, i, static_n_features, scale)


@loop
def sift(keys: Array, table: tuple[Array, Array], values: Array, rows: Array, found: Array) -> int:
    """Give ``found[rows]`` each key's value, or -1. Move rows with -1 to the front; count them."""
    slots, known = table
    left = np.uint64(0)
    for i in range(len(keys)):
        cell, row = slots[probe(slots, known, keys[i])], rows[i]
        value = found[np.uint64(row)] = item(values, cell) if cell >= 0 else -1
        rows[left] = row
        left += np.uint64(value < 0)
    return int(left)


@loop
def number(
    keys: Array, start: int, slots: Array, known: Array, count: int, first: Array, ids: Array
) -> tuple[int, int]:
    """Look keys up from ``start`` on, in an open-addressing table of ``count`` known keys.

    If ``first`` is empty, unknown keys get -1. Otherwise they get the next numbers, and ``first``
    records where each appeared. It returns how far it got before ``known`` was full, and the count.
    """
    for i in range(start, len(keys)):
        key = keys[np.uint64(i)]
        slot = probe(slots, known, key)
        if slots[slot] < 0 and len(first):
            if count == len(known):
                return i, count
            slots[slot], known[count], first[count] = count, key, i
            count += 1
        ids[np.uint64(i)] = slots[slot]
    return len(keys), count


@loop
def tally(ids: Array, weights: Array, sums: Array) -> None:
    """Add each row's weight, or 1 if ``weights`` is empty, to the sum for its id."""
    for i in range(len(ids)):
        sums[np.uint64(ids[i])] += weights[i] if len(weights) else 1.0


@loop
def tally_offsets(
    ids: Array,
    points: Array,
    static_n_features: tuple[int, ...],
    weights: Array,
    corners: Array,
    sums: Array,
) -> None:
    """As ``tally``, with the weighted offsets from each id's corner before the weight."""
    columns = len(static_n_features) if len(static_n_features) <= 3 else points.shape[1]
    for i in range(len(ids)):
        cell, weight = np.uint64(ids[i]), weights[i] if len(weights) else 1.0
        for j in range(columns):
            sums[cell, j] += weight * (points[i, j] - corners[cell, j])
        sums[cell, columns] += weight


@loop
def translate(ids: Array, table: Array, out: Array) -> None:
    """``table[ids]``, without the widened copy of the ids that NumPy makes."""
    for i in range(len(ids)):
        out[i] = table[ids[i]]
