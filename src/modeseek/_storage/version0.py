"""Format version 0: estimators pickled by the first release, with its private classes inside.

``old_modules`` points ``pickle`` to the stand-ins here. ``migrate`` then turns what was unpickled
into the state of format version 1.
"""

import importlib
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from .._spatial.nearest import nearest
from .._types import Array, State
from ..engines._choose import config_to_state


class _Record(SimpleNamespace):
    """Takes whatever attributes the pickle has."""


class _Ascent(_Record): ...


class _Blurring(_Record): ...


class _RandomFeatures(_Record): ...


class _OverPartitions(_Record): ...


class _Index:
    def __setstate__(self, state: tuple[float, Array]) -> None:
        self.state = {"scale": state[0], "keys": state[1]}


class _Cells(NamedTuple):
    lookup: _Index
    ids: Array
    first: Array


class _Finished(NamedTuple):
    positions: Array
    log_density: Array
    contraction: Array
    converged: Array


def stand_in(name: str) -> Any:
    """For a class of that release, or the function of its lazy Dask labels."""
    if name == "_label":
        return importlib.import_module("modeseek._dask.partitions").labels_of
    own = [_Ascent, _Blurring, _Cells, _Finished, _Index, _OverPartitions, _RandomFeatures]
    classes: dict[str, type] = {kind.__name__[1:]: kind for kind in own} | {"Partitioned": _Ascent}
    return classes.get(name, _Record)


def migrate(old: State) -> State:
    """From an estimator's attributes in version 0 to its state in version 1."""
    state = {**old, "_format": 1}
    if "_model" in state:
        state["_fitted"] = _predictor(state.pop("_model"))
    elif "_field" in state:
        state["_fitted"] = _density(state.pop("_field"), state.pop("_space"), state["n_jobs"])
    elif "_sums" in state:
        state["_fitted"] = {
            "features": state.pop("_sums"),
            "bandwidths": state.pop("_scale"),
            "log_integral": state.pop("_log_volume"),
        }
    return state


def settings_state(settings: Any) -> State:
    """A state is passed through."""
    if not isinstance(settings, _Record):
        return settings
    old = vars(settings)
    kernel = "adjacent-cells" if old["kernel"] == "cells" else old["kernel"]
    algorithm = old["algorithm"] and config_to_state(old["algorithm"])
    return {**old, "kernel": kernel, "algorithm": algorithm}


def _density(field: Any, space: Any, n_jobs: int | None) -> State:
    settings = {
        "kernel": field.problem.kernel,
        "metric": space.metric,
        "algorithm": None,
        "accuracy": field.problem.accuracy,
        "n_jobs": n_jobs,
    }
    return {"transform": vars(space), "settings": settings, "operator": _operator(field)}


def _operator(field: Any) -> State:
    state = {"points": field.problem.points, "weights": field.problem.weights}
    if isinstance(field.method, _OverPartitions):
        return state | {"parts": field.method.parts}
    return state | {"engine": config_to_state(field.method)}


def _predictor(model: Any) -> State:
    ends, reached = np.array(model._ends), np.array(model._used)
    # Only whether a mode was reached was kept, and only such modes had labels.
    weights = np.bincount(reached, minlength=len(ends))
    labels, others = np.array(model._end_labels), np.flatnonzero(weights == 0)
    labels[others] = labels[reached[nearest(ends[reached], ends[others])]]
    kind, assigner = _assigner(model)
    modes = {
        "positions": ends,
        "scores": np.zeros(len(ends)),
        "weights": weights,
        "kind": kind,
        "assigner": assigner,
        "remembered_rows": model._seen.state,
        "remembered_modes": model._seen_ends,
        "algorithm": getattr(model, "algorithm", "rfms"),
        "n_iter": model.n_iter,
        "converged": getattr(model, "converged", True),
    }
    return {
        "transform": vars(model.space),
        "settings": settings_state(model.settings),
        "modes": modes,
        "mode_labels": labels,
    }


def _assigner(model: Any) -> tuple[str, State]:
    if isinstance(model, _RandomFeatures):
        params = dict(vars(model.recipe))
        params["gradient"] = "analytic" if params.pop("analytic") else "zeroth-order"
        params |= {name: params[name] or "auto" for name in ("learning_rate", "smoothing")}
        return "random features", {
            "params": params,
            "frequencies": model.frequencies,
            "sketches": np.array(model._means),
            "total_weight": model._total,
            "least_share": model._lightest,
            "single_precision": model._dtype is np.float32,
        }
    operator = _operator(model.field)
    if isinstance(model, _Blurring):
        return "blurring", {"operator": operator}
    return "partitions" if "parts" in operator else "standard", {
        "operator": operator,
        "found": model._modes.found._asdict(),
        "basins": [
            {"cells": cells.state, "modes": modes} for cells, modes in model._basins._levels
        ],
    }
