"""Grid cells, and distinct rows, by hashing: only what is occupied costs anything.

Rows are told apart by 64 bits. Among ten million distinct rows, the chance that any two are
confused is three in a million.
"""

from typing import Any, NamedTuple

import numpy as np

from .._loops import hashing
from .._types import Array
from .threads import ROWS, chunks, run, slabs
from .tree import enlarged

NO_WEIGHTS = np.empty(0)
_LOOK_ONLY = np.empty(0, np.intp)


def width(rows: Array) -> tuple[int, ...]:
    """A tuple whose length, a constant to the compiler, is the number of columns (up to four)."""
    return (0,) * min(rows.shape[1], 4)


def part(weights: Array | None, rows: slice) -> Array:
    """Some rows' weights, as the loops take them."""
    return NO_WEIGHTS if weights is None else weights[rows]


def fingerprints(rows: Array, scale: float = 0.0) -> Array:
    keys = np.empty(len(rows), np.uint64)
    hashing.fingerprint(rows, width(rows), scale, keys)
    return keys


class Index:
    """Numbers cells of side ``1 / scale``, or with scale 0 distinct rows, as they first appear."""

    def __init__(self, scale: float = 0.0, room: int = 1024) -> None:
        self.scale, self.count = float(scale), 0
        self._reserve(np.empty(0, np.uint64), room)

    def _reserve(self, keys: Array, room: int) -> None:
        room = 1 << (max(room, 2) - 1).bit_length()
        self._slots, self._keys = np.full(4 * room, -1, np.int32), np.empty(room, np.uint64)
        if len(keys):
            first, ids = np.empty(room, np.intp), np.empty(len(keys), np.int32)
            hashing.number(keys, 0, self._slots, self._keys, 0, first, ids)

    @property
    def keys(self) -> Array:
        return self._keys[: self.count]

    @property
    def table(self) -> tuple[Array, Array]:
        """For loops that look cells up themselves."""
        return self._slots, self._keys

    def add_keys(self, keys: Array) -> tuple[Array, Array]:
        ids, done, news = np.empty(len(keys), np.int32), 0, []
        while True:
            before, first = self.count, np.empty(len(self._keys), np.intp)
            done, self.count = hashing.number(
                keys, done, self._slots, self._keys, before, first, ids
            )
            news.append(first[before : self.count])
            if done == len(keys):
                return ids, np.concatenate(news) if len(news) > 1 else news[0]
            self._reserve(self.keys, self.count * (4 if self.count < ROWS else 2))

    def add(self, rows: Array) -> tuple[Array, Array]:
        """Each row's number, and the row at which each new number first appears."""
        return self.add_keys(fingerprints(rows, self.scale))

    def find(self, rows: Array) -> Array:
        """Each row's number, or -1."""
        ids, keys = np.empty(len(rows), np.int32), fingerprints(rows, self.scale)
        hashing.number(keys, 0, self._slots, self._keys, self.count, _LOOK_ONLY, ids)
        return ids

    def sift(self, points: Array, values: Array, rows: Array, found: Array) -> Array:
        """Put the int32 value of each point's number, or -1, into ``found[rows]``.

        Return the rows that got -1, in the place of ``rows``.
        """
        return rows[
            : hashing.sift(fingerprints(points, self.scale), self.table, values, rows, found)
        ]

    def look_up(self, points: Array, values: Array) -> Array:
        """The int32 value of each point's number, or -1."""
        found = np.empty(len(points), np.int32)
        self.sift(points, values, np.arange(len(points)), found)
        return found

    def __getstate__(self) -> tuple[float, Array]:
        return self.scale, self.keys

    def __setstate__(self, state: tuple[float, Any]) -> None:
        self.scale, self.count = state[0], len(state[1])
        self._reserve(np.array(state[1]), self.count)


class Cells(NamedTuple):
    lookup: Index
    ids: Array  # each row's cell
    first: Array  # each cell's first row


