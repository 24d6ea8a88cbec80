"""A fitted clusterer's model file, for code that must start without importing scikit-learn."""

import importlib
from pathlib import Path

import numpy as np

from .._adaptive.model import AdaptiveModel
from .._metrics import HAVERSINE, LONGITUDE_FIRST
from .._stages.clustering import Clustering
from .._stages.predictor import Predictor
from .._types import State
from . import model_file


def save_clustering(
    path: Path, estimator: str, parameters: State, found: Clustering, names: list[str]
) -> None:
    """As the estimator of this name, with these parameters, fitted to these columns."""
    # The number of threads belongs to the machine, and not to the model.
    state = {name: value for name, value in parameters.items() if name != "n_jobs"}
    state |= found.attributes() | {"n_features_in_": len(names)}
    if estimator.startswith("distributed."):
        state["_columns"] = names
    else:
        state["feature_names_in_"] = np.array(names, object)
    model_file.write(path, estimator, state | {"_fitted": found.predictor.to_state()})


def is_exploration(path: str) -> bool:
    return Path(path).is_file() and model_file.read(path, with_state=False)[0] == "Exploration"


def load_clustering(path: str, n_jobs: int | None) -> tuple[Clustering, list[str] | None]:
    """The clusters, and the names of the columns if the model knows them."""
    if not Path(path).is_file():
        raise ValueError(f"there is no file {path}")
    estimator, state = model_file.read(path)
    if "cluster_sizes_" not in state:
        kind = f"a {estimator}" if "n_features_in_" in state else "a model that was never fitted"
        raise ValueError(f"{path} holds {kind}, which this command cannot label rows with")
    if state["_fitted"].get("kind", "dense") != "dense":
        raise ValueError(f"{path} was fitted to sparse rows or a graph; label new ones in Python")
    with model_file.reading(path):
        _put_latitude_first(state)
        found = Clustering.from_attributes(state, _predictor(estimator, state["_fitted"], n_jobs))
        names = list(map(str, state.get("_columns") or state.get("feature_names_in_", [])))
    return found, names or None


def _put_latitude_first(state: State) -> None:
    """As a table's coordinates are read, whatever the order of the frame that was fitted."""
    if state.get("_frame_metric") == LONGITUDE_FIRST.name:
        fitted = state["_fitted"]
        for part in fitted.get("space", fitted)["transform"], fitted.get("settings", {}):
            part["metric"] = HAVERSINE.name
        state["cluster_centers_"] = state["cluster_centers_"][:, ::-1]
        state["feature_names_in_"] = state.get("feature_names_in_", [])[::-1]


def _predictor(estimator: str, state: State, n_jobs: int | None) -> Predictor | AdaptiveModel:
    if estimator.endswith("AdaptiveMeanShift"):
        return AdaptiveModel.from_state(state).with_jobs(n_jobs)
    # Each way of finding modes registers how its part of a model is read.
    partitioned = state["modes"]["kind"] == "partitions"
    importlib.import_module("modeseek._dask.assign" if partitioned else "modeseek._stages.finders")
    state["settings"] |= {"n_jobs": n_jobs}
    return Predictor.from_state(state)
