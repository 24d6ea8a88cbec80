"""Finding a table's columns, and reading the numbers in them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._support.threads import run
from ..._types import Array
from . import numbers
from .amounts import read_amounts
from .cell_types import as_text, plain
from .table import Column, Table


class Numbers(NamedTuple):
    values: Array  # NaN for a cell that holds none
    problem: str | None = None  # the error for whoever uses them, if some cell may be misread
    are_bare: bool = True  # The cells hold nothing else, such as a currency.


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def find(table: Table, name: str) -> int:
    """A column by its name, or its cell in one row of the header, whatever its case and spaces."""
    if name in table.positions:
        return table.positions[name]
    for names in table.names, *table.header:
        found = [j for j, known in enumerate(names) if _folded(known) == _folded(name)]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are called {name!r}")
        if found:
            return found[0]
    listed = ", ".join(map(repr, table.names[:20])) + (", ..." if len(table.names) > 20 else "")
    raise ValueError(f"there is no column {name!r}; the columns are {listed}{hint(table)}")


def named_like(table: Table, pattern: str) -> list[int]:
    rows = [table.names, *table.header] if len(table.header) > 1 else [table.names]
    is_like = re.compile(rf"\s*(?:{pattern})\s*", re.IGNORECASE).fullmatch
    return sorted({j for row in rows for j, name in enumerate(row) if is_like(name)})


def hint(table: Table) -> str:
    if len(table.names) == 1 and table.separator:
        return "; if there should be several columns, pass `separator`"
    return ""


def numeric(table: Table) -> list[int]:
    """Columns that are mostly meant as numbers. Categories are not."""
    return [
        j
        for j, column in enumerate(table.columns)
        if (numbers.holds_numbers if numbers.is_text(column) else numbers.is_typed_number)(column)
    ]


def values(table: Table, columns: list[int]) -> list[Array]:
    return list(map(trusted, read_numbers(table, columns)))


def trusted(read: Numbers) -> Array:
    if read.problem:
        raise ValueError(read.problem)
    return read.values


def read_numbers(table: Table, columns: list[int]) -> list[Numbers]:
    cells = [_numbers_or_text(table.columns[j]) for j in columns]
    threads = pa.cpu_count() if len(table) > 50_000 else 1

    def quickly(column: Column) -> Array | None:
        if not numbers.is_text(column):
            return pc.cast(column, pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        read = None if table.decimal == "," else numbers.plain_numbers(column)
        is_sure = read is None or table.separator in (",", None) or _has_sure_decimals(read)
        return read if is_sure else None

    found = run(quickly, cells, threads)
    if all(column is not None for column in found):
        return list(map(Numbers, found))  # type: ignore[arg-type]
    amounts = {
        i: read_amounts(column)
        for i, column in enumerate(cells)
        if found[i] is None and not numbers.are_bare(column)
    }
    cells = [amounts[i].digits if i in amounts else column for i, column in enumerate(cells)]
    marks = {
        i: table.decimal or numbers.decimal_mark(column)
        for i, column in enumerate(cells)
        if numbers.is_text(column)
    }
    marks |= {i: marks[i] or "." for i, own in amounts.items() if own.has_point}
    # A column that does not show its decimal mark has that of the others, if they agree.
    shown = set(marks.values()) - {None}
    common = shown.pop() if len(shown) == 1 else None

    def carefully(i: int) -> Numbers:
        if (column := found[i]) is not None:
            return Numbers(column)
        mark, j = marks[i] or common, columns[i]
        parsed, problem = numbers.parse(cells[i], mark), None
        if mark is None:
            problem = _ambiguity(table, j, cells[i])
        if i in amounts and len(units := amounts[i].units) > 1:
            problem = (
                f"column {table.names[j]!r} mixes units ({', '.join(u or 'none' for u in units)}); "
                "convert its cells to one"
            )
        problem = problem or _misreading(table, j, cells[i], parsed)
        return Numbers(parsed, problem, are_bare=i not in amounts)

    return run(carefully, range(len(cells)), threads)


def _has_sure_decimals(values: Array) -> bool:
    """Whether some full stop cannot have been one that groups thousands."""
    some = np.abs(values[:1000])
    return bool(np.any((some != some.round(3)) | ((some > 0) & (some < 1))))


def _numbers_or_text(column: Column) -> Column:
    if numbers.is_text(column):
        return column
    column = plain(column)
    is_number = numbers.is_typed_number(column) or pa.types.is_boolean(column.type)
    return column if is_number else as_text(column)


def _ambiguity(table: Table, j: int, cells: Column) -> str | None:
    """A full stop is in doubt where decimal commas are usual, or beside whole numbers."""
    beside_whole = table.separator not in (",", None) and numbers.any_match(cells, r"-?\d{1,3}")
    row = numbers.first_ambiguous(cells, ".," if table.separator == ";" or beside_whole else ",")
    if row is None:
        return None
    cell = cells[row].as_py().strip()
    mark, other = ".," if "." in cell else ",."
    return (
        f"{_place(table, row, j)}: {cell!r} may have grouped digits or decimals; pass "
        f"`decimal={other!r}` if it is {cell.replace(mark, '')}, or `decimal={mark!r}` if it "
        f"is less than {abs(int(cell[:-4].replace('−', '-'))) + 1}"
    )


def _misreading(table: Table, j: int, cells: Column, parsed: Array) -> str | None:
    """Numbers in another notation are no missing values: skipping them would hide the fault."""
    unread = np.flatnonzero(np.isnan(parsed))
    number_like = numbers.matches(numbers.trimmed(cells.take(unread)), numbers.NUMBER_LIKE)
    first = pc.index(number_like, True).as_py()
    return None if first < 0 else fault(table, int(unread[first]), j)


def _place(table: Table, row: int, j: int) -> str:
    return f"row {row + 1}, column {table.names[j]!r}"


def fault(table: Table, row: int, j: int) -> str:
    """Why a cell gave no number. Its advice holds for every command."""
    value = (as_text(table.columns[j].slice(row, 1))[0].as_py() or "").strip()
    skip = "pass `missing='skip'` to give such rows cluster -1"
    if value.lower() in numbers.MISSING:
        shown = f" ({value})" if value else ""
        return f"{_place(table, row, j)}: the value is missing{shown}; {skip}"
    other = "." if table.decimal == "," else ","
    if not re.fullmatch(numbers.NUMBER_LIKE, value):
        advice = f"mend it, or {skip}"
    elif ";" in value:
        advice = "pass `separator=';'`"
    elif table.decimal and re.fullmatch(rf"[+\-]?\d*[{other}]\d+", value):
        advice = f"if that is the decimal mark, pass `decimal={other!r}`"
    else:
        advice = "save plain numbers with one decimal mark, without grouped digits"
    return f"{_place(table, row, j)}: {value[:40]!r} is not a finite number; {advice}{hint(table)}"
