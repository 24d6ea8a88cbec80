"""Features from the sums over the cells: the clusters' sizes, and the borders between them."""

import numpy as np

from ..._support.tallies import best_of_each
from ..._types import Array
from ..borders import LEAST_CUT, Borders, Groups, dips, gaps, round_cut, steps
from ..candidates.pool import Pool
from .clusters import Clusters


def of_borders(pool: Pool, clusters: Clusters) -> dict[str, Array]:
    sums = clusters.members(clusters.of_cells) @ np.column_stack(pool.cells.groups)
    groups, borders = Groups(*(sums.T + 1e-100)), _all_borders(pool, clusters)
    mass, ends = groups.mass, np.r_[borders.first, borders.second]
    shares, cuts = mass / len(pool.graph), np.bincount(ends, np.tile(borders.cut, 2), len(mass))
    entropy = -clusters.total(shares * np.log(shares))
    cut_share = clusters.total(cuts) / len(pool.graph)

    # Each cluster's weakest border is that with the largest cut for the smaller side's mass. A
    # cluster with no cell gets any border, and has no mass.
    smaller = np.minimum(mass[borders.first], mass[borders.second])
    conductance = np.r_[np.tile(borders.cut / smaller, 2), np.zeros(len(mass))]
    chosen = best_of_each(np.r_[ends, np.arange(len(mass))], conductance) % len(smaller)
    weakest, expected = borders.where(chosen), round_cut(smaller[chosen], pool.graph.dimension)
    narrowing = np.log(expected / (weakest.cut + LEAST_CUT / 5) + 1e-9)
    mean_narrowing = clusters.mean(narrowing, mass)
    return {
        "effective_count": entropy,
        "unevenness": np.log(clusters.counts) - entropy,
        "largest_share": np.maximum.reduceat(shares, clusters.starts),
        "smallest_size": np.log(clusters.least(mass, mass)),
        "typical_size": clusters.mean(np.log(mass), mass),
        "cut_share": np.log(cut_share + 1e-4),
        "modularity": 1 - cut_share - clusters.total(shares**2),
        "narrowing": mean_narrowing,
        "worst_narrowing": clusters.least(narrowing, mass),
        "unlike_borders": np.sqrt(np.abs(clusters.mean(narrowing**2, mass) - mean_narrowing**2)),
        "dip": clusters.mean(dips(groups, weakest).clip(-3, 3), mass),
        "gap": clusters.mean(np.log1p(gaps(weakest).clip(0, 10)), mass),
        "step": clusters.mean(np.log1p(steps(groups, weakest)), mass),
        "missed_border": _clearest_inside(pool, clusters),
    }


def _all_borders(pool: Pool, clusters: Clusters) -> Borders:
    each = [pool.cells.borders.merged(candidate.of_cells) for candidate in pool.candidates]
    borders = Borders(*map(np.concatenate, zip(*each, strict=True)))
    starts = np.repeat(clusters.starts, [len(own.cut) for own in each])
    return borders._replace(first=borders.first + starts, second=borders.second + starts)


def _clearest_inside(pool: Pool, clusters: Clusters) -> Array:
    """The highest merge in the tree of basins whose two sides a candidate puts in one cluster."""
    merges, cores = pool.tree.merges, best_of_each(pool.tree.basins, pool.cells.groups.mass)
    first, second = (clusters.of_cells[:, cores[side]] for side in (merges.kept, merges.absorbed))
    return ((first == second) * merges.heights).max(axis=1, initial=0)