def partition(rows: Array, scale: float = 0.0, threads: int = 1) -> Cells:
    """Put rows into cells of side ``1 / scale``, or with scale 0 into sets of equal rows."""
    ids = np.empty(len(rows), np.int32)

    def number(slab: slice) -> tuple[Index, Array]:
        index, first = Index(scale), [_LOOK_ONLY]
        for chunk in chunks(slab.stop - slab.start):
            ids[slab][chunk], new = index.add(rows[slab][chunk])
            first.append(new + slab.start + chunk.start)
        return index, np.concatenate(first)

    # Numbers follow the order of first appearance, however the rows are cut up.
    count = threads * (1 + len(rows) // (threads << 22))  # the same share for each thread
    pieces = chunks(len(rows), max(ROWS, -(-len(rows) // count))) or [slice(0, 0)]
    (index, first), *others = run(number, pieces, threads)
    tables = []
    for other, other_first in others:
        table, new = index.add_keys(other.keys)
        first = np.concatenate([first, other_first[new]])
        tables.append(table)
    for piece, table in zip(pieces[1:], tables, strict=True):
        translate(ids[piece], table, threads, out=ids[piece])
    return Cells(index, ids, first)


def translate(ids: Array, table: Array, threads: int = 1, out: Array | None = None) -> Array:
    """``table[ids]``, where an id of -1 takes the last entry."""
    result = np.empty(len(ids), table.dtype) if out is None else out
    run(lambda c: hashing.translate(ids[c], table, result[c]), chunks(len(ids), 8 * ROWS), threads)
    return result


def tally(ids: Array, weights: Array | None, size: int, threads: int = 1) -> Array:
    """The weight, or number of rows, with each id."""

    def add(slab: slice) -> Array:
        sums = np.zeros(size)
        hashing.tally(ids[slab], part(weights, slab), sums)
        return sums

    return sum(run(add, slabs(len(ids), size), threads), np.zeros(size))


def has_many_copies(rows: Array) -> bool:
    """Whether a sample suggests that collapsing equal rows would pay."""
    sample = np.ascontiguousarray(rows[:: max(1, int(len(rows) ** 0.5) // 8)])
    # With one copy of every row, a share p of the rows would hold both of a share p² of the pairs.
    repeats = np.count_nonzero(np.diff(np.sort(fingerprints(sample))) == 0)
    return bool(repeats > 0.25 * len(sample) ** 2 / len(rows))


def collapse(rows: Array, weights: Array | None, threads: int = 1) -> tuple[Array, Array, Array]:
    """The distinct rows, their weights, and which of them each row is."""
    _, ids, first = partition(rows, threads=threads)
    return rows.take(first, axis=0), tally(ids, weights, len(first), threads), ids


class CellMeans:
    """The weight and the mean of the points in each cell, from any number of batches."""

    def __init__(self, scale: float, columns: int) -> None:
        self.index = Index(scale)
        self._corners, self._sums = np.empty((0, columns)), np.empty((0, columns + 1))

    def add(self, points: Array, weights: Array | None) -> Array:
        """Return each point's cell."""
        (ids, first), count = self.index.add(points), self.index.count
        if count > len(self._sums):
            room = count + len(self._sums)
            self._corners, self._sums = enlarged(self._corners, room), enlarged(self._sums, room)
        new = slice(count - len(first), count)
        self._corners[new], self._sums[new] = points.take(first, axis=0), 0
        weights = part(weights, slice(None))
        hashing.tally_offsets(ids, points, width(points), weights, self._corners, self._sums)
        return ids

    def result(self) -> tuple[Array, Array]:
        corners, sums = self._corners[: self.index.count], self._sums[: self.index.count]
        return corners + sums[:, :-1] / sums[:, -1:], sums[:, -1].copy()


def merge_cells(points: Array, weights: Array | None, scale: float) -> tuple[Array, Array, Array]:
    """As ``collapse``, but the points of each cell become one, at their mean."""
    cells = CellMeans(scale, points.shape[1])
    ids = cells.add(points, weights)
    return *cells.result(), ids
