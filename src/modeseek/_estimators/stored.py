"""Pickling, ``save`` and ``load``. All go through a state of plain values and arrays."""

import functools
import importlib
import inspect
import os
import re
from typing import Any, ClassVar

from .._storage import model_file, version0
from .._support.arrays import writable
from .._types import State

# Under these names in a model file. No other class is ever made from one.
_ESTIMATORS = (
    "AdaptiveMeanShift",
    "DensitySketch",
    "Exploration",
    "KernelDensity",
    "MeanShift",
    "MeanShiftPP",
    "RandomFeatureMeanShift",
    "compat.MeanShift",
    "distributed.AdaptiveMeanShift",
    "distributed.MeanShift",
)
# Left out of a model file, which states its format once and does not depend on scikit-learn's.
_VERSION_KEYS = ("_format", "_sklearn_version")


class Stored:
    """For an estimator that keeps whatever is private to its fit in one value, ``_fitted``."""

    _fitted_type: ClassVar[Any]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_fitted")

    def __getstate__(self) -> State:
        state: State = {**super().__getstate__(), "_format": model_file.VERSION}  # type: ignore[dict-item]
        if "_fitted" in state:
            state["_fitted"] = state["_fitted"].to_state()
        return state

    def __setstate__(self, state: State) -> None:
        state = dict(state) if "_format" in state else version0.migrate(state)
        model_file.check_version(state.pop("_format"), "this pickle")
        if "_fitted" in state:
            state["_fitted"] = self._fitted_type.from_state(writable(state["_fitted"]))
        # A parameter that is newer than the state gets its default.
        super().__setstate__(_defaults(type(self)) | state)  # type: ignore[misc]


def _defaults(estimator_type: type) -> State:
    parameters = inspect.signature(estimator_type).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _estimator_type(name: str) -> Any:
    return functools.reduce(getattr, name.split("."), importlib.import_module("modeseek"))


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator to one file, whole or not at all.

    Parameters
    ----------
    model : any of modeseek's estimators, or an Exploration
        Fitted or not.
    path : str or path
        The usual suffix is ``.modeseek``.

    See Also
    --------
    load

    Notes
    -----
    The file is a zip archive of JSON and NumPy arrays, which every later release opens. Most
    models need their rows to predict, so the file holds them: see :doc:`/how-to/saving`.

    Examples
    --------
    >>> import tempfile
    >>> from modeseek import MeanShift, load, save
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(MeanShift(1.0).fit([[0], [1], [9]]), f"{folder}/model.modeseek")
    ...     load(f"{folder}/model.modeseek").predict([[8]])
    array([1])
    """
    name = f"{type(model).__module__}.{type(model).__name__}"
    name = re.sub(r"^modeseek\.(_estimators\.\w+\.)?", "", name)
    if name not in _ESTIMATORS:
        raise TypeError(f"save takes one of modeseek's estimators, not {type(model).__name__}")
    state = model.__getstate__()
    model_file.write(path, name, {k: state[k] for k in state if k not in _VERSION_KEYS})


def load(path: str | os.PathLike[str]) -> Any:
    """Read an estimator that :func:`save` or ``modeseek cluster --save-model`` wrote.

    Loading runs no code from the file, and uses no pickle.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    The estimator, which gives the answers that it gave before it was saved.

    Raises
    ------
    ValueError
        If the file is no model, is damaged, or comes from a newer release.

    See Also
    --------
    save
    """
    name, state = model_file.read(path)
    if name not in _ESTIMATORS:
        raise ValueError(f"{path} holds a {name!r}, which this release lacks; upgrade modeseek")
    estimator_type = _estimator_type(name)
    model = estimator_type.__new__(estimator_type)
    with model_file.reading(path):
        if isinstance(model, Stored) or name == "Exploration":
            model.__setstate__(state | {"_format": model_file.VERSION})
        else:
            vars(model).update(_defaults(estimator_type) | state)
    return model
