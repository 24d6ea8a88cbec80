"""Columns whose cells are vectors, such as embeddings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._types import Array
from .table import Column, Table


def holds_vectors(column: Column) -> bool:
    """Lists of numbers, most of which have one length, of two or more."""
    kind = column.type
    is_list = (
        pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    )
    if not is_list or not (
        pa.types.is_floating(kind.value_type) or pa.types.is_integer(kind.value_type)
    ):
        return False
    counts = np.bincount(_lengths(column), minlength=3)[1:]
    return bool(2 * counts[1:].max() > counts.sum())


def _lengths(column: Column) -> Array:
    return pc.fill_null(pc.list_value_length(column), 0).to_numpy(zero_copy_only=False)


def read_vectors(table: Table, j: int) -> Array:
    """A row for each cell, in float32 if they are. A missing vector is all NaN."""
    column = table.columns[j]
    if not holds_vectors(column):
        raise ValueError(f"column {table.names[j]!r} does not hold vectors of one length")
    lengths = _lengths(column)
    usual = int(np.bincount(lengths)[1:].argmax()) + 1
    if (is_odd := (lengths > 0) & (lengths != usual)).any():
        row = is_odd.argmax()
        raise ValueError(
            f"row {row + 1}, column {table.names[j]!r}: the vector has {lengths[row]} values, and "
            f"the others have {usual}"
        )
    values = pc.list_flatten(column).to_numpy(zero_copy_only=False).reshape(-1, usual)
    rows = np.full((len(lengths), usual), np.nan, np.result_type(values, np.float32))
    rows[lengths > 0] = values
    return rows
