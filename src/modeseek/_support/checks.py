"""Argument checks, shared by the estimators and the command line."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Collection
from typing import Any, TypeVar

import numpy as np

from .._types import Array
from .devices import on_host
from .wording import ParameterError

Value = TypeVar("Value")


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(repr(option) for option in options)
        raise ParameterError(name, f"must be one of {listed}; got {value!r}")
    return value


def positive(name: str, value: Any, below: float = math.inf, or_zero: bool = False) -> float:
    real = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (real and (value >= 0 if or_zero else value > 0) and value < below):
        wanted = "a non-negative" if or_zero else "a positive"
        limit = "finite number" if below == math.inf else f"number below {below:g}"
        raise ParameterError(name, f"must be {wanted} {limit}; got {value!r}")
    return float(value)


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def positive_or_auto(name: str, value: object) -> float | None:
    return None if is_auto(value) else positive(name, value)


def whole(name: str, value: Any, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise ParameterError(name, f"must be a whole number of at least {least}; got {value!r}")
    if int(value) > most:
        raise ParameterError(name, f"must be at most {most:,.0f}; got {value!r}")
    return int(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, int | np.bool_ | np.integer):
        raise ParameterError(name, f"must be True or False; got {value!r}")
    return bool(value)


def labels(name: str, values: Any, n_rows: int | None = None) -> Array:
    array = np.asarray(values)
    are_whole = array.dtype.kind in "iu" or not array.size
    if array.ndim != 1 or n_rows not in (None, len(array)) or not are_whole or (array < -1).any():
        count = "" if n_rows is None else f"{n_rows} "
        raise ParameterError(name, f"must be {count}whole numbers from -1 up, one for each row")
    return array.astype(np.intp)


def jobs(n_jobs: Any) -> int | None:
    if n_jobs is not None and (not isinstance(n_jobs, numbers.Integral) or n_jobs == 0):
        raise ParameterError(
            "n_jobs", f"must be None or a whole number other than 0; got {n_jobs!r}"
        )
    return None if n_jobs is None else int(n_jobs)


def seed(random_state: Any) -> int:
    """A whole-number seed from a seed, a NumPy generator of either kind, or None."""
    if random_state is None or isinstance(random_state, np.random.Generator):
        return int(np.random.default_rng(random_state).integers(2**32))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return whole("random_state", random_state, 0)


def bandwidths(bandwidth: Any, columns: int) -> float | Array:
    """A number, or an array with one for each column."""
    values = np.asarray(on_host(bandwidth))
    if values.dtype.kind not in "iuf" or not np.all((values > 0) & np.isfinite(values)):
        raise ParameterError("bandwidth", f"must be positive and finite; got {bandwidth!r}")
    if values.ndim == 0:
        return float(values)
    if values.shape != (columns,):
        raise ParameterError(
            "bandwidth",
            f"must be one number, or one for each of the {columns} columns; got {values.size}",
        )
    return values.astype(float)


def table(name: str, values: Any) -> Array:
    """A float64 array of rows and columns. Its values are checked by ``finite``."""
    values = on_host(values)
    if np.iscomplexobj(values):
        raise ValueError(f"{name} holds complex numbers")
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is sparse; use .toarray() to make it dense")
    if np.ma.is_masked(values):
        raise ValueError(f"{name} has masked values")
    rows = np.require(values, np.float64, ["C", "W", "A", "E"])
    if rows.ndim != 2:
        raise ParameterError(
            name,
            f"must be a 2D array of rows and columns; got shape {rows.shape}. "
            "Reshape your data with .reshape(-1, 1) if it is a single column.",
        )
    if not rows.size:
        raise ValueError(f"{name} has no {'columns' if len(rows) else 'rows'}")
    return rows


def finite(name: str, rows: Array) -> Array:
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        what = "NaN" if np.isnan(rows[row, column]) else "infinity"
        raise ValueError(f"{name} contains {what}, first in row {row}, column {column}")
    return rows


def weights(sample_weight: Any, rows: int, allow_all_zero: bool = False) -> Array | None:
    if sample_weight is None:
        return None
    values = np.array(on_host(sample_weight), dtype=float)
    values = np.full(rows, values) if values.ndim == 0 else values
    if values.shape != (rows,):
        raise ValueError(
            f"sample_weight must have one value for each of the {rows} rows; "
            f"got shape {values.shape}"
        )
    faults = {"NaN": np.isnan(values), "infinity": np.isinf(values), "a negative value": values < 0}
    for what, found in faults.items():
        if found.any():
            raise ValueError(f"sample_weight contains {what}, first in row {found.argmax()}")
    if not (values.any() or allow_all_zero):
        raise ValueError("sample_weight is all zero: at least one weight must be non-zero")
    with np.errstate(over="ignore"):
        if np.isinf(values.sum()):
            raise ValueError("sample_weight adds up to infinity; scale it down")
    return values


def weight_ratio(weights: Array | None) -> Array | None:
    """For results with a proven error: the engines raise any lighter weight to this limit."""
    if weights is not None and weights[weights > 0].min() < 1e-199 * weights.max():
        raise ValueError(
            "the positive values of sample_weight differ by a factor of over 1e199, beyond which "
            "the error cannot be bounded; set the smallest to 0"
        )
    return weights


def covariance(bandwidth: Any, columns: int) -> Array:
    """A bandwidth matrix."""
    matrix = np.asarray(on_host(bandwidth))
    if matrix.shape != (columns, columns) or matrix.dtype.kind not in "iuf":
        raise ValueError(
            f"a bandwidth matrix must be {columns} × {columns} numbers; got shape {matrix.shape}"
        )
    if np.isfinite(matrix).all() and (np.diagonal(matrix) > 0).all():
        deviations = np.sqrt(np.diagonal(matrix))
        correlation = matrix / deviations / deviations[:, None]
        symmetric = np.allclose(correlation, correlation.T, rtol=0, atol=1e-6)
        if symmetric and np.linalg.eigvalsh(correlation)[0] > 1e-12:
            return (matrix + matrix.T) / 2
    raise ValueError("a bandwidth matrix must be a covariance: symmetric and positive definite")


def taken(make: Callable[..., Value], options: dict[str, Any]) -> Value:
    """Call it with the options that it has parameters for, and remove those."""
    return make(**{name: options.pop(name) for name in _parameters(make) if name in options})


@functools.cache
def _parameters(make: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(make).parameters)
