"""How well each cluster comes back when part of the rows is clustered afresh."""

import warnings

import numpy as np
from sklearn.base import clone

from .._estimators.adaptive import AdaptiveMeanShift
from .._types import Array

N_REFITS = 5
_SHARE, _MOST_ROWS = 0.8, 10_000


def subsample_size(n_rows: int) -> int:
    return max(1, min(round(_SHARE * n_rows), max(_MOST_ROWS, n_rows // 10)))


def recovery(model: AdaptiveMeanShift, rows: Array) -> Array:
    """Each cluster's mean Jaccard index with its best match in a refit (Hennig, 2007)."""
    rng, n_clusters = np.random.default_rng(0), len(model.cluster_sizes_)
    sums, counts = np.zeros(n_clusters), np.zeros(n_clusters)
    for _ in range(N_REFITS):
        chosen = rng.permutation(len(rows))[: subsample_size(len(rows))]
        with warnings.catch_warnings(action="ignore"):
            again = clone(model).set_params(verbose=False).fit_predict(rows[chosen])
        first = model.labels_[chosen]
        pairs, shared = np.unique(np.column_stack([first, again]), axis=0, return_counts=True)
        sizes = np.bincount(first, minlength=n_clusters)
        jaccard = shared / (sizes[pairs[:, 0]] + np.bincount(again)[pairs[:, 1]] - shared)
        best = np.zeros(n_clusters)
        np.maximum.at(best, pairs[:, 0], jaccard)
        sums, counts = sums + best, counts + (sizes > 0)
    return sums / np.maximum(counts, 1)
