"""The result of any fit."""

from dataclasses import dataclass
from typing import Any, Generic, Self, TypeVar

import numpy as np

from .._types import Array, State
from .findings import Finding
from .transform import Transform

Model = TypeVar("Model")
# The estimators' names for the fields, which are their keys in a model file too.
_ATTRIBUTES = {
    "centers": "cluster_centers_",
    "sizes": "cluster_sizes_",
    "bandwidth": "bandwidth_",
    "bandwidth_stability": "stability_",
    "log_density": "cluster_log_density_",
    "algorithm": "algorithm_",
    "n_iter": "n_iter_",
    "shifted_points": "shifted_points_",
    "stability": "cluster_stability_",
    "exemplars": "exemplars_",
    "probabilities": "probabilities_",
    "row_leaves": "_row_modes",
    "row_points": "_row_points",
}


@dataclass(frozen=True, eq=False)
class Clustering(Generic[Model]):
    """In the user's coordinates. What a method does not find is None."""

    labels: Any  # an array; for partitions, a list of delayed ones
    centers: Array
    sizes: Array
    peaks: Array  # each cluster's densest mode
    predictor: Model  # labels new rows
    findings: tuple[Finding, ...] = ()
    # Of a fit with one bandwidth:
    bandwidth: float | Array | None = None
    bandwidth_stability: float | None = None  # if the sweep chose it
    log_density: Array | None = None
    algorithm: str | None = None
    n_iter: int | None = None
    shifted_points: Array | None = None
    # Of an adaptive fit:
    stability: Array | None = None
    exemplars: Array | None = None
    probabilities: Array | None = None
    row_leaves: Array | None = None
    row_points: Array | None = None

    def attributes(self) -> State:
        """The fitted attributes, under the estimator's names for them."""
        values = {name: getattr(self, field) for field, name in _ATTRIBUTES.items()}
        found = {name: value for name, value in values.items() if value is not None}
        always = {"labels_": self.labels} | ({"stability_": None} if self.algorithm else {})
        return always | found

    @classmethod
    def from_attributes(cls, state: State, predictor: Model) -> Self:
        values: State = {field: state.get(name) for field, name in _ATTRIBUTES.items()}
        return cls(state["labels_"], peaks=np.empty(0, int), predictor=predictor, **values)


def largest_first(sizes: Array, centers: Array, transform: Transform) -> Array:
    """Order clusters by size, then by centre. Both are rounded, so that noise breaks no tie."""
    coordinates = np.round(centers[:, :16] / np.ravel(transform.extent)[:16], 3)
    return np.lexsort([*coordinates.T[::-1], -np.round(np.log(np.maximum(sizes, 1e-320)), 10)])
