"""Writing a table in the format that its name calls for."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._support.threads import chunks, run
from ..._types import Array
from . import columns, numbers, point_clouds, vector_files, workbooks
from .cell_types import as_text, as_typed
from .table import Column, Table, distinct_names

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".npy")
_TEXT = SUFFIXES[:3]
_CELLS_AT_A_TIME = 1 << 19


def check_fits(table: Table, path: Path) -> None:
    """Refuse, before the work, a format that cannot hold the table."""
    if path.suffix == ".npy" and not _fits_float64(table):
        raise ValueError(
            "an npy file holds only plain numbers of up to 15 digits, and the table has other "
            "values; write CSV or Parquet"
        )
    if path.suffix == ".xlsx":
        workbooks.check_fits(table)
    if path.suffix in vector_files.DRIVERS:
        vector_files.check_fits(table, path)
    if path.suffix in point_clouds.SUFFIXES:
        point_clouds.check_fits(table, path)


def _fits_float64(table: Table) -> bool:
    everything = list(range(len(table.names)))
    return columns.numeric(table) == everything and all(
        read.are_bare and _holds_exactly(columns.trusted(read), column)
        for read, column in zip(columns.read_numbers(table, everything), table.columns, strict=True)
    )


def _holds_exactly(values: Array, column: Column) -> bool:
    """Whether each cell is missing, or the number that was read from it."""
    if pa.types.is_floating(column.type):
        return True
    unread = as_text(column.filter(~np.isfinite(values)))
    long = as_text(column.filter(np.abs(values) >= 1e15))
    only_missing = pc.all(numbers.is_missing(unread), min_count=0).as_py()
    return only_missing and not numbers.any_match(long, r"\s*-?\d+\s*")


def with_types(table: Table) -> Table:
    """Text as numbers: in the measured columns where it can be, in others if nothing is lost."""
    if not table.separator:
        return table
    typed = list(table.columns)
    for j, values in table.measured.items():
        are_whole = np.array_equal(values, np.trunc(values), equal_nan=True)
        if are_whole:
            typed[j] = as_typed(typed[j])
        if numbers.is_text(typed[j]) and _holds_exactly(values, typed[j]):
            typed[j] = pa.array(values, mask=np.isnan(values))
    typed = [as_typed(column) if numbers.is_text(column) else column for column in typed]
    return replace(table, columns=typed, separator=None)


def write(table: Table, path: Path) -> None:
    if path.suffix in _TEXT:
        return _write_text(table, path, "\t" if path.suffix == ".tsv" else ",")
    if path.suffix == ".npy":
        return np.save(path, np.column_stack(columns.values(table, [*range(len(table.names))])))
    writers = {".parquet": _write_parquet, ".xlsx": workbooks.write_workbook}
    writers |= dict.fromkeys(vector_files.DRIVERS, vector_files.write_points)
    writers |= dict.fromkeys(point_clouds.SUFFIXES, point_clouds.write_point_cloud)
    return writers[path.suffix](with_types(table), path)


def _write_parquet(table: Table, path: Path) -> None:
    from pyarrow import parquet

    data = pa.Table.from_arrays(table.columns, distinct_names(table.names), metadata=table.metadata)
    # Measurements seldom repeat, and a dictionary of them only takes time.
    repeating = [field.name for field in data.schema if not pa.types.is_floating(field.type)]
    with path.open("wb") as file:
        parquet.write_table(data, file, use_dictionary=repeating)


def _write_text(table: Table, path: Path, separator: str) -> None:
    """Arrow's own writer would put every cell of text in quotes."""

    def lines(cells: list[Column]) -> bytes:
        texts = (as_text(column, not table.is_sheet).cast(pa.string()) for column in cells)
        quoted = (_quoted(text, separator) for text in texts)
        rows = pc.binary_join_element_wise(*quoted, separator, null_handling="replace")
        return _joined(rows, "\n") + b"\n"

    def lines_of(some: slice) -> bytes:
        return lines([column[some] for column in table.columns])

    parts = chunks(len(table), max(1000, _CELLS_AT_A_TIME // len(table.names)))
    with path.open("wb") as file:
        file.write(lines([pa.array([name]) for name in table.names]))
        for batch in chunks(len(parts), 4 * pa.cpu_count()):
            file.writelines(run(lines_of, parts[batch], pa.cpu_count()))


def _quoted(cells: Column, separator: str) -> Column:
    special = f'{separator}"\r\n'
    everything = _joined(cells.drop_null(), "")
    if not any(character.encode() in everything for character in special):
        return cells
    enclosed = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, f"[{special}]"), enclosed, cells)


def _joined(cells: Column, between: str) -> bytes:
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    together = pa.ListArray.from_arrays([0, len(cells)], cells)
    return pc.binary_join(together, between)[0].as_buffer().to_pybytes()
