"""Agglomeration of groups along their borders, by any cost."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, Self, TypeVar

import numpy as np

from .._support.tallies import final_leaders, renumbered
from .._types import Array
from .borders import Borders, best_borders, round_cut


class Summable(Protocol):
    @property
    def mass(self) -> Array: ...

    def merged(self, into: Array) -> Self: ...


Parts = TypeVar("Parts", bound=Summable)
# From the groups, each one's width, and their borders.
Cost = Callable[[Parts, Array, Borders], Array]


class Merges(NamedTuple):
    """By rising height. A group is named by the heaviest of the first groups in it."""

    kept: Array
    absorbed: Array
    cuts: Array
    heights: Array  # the cost, or that of an earlier merge in either side if that is higher

    def labels(self, n_merges: int) -> Array:
        """Of the first groups, after so many merges."""
        leaders = np.arange(len(self.kept) + 1)
        leaders[self.absorbed[:n_merges]] = self.kept[:n_merges]
        return renumbered(final_leaders(leaders))


def agglomerate(groups: Parts, borders: Borders, dimension: float, cost_of: Cost[Parts]) -> Merges:
    """In each round, every two groups that are each other's best neighbour merge.

    A group's width is the largest cut between the parts that it was merged from.
    """
    names, first_masses = np.arange(len(groups.mass)), groups.mass
    widths, heights = round_cut(groups.mass, dimension), np.full(len(names), -np.inf)
    rounds = [Merges(names[:0], names[:0], heights[:0], heights[:0])]
    while len(borders.cut):
        cost = cost_of(groups, widths, borders)
        best, numbers = best_borders(len(names), borders, cost), np.arange(len(cost))
        mutual = np.flatnonzero(
            (best[borders.first] == numbers) & (best[borders.second] == numbers)
        )
        a, b = borders.first[mutual], borders.second[mutual]
        swap = first_masses[names[b]] > first_masses[names[a]]
        kept, absorbed = np.where(swap, b, a), np.where(swap, a, b)
        heights[kept] = np.maximum(np.maximum(heights[a], heights[b]), cost[mutual])
        widths[kept] = np.maximum(np.maximum(widths[a], widths[b]), borders.cut[mutual])
        rounds.append(Merges(names[kept], names[absorbed], borders.cut[mutual], heights[kept]))

        remains = np.ones(len(names), bool)
        remains[absorbed] = False
        into = np.cumsum(remains) - 1
        into[absorbed] = into[kept]
        names, widths, heights = names[remains], widths[remains], heights[remains]
        groups, borders = groups.merged(into), borders.merged(into)
    merges = Merges(*map(np.concatenate, zip(*rounds, strict=True)))
    order = np.argsort(merges.heights, kind="stable")
    return Merges(*(values[order] for values in merges))
