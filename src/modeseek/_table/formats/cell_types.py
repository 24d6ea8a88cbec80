"""Between typed columns and text, without losing anything."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from . import numbers
from .table import Column


def plain(column: Column) -> Column:
    """The values of a column of categories, or of an extension type."""
    if isinstance(column.type, pa.BaseExtensionType) and column.type != pa.uuid():
        return plain(column.cast(column.type.storage_type))
    if pa.types.is_dictionary(column.type):
        if isinstance(column, pa.ChunkedArray):
            return plain(column.combine_chunks())
        return plain(column.dictionary).take(column.indices)
    if pa.types.is_binary_view(column.type):
        return column.cast(pa.large_binary())
    return column.cast(pa.large_string()) if pa.types.is_string_view(column.type) else column


def as_text(column: Column, point_after_whole: bool = True) -> Column:
    """Numbers in their shortest exact form, times in ISO 8601, and lists as JSON."""
    column = plain(column)
    kind = column.type
    if numbers.is_text(column):
        return column
    if pa.types.is_duration(kind):
        unit = pa.scalar(" " + kind.unit)
        return pc.binary_join_element_wise(pc.cast(column, pa.int64()).cast("string"), unit, "")
    if pa.types.is_nested(kind):
        cells = (
            None if cell is None else json.dumps(cell, default=str, ensure_ascii=False)
            for cell in column.to_pylist()
        )
        return pa.array(cells, pa.string())
    if kind == pa.uuid() or "binary" in str(kind):
        cells = (c.hex() if isinstance(c, bytes) else c and str(c) for c in column.to_pylist())
        return pa.array(cells, pa.string())
    text = pc.cast(column, pa.string())
    if point_after_whole and pa.types.is_floating(kind) and _has_whole_number(column):
        return pc.replace_substring_regex(text, r"^(-?\d+)$", r"\1.0")
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        return pc.replace_substring_regex(text, r"\.0+($|[Z+\-])", r"\1")
    return text


def _has_whole_number(values: Column) -> bool:
    values = values.cast(pa.float64())
    return bool(pc.any(pc.equal(pc.trunc(values), values)).as_py())


def as_typed(cells: Column) -> Column:
    """Text as numbers if they would be written just so again, which 1.10, 1E10 and 007 are not."""
    if cells.null_count == len(cells) or numbers.plain_numbers(cells) is None:
        return cells
    for kind in pa.int64(), pa.float64():
        try:
            pc.cast(cells.slice(0, 100), kind)
            values = pc.cast(cells, kind)
        except pa.ArrowInvalid:
            continue
        # Programs write a whole number among fractions as either 2 or 2.0.
        if _same(pc.cast(values, pa.string()), cells) or _same(as_text(values), cells):
            return values
    return cells


def _same(text: Column, other: Column) -> bool:
    return bool(pc.all(pc.equal(text, other)).as_py())
