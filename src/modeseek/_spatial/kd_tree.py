"""Building kd-trees."""

from typing import NamedTuple

import numpy as np

from .._loops.tree import Nodes, grow
from .._support.arrays import bounding_box, enlarged, lengths
from .._support.threads import run
from .._types import Array

_FEWEST_ROWS_TO_SHARE = 16_384


class Tree(NamedTuple):
    rows: Array  # a copy, in which every node is a range
    order: Array  # where each of them came from
    nodes: Nodes

    def narrow_nodes(self, most_rows: int, width: float) -> Array:
        """The leaves in order, but an inner node this small and narrow stands for its own."""
        ranges, child, low, high = self.nodes
        is_small = ranges[:, 1] - ranges[:, 0] <= most_rows
        is_narrow = (child == 0) | (is_small & (lengths(high - low) <= width))
        is_highest, below = is_narrow.copy(), child[is_narrow & (child > 0)]
        is_highest[below] = is_highest[below + 1] = False
        nodes = np.flatnonzero(is_highest)
        return nodes[np.argsort(ranges[nodes, 0])]


def single_leaf(rows: Array) -> Tree:
    low, high = bounding_box(rows)[:, None]
    nodes = Nodes(np.array([[0, len(rows)]], np.intp), np.zeros(1, np.intp), low, high)
    return Tree(rows.copy(), np.arange(len(rows)), nodes)


def build_tree(
    rows: Array, leaf_size: int, width: float = np.inf, split_at_gaps: bool = True, threads: int = 1
) -> Tree:
    """A tree whose leaves have at most ``leaf_size`` rows and a diagonal of at most ``width``.

    If ``split_at_gaps``, leaves are cut smaller where that keeps clusters apart. The threads
    change only how the nodes are numbered.
    """
    rows, order = rows.copy(), np.arange(len(rows))
    keys = np.empty((len(rows), 1)) if split_at_gaps and rows.shape[1] > 4 else None
    largest_task = max(_FEWEST_ROWS_TO_SHARE, len(rows) // (4 * threads if threads > 1 else 1))

    def subtree(span: Array) -> tuple[Nodes, bool]:
        """Whole, or only split in two if that is too much for one task; and whether it is whole."""
        size = span[1] - span[0]
        is_whole = size <= largest_task
        box = np.empty((1, rows.shape[1]))
        nodes = Nodes(np.array([span]), np.zeros(1, np.intp), box, box)
        gaps = None if keys is None else (keys, np.empty(48, np.intp))
        node, count, room = 0, 1, 4 + 3 * size // leaf_size if is_whole else 3
        while node < count and (is_whole or node == 0):
            if count + 2 > len(nodes.child):
                nodes = Nodes(*(enlarged(array, room) for array in nodes))
                room *= 2
            node, count = grow(rows, order, nodes, node, count, leaf_size, float(width), gaps)
        return Nodes(*(array[:count] for array in nodes)), is_whole

    nodes, is_whole = subtree(np.array([0, len(rows)]))
    unfinished = [] if is_whole else list(range(1, len(nodes.child)))
    while unfinished:
        subtrees = run(subtree, list(nodes.ranges[unfinished]), threads)
        nodes, unfinished = _grafted(nodes, unfinished, subtrees)
    return Tree(rows, order, nodes)


def _grafted(
    nodes: Nodes, places: list[int], subtrees: list[tuple[Nodes, bool]]
) -> tuple[Nodes, list[int]]:
    """With each subtree's root in its place, and the nodes that are still to be split."""
    pieces, count, unfinished = [nodes], len(nodes.child), []
    for place, (subtree, is_whole) in zip(places, subtrees, strict=True):
        subtree.child[subtree.child > 0] += count - 1
        for array, new in zip(nodes, subtree, strict=True):
            array[place] = new[0]
        pieces.append(Nodes(*(array[1:] for array in subtree)))
        before, count = count, count + len(subtree.child) - 1
        unfinished += [] if is_whole else list(range(before, count))
    return Nodes(*map(np.concatenate, zip(*pieces, strict=True))), unfinished
