"""The tree of the modes. The chosen clusters are one of its levels."""

from dataclasses import dataclass, fields, replace

import numpy as np

from .._support.tallies import final_leaders, renumbered
from .._types import Array, State


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """Merge t joins two nodes into node ``n_leaves + t``, as in SciPy's linkage matrices. The
    merges are in order, so that the first ones give any number of clusters."""

    children: Array  # [merge, 2]
    heights: Array  # of the nodes; in older models, infinite where no link joins the two sides
    stability: Array  # of the nodes, up to 1
    n_chosen: int

    @property
    def n_leaves(self) -> int:
        return len(self.children) + 1

    def level(self, n_clusters: int) -> Array:
        """Each leaf's node, where there are this many clusters, or as many as there are leaves."""
        n_merges = max(self.n_leaves - n_clusters, 0)
        above = np.arange(self.n_leaves + n_merges)
        above[self.children[:n_merges]] = above[self.n_leaves :, None].copy()
        return final_leaders(above)[: self.n_leaves]

    def clusters(self, n_clusters: int) -> Array:
        """Each leaf's cluster at that level, numbered from 0."""
        return renumbered(self.level(n_clusters))

    def first_half(self, node: int) -> Array:
        """The leaves of a node's first child. A leaf has none."""
        is_below = np.zeros(len(self.heights), bool)
        if node >= self.n_leaves:
            is_below[self.children[node - self.n_leaves, 0]] = True
        for merge in range(node - self.n_leaves)[::-1]:
            is_below[self.children[merge]] |= is_below[self.n_leaves + merge]
        return np.flatnonzero(is_below[: self.n_leaves])

    def regrouped(self, leaf_groups: Array) -> "Hierarchy":
        """The tree in which these groups are the chosen level. Within them, and then between them,
        parts merge in the order that they did."""
        n_leaves, groups = self.n_leaves, leaf_groups.tolist()
        tops, leaders = list(range(n_leaves)), list(range(n_leaves))
        children, sources = [], []  # A source is the old node that a new one stands for.

        def leader(leaf: int) -> int:
            while leaders[leaf] != leaf:
                leaders[leaf] = leaders[leaders[leaf]]
                leaf = leaders[leaf]
            return leaf

        def join(a: int, b: int, source: int) -> None:
            if (a := leader(a)) != (b := leader(b)):
                children.append((tops[a], tops[b]))
                sources.append(source)
                leaders[b], tops[a] = a, n_leaves + len(children) - 1

        merges = list(enumerate(self.children.tolist(), n_leaves))
        held = [
            {group: leaf} for leaf, group in enumerate(groups)
        ]  # a leaf of each group in a node
        for node, (a, b) in merges:
            for group in held[a].keys() & held[b].keys():
                join(held[a][group], held[b][group], node)
            held.append(held[b] | held[a])
        members = list(range(n_leaves))
        for node, (a, b) in merges:
            join(members[a], members[b], node)
            members.append(members[a])

        nodes, pairs = [*range(n_leaves), *sources], np.array(children, np.intp).reshape(-1, 2)
        tree = Hierarchy(pairs, self.heights[nodes], self.stability[nodes], len(set(groups)))
        is_as_before = tree.totals(np.ones(n_leaves)) == self.totals(np.ones(n_leaves))[nodes]
        return replace(tree, stability=tree.stability * is_as_before)

    def totals(self, leaf_values: Array) -> Array:
        """For every node, the sum over its leaves."""
        values = leaf_values.tolist()
        for a, b in self.children.tolist():
            values.append(values[a] + values[b])
        return np.array(values, float)

    def rising_heights(self) -> Array:
        """Of the merges, none lower than one before it. A cut at a height is then a level."""
        return np.maximum.accumulate(self.heights[self.n_leaves :])

    def linkage(self) -> Array:
        """SciPy's matrix. Its heights rise strictly, and are highest where no link joins."""
        heights = self.rising_heights() - self.heights[: self.n_leaves].min()
        highest = heights.max(initial=1, where=np.isfinite(heights))
        heights = np.minimum(heights, 1.25 * highest)
        heights += 1e-9 * highest * np.arange(1, self.n_leaves)
        counts = self.totals(np.ones(self.n_leaves))[self.n_leaves :]
        return np.column_stack([self.children, heights, counts])

    def to_state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}
