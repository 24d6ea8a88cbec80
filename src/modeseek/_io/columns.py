"""Finding a table's columns, and reading the numbers in them."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._support.threads import run
from .._types import Array
from . import numbers
from .cell_types import as_text, plain
from .table import Column, Table


class Numbers(NamedTuple):
    values: Array  # of the rows that are kept
    kept: Array  # for every row


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()


def find(table: Table, name: str) -> int:
    """A column by its name, or its cell in one row of the header, whatever its case and spaces."""
    if table.names.count(name) == 1:
        return table.names.index(name)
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
    """Each column's numbers, with NaN for whatever is not one."""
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
        return found  # type: ignore[return-value]
    marks = {
        i: table.decimal or numbers.decimal_mark(column)
        for i, column in enumerate(cells)
        if numbers.is_text(column)
    }
    # A column that does not show its decimal mark has that of the others, if they agree.
    shown = set(marks.values()) - {None}
    common = shown.pop() if len(shown) == 1 else None

    def carefully(i: int) -> Array:
        if (column := found[i]) is not None:
            return column
        if (mark := marks[i] or common) is None:
            _refuse_ambiguous(table, columns[i], cells[i])
        return numbers.parse(cells[i], mark)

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


def _refuse_ambiguous(table: Table, j: int, cells: Column) -> None:
    """A full stop is in doubt where decimal commas are usual, or beside whole numbers."""
    beside_whole = table.separator not in (",", None) and numbers.any_match(cells, r"-?\d{1,3}")
    row = numbers.first_ambiguous(cells, ".," if table.separator == ";" or beside_whole else ",")
    if row is not None:
        cell = cells[row].as_py().strip()
        mark, other = ".," if "." in cell else ",."
        raise ValueError(
            f"{_place(table, row, j)}: {cell!r} may have grouped digits or decimals; pass "
            f"`decimal={other!r}` if it is {cell.replace(mark, '')}, or `decimal={mark!r}` if it "
            f"is less than {abs(int(cell[:-4].replace('−', '-'))) + 1}"
        )


def read(
    table: Table, columns: list[int], skip_missing: bool, may_be_empty: bool = False
) -> Numbers:
    found = values(table, columns)
    kept = np.ones(len(table), bool)
    faults = []
    for j, column in zip(columns, found, strict=True):
        if (finite := np.isfinite(column)).all():
            continue
        kept &= finite
        cells = as_text(table.columns[j])
        if not finite.any():
            _refuse_text_column(table, j, cells, columns)
        # Numbers in another notation are no missing values: skipping them would hide a misreading.
        number_like = numbers.matches(numbers.trimmed(cells), numbers.NUMBER_LIKE)
        misread = ~finite & pc.fill_null(number_like, False).to_numpy(zero_copy_only=False)
        if skip_missing and misread.any():
            raise ValueError(_fault(table, int(misread.argmax()), j))
        faults.append((int(finite.argmin()), j))
    if faults and not (skip_missing and (may_be_empty or kept.any())):
        raise ValueError(_fault(table, *min(faults), skip_missing))
    rows = np.column_stack(found) if len(found) < 8 else np.array(found).T.copy()
    return Numbers(rows[kept] if faults else rows, kept)


def with_gaps(table: Table, columns: list[int]) -> Array:
    """Every row, with NaN where it lacks a number."""
    rows = np.array(values(table, columns)).reshape(len(columns), len(table)).T
    if not (finite := np.isfinite(rows)).all():
        read(table, columns, skip_missing=True, may_be_empty=True)  # It refuses a misreading.
    return np.ascontiguousarray(np.where(finite, rows, np.nan))


def _refuse_text_column(table: Table, j: int, cells: Column, columns: list[int]) -> None:
    words = cells.filter(pc.invert(numbers.is_missing(cells)))
    if len(words) and not numbers.holds_numbers(words):
        others = [table.names[k] for k in columns if k != j and k in numeric(table)]
        advice = f"`columns={others!r}`" if others else "others in `columns`"
        raise ValueError(
            f"column {table.names[j]!r} holds text such as {words[0].as_py()[:40]!r}, not numbers; "
            f"leave it out, and pass {advice}"
        )


def _place(table: Table, row: int, j: int) -> str:
    return f"row {row + 1}, column {table.names[j]!r}"


def _fault(table: Table, row: int, j: int, all_are_skipped: bool = False) -> str:
    value = (as_text(table.columns[j].slice(row, 1))[0].as_py() or "").strip()
    skip = "pass `missing='skip'` to give such rows cluster -1"
    if all_are_skipped:
        skip = "every row lacks a number, so leave out a column with `columns`"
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
        advice = (
            "save plain numbers with one decimal mark, without units or grouped digits, or name "
            "other `columns`"
        )
    return f"{_place(table, row, j)}: {value[:40]!r} is not a finite number; {advice}{hint(table)}"
