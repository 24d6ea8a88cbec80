"""Agglomeration: groups merge first where the border is widest and densest for their sizes."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._types import Array
from .borders import Borders, Groups, best_borders, dips

DIP_WEIGHT = 2.5  # of the dip in log density at a border, against the log of its cut


class Merges(NamedTuple):
    """Each group is named by one of the first groups in it, and a merged one by ``kept``."""

    kept: Array
    absorbed: Array
    cost: Array
    separation: Array


class Agglomeration(NamedTuple):
    labels: Array  # of the first groups, numbered from 0
    groups: Groups
    borders: Borders
    merges: Merges


def dip_bonus(groups: Groups, borders: Borders) -> Array:
    return DIP_WEIGHT * np.maximum(dips(groups, borders), 0)


def agglomerate(
    groups: Groups,
    borders: Borders,
    use_dips: bool,
    stay_apart: Callable[[Groups, Borders], Array] | None = None,
) -> Agglomeration:
    """In each round, every two groups that are each other's best neighbour merge.

    The cost is the linkage of Bonald et al. (2018): the product of the sizes over the cut. Where
    ``stay_apart`` holds for a pair's border, they do not merge, and nor do groups that hold them.
    """
    labels = names = np.arange(len(groups.weight))
    rounds = [Merges(names[:0], names[:0], np.empty(0), np.empty(0))]
    while not borders.kept_apart.all():
        a, b = groups.weight[borders.first], groups.weight[borders.second]
        cost = np.log(a * b / borders.cut) + (dip_bonus(groups, borders) if use_dips else 0)
        best = best_borders(len(names), borders, np.where(borders.kept_apart, np.inf, cost))
        numbers = np.arange(len(cost))
        mutual = np.flatnonzero(
            (best[borders.first] == numbers) & (best[borders.second] == numbers)
        )
        if stay_apart:
            apart = stay_apart(groups, borders.where(mutual))
            kept_apart = borders.kept_apart.copy()
            kept_apart[mutual[apart]] = 1
            borders, mutual = borders._replace(kept_apart=kept_apart), mutual[~apart]
        kept, absorbed = borders.first[mutual], borders.second[mutual]
        # Less the log of their sum, the cost is minus the log of the border's conductance.
        separation = cost[mutual] - np.log((a + b)[mutual])
        rounds.append(Merges(names[kept], names[absorbed], cost[mutual], separation))

        remains = np.ones(len(names), bool)
        remains[absorbed] = False
        into = np.cumsum(remains) - 1
        into[absorbed] = into[kept]
        groups = groups.merged(into)
        np.maximum.at(groups.inner_cut, into[kept], borders.cut[mutual])
        labels, names, borders = into[labels], names[remains], borders.merged(into)
    merges = Merges(*map(np.concatenate, zip(*rounds, strict=True)))
    return Agglomeration(labels, groups, borders, merges)
