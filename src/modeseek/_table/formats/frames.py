"""Arrays, and pandas, Polars and Arrow tables, as a ``Table`` and back."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from ..._support.geo import is_geo_frame
from .cell_types import as_text, plain
from .table import Column, Table, distinct_names, from_arrow, from_columns, unused_name
from .vector_files import with_points
from .write import with_types


def from_array(array: np.ndarray) -> Table:
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.names and array.ndim == 1:
        return from_columns(array.dtype.names, (array[name] for name in array.dtype.names))
    if array.ndim in (1, 2) and array.dtype.kind in "biuf" and array.size:
        columns = array.reshape(len(array), -1).T
        return from_columns((f"column{j + 1}" for j in range(len(columns))), columns)
    if array.ndim == 1 and array.dtype.kind in "UO" and any(isinstance(own, str) for own in array):
        texts = [own if isinstance(own, str) else None for own in array.tolist()]
        return from_columns(["text"], [texts])
    raise ValueError(f"it holds {array.dtype} in shape {array.shape}, not rows of numbers")


def as_table(data: Any) -> Table:
    if isinstance(data, Table):
        return data
    if is_geo_frame(data):
        shapes = data.geometry
        table = as_table(data.drop(columns=shapes.name)) if data.ndim == 2 else Table([], [])
        return with_points(table, pa.array(shapes.to_wkb().to_numpy(), pa.binary()), data.crs)
    if (frame := as_frame(data)) is not None:
        data = frame
    if hasattr(data, "iloc"):
        columns = [_from_pandas(data.iloc[:, j]) for j in range(data.shape[1])]
        return Table(list(map(str, data.columns)), columns)
    if isinstance(data, list) and any(isinstance(own, str) for own in data[:100]):
        data = np.array(data, object)  # NumPy's strings would all be as long as the longest.
    if hasattr(data, "__arrow_c_stream__") or isinstance(data, dict):
        table = from_arrow(pa.table(data))
        return replace(table, columns=list(map(_plain_or_category, table.columns)))
    try:
        return from_array(np.asanyarray(data) if np.ma.isMaskedArray(data) else np.asarray(data))
    except ValueError as error:
        raise ValueError(f"cannot use this table: {error}") from error


def _plain_or_category(column: Column) -> Column:
    if pa.types.is_dictionary(column.type):
        return column
    # Arrow cannot yet take rows from Polars' string views, not even inside a list or a struct.
    is_opaque = pa.types.is_nested(column.type) and "_view" in str(column.type)
    return as_text(column) if is_opaque else plain(column)


def _from_pandas(series: Any) -> Column:
    if hasattr(series, "sparse"):
        series = series.sparse.to_dense()
    if series.dtype.name.startswith("period"):
        series = series.dt.to_timestamp()
    if hasattr(series, "cat") and series.cat.categories.dtype.name.startswith("interval"):
        series = series.cat.rename_categories(str)
    try:
        return _plain_or_category(pa.array(series, from_pandas=True))
    except (pa.ArrowException, TypeError):  # Its cells are of several types.
        return pa.array(list(map(str, series)), pa.string(), mask=series.isna().to_numpy())


def own_copy(data: Any) -> Any:
    """Arrow shares an array's memory, so a later change to it would change the descriptions."""
    if isinstance(data, dict):
        return {name: own_copy(column) for name, column in data.items()}
    return data.copy() if isinstance(data, np.ndarray) or hasattr(data, "iloc") else data


def as_frame(data: Any) -> Any:
    """A pandas or Polars frame, if ``data`` is one or a Series; otherwise None."""
    if type(data).__module__.startswith("polars"):
        return data.to_frame() if hasattr(data, "to_frame") else data.clone()
    if hasattr(data, "iloc"):
        return data.to_frame() if data.ndim == 1 else data
    return None


def with_columns(frame: Any, table: Table, added: dict[str, Column]) -> Any:
    """``frame``, or without one the table as Arrow. A name that is taken gets a number."""
    named = {unused_name(table.names, name): column for name, column in added.items()}
    if frame is None:
        table = with_types(table)
        return pa.table([*table.columns, *named.values()], [*distinct_names(table.names), *named])
    if hasattr(frame, "iloc"):
        return frame.assign(**{n: own.to_numpy(zero_copy_only=False) for n, own in named.items()})
    return frame.hstack(type(frame)(pa.table(named)))
