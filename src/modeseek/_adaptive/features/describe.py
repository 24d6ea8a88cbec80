"""All features: a candidate's own, its place among the others, and those of the data."""

from typing import NamedTuple

import numpy as np

from ..._support.statistics import adjusted_rand
from ..._support.tallies import renumbered
from ..._types import Array
from ..candidates.base import Family
from ..candidates.pool import Pool
from .clusters import Clusters
from .of_borders import of_borders
from .of_geometry import of_geometry

# These features are also compared with the next finer and coarser candidates of the family, and
# with the highest of all. The difference is named as "silhouette:finer".
_BOTH = "modularity", "silhouette", "worst_separation", "skew", "pooled_gain", "own_gain"
_CONTRASTS = {
    "finer": (*_BOTH, "worst_narrowing", "step", "missed_border"),
    "coarser": ("silhouette", "compactness", "pooled_gain"),
    "highest": (*_BOTH, "effective_count", "cut_share", "valley", "compactness"),
}
_TREES = Family.NARROW_BORDERS, Family.DEEP_BORDERS
_MIXTURES = Family.POOLED, Family.K_MEANS, Family.OWN_COVARIANCES, Family.FLAT_AXES


class Evidence(NamedTuple):
    features: dict[str, Array]  # each with a value for every candidate
    agreement: Array  # the adjusted Rand index of every two candidates


def describe(pool: Pool) -> Evidence:
    clusters = Clusters(pool.candidates)
    agreement = _agreements([candidate.of_sample for candidate in pool.candidates])
    own = of_borders(pool, clusters) | of_geometry(pool, clusters) | _of_origin(pool)
    relative = _contrasts(own, pool.families) | _support(own, agreement, pool.families)
    whole = {name: np.full(len(agreement), value) for name, value in _of_data(pool).items()}
    return Evidence(own | relative | whole, agreement)


def _of_origin(pool: Pool) -> dict[str, Array]:
    candidates, cells = pool.candidates, pool.cells.labels[pool.sample.nodes]
    levels, is_tree = np.array([c.level for c in candidates]), np.isin(pool.families, _TREES)
    return {
        "resolution": levels * ~is_tree,
        "height": levels * is_tree,
        "lifetime": np.log1p([c.lifetime for c in candidates]),
        "cuts_cells": np.sqrt([np.mean(c.of_cells[cells] != c.of_sample) for c in candidates]),
        "is_coarsest": 1.0 * (np.diff(pool.families, append=-1) != 0),
    }


def _contrasts(own: dict[str, Array], families: Array) -> dict[str, Array]:
    has_next, found = np.diff(families) == 0, {}
    for other, names in _CONTRASTS.items():
        values = np.array([own[name] for name in names])
        change = np.diff(values, axis=1) * has_next
        if other == "highest":
            differences = values.max(axis=1, keepdims=True) - values
        elif other == "finer":
            differences = np.pad(-change, [(0, 0), (1, 0)])
        else:
            differences = np.pad(change, [(0, 0), (0, 1)])
        for name, row in zip(names, np.arcsinh(3 * differences), strict=True):
            found[f"{name}:{other}"] = row
    return found


def _support(own: dict[str, Array], agreement: Array, families: Array) -> dict[str, Array]:
    def mean_agreement(weights: Array) -> Array:
        return np.einsum("ij,j->i", agreement, weights) / max(weights.sum(), 1e-300)

    silhouettes = own["silhouette"] / max(own["silhouette"].max(), 0.01)
    of_all, of_mixtures = agreement.mean(axis=1), mean_agreement(1.0 * np.isin(families, _MIXTURES))
    return {
        "best_match": np.where(families[:, None] != families, agreement, 0).max(axis=1),
        "support_all": of_all,
        "support_all:highest": of_all.max() - of_all,
        "support_mixtures:highest": of_mixtures.max() - of_mixtures,
        "support_compact": mean_agreement(np.exp(6 * silhouettes)),
        "support_modular": mean_agreement(np.exp(10 * own["modularity"])),
    }


def _of_data(pool: Pool) -> dict[str, float]:
    graph, places = pool.graph, pool.sample.places
    shares = np.einsum("nj,nj->j", places, places) / len(places)
    nearest = np.log(graph.distances[pool.sample.nodes, 0] + 1e-20)
    return {
        "rows": np.log(len(graph)),
        "dimension": np.log(graph.dimension),
        "columns": np.log(graph.index.points.shape[1]),
        "axes": -np.log(np.square(shares).sum() + 1e-3),
        "density_spread": np.log1p(pool.density.heights[pool.sample.nodes].std()),
        "grid": np.mean(np.abs(nearest - np.median(nearest)) < 1e-3),
        "uneven_weights": np.log(np.square(pool.density.masses).mean()),
        "repeats": 0.0 if graph.weights is None else np.log(max(graph.weights.mean(), 1)),
        "is_graph": float(not graph.has_values),
    }


def _agreements(partitions: list[Array]) -> Array:
    """The adjusted Rand index of every two."""
    labels = np.array([renumbered(partition) for partition in partitions], np.int32)
    counts, n_rows = labels.max(axis=1) + 1, labels.shape[1]
    starts, together = np.cumsum(counts) - counts, np.empty((len(labels), len(labels)))
    numbered = labels + starts[:, None].astype(np.int32)
    for i, count in enumerate(counts):
        keys = ((numbered[i:] - numbered[i].min()) * count + labels[i]).ravel()
        if count * counts[i:].sum() < 8 * len(keys):
            sharing = np.bincount(keys).take(keys)
        else:
            keys.sort()  # Each partition's keys keep their own stretch.
            runs = np.diff(np.flatnonzero(np.diff(keys, prepend=-1, append=-1)))
            sharing = runs.repeat(runs)
        # Each row pairs with the others that share both its clusters.
        together[i, i:] = together[i:, i] = sharing.reshape(-1, n_rows).sum(axis=1) - n_rows
    together /= max(n_rows * (n_rows - 1), 1)
    return adjusted_rand(together, together.diagonal()[:, None], together.diagonal())
