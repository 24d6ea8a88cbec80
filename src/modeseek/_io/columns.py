"""Which columns of a table are numbers, and their values."""

import re
from typing import NamedTuple

import numpy as np

from .._types import Array
from .tables import MISSING, Table

_NUMERIC_TYPE = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(.*\)")
_MISSING = repr(MISSING)  # which is SQL too
# Meant as a number, though perhaps with a decimal comma, grouped digits, a unit or another field.
_NUMBER_LIKE = (
    r"[(+\-−]?[$€£]?\s?[.,]?\d[\d.,'’\s\x{a0}\x{202f}]*(;[\d.,;+\-]*)?([eE][+\-]?\d+)?\s?[%$€£)\-]?"
)
_DATE = r"\d{1,4}\.\d{1,2}\.\d{2,4}"


class Numbers(NamedTuple):
    values: Array  # of the rows that are kept
    kept: Array  # for every row


def find(table: Table, name: str) -> int:
    """A column by its name, whatever its case and the spaces around it."""
    for same in str, lambda text: " ".join(text.split()).casefold():
        matches = [j for j, known in enumerate(table.names) if same(known) == same(name)]
        if len(matches) == 1:
            return matches[0]
    if matches:
        raise ValueError(f"{len(matches)} columns are called {name!r}")
    listed = ", ".join(map(repr, table.names[:20])) + (", ..." if len(table.names) > 20 else "")
    raise ValueError(f"there is no column {name!r}; the columns are {listed}{_hint(table)}")


def _hint(table: Table) -> str:
    if any("\0" in name for name in table.names):
        return "; if the file is UTF-16, pass --encoding utf-16-le"
    if len(table.names) == 1:
        return "; if there should be several, pass --separator, and check that no row is cut short"
    return ""


def types(table: Table) -> list[str]:
    return [row[1] for row in table.ask("DESCRIBE rows")]


def is_typed_number(kind: str) -> bool:
    return bool(_NUMERIC_TYPE.fullmatch(kind))


def as_number(table: Table, column: int, kind: str) -> str:
    """An expression for a column's values, which is null where they are not numbers."""
    if is_typed_number(kind) or kind == "BOOLEAN":
        return f"CAST(c{column} AS DOUBLE)"
    text = f"replace(trim(CAST(c{column} AS VARCHAR), ' ' || chr(9) || chr(160)), '−', '-')"
    # With a decimal comma a full stop is an error, never a separator of thousands to be guessed.
    swapped = (
        f"translate({text}, ',._', '.xx')" if table.decimal == "," else f"replace({text}, '_', 'x')"
    )
    return f"TRY_CAST({swapped} AS DOUBLE)"


def numeric(table: Table) -> list[int]:
    """Columns that are mostly meant as numbers. Whole numbers with leading zeros are codes."""
    kinds = types(table)
    texts = [j for j, kind in enumerate(kinds) if kind == "VARCHAR"]
    votes = [
        f"""count_if(regexp_full_match(trim(c{j}), $1) AND NOT regexp_full_match(trim(c{j}), $2))
            >= greatest(1, count_if(lower(trim(c{j})) NOT IN {_MISSING}) / 2)
        AND NOT (bool_or(regexp_full_match(trim(c{j}), '0\\d+'))
            AND NOT bool_or(regexp_matches(c{j}, '\\d[.,]\\d')))"""
        for j in texts
    ]
    found = (
        table.ask(f"SELECT {', '.join(votes)} FROM rows", _NUMBER_LIKE, _DATE)[0] if texts else ()
    )
    chosen = {j for j, vote in zip(texts, found, strict=True) if vote}
    return [j for j, kind in enumerate(kinds) if j in chosen or is_typed_number(kind)]


def fit_float64(table: Table) -> bool:
    """Whether every cell is missing, or a number that float64 holds."""
    if len(numeric(table)) < len(table.names):
        return False
    texts = [f"lower(trim(CAST(c{j} AS VARCHAR)))" for j in range(len(table.names))]
    lost = (
        f"({as_number(table, j, kind)} IS NULL AND {text} NOT IN {_MISSING}) "
        f"OR regexp_full_match({text}, '-?\\d{{16,}}')"
        for j, (kind, text) in enumerate(zip(types(table), texts, strict=True))
    )
    return not table.ask(f"FROM rows WHERE {' OR '.join(lost)} LIMIT 1")


def default_columns(table: Table, without: list[int]) -> list[int]:
    columns = [j for j in numeric(table) if j not in without]
    if not columns:
        raise ValueError(f"no column holds numbers{_hint(table)}")
    return columns


def values(table: Table, columns: list[int]) -> Array:
    """With NaN for whatever is not a number."""
    kinds = types(table)
    wanted = (
        f"coalesce({as_number(table, j, kinds[j])}, 'nan') AS v{i}" for i, j in enumerate(columns)
    )
    arrays = table.database.execute(f"SELECT {', '.join(wanted)} FROM rows").fetchnumpy()
    return np.column_stack(list(arrays.values()))


def read(
    table: Table, columns: list[int], skip_missing: bool, may_be_empty: bool = False
) -> Numbers:
    numbers, kinds = values(table, columns), types(table)
    bad = ~np.isfinite(numbers)
    kept = np.asarray(~bad.any(axis=1))
    if kept.all():
        return Numbers(numbers, kept)
    for i in np.flatnonzero(bad.any(axis=0)) if skip_missing else ():
        # Numbers in another notation are no missing values: skipping them would hide a misreading.
        j, text = columns[i], f"trim(CAST(c{columns[i]} AS VARCHAR))"
        query = f"SELECT min(rowid) FROM rows WHERE {as_number(table, j, kinds[j])} IS NULL AND "
        row = table.ask(query + f"regexp_full_match({text}, ?)", _NUMBER_LIKE)[0][0]
        if row is not None:
            raise ValueError(_fault(table, row, j))
    if not skip_missing or not (may_be_empty or kept.any()):
        row, i = np.argwhere(bad)[0]
        raise ValueError(_fault(table, row, columns[i]))
    return Numbers(numbers[kept], kept)


def _fault(table: Table, row: int, column: int) -> str:
    text = f"coalesce(trim(CAST(c{column} AS VARCHAR)), '')"
    value, missing, number_like = table.ask(
        f"SELECT {text}, lower({text}) IN {_MISSING}, regexp_full_match({text}, ?) "
        f"FROM rows WHERE rowid = {int(row)}",
        _NUMBER_LIKE,
    )[0]
    place = f"row {row + 1}, column {table.names[column]!r}"
    skip = "pass --missing skip to give such rows cluster -1"
    if missing:
        return f"{place}: the value is missing{f' ({value})' if value else ''}; {skip}"
    other = "." if table.decimal == "," else ","
    if not number_like:
        advice = f"mend it, or {skip}"
    elif ";" in value:
        advice = "pass --separator ';', and --decimal , if that is the decimal mark"
    elif value.count(other) == 1 and table.decimal not in value:
        advice = f"if that is the decimal mark, pass --decimal {other}"
    else:
        advice = "save plain numbers without units or grouped digits, or name others in --columns"
    return f"{place}: {value[:40]!r} is not a finite number; {advice}{_hint(table)}"
