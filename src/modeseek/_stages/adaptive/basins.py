"""Mode seeking on the neighbour graph: a density, each row's climb, and the basins' borders."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._loops import graph
from ..._support.neighbour_search import Neighbours
from ..._support.threads import chunks, run
from ..._types import Array
from ..climbing.shared_paths import final_leaders

# docs/adaptive.md says how these were set.
PROFILE_POWER = 3.0  # The kernel at rank r of k is (1 - r/k) to this power.
ONE_WAY = 0.05  # the weight of a link that is not mutual
SMOOTHING_ROUNDS = 2
CLIMB_REACH = 0.5  # the share of its neighbours that a row may step to
VOTING_ROUNDS = 2

NO_LINK = 1e-6  # A link weaker than this spans four bandwidths or more of empty space.
_ROWS_PER_TASK = 8192


class Graph(NamedTuple):
    indices: Array  # [row, k]: its neighbours
    links: Array  # [row, k]: their weights, which are about 1 for a mutual nearest neighbour
    log_density: Array  # up to a constant
    weights: Array | None  # of the rows


class Borders(NamedTuple):
    """One entry for each pair of groups that are linked."""

    first: Array
    second: Array
    cut: Array  # Σ link, in units of the links of one row
    cut_density: Array  # Σ link · density


def each_task(function: Callable[[slice], object], n_rows: int, threads: int) -> list:
    return run(function, chunks(n_rows, _ROWS_PER_TASK), threads)


def link_weights(neighbours: Neighbours, all_distances: Array, threads: int) -> Array:
    """For rows or queries, from their neighbours and those neighbours' own distances."""
    indices, distances = neighbours
    k, links = indices.shape[1], np.empty(indices.shape, np.float32)
    profile = (1 - np.arange(k) / k) ** (PROFILE_POWER / 2)  # Either end gives one factor.
    each_task(
        lambda r: graph.link(indices[r], distances[r], all_distances, profile, ONE_WAY, links[r]),
        len(indices),
        threads,
    )
    return links


def log_bandwidths(distances: Array) -> Array:
    """A row's bandwidth is the root mean square of the distances to its neighbours."""
    squares = np.einsum("nk,nk->n", distances, distances).astype(float) / distances.shape[1]
    return 0.5 * np.log(np.maximum(squares, 1e-70))


def intrinsic_dimension(distances: Array) -> float:
    """The maximum-likelihood estimate of Levina and Bickel, from a sample."""
    sample = np.maximum(distances[:: max(1, len(distances) // 5000)].astype(float), 1e-35)
    if sample.shape[1] < 2:
        return 1.0
    return float(1 / max(np.log(sample[:, -1:] / sample[:, :-1]).mean(), 1e-2))


def build_graph(neighbours: Neighbours, weights: Array | None, columns: int, threads: int) -> Graph:
    indices, distances = neighbours
    links = link_weights(neighbours, distances, threads)
    dimension = min(intrinsic_dimension(distances), columns)  # A grid's ties would inflate it.
    log_density = -dimension * log_bandwidths(distances)
    if weights is not None:
        log_density += np.log(_averaged(indices, links, weights, threads))
    return Graph(indices, links, log_density, weights)


def _averaged(indices: Array, links: Array, values: Array, threads: int) -> Array:
    means = np.empty(len(values))
    each_task(
        lambda r: graph.average(indices[r], links[r], values[r], values, means[r]),
        len(values),
        threads,
    )
    return means


def find_basins(data: Graph, threads: int) -> tuple[Array, Array]:
    """Each row's basin, numbered from 0, and the smoothed log density that it climbed."""
    indices, links, heights, _ = data
    n_rows, k = indices.shape
    for _ in range(SMOOTHING_ROUNDS):
        heights = _averaged(indices, links, heights, threads)
    steps, reach = np.empty(n_rows, np.int32), min(k, max(2, int(k * CLIMB_REACH)))
    each_task(
        lambda r: graph.uphill(r.start, indices[r], links[r], reach, NO_LINK, heights, steps[r]),
        n_rows,
        threads,
    )
    basins = _renumbered(final_leaders(steps))
    for _ in range(VOTING_ROUNDS):  # Single steps make ragged borders.
        basins = voted(indices, links, basins, basins, threads)
    return _renumbered(basins), heights


def voted(indices: Array, links: Array, own: Array, labels: Array, threads: int) -> Array:
    """For each row the label that its links support most, if that beats its own."""
    winners, n_labels = np.empty_like(own), labels.max() + 1

    def count(rows: slice) -> None:
        tallies = np.zeros(n_labels, np.float32)
        graph.vote(indices[rows], links[rows], own[rows], labels, tallies, winners[rows])

    each_task(count, len(own), threads)
    return winners


def _renumbered(labels: Array) -> Array:
    return (np.cumsum(np.bincount(labels) > 0, dtype=np.int32) - 1).take(labels)


def find_borders(data: Graph, basins: Array, density: Array, threads: int) -> Borders:
    def of_rows(rows: slice) -> tuple[Borders, float]:
        indices, links = data.indices[rows], data.links[rows]
        if data.weights is not None:
            links = links * np.sqrt(data.weights[rows, None] * data.weights[indices])
        pairs, sums = np.empty(links.size, np.int64), np.empty((2, links.size))
        count = graph.crossing_links(rows.start, indices, links, basins, density, pairs, sums)
        pairs, sums = pairs[:count], sums[:, :count]
        return added_up(Borders(pairs >> 32, pairs & 0xFFFFFFFF, *sums)), data.links[rows].sum(
            dtype=float
        )

    parts, totals = zip(*each_task(of_rows, len(basins), threads), strict=True)
    borders = added_up(Borders(*map(np.concatenate, zip(*parts, strict=True))))
    unit = 2 * sum(totals) / len(basins)  # A row's links, and as many that lead to it.
    return borders._replace(cut=borders.cut / unit, cut_density=borders.cut_density / unit)


def added_up(borders: Borders) -> Borders:
    """With one entry for each pair of different groups."""
    low, high = np.minimum(borders.first, borders.second), np.maximum(borders.first, borders.second)
    between = low != high
    pairs, which = np.unique((low << 32 | high)[between], return_inverse=True)
    cut, density = (np.bincount(which, v[between], len(pairs)) for v in borders[2:])
    return Borders(pairs >> 32, pairs & 0xFFFFFFFF, cut, density)
