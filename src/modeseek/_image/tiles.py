"""Regions of an image that is too large for memory: found tile by tile, and merged as one graph."""

import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._loops.parts import join_pairs
from .._loops.regions import RegionGraph
from .._support.threads import chunks, run
from .._types import Array, Progress
from .filtering import Window
from .merging import MergeRule, Pieces, contracted, in_order_of_appearance, merge

# Up to this many initial regions in all are merged in one graph, as without tiles. With more, each
# tile first merges its own down to its share of this number.
_MOST_PIECES = 1_000_000


def windows(shape: tuple[int, ...], size: int) -> list[Window]:
    return list(itertools.product(chunks(shape[0], size), chunks(shape[1], size)))


def widened(window: Window, margin: int, shape: tuple[int, ...]) -> tuple[Window, Window]:
    """The window plus a margin, clipped to the image, and the window's position within that."""
    rows, columns = (
        slice(max(span.start - margin, 0), min(span.stop + margin, side))
        for span, side in zip(window, shape, strict=True)
    )
    return (rows, columns), shifted(window, (rows, columns))


def shifted(window: Window, within: Window) -> Window:
    rows, columns = (
        slice(span.start - outer.start, span.stop - outer.start)
        for span, outer in zip(window, within, strict=True)
    )
    return rows, columns


def each(
    function: Callable, tiles: list[Window], threads: int, progress: Progress
) -> Iterator[tuple]:
    """Yield each tile with its result, keeping only a few results in memory at once."""
    for some in chunks(len(tiles), 2 * threads):
        yield from zip(tiles[some], run(function, tiles[some], threads), strict=True)
        progress(some.stop / len(tiles))


class LabelFile(NamedTuple):
    """Each pixel's piece, on disk, and each piece's region."""

    path: Path
    shape: tuple[int, ...]
    regions: Array  # for ``take``: the last entry, for no piece, is -1

    @property
    def n_regions(self) -> int:
        return int(self.regions.max()) + 1

    def _offsets(self, window: Window) -> range:
        (rows, columns), width = window, self.shape[1]
        return range(4 * (rows.start * width + columns.start), 4 * rows.stop * width, 4 * width)

    def write(self, window: Window, pieces: Array) -> None:
        with self.path.open("r+b") as file:
            for offset, row in zip(self._offsets(window), pieces, strict=True):
                file.seek(offset)
                file.write(row.tobytes())

    def read(self, window: Window) -> Array:
        """Regions from 0, or -1."""
        pieces = np.empty([span.stop - span.start for span in window], np.int32)
        with self.path.open("rb", buffering=0) as file:
            for offset, row in zip(self._offsets(window), pieces, strict=True):
                file.seek(offset)
                file.readinto(row)
        return self.regions.take(pieces)


class _Side(NamedTuple):
    """The regions, colours and edge strengths along one side of a tile."""

    pieces: Array
    colours: Array
    edges: Array


# Given a window, its pieces and a function from some of its pixels to their colours.
FindPieces = Callable[[Window], tuple[Pieces, Callable[[tuple], Array]]]
_SIDES = (
    np.s_[0, 0, :],
    np.s_[0, :, 0],
    np.s_[0, -1, :],
    np.s_[0, :, -1],
)  # top, left, bottom, right


def regions_by_tiles(
    find_pieces: FindPieces,
    join: float,
    rule: MergeRule,
    size: int,
    path: Path,
    threads: int,
    progress: Progress,
) -> LabelFile:
    """Segment tile by tile. Regions that meet at a seam are joined if their colours there differ by
    less than ``join``."""
    shape = rule.shape[1:]
    file, tiles = LabelFile(path, shape, np.empty(0, np.int32)), windows(shape, size)
    path.touch()
    share = max(1, _MOST_PIECES // len(tiles))
    local_rule = rule._replace(least=min(rule.least, 4 * size**2 / share))

    def in_tile(window: Window) -> tuple[Array, RegionGraph, list[_Side]]:
        (labels, graph, edges), colours_of = find_pieces(window)
        cut = np.concatenate([labels[side] for side in _SIDES])
        graph, numbers = merge(graph, local_rule, cut[cut >= 0], enough=share)
        labels = np.append(numbers, np.int32(-1)).take(labels)
        strengths = edges if len(edges) else np.broadcast_to(1.0, labels.shape)
        sides = [_Side(labels[s].copy(), colours_of(s), strengths[s].copy()) for s in _SIDES]
        return labels[0], RegionGraph(*(array.copy() for array in graph)), sides

    parts: list[list[Array]] = [[] for _ in RegionGraph._fields]
    waiting: dict[tuple[int, int, int], _Side] = {}  # sides whose neighbouring tile is yet to come
    joined, count = [np.empty((0, 2), np.int32)], 0
    for (rows, columns), (labels, graph, sides) in each(in_tile, tiles, threads, progress):
        for array in labels, graph.ends, *(side.pieces for side in sides):
            array[array >= 0] += count
        count += len(graph.sizes)
        file.write((rows, columns), labels)
        for part, array in zip(parts, graph, strict=True):
            part.append(array)
        for axis in 0, 1:
            if other := waiting.pop((axis, rows.start, columns.start), None):
                ends, borders, alike = _across(other, sides[axis], join)
                parts[3].append(ends)
                parts[4].append(borders)
                joined.append(alike)
        waiting[0, rows.stop, columns.start], waiting[1, rows.start, columns.stop] = sides[2:]

    graph = RegionGraph(*(np.concatenate(parts.pop(0)) for _ in RegionGraph._fields))
    parents, pairs = np.arange(count), np.concatenate(joined).T.astype(np.intp, order="C")
    join_pairs(pairs[0], pairs[1], parents)
    graph, numbers = contracted(graph, parents.astype(np.int32))
    return file._replace(regions=in_order_of_appearance(merge(graph, rule)[1][numbers]))


def _across(one: _Side, other: _Side, join: float) -> tuple[Array, Array, Array]:
    """The graph's edges across a seam (ends and borders), and the pairs of regions to join."""
    both = (one.pieces >= 0) & (other.pieces >= 0)
    pairs = np.column_stack([one.pieces, other.pieces])[both]
    alike = np.square(one.colours - other.colours).sum(axis=1)[both] < join**2
    ends, which = np.unique(pairs[~alike], axis=0, return_inverse=True)
    strengths = ((one.edges + other.edges) / 2)[both][~alike]
    sums = (np.bincount(which.ravel(), values, len(ends)) for values in (None, strengths))
    return ends, np.column_stack(list(sums)).astype(float), np.unique(pairs[alike], axis=0)
