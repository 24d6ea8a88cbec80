"""Building kd-trees."""

from functools import partial
from typing import NamedTuple

import numpy as np

from .._loops.tree import Nodes, grow
from .._support.arrays import enlarged, lengths
from .._support.threads import chunks, run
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


def build_tree(
    rows: Array, leaf_size: int, width: float = np.inf, split_at_gaps: bool = True, threads: int = 1
) -> Tree:
    """A tree whose leaves have at most ``leaf_size`` rows and a diagonal of at most ``width``.

    If ``split_at_gaps``, leaves are cut smaller where that keeps clusters apart. The threads
    change only how the nodes are numbered.
    """
    rows, order = _copied(rows, threads), np.arange(len(rows))
    keys = np.empty((len(rows), 1)) if split_at_gaps and rows.shape[1] > 4 else None

    def subtree(span: Array, is_whole: bool = True) -> Nodes:
        """Whole, or only split in two."""
        box = np.empty((1, rows.shape[1]))
        nodes = Nodes(np.array([span]), np.zeros(1, np.intp), box, box)
        gaps = None if keys is None else (keys, np.empty(48, np.intp))
        node, count, room = 0, 1, 4 + 3 * (span[1] - span[0]) // leaf_size if is_whole else 3
        while node < count and (is_whole or node == 0):
            if count + 2 > len(nodes.child):
                nodes = Nodes(*(enlarged(array, room) for array in nodes))
                room *= 2
            node, count = grow(rows, order, nodes, node, count, leaf_size, float(width), gaps)
        return Nodes(*(array[:count] for array in nodes))

    largest_task = max(_FEWEST_ROWS_TO_SHARE, len(rows) // (2 * threads))
    if threads == 1 or len(rows) <= largest_task:
        return Tree(rows, order, subtree(np.array([0, len(rows)])))
    # The top is split level by level, and then the subtrees are shared out, largest first.
    nodes, n_seen = subtree(np.array([0, len(rows)]), is_whole=False), 1
    while len(large := n_seen + np.flatnonzero(np.diff(nodes.ranges[n_seen:]) > largest_task)):
        halves = run(partial(subtree, is_whole=False), list(nodes.ranges[large]), threads)
        nodes, n_seen = _grafted(nodes, large, halves), len(nodes.child)
    leaves = np.flatnonzero(nodes.child == 0)
    leaves = leaves[np.argsort(-np.diff(nodes.ranges[leaves])[:, 0])]
    nodes = _grafted(nodes, leaves, run(subtree, list(nodes.ranges[leaves]), threads))
    return Tree(rows, order, nodes)


def _copied(rows: Array, threads: int) -> Array:
    copy = np.empty_like(rows, order="C")
    run(lambda some: np.copyto(copy[some], rows[some]), chunks(len(rows)), threads)
    return copy


def _grafted(nodes: Nodes, places: Array, subtrees: list[Nodes]) -> Nodes:
    """With each subtree's root in its place."""
    pieces, count = [nodes], len(nodes.child)
    for place, subtree in zip(places, subtrees, strict=True):
        subtree.child[subtree.child > 0] += count - 1
        for array, new in zip(nodes, subtree, strict=True):
            array[place] = new[0]
        pieces.append(Nodes(*(array[1:] for array in subtree)))
        count += len(subtree.child) - 1
    return Nodes(*map(np.concatenate, zip(*pieces, strict=True)))
