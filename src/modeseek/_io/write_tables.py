"""Writing a table in the format that its name calls for."""

from pathlib import Path
from typing import Any

import numpy as np

from .._types import Array
from . import columns
from .tables import Table, connect, from_columns

SUFFIXES = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", ".npy")
_SHEET = 1_048_575, 16_384, 32_767  # rows, columns and characters in a cell


def unused_name(names: list[str], wanted: str) -> str:
    taken = {name.strip().casefold() for name in names}
    return next(
        n
        for k in range(1, len(names) + 2)
        if (n := f"{wanted}_{k}" if k > 1 else wanted) not in taken
    )


def check_fits(table: Table, path: Path) -> None:
    """Refuse, before the work, a format that cannot hold the table."""
    count = len(table.names)
    if path.suffix == ".npy" and not columns.fit_float64(table):
        raise ValueError(
            "an npy file holds only plain numbers of up to 15 digits, and the table has other "
            "values; write CSV or Parquet"
        )
    if path.suffix == ".xlsx":
        longest = ", ".join(f"max(length(CAST(c{j} AS VARCHAR)))" for j in range(count))
        rows, characters = table.ask(f"SELECT count(*), greatest(0, {longest}) FROM rows")[0]
        if rows > _SHEET[0] or count >= _SHEET[1] or characters > _SHEET[2]:
            raise ValueError(
                "an xlsx sheet holds {:,} rows, {:,} columns and {:,} characters in a cell; "
                "write CSV or Parquet".format(*_SHEET)
            )


def add_column(table: Table, name: str, values: Array) -> None:
    table.database.register("added", {f"c{len(table.names)}": values})
    table.ask("CREATE OR REPLACE TABLE rows AS FROM rows POSITIONAL JOIN added")
    table.names = [*table.names, name]


def write_columns(path: Path, names: list[str], values: list[Any]) -> None:
    with connect() as (database, _):
        write(from_columns(database, names, [np.asarray(column) for column in values]), path)


def write(table: Table, path: Path, numbers: list[int] | None = None) -> None:
    """In a format with types, text becomes numbers in the columns given, or wherever it can."""
    if path.suffix in (".parquet", ".xlsx", ".npy"):
        typed = _typed(table, numbers)
        if path.suffix == ".xlsx":
            return _workbook(table, typed, path)
        if path.suffix == ".npy":
            everything = list(range(len(table.names)))
            return np.save(path, columns.values(table, everything))
        quoted = ('"' + (name or " ").replace('"', '""') + '"' for name in table.names)
        named = ", ".join(f"{value} AS {name}" for value, name in zip(typed, quoted, strict=True))
        return table.database.sql(f"SELECT {named} FROM rows").write_parquet(str(path))
    # The names go in as a row, so that empty and repeated ones stay as they are.
    texts = ", ".join(f"CAST(c{j} AS VARCHAR)" for j in range(len(table.names)))
    header = ", ".join("nullif(?, '')" for _ in table.names)
    table.ask(f"CREATE TABLE header AS SELECT {header}", *table.names)
    lines = table.database.sql(f"FROM header UNION ALL SELECT {texts} FROM rows")
    return lines.write_csv(str(path), header=False, sep="\t" if path.suffix == ".tsv" else ",")


def _typed(table: Table, numbers: list[int] | None) -> list[str]:
    """Each column, with text made into numbers wherever that loses nothing."""
    kinds, typed = columns.types(table), [f"c{j}" for j in range(len(table.names))]
    for j in columns.numeric(table) if numbers is None else numbers:
        if kinds[j] == "VARCHAR" and numbers is not None:
            typed[j] = columns.as_number(table, j, kinds[j])
        elif kinds[j] == "VARCHAR":
            number, text = columns.as_number(table, j, kinds[j]), f"trim(c{j})"
            whole, clean = table.ask(
                f"SELECT bool_and(regexp_full_match({text}, '-?\\d*')), bool_and({text} = '' OR "
                f"({number} IS NOT NULL AND "
                f"NOT regexp_matches({text}, '^(-?0\\d|\\+|-?\\d{{16}})'))) "
                f"FROM rows WHERE c{j} IS NOT NULL"
            )[0]
            if clean:
                typed[j] = f"CAST({number} AS BIGINT)" if whole else number
    return typed


def _workbook(table: Table, typed: list[str], path: Path) -> None:
    import xlsxwriter

    kinds = columns.types(table)
    plain = [kind in ("VARCHAR", "BOOLEAN") or columns.is_typed_number(kind) for kind in kinds]
    cells = (
        value if ok else f"CAST({value} AS VARCHAR)" for value, ok in zip(typed, plain, strict=True)
    )
    with xlsxwriter.Workbook(path, {"constant_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        for r, row in enumerate([table.names, *table.ask(f"SELECT {', '.join(cells)} FROM rows")]):
            for c, value in enumerate(row):
                # Never a formula or a link, and never a whole number rounded to fifteen digits.
                if isinstance(value, str) or (isinstance(value, int) and abs(value) >= 1e15):
                    sheet.write_string(r, c, str(value))
                else:
                    sheet.write(r, c, value)
