"""Mode seeking on the graph: each node steps to a denser neighbour until it reaches a mode."""

import numpy as np

from .._loops import graph as loops
from .._stages.climbing.shared_paths import final_leaders
from .._support.tallies import renumbered
from .._types import Array
from .density import NO_LINK, Density
from .graph import by_tasks


def find_basins(density: Density, reach: int) -> Array:
    """Each node's basin, numbered from 0. A step goes to one of the ``reach`` nearest."""
    indices, links, heights = density.indices, density.links, density.heights
    steps, reach = np.empty(len(indices), np.int32), min(reach, indices.shape[1])
    by_tasks(
        lambda r: loops.uphill(r.start, indices[r], links[r], reach, NO_LINK, heights, steps[r]),
        len(steps),
        density.threads,
    )
    return renumbered(final_leaders(steps))


def tidied(density: Density, basins: Array) -> Array:
    """Single steps make ragged borders, which two rounds of voting straighten."""
    for _ in range(2):
        basins = voted(density.indices, density.links, basins, basins, density.threads)
    return renumbered(basins)


def voted(indices: Array, links: Array, own: Array, labels: Array, threads: int) -> Array:
    """For each row the label that its links support most, if that beats its own."""
    winners, n_labels = np.empty_like(own), labels.max() + 1

    def count(rows: slice) -> None:
        tallies = np.zeros(n_labels, np.float32)
        loops.vote(indices[rows], links[rows], own[rows], labels, tallies, winners[rows])

    by_tasks(count, len(own), threads)
    return winners
