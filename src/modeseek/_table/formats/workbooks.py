"""Reading spreadsheets, and writing xlsx."""

import datetime
import decimal
import io
import math
import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from ..._support.layers import SHEET
from . import numbers
from .cell_types import as_text, plain
from .header import HEAD, Row, find_layout
from .table import Column, Dialect, Table

_LIMITS = 1_048_575, 16_384, 32_767  # rows, columns and characters in a cell
_EXACT = 10**15  # A spreadsheet keeps fifteen digits.
_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read_workbook(name: str, dialect: Dialect) -> Table:
    cells = _sheet(name, dialect.sheet)
    first_column = min((_first_filled(row) for row in cells), default=0)
    rows = [
        (line, row[first_column:])
        for line, row in enumerate(cells, 1)
        if line > (dialect.skip_rows or 0) and _first_filled(row) < len(row)
    ]
    rows = rows[: len(rows) - dialect.skip_footer]
    head = [Row(line, list(map(_text, row))) for line, row in rows[:HEAD]]
    layout = find_layout(head, dialect)
    data = [row for line, row in rows if line >= (layout.first_line or math.inf)]
    columns, mixed = [], {}
    for j in range(len(layout.names)):
        column = [None if row[j] == "" else row[j] for row in data]
        kinds = set(map(type, column)) - {type(None)}
        if kinds == {datetime.date, datetime.datetime}:  # Midnight is read as a date.
            column = [cell and datetime.datetime.fromisoformat(str(cell)) for cell in column]
        elif kinds == {float} and all(c is None or _is_whole(c) for c in column):
            column = [None if cell is None else int(cell) for cell in column]
        elif len(kinds) > 1 and kinds != {int, float}:
            mixed[j] = column
            column = [None if cell is None else _text(cell) for cell in column]
        columns.append(pa.array(column, None if kinds else pa.string()))
    return Table(layout.names, columns, layout.notes, layout.header, is_sheet=True, mixed=mixed)


def _first_filled(row: list[Any]) -> int:
    filled = (j for j, cell in enumerate(row) if not isinstance(cell, str) or cell.strip())
    return next(filled, len(row))


def _is_filled(row: list[Any]) -> bool:
    return _first_filled(row) < len(row)


def _is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < _EXACT


def _text(cell: Any) -> str:
    return str(int(cell) if isinstance(cell, float) and _is_whole(cell) else cell)


def _sheet(name: str, wanted: str | None) -> list[list[Any]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(name)
        sheets = {title: book.get_sheet_by_name(title) for title in book.sheet_names}
    except CalamineError as error:
        raise ValueError(str(error)) from error
    filled = [title for title, sheet in sheets.items() if sheet.height]
    if not filled:
        return []
    titles = [t for t in filled if wanted is None or t.casefold() == wanted.casefold()]
    if wanted is None and len(titles) > 1:  # A stray cell, or a note of one line, is no table.
        titles = [t for t in titles if sum(map(_is_filled, sheets[t].to_python())) > 1] or titles
    if len(titles) != 1:
        raise ValueError(f"it has the sheets {', '.join(map(repr, filled))}; choose with `sheet`")
    cells = sheets[titles[0]].to_python(skip_empty_area=False)
    if name.lower().endswith((".xlsx", ".xlsm")):
        _restore_errors(name, titles[0], cells)
    return cells


def _restore_errors(name: str, title: str, cells: list[list[Any]]) -> None:
    """Calamine reads #DIV/0! and its like as empty cells. openpyxl keeps them, but is slow."""
    with zipfile.ZipFile(name) as archive:
        sheets = (part for part in archive.namelist() if "worksheets/" in part)
        if not any(b' t="e"' in archive.read(part) for part in sheets):
            return
    import openpyxl

    with open(name, "rb") as file:
        sheet = openpyxl.load_workbook(file, read_only=True, data_only=True)[title]
        sheet.reset_dimensions()
        for row in sheet.iter_rows():
            for cell in row:
                if cell.data_type == "e":
                    cells[cell.row - 1][cell.column - 1] = cell.value


def check_fits(table: Table) -> None:
    most_rows, most_columns, most_characters = _LIMITS
    texts = (as_text(column) for column in table.columns if not numbers.is_typed_number(column))
    if (
        len(table) > most_rows
        or len(table.names) + 2 > most_columns
        or any((pc.max(pc.utf8_length(text)).as_py() or 0) > most_characters for text in texts)
    ):
        raise ValueError(
            f"an xlsx sheet holds {most_rows:,} rows, {most_columns:,} columns and "
            f"{most_characters:,} characters in a cell; write CSV or Parquet"
        )


class _FullPrecision(float):
    """XlsxWriter formats a number with 16 digits, and a double needs up to 17."""

    def __format__(self, specification: str) -> str:
        return repr(self)


def write_workbook(table: Table, path: Path) -> None:
    import xlsxwriter

    # The archive is made in memory, because one that fails on a full disk complains again at exit.
    archive = io.BytesIO()
    book = xlsxwriter.Workbook(archive, {"constant_memory": True, "tmpdir": str(path.parent)})
    sheet = book.add_worksheet(SHEET)
    formats = {kind: book.add_format({"num_format": code}) for kind, code in _FORMATS.items()}
    columns = [table.mixed.get(j) or _cells(column) for j, column in enumerate(table.columns)]
    for r, row in enumerate([table.names, *zip(*columns, strict=True)]):
        for c, cell in enumerate(row):
            if isinstance(cell, str):  # Never a formula or a link.
                if cell.startswith("<r>"):  # XlsxWriter would take it for its own markup.
                    sheet.write_rich_string(r, c, cell[0], cell[1], cell[2:])
                else:
                    sheet.write_string(r, c, cell)
            elif isinstance(cell, float):
                sheet.write_number(r, c, _FullPrecision(cell))
            elif cell is not None:
                sheet.write(r, c, cell, formats.get(type(cell)))
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None
    path.write_bytes(archive.getbuffer())


def _cells(column: Column) -> list[Any]:
    """The values that a sheet holds exactly, and the others as text."""
    column = plain(column)
    texts = as_text(column).to_pylist()
    kind = column.type
    if pa.types.is_temporal(kind) and getattr(kind, "unit", None) == "ns":
        try:
            coarser = {"timestamp": pa.timestamp, "time64": pa.time64, "duration": pa.duration}
            column = column.cast(coarser[str(kind).split("[")[0]]("us"))
        except pa.ArrowInvalid:
            return texts
    is_native = numbers.is_typed_number(column) or kind == pa.bool_() or pa.types.is_temporal(kind)
    if not is_native or getattr(kind, "tz", None):
        return texts
    return [
        value if _is_exact(value) else text
        for value, text in zip(column.to_pylist(), texts, strict=True)
    ]


def _is_exact(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, int):
        return abs(value) < _EXACT
    if isinstance(value, decimal.Decimal):
        return len(value.as_tuple().digits) <= 15
    if isinstance(value, datetime.timedelta):
        return value.days >= 0 and value.microseconds % 1000 == 0
    in_range = getattr(value, "year", 2000) > 1900
    return type(value) in _FORMATS and in_range and getattr(value, "microsecond", 0) % 1000 == 0
