"""Building kd-trees."""

from typing import NamedTuple

import numpy as np

from .._loops.tree import Nodes, grow
from .._types import Array
from .arrays import enlarged, lengths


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
    rows: Array, leaf_size: int, width: float = np.inf, split_at_gaps: bool = True
) -> Tree:
    """A tree whose leaves have at most ``leaf_size`` rows and a diagonal of at most ``width``.

    If ``split_at_gaps``, leaves are cut smaller where that keeps clusters apart.
    """
    rows, order = rows.copy(), np.arange(len(rows))
    box = np.empty((1, rows.shape[1]))
    nodes = Nodes(np.array([[0, len(rows)]]), np.zeros(1, np.intp), box, box)
    node, count, room = 0, 1, 4 + 3 * len(rows) // leaf_size
    gaps = (
        (np.empty((len(rows), 1)), np.empty(48, np.intp))
        if split_at_gaps and rows.shape[1] > 4
        else None
    )
    while node < count:
        if count + 2 > len(nodes.child):
            nodes = Nodes(*(enlarged(array, room) for array in nodes))
            room *= 2
        node, count = grow(rows, order, nodes, node, count, leaf_size, float(width), gaps)
    return Tree(rows, order, Nodes(*(array[:count] for array in nodes)))
