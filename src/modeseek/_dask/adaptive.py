"""Adaptive mean shift on partitions: a fit to a bounded sample, and then a vote for every row.

The sample is the distinct rows with the smallest hashes, each with its whole weight, so it does not
depend on how the rows are partitioned or ordered.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import dask
import numpy as np
from dask.delayed import Delayed

from .._adaptive.fit import fit_adaptive
from .._adaptive.model import AdaptiveModel
from .._adaptive.params import AdaptiveParams
from .._core.clustering import Clustering
from .._core.dataset import Dataset, labels_of_modes
from .._spatial.cell_index import fingerprints
from .._support import checks
from .._support.arrays import writable
from .._support.progress import portion
from .._support.threads import chunks
from .._types import Array, Progress
from .partitions import Part, add_in_a_tree

MOST_ROWS, MOST_CELLS = 200_000, 1 << 24  # of the sample
_CELLS_AT_A_TIME = 1 << 22


def fit_partitions(
    parts: list[Delayed],
    params: AdaptiveParams,
    progress: Progress,
    fit: Callable[..., Clustering] = fit_adaptive,
) -> Clustering[AdaptiveModel]:
    """``fit`` clusters the sample. The labels are a list of delayed ones."""
    if params.precomputed:
        raise ValueError("metric='precomputed' does not go with partitions")
    found = fit(_sample(parts), params, portion(progress, 0.1, 0.4))
    shared = shared_model(found.predictor)
    # A few bytes for each row stay with the workers, which saves a second vote.
    voted = dask.persist(*(dask.delayed(_vote)(shared, part) for part in parts))
    weights = add_in_a_tree(sum, [pair[1] for pair in voted]).compute()

    model = replace(found.predictor, modes=found.predictor.modes._replace(weights=weights))
    leaf_labels = dask.delayed(model.level(params.n_clusters).leaf_labels)
    labels = [dask.delayed(_labels)(pair[0], leaf_labels) for pair in voted]
    progress(1.0)
    return replace(model.clustering(params.n_clusters), labels=labels, findings=found.findings)


def shared_model(model: AdaptiveModel) -> Delayed:
    """Each worker gets one copy, which it runs on a single thread for each task."""
    return dask.delayed(model.with_jobs(1), traverse=False)


def leaves_of(model: AdaptiveModel, part: Part, n_clusters: int | None = None) -> Array:
    leaves = np.empty(len(part.rows), np.int32)
    try:
        for some in chunks(len(leaves), _CELLS_AT_A_TIME // part.rows.shape[1]):
            leaves[some] = model.leaves(part.rows[some], n_clusters)
    except ValueError:
        part.points(model.transform)  # Its message names the partition, and counts from its start.
        raise
    return leaves


def predict_part(model: AdaptiveModel, part: Part, n_clusters: int | None = None) -> Array:
    return _labels(leaves_of(model, part, n_clusters), model.level(n_clusters).leaf_labels)


def _labels(leaves: Array, leaf_labels: Array) -> Array:
    return labels_of_modes(leaves.astype(np.int32), writable(leaf_labels))


def _vote(model: AdaptiveModel, part: Part) -> tuple[Array, Array]:
    """The rows' leaves in the smallest type, and each leaf's weight or number of rows."""
    leaves, n_leaves = leaves_of(model, part), model.hierarchy.n_leaves
    weights = None if part.weights is None else part.weights[leaves >= 0]
    totals = np.bincount(leaves[leaves >= 0], weights, n_leaves)
    return leaves.astype(np.min_scalar_type(-n_leaves - 2)), totals


def _sample(parts: list[Delayed]) -> Dataset:
    """The first pass moves only hashes, and the second only the rows that were chosen."""
    smallest = [dask.delayed(_smallest_keys)(part) for part in parts]
    keys, n_columns = add_in_a_tree(_merged_keys, smallest).compute()
    if not len(keys):
        raise ValueError("there are no rows with weight")
    limit = keys[: MOST_CELLS // n_columns][-1]
    chosen = [dask.delayed(partial(_rows_up_to, limit))(part) for part in parts]
    return Dataset(*add_in_a_tree(_merged_rows, chosen).compute())


def _keys(part: Part) -> Array:
    return fingerprints(writable(checks.finite(part.name, part.rows)))


def _smallest_keys(part: Part) -> tuple[Array, int]:
    keys = _keys(part) if part.weights is None else _keys(part)[part.weights > 0]
    return np.unique(keys)[:MOST_ROWS], part.rows.shape[1]


def _merged_keys(items: list[tuple[Array, int]]) -> tuple[Array, int]:
    return np.unique(np.concatenate([keys for keys, _ in items]))[:MOST_ROWS], items[0][1]


def _rows_up_to(limit: np.uint64, part: Part) -> tuple[Array, Array]:
    weights = np.ones(len(part.rows)) if part.weights is None else part.weights
    chosen = (_keys(part) <= limit) & (weights > 0)
    return _merged_rows([(part.rows[chosen], weights[chosen])])


def _merged_rows(items: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    rows, weights = (np.concatenate(values) for values in zip(*items, strict=True))
    _, first, which = np.unique(fingerprints(rows), return_index=True, return_inverse=True)
    return rows[first], np.bincount(which, weights).astype(float)
