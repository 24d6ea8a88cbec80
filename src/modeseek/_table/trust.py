"""How much of each cluster comes back in partial refits (Hennig, 2007)."""

from typing import NamedTuple

import numpy as np

from .._adaptive.params import AdaptiveParams
from .._core.clustering import Clustering
from .._core.dataset import Dataset, labels_of_modes
from .._support.tallies import best_of_each
from .._types import Array
from .methods import fit_of
from .model import Model
from .rows import Input

_N_REFITS = 5
_SHARE, _MOST_ROWS = 0.8, 10_000


class Refit(NamedTuple):
    rows: Array
    found: Clustering


def refits(model: Model, given: Input) -> list[Refit]:
    rng, n_rows = np.random.default_rng(0), len(given.rows)
    size = max(1, min(round(_SHARE * n_rows), max(_MOST_ROWS, n_rows // 10)))
    params, fit = AdaptiveParams.checked(**model.parameters), fit_of(model.preparation)

    def refit(rows: Array) -> Refit:
        weights = None if given.weights is None else given.weights[rows]
        return Refit(rows, fit(Dataset(given.rows[rows], weights), params))

    return [refit(rng.permutation(n_rows)[:size]) for _ in range(_N_REFITS)]


def trust(model: Model, every: list[Refit]) -> Array:
    """Each cluster's mean Jaccard index with its best match, among a refit's own clusters and those
    of its level with as many. NaN if no refit had a row of it."""
    n_clusters = len(model.found.sizes)
    sums, counts = np.zeros((2, n_clusters))
    for rows, found in every:
        assert found.row_leaves is not None
        own, level = model.found.labels[rows] + 1, found.predictor.level(n_clusters)
        matches = [found.labels + 1, labels_of_modes(found.row_leaves, level.leaf_labels) + 1]
        if model.edits.has_merges:  # No refit would make the user's unions.
            matches += [_by_majority(own, others) for others in matches]
        sums += np.max([_jaccard(own, others, n_clusters + 1) for others in matches], axis=0)[1:]
        counts += np.bincount(own, minlength=n_clusters + 1)[1:] > 0
    return sums / np.where(counts, counts, np.nan)


def _jaccard(own: Array, others: Array, count: int) -> Array:
    (first, second), shared = _overlaps(own, others)
    best = np.zeros(count)
    union = np.bincount(own)[first] + np.bincount(others)[second] - shared
    np.maximum.at(best, first, shared / union)
    return best


def _by_majority(own: Array, others: Array) -> Array:
    """Each of the others' clusters joins the one of ``own`` that holds most of it."""
    others = np.unique(others, return_inverse=True)[1]
    (first, second), shared = _overlaps(own, others)
    return first[best_of_each(second, shared)][others]


def _overlaps(own: Array, others: Array) -> tuple[tuple[Array, Array], Array]:
    pairs, shared = np.unique(own * (others.max() + 1) + others, return_counts=True)
    return np.divmod(pairs, others.max() + 1), shared
