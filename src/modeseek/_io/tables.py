"""Tables from CSV, TSV, Parquet, xlsx and npy files, held in DuckDB.

Columns are called c0, c1, ... in every query, so no text of the user's is ever part of one. Text
files are kept as text, so that what is passed through comes out as it went in.
"""

import csv
import glob
import io
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

_NUMBER = re.compile(r"\s*[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")
MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
_HEAD = 100  # rows in which the header is looked for


@dataclass(frozen=True)
class Dialect:
    """What the user has said about the file. The sniffer settles the rest."""

    encoding: str = "utf-8"
    decimal: str = "."
    separator: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    sheet: str | None = None


@dataclass
class Table:
    """The table ``rows`` of a database."""

    database: duckdb.DuckDBPyConnection
    names: list[str]
    decimal: str = "."
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading

    def length(self) -> int:
        return self.ask("SELECT count(*) FROM rows")[0][0]

    def ask(self, query: str, *values: Any) -> list[Any]:
        return self.database.execute(query, list(values) or None).fetchall()


@contextmanager
def connect() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """A database, and a folder for its files."""
    with tempfile.TemporaryDirectory(prefix="modeseek-") as folder:
        config: Any = {"autoinstall_known_extensions": False, "temp_directory": f"{folder}/spill"}
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield database, Path(folder)
            except duckdb.Error as error:  # Such as a full disk.
                raise ValueError(explanation(error)) from error


@contextmanager
def open_table(name: str, dialect: Dialect, may_be_empty: bool = False) -> Iterator[Table]:
    """Read a file, or standard input for "-"."""
    if name != "-" and not Path(name).exists():
        raise ValueError(f"there is no file {name}")
    readers = {".parquet": _parquet, ".pq": _parquet, ".npy": _npy}
    readers |= dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _workbook)
    with connect() as (database, folder):
        try:
            table = readers.get(Path(name).suffix.lower(), _text)(database, folder, name, dialect)
        except duckdb.Error as error:
            raise ValueError(f"cannot read {name}: {explanation(error)}") from error
        if not (may_be_empty or table.length()):
            raise ValueError(f"{name} has no rows")
        yield table


def explanation(error: duckdb.Error) -> str:
    """DuckDB's message without its advice, which is about its own options."""
    if "sniffing" in str(error):
        return "its rows differ in their number of fields; check them, --separator and --skip-rows"
    return " ".join(re.split(r"Possible (fix|Solution)|\n\n", str(error))[0].split())[:300]


def _numbered(count: int) -> str:
    return ", ".join(f"#{i + 1} AS c{i}" for i in range(count))


def _parquet(database: Any, folder: Path, name: str, dialect: Dialect) -> Table:
    source = database.read_parquet(glob.escape(str(Path(name).resolve())), hive_partitioning=False)
    source.project(_numbered(len(source.columns))).create("rows")
    return Table(database, list(source.columns), dialect.decimal)


def _npy(database: Any, folder: Path, name: str, dialect: Dialect) -> Table:
    try:
        array = np.load(name, allow_pickle=False)
    except (ValueError, EOFError) as error:
        raise ValueError(f"cannot read {name}: it is not an npy file of numbers") from error
    if array.dtype.names and array.ndim == 1:
        columns = {name: array[name] for name in array.dtype.names}
    elif array.ndim in (1, 2) and array.dtype.kind in "iuf" and array.size:
        columns = {f"column{j + 1}": c for j, c in enumerate(array.reshape(len(array), -1).T)}
    else:
        raise ValueError(f"{name} holds {array.dtype} in shape {array.shape}, not rows of numbers")
    return from_columns(database, list(columns), list(columns.values()))


def from_columns(database: Any, names: list[str], columns: list[Any]) -> Table:
    native = (
        c.astype(np.float32 if c.dtype == np.float16 else c.dtype.newbyteorder("="))
        for c in columns
    )
    database.register("arrays", {f"c{j}": column for j, column in enumerate(native)})
    database.execute("CREATE TABLE rows AS FROM arrays")
    return Table(database, names)


def _workbook(database: Any, folder: Path, name: str, dialect: Dialect) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(name)
        sheets = {title: book.get_sheet_by_name(title) for title in book.sheet_names}
    except CalamineError as error:
        raise ValueError(f"cannot read {name}: {error}") from error
    filled = [title for title, sheet in sheets.items() if sheet.height]
    wanted = [
        t for t in filled if dialect.sheet is None or t.casefold() == dialect.sheet.casefold()
    ]
    if len(wanted) != 1:
        listed = f"the sheets {', '.join(map(repr, filled))}; choose one with --sheet"
        raise ValueError(f"{name} has {listed if filled else 'no rows'}")

    def text(value: Any) -> Any:
        number = isinstance(value, float)
        return repr(value).removesuffix(".0").replace(".", dialect.decimal) if number else value

    with (folder / "table.csv").open("w", encoding="utf-8", newline="") as file:
        rows = sheets[wanted[0]].to_python(skip_empty_area=dialect.skip_rows is None)
        csv.writer(file, lineterminator="\n").writerows(map(text, row) for row in rows)
    return _delimited(database, folder / "table.csv", replace(dialect, separator=","))


