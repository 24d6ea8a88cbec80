"""A table's fitted model and its file. Nothing here imports scikit-learn, which is slow to load."""

import importlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from .._adaptive.model import AdaptiveModel
from .._core.clustering import Clustering
from .._fixed.predictor import Predictor
from .._metrics import HAVERSINE, LONGITUDE_FIRST
from .._storage import model_file
from .._support.arrays import writable
from .._support.geo import WGS84
from .._types import Array, State
from .names import distinct, handed_down, numbered
from .prepare import Preparation

EXPLORATION = "Exploration"


class Edits(NamedTuple):
    """What the user has changed since the fit."""

    steps: tuple[str, ...] = ()  # in words
    names: tuple[tuple[Array, str], ...] = ()  # Each is for the cluster of exactly these leaves.
    has_merges: bool = False


class Account(NamedTuple):
    """What an Exploration keeps of its table."""

    labels: Array
    names: list[str]
    clusters: pa.Table
    notes: list[str]
    notes_on_input: list[str]  # those that outlast an edit


@dataclass(frozen=True, eq=False)
class Model:
    estimator: str  # the public class that ``load`` makes of it
    parameters: State  # of that estimator, or of an Exploration's AdaptiveMeanShift
    preparation: Preparation
    found: Clustering  # of the prepared rows
    # Of an Exploration:
    is_weak: bool = False  # whether its structure could be chance
    edits: Edits = field(default_factory=Edits)
    # Where the table is not at hand to make names from: each leaf's cluster then, and their names.
    stored_names: tuple[Array, list[str]] | None = None
    has_keywords: bool = False  # whether the names come from texts

    def with_names(self, names: list[str]) -> Self:
        return replace(self, stored_names=(self.found.predictor.level().leaf_labels, names))

    @cached_property
    def names(self) -> list[str] | None:
        if self.stored_names is None:
            return None
        options = handed_down(*self.stored_names, self.found.predictor.level().leaf_labels)
        return distinct(options, self.given_names())

    def given_names(self) -> dict[int, str]:
        """The user's, for those of the named clusters that this level has."""
        if not self.edits.names:
            return {}
        labels = self.found.predictor.level().leaf_labels
        return {
            int(labels[leaves[0]]): name
            for leaves, name in self.edits.names
            if np.array_equal(np.flatnonzero(labels == labels[leaves[0]]), leaves)
        }

    @property
    def centers(self) -> Array:
        return self.preparation.restored(self.found.centers)

    def estimator_state(self) -> State:
        found, preparation, n_columns = self.found, self.preparation, self.found.centers.shape[1]
        # The number of threads belongs to the machine, and not to the model.
        state = {name: value for name, value in self.parameters.items() if name != "n_jobs"}
        state |= found.attributes() | {"n_features_in_": n_columns, "_crs": preparation.crs}
        state |= {"_ignored": preparation.ignored} if preparation.ignored else {}
        names = preparation.column_names(preparation.names, n_columns)
        if self.estimator.startswith("distributed."):
            state["_columns"] = names
        elif self.estimator != EXPLORATION:
            state["feature_names_in_"] = np.array(names, object)
        return state | {"_fitted": found.predictor.to_state()}

    def exploration_state(self, account: Account) -> State:
        return account._asdict() | {
            "clusters": list(map(list, account.clusters.to_pydict().items())),
            "model": self.estimator_state(),
            "preparation": dict(vars(self.preparation)),
            "edits": self.edits._asdict(),
            "is_weak": self.is_weak,
            "has_keywords": self.has_keywords,
        }

    def save(self, path: Path, account: Callable[[], Account]) -> None:
        if self.estimator != EXPLORATION:
            return model_file.write(path, self.estimator, self.estimator_state())
        return model_file.write(path, EXPLORATION, self.exploration_state(account()))

    @classmethod
    def from_state(cls, estimator: str, state: State, n_jobs: int | None = None) -> Self:
        if estimator == EXPLORATION:
            outer, state = state, state["model"]
            preparation = Preparation.from_state(outer["preparation"])
        predictor = _predictor(estimator, state, n_jobs)
        if estimator != EXPLORATION:
            names = list(map(str, state.get("_columns") or state.get("feature_names_in_", [])))
            preparation = Preparation(predictor.transform.metric.name, names, crs=state.get("_crs"))
            preparation = replace(preparation, ignored=state.get("_ignored", []))
        if predictor.transform.metric.is_geographic and not preparation.crs:
            preparation = replace(preparation, crs=WGS84)
        parameters = {name: state[name] for name in state if "_" not in (name[0], name[-1])}
        model = cls(
            estimator, parameters, preparation, Clustering.from_attributes(state, predictor)
        )
        if estimator != EXPLORATION:
            return model
        n_clusters = len(model.found.sizes)
        # Before format 9 there were no names or edits.
        return replace(
            model.with_names(outer.get("names") or list(map(numbered, range(n_clusters)))),
            is_weak=outer.get("is_weak", n_clusters == 1),
            edits=Edits(**outer.get("edits", {})),
            has_keywords=outer.get("has_keywords", False),
        )

    @classmethod
    def load(cls, path: str, n_jobs: int | None) -> Self:
        if not Path(path).is_file():
            raise ValueError(f"there is no file {path}")
        estimator, state = model_file.read(path)
        if "cluster_sizes_" not in state and estimator != EXPLORATION:
            kind = (
                f"a {estimator}" if "n_features_in_" in state else "a model that was never fitted"
            )
            raise ValueError(f"{path} holds {kind}, which this command cannot label rows with")
        if state.get("_fitted", {}).get("kind", "dense") != "dense":
            raise ValueError(f"{path} was fitted to sparse rows or a graph; label rows in Python")
        with model_file.reading(path):
            return cls.from_state(estimator, state, n_jobs)


def _predictor(estimator: str, state: State, n_jobs: int | None) -> Predictor | AdaptiveModel:
    fitted = writable(state["_fitted"])
    transform = fitted.get("space", fitted)["transform"]
    if transform["metric"] == LONGITUDE_FIRST.name:  # A table's latitude is read first.
        transform["metric"] = fitted.get("settings", {})["metric"] = HAVERSINE.name
        state["cluster_centers_"] = state["cluster_centers_"][:, ::-1]
        state |= {
            key: state[key][::-1] for key in ("feature_names_in_", "_columns") if key in state
        }
    if estimator.endswith(("AdaptiveMeanShift", EXPLORATION)):
        return AdaptiveModel.from_state(fitted).with_jobs(n_jobs)
    # Each way of finding modes registers how its part of a model is read.
    partitioned = fitted["modes"]["kind"] == "partitions"
    importlib.import_module("modeseek._dask.assign" if partitioned else "modeseek._fixed.finders")
    fitted["settings"] |= {"n_jobs": n_jobs}
    return Predictor.from_state(fitted)
