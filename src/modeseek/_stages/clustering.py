"""The last stage: from groups of modes to numbered clusters."""

from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from .._support.tallies import best_of_each
from .._types import Array, State
from .dataset import Dataset
from .mode_set import ModeSet
from .predictor import Predictor
from .settings import Settings
from .transform import Transform

Model = TypeVar("Model")


class ClusterWarning(UserWarning):
    """No structure was found, or the clusters are doubtful.

    The message says what was seen and what to try.
    """


class Doubt(NamedTuple):
    """A diagnostic about a result. The estimators and the command line report it as a warning."""

    kind: str
    message: str  # what was seen, and what to try


@dataclass(frozen=True, eq=False)
class Clustering(Generic[Model]):
    """The result of a fit, in the user's coordinates."""

    labels: Any  # an array; for partitions, a list of delayed ones
    centers: Array
    sizes: Array
    peaks: Array  # each cluster's densest mode
    predictor: Model  # labels new rows
    details: State = field(default_factory=dict)  # from ``ModeFinder.describe``
    doubts: tuple[Doubt, ...] = ()

    def attributes(self) -> State:
        """The fitted attributes, under the estimator's names for them."""
        names = {
            "labels_": self.labels,
            "cluster_centers_": self.centers,
            "cluster_sizes_": self.sizes,
        }
        return names | self.details

    @classmethod
    def from_attributes(cls, state: State, predictor: Model) -> "Clustering[Model]":
        labels, centers, sizes = (
            state["labels_"],
            state["cluster_centers_"],
            state["cluster_sizes_"],
        )
        return cls(labels, centers, sizes, np.empty(0, int), predictor, state)


def build_clusters(
    data: Dataset,
    row_modes: Any,
    modes: ModeSet,
    groups: Array,
    transform: Transform,
    settings: Settings,
) -> Clustering[Predictor]:
    """Make a cluster of each group of the reached modes, unless it is too small."""
    reached = modes.reached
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


def largest_first(sizes: Array, centers: Array, transform: Transform) -> Array:
    """Order clusters by size, then by centre. Both are rounded, so that noise breaks no tie."""
    coordinates = np.round(centers[:, :16] / np.ravel(transform.extent)[:16], 3)
    return np.lexsort([*coordinates.T[::-1], -np.round(np.log(np.maximum(sizes, 1e-320)), 10)])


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