def _text(database: Any, folder: Path, name: str, dialect: Dialect) -> Table:
    encoding = "utf-8-sig" if dialect.encoding.lower() in ("utf-8", "utf8") else dialect.encoding
    try:
        with io.TextIOWrapper(sys.stdin.buffer if name == "-" else open(name, "rb"), encoding) as f:
            text = f.read()
    except LookupError as error:
        raise ValueError(f"--encoding {dialect.encoding} is not a known encoding") from error
    except UnicodeError as error:
        raise ValueError(
            f"{name} is not {dialect.encoding} text; name its encoding with --encoding, "
            "such as utf-16 or cp1252"
        ) from error
    if re.search(r"\n[ \t]+(\n|\Z)", text):  # To the sniffer, a line of spaces is a short row.
        text = re.sub(r'(?m)("[^"]*")|^[ \t]+$', r"\1", text)
    (folder / "table.csv").write_text(text, "utf-8", newline="")
    del text
    return _delimited(database, folder / "table.csv", dialect)


def _delimited(database: Any, path: Path, dialect: Dialect) -> Table:
    given = {"delim": dialect.separator, "skip": dialect.skip_rows}
    given = {option: value for option, value in given.items() if value is not None}
    options = "".join(f", {option} = ?" for option in given)
    # The sniffer would take a row that starts with # for a comment, and numbers for a header.
    source = f"""(?, header = false, all_varchar = true, comment = '', quote = '"',
        escape = '"', hive_partitioning = false{options})"""
    table, values = Table(database, [], dialect.decimal), [str(path), *given.values()]
    separator, skipped, columns = table.ask(
        f"SELECT Delimiter, SkipRows, Columns FROM sniff_csv{source}", *values
    )[0]
    if dialect.skip_rows is None:
        _check_title(path, separator, skipped)
    blank = " AND ".join(f"coalesce(trim(c{j}), '') = ''" for j in range(len(columns)))
    table.ask(
        f"CREATE TABLE cells AS FROM (SELECT {_numbered(len(columns))} FROM read_csv{source}) "
        f"WHERE NOT ({blank})",
        *values,
    )
    head = [[cell or "" for cell in row] for row in table.ask(f"FROM cells LIMIT {_HEAD}")]
    titles = 0 if dialect.skip_rows is not None else _titles(head)
    header = bool(head) and (
        _has_header(head[titles:]) if dialect.header is None else dialect.header
    )
    table.names = head[titles] if header else [f"column{j + 1}" for j in range(len(columns))]
    table.ask(f"CREATE TABLE rows AS FROM cells OFFSET {titles + header}")
    table.ask("DROP TABLE cells")
    if dialect.skip_rows is None and (skipped or titles):
        table.notes.append(f"Left out {skipped + titles} line(s) above the table.")
    if not header:
        table.notes.append("The first row is read as data; pass --header if it names the columns.")
    return table


def _check_title(path: Path, separator: str, lines: int) -> None:
    """The sniffer skips whatever precedes the widest rows, which may be data."""
    with path.open(encoding="utf-8") as file:
        for number, line in zip(range(1, lines + 1), file, strict=False):
            fields = re.split(f"[;\t|{re.escape(separator)}]", line.replace('"', ""))
            numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in fields)
            if numbers > 1 or numbers == len(fields) or (lines > 20 and numbers):
                raise ValueError(
                    f"line {number} has numbers, but not as many fields as line {lines + 1}; "
                    f"mend the rows, or pass --separator, or --skip-rows {lines} if it is a title"
                )
            if number == lines == 1 and separator == "," and re.fullmatch(r"[^\s,;]+\n", line):
                following = file.readline()
                if _NUMBER.fullmatch(following):
                    raise ValueError(
                        f"line 2, {following.strip()!r}, may be one number or two; "
                        "pass --separator ';' --decimal , for one, or --skip-rows 1 for two"
                    )


def _titles(head: list[list[str]]) -> int:
    """A spreadsheet pads a title to the table's width, where the sniffer takes it for a row."""
    lone = [bool(row[0].strip()) and not "".join(row[1:]).strip() for row in head]
    count = lone.index(False) if False in lone else 0
    return 0 if any(_NUMBER.fullmatch(row[0]) for row in head[:count]) else count


def _has_header(head: list[list[str]]) -> bool:
    """Whether the first row has words where the others have numbers."""
    first, rest = head[0], head[1:] or head
    numeric = [
        j
        for j, cells in enumerate(zip(*rest, strict=True))
        if 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) >= len(cells)
    ]
    tops, last = (
        [row[j].strip() for j in numeric if first[j].strip()] for row in (first, head[-1])
    )
    words = [top for top in tops if not _NUMBER.fullmatch(top)]
    if words and all(word.lower() in MISSING for word in words):
        return False
    # One word among numbers may be a stray one, and 0, 1, 2 is what pandas calls unnamed columns.
    counting = tops == [*map(str, range(len(tops)))] and any("." in cell for cell in head[-1])
    if len(tops) > 1 and (len(words) == 1 or counting or (_years(tops) and not _years(last))):
        raise ValueError(
            f"the first row, {', '.join(first)[:60]!r}, may be names or data; "
            "pass --header or --no-header"
        )
    return bool(words) or not numeric


def _years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
