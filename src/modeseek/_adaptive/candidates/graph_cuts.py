"""Candidates from the graph: communities at many resolutions, and merged basins."""

from typing import NamedTuple

import numpy as np

from ..._loops.louvain import Network
from ..._support.tallies import best_of_each, final_leaders, renumbered
from ..._types import Array
from ..borders import LEAST_CUT, Borders, Groups, dips, gaps, steps
from ..cells import Cells, finest_resolution
from ..communities import improved, moved
from ..linkage import Cost, Merges, agglomerate
from .base import Candidate

# Log2 resolutions. Between coarse partitions each merge matters, so the steps are finer there.
_RESOLUTIONS = np.r_[16:2:-1, 2:-3:-0.5, -3:-12:-1]
_COUNTS, _WIDEST_GAPS = np.r_[2:6, 7 * 3 ** np.arange(8)], 4  # Trees are cut at both.
_VOTE = 0.02  # a resolution so low that a node just follows its neighbours


class MergeTree(NamedTuple):
    basins: Array  # of the cells
    merges: Merges


class GraphCuts(NamedTuple):
    network: Network  # of the nodes
    cells: Cells
    sample_cells: Array
    dimension: float

    def _candidate(self, labels: Array, resolution: float, level: float, life: float) -> Candidate:
        def of_nodes() -> Array:
            borders, on_border = self.cells.borders, np.zeros(len(labels), bool)
            across = labels[borders.first] != labels[borders.second]
            on_border[borders.first[across]] = on_border[borders.second[across]] = True
            cells = self.cells.labels
            return moved(self.network, labels.take(cells), resolution, on_border.take(cells))

        count = int(labels.max()) + 1
        return Candidate(labels, labels[self.sample_cells], count, of_nodes, level, life)

    def communities(self) -> list[Candidate]:
        """Each resolution starts from the communities of the one before."""
        labels = np.arange(len(self.cells.peaks), dtype=np.int32)
        found: list[Candidate] = []
        highest = np.log2(finest_resolution(len(self.cells.labels)))
        for level, step in zip(_RESOLUTIONS, -np.gradient(_RESOLUTIONS), strict=True):
            if level > highest:
                continue
            labels = improved(self.cells.network, labels, 2**level)
            if labels.max() == 0:
                break
            if found and labels.max() + 1 >= found[-1].n_clusters:
                found[-1] = found[-1]._replace(lifetime=found[-1].lifetime + step)
            else:
                found.append(self._candidate(labels, 2**level, level, step))
        return found

    def trees(self) -> list[MergeTree]:
        """Basins merge, the least clear border first. Each tree has its own measure of that."""
        basins = _basins(self.cells)
        groups, borders = self.cells.groups.merged(basins), self.cells.borders.merged(basins)
        costs: list[Cost[Groups]] = [narrow_or_deep, deep_or_steep]
        return [MergeTree(basins, agglomerate(groups, borders, self.dimension, c)) for c in costs]

    def cuts_of(self, tree: MergeTree) -> list[Candidate]:
        heights = tree.merges.heights
        lifetimes = np.diff(heights, prepend=heights[:1])
        n_merges = np.arange(len(heights))
        widest = np.argsort(-lifetimes * (n_merges > len(heights) // 8))[:_WIDEST_GAPS]
        chosen = np.union1d(widest, len(heights) + 1 - _COUNTS[len(heights) >= _COUNTS - 1])
        return [
            self._candidate(tree.merges.labels(n)[tree.basins], _VOTE, heights[n], lifetimes[n])
            for n in chosen
        ]


def _basins(cells: Cells) -> Array:
    """Mean shift on the cells: each steps to its best-linked denser neighbour, up to a mode.

    A link far weaker than a cell's best may cross a gap, and is not followed.
    """
    borders, heights = cells.borders, cells.groups.height / cells.groups.mass
    rises = heights[borders.second] > heights[borders.first]
    lower = np.where(rises, borders.first, borders.second)
    upper = np.where(rises, borders.second, borders.first)
    best = np.full(len(heights), LEAST_CUT)
    for ends in lower, upper:
        np.maximum.at(best, ends, borders.cut)
    stay = np.arange(len(heights))
    chosen = best_of_each(np.r_[lower, stay], np.r_[borders.cut, 0.6 * best])
    return renumbered(final_leaders(np.r_[upper, stay][chosen]))


def narrow_or_deep(groups: Groups, widths: Array, borders: Borders) -> Array:
    """How clear a border is, by being narrower than either side, or by a dip or a gap."""
    narrower = np.minimum(widths[borders.first], widths[borders.second])
    smaller = np.minimum(groups.mass[borders.first], groups.mass[borders.second])
    narrowing = np.log((narrower + 4 * LEAST_CUT) / (borders.cut + 4 * LEAST_CUT))
    depth = 1.5 * dips(groups, borders).clip(0, 3) + 0.5 * (gaps(borders) - 0.7).clip(0, 4)
    return (narrowing + depth + 1) * smaller / (smaller + 8)


def deep_or_steep(groups: Groups, widths: Array, borders: Borders) -> Array:
    """The same by the density alone: a dip, or a step, as around a dense group on a background."""
    smaller = np.minimum(groups.mass[borders.first], groups.mass[borders.second])
    contrast = np.maximum(dips(groups, borders), 0.4 * steps(groups, borders)).clip(0, 5)
    no_contact = np.log1p(LEAST_CUT / borders.cut).clip(0, 5)
    return (contrast + 0.3 * no_contact + 0.1) * np.log1p(smaller / 4)
