"""Grid cells, and distinct rows, by hashing: only what is occupied costs anything.

Rows are told apart by 64 bits. Among ten million distinct rows, the chance that any two are
confused is three in a million.
"""

from typing import NamedTuple

import numpy as np

from .._loops import hashing
from .._support.arrays import static_n_features
from .._support.tallies import translate
from .._support.threads import ROWS, chunks, run
from .._types import Array, State

_LOOK_ONLY = np.empty(0, np.intp)


def fingerprints(rows: Array, scale: float = 0.0, threads: int = 1) -> Array:
    keys, width = np.empty(len(rows), np.uint64), static_n_features(rows)
    if threads == 1:
        hashing.fingerprint(rows, width, scale, keys)
    else:
        run(
            lambda c: hashing.fingerprint(rows[c], width, scale, keys[c]),
            chunks(len(rows)),
            threads,
        )
    return keys


class CellIndex:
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
        return self.find_keys(fingerprints(rows, self.scale))

    def find_keys(self, keys: Array) -> Array:
        ids = np.empty(len(keys), np.int32)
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

    def to_state(self) -> State:
        return {"scale": self.scale, "keys": self.keys}

    @classmethod
    def from_state(cls, state: State) -> "CellIndex":
        index = cls(state["scale"])
        index.count = len(state["keys"])
        index._reserve(np.array(state["keys"], np.uint64), index.count)
        return index

    def copy(self) -> "CellIndex":
        return CellIndex.from_state(self.to_state())

    def __reduce__(self) -> tuple[object, ...]:
        """Dask sends only the keys, and each worker builds a table that it may write to."""
        return CellIndex.from_state, (self.to_state(),)


class Grouping(NamedTuple):
    lookup: CellIndex
    ids: Array  # each row's cell
    first: Array  # each cell's first row


def group_by_cell(rows: Array, scale: float = 0.0, threads: int = 1) -> Grouping:
    """Put rows into cells of side ``1 / scale``, or with scale 0 into sets of equal rows."""
    ids = np.empty(len(rows), np.int32)

    def number(slab: slice) -> tuple[CellIndex, Array]:
        index, first = CellIndex(scale), [_LOOK_ONLY]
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
    return Grouping(index, ids, first)
