"""The stages of a fit with one bandwidth: transform, find modes, merge, select and number."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._core.clustering import Clustering, largest_first
from .._core.dataset import Dataset
from .._core.transform import Transform
from .._support.progress import silent
from .._support.tallies import best_of_each
from .._types import Array, Progress
from .merge import join_nearby
from .mode_finder import ModeFinder
from .mode_set import ModeSet
from .predictor import Predictor
from .settings import Settings


def fit(data: Dataset, finder: ModeFinder, progress: Progress = silent) -> Clustering:
    transform = finder.make_transform(data)
    modes, row_modes = finder.find_modes(data, transform, progress)
    clustering = _clusters(data, row_modes, modes, transform, finder.settings)
    clustering = finder.describe(data, clustering, row_modes)
    progress(1.0)
    return replace(clustering, findings=finder.findings(clustering))


def _clusters(
    data: Dataset, row_modes: Any, modes: ModeSet, transform: Transform, settings: Settings
) -> Clustering[Predictor]:
    """Make a cluster of each group of nearby modes that rows reached, unless it is too small."""
    reached = modes.reached
    groups = join_nearby(modes.positions[reached])
    weights = modes.weights if modes.member_weights is None else modes.member_weights
    sizes = np.bincount(groups, weights[reached]).astype(weights.dtype)
    peaks = reached[best_of_each(groups, modes.scores[reached])]
    centers = transform.inverse_transform(modes.positions[peaks])
    order = largest_first(sizes, centers, transform)
    kept = order[_large_enough(sizes[order], settings.min_cluster_size)]

    group_labels = np.full(len(sizes), -1, np.intp)
    group_labels[kept] = np.arange(len(kept))
    mode_labels = _label_every_mode(modes, group_labels[groups])
    predictor = Predictor(transform, settings, modes, mode_labels)
    labels = data.relabel(row_modes, mode_labels, settings.threads)
    return Clustering(labels, centers[kept], sizes[kept], peaks[kept], predictor)


def _large_enough(sizes: Array, min_cluster_size: float) -> Array:
    if min_cluster_size == 1:  # The default keeps every cluster, even one whose weight is below 1.
        return sizes > 0
    return sizes >= min_cluster_size * (1 - 1e-12)


def _label_every_mode(modes: ModeSet, reached_labels: Array) -> Array:
    """A mode that no fitted row reached takes the label of the nearest mode that one did reach."""
    labels = np.empty(len(modes.positions), np.intp)
    labels[modes.reached] = reached_labels
    if len(others := np.flatnonzero(modes.weights == 0)):
        labels[others] = labels[modes.nearest_reached(modes.positions[others])]
    return labels
