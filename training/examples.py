"""From a task to what the judge learns from: its candidates' features, and their true scores."""

from typing import NamedTuple

import numpy as np
from generated import Task
from scipy.spatial.distance import cdist

from modeseek._adaptive.candidates.base import Candidate
from modeseek._adaptive.candidates.pool import propose
from modeseek._adaptive.features import describe
from modeseek._adaptive.params import AdaptiveParams
from modeseek._adaptive.spaces import DenseRows, Precomputed
from modeseek._adaptive.spaces.base import Fitted
from modeseek._support.progress import silent

_MANY_ROWS = 35_000  # From here on, whole cells are scored, which is near enough and far quicker.
_LOST = 0.7  # A class is lost if its Jaccard index with every cluster is lower.


class Example(NamedTuple):
    source: str  # a kind of generated task, or a public set
    features: dict[str, np.ndarray]
    agreement: np.ndarray
    scores: np.ndarray  # each candidate's adjusted Rand index
    loses_class: np.ndarray
    is_one_hump: bool


def _graph(task: Task) -> Fitted:
    rows, metric = np.ascontiguousarray(task.rows), "precomputed" if task.as_graph else task.metric
    params = AdaptiveParams.checked(metric=metric, n_jobs=1)
    if not task.as_graph:
        return DenseRows.fit(rows, task.weights, params, silent)
    if task.metric == "cosine":
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return Precomputed.fit(cdist(rows, rows), task.weights, params, silent)


def example(source: str, task: Task) -> Example | None:
    """None if there is nothing to choose from."""
    fitted = _graph(task)
    pool, scored = propose(fitted.graph), (task.truth >= 0) & (fitted.row_points >= 0)
    if not pool.candidates or scored.sum() < 2:
        return None
    nodes = fitted.graph.nodes[fitted.row_points[scored]]
    truth = np.unique(task.truth[scored], return_inverse=True)[1]
    is_one_hump = truth.max() == 0
    if is_one_hump and is_public(source):  # One class of real rows need not be one hump.
        return None

    def marks_of(candidate: Candidate) -> tuple[float, float]:
        if is_one_hump:
            return 0, 0
        if len(nodes) > _MANY_ROWS:
            return marks(truth, candidate.of_cells[pool.cells.labels[nodes]])
        return marks(truth, candidate.of_nodes()[nodes])

    scores, overlaps = np.array(list(map(marks_of, pool.candidates))).T
    features, agreement = describe(pool)
    features = {name: values.astype(np.float32) for name, values in features.items()}
    return Example(source, features, agreement.astype("f4"), scores, overlaps < _LOST, is_one_hump)


def is_public(source: str) -> bool:
    return "/" in source


def marks(truth: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The adjusted Rand index, and the least Jaccard index of a class with its best cluster."""
    classes, clusters = np.bincount(truth), np.bincount(labels)
    pairs, table = np.unique(truth * len(clusters) + labels, return_counts=True)
    of_class, of_cluster = np.divmod(pairs, len(clusters))
    jaccard = np.zeros(len(classes))
    np.maximum.at(jaccard, of_class, table / (classes[of_class] + clusters[of_cluster] - table))
    both, first, second = ((counts * (counts - 1.0)).sum() for counts in (table, classes, clusters))
    by_chance = first * second / (len(truth) * (len(truth) - 1))
    index = (both - by_chance) / max((first + second) / 2 - by_chance, 1e-9)
    return index, jaccard.min()
