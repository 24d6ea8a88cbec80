"""Tables in text files. Every cell is kept as text, so that it comes out as it went in."""

import codecs
import csv
import io
import itertools
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from .header import HEAD, Row, find_layout, is_blank, wrong_width
from .table import Column, Dialect, Table
from .text_lists import count_titles, has_quoted_cells, is_list_of_texts

_SEPARATORS = [",", ";", "\t", "|", " "]
_NO_SEPARATOR = "\x1f"
_CELL_OF_LINES = re.compile(r'(?<![^,;\t|\n])"(?:[^"\n]|"")*\n(?:[^"]|"")*"')
_SNIFFED = 8_000  # characters
_BLOCK = 1 << 22  # bytes that Arrow parses at a time; a row must fit in one


@dataclass(frozen=True)
class _Text:
    data: bytes  # UTF-8
    separator: str
    quoted: bool = False  # whether quotes enclose cells, or belong to them

    def rows(self, skipped_lines: int = 0) -> Iterator[Row]:
        """The rows that are not blank, with their lines. Arrow is quicker, but counts no lines."""
        reader = csv.reader(
            itertools.islice(_lines(self.data), skipped_lines, None),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            strict=True,
        )
        line = skipped_lines + 1
        try:
            for cells in reader:
                if not is_blank(cells):
                    yield Row(line, cells)
                line = skipped_lines + reader.line_num + 1
        except csv.Error as error:
            raise ValueError(
                f"line {line} has a cell that starts with a quote and does not end with one; "
                "close the quote, and double any within the cell"
            ) from error


_limits_before: list[int] = []  # one for each reading that is under way
_LIMIT_LOCK = threading.Lock()


@contextmanager
def _cells_of_any_length() -> Iterator[None]:
    """The limit of ``csv`` is the whole process's, so the last thread to finish restores it."""
    with _LIMIT_LOCK:
        _limits_before.append(csv.field_size_limit(1 << 30))
    try:
        yield
    finally:
        with _LIMIT_LOCK:
            csv.field_size_limit(_limits_before.pop())


@_cells_of_any_length()
def read_delimited(data: bytes, dialect: Dialect, is_plain: bool = False) -> Table:
    """``is_plain`` says that the file's name ends in .txt."""
    if re.match(rb"FCS\d\.\d    ", data):
        raise ValueError("it is an FCS file; its name must end in .fcs")
    data = _as_utf8(data, dialect.encoding)
    skipped = dialect.skip_rows or 0
    if dialect.skip_footer:
        data = b"".join(data.rstrip().splitlines(keepends=True)[: -dialect.skip_footer])
    if dialect.skip_rows is None:
        _refuse_other_formats(data)
    head = _first_lines(data, skipped)
    if not dialect.separator and is_list_of_texts(head):
        return _read_texts(data, dialect, is_plain)
    separator = dialect.separator or _sniff(head)
    if separator == " " and not dialect.separator:
        data = _without_alignment(data)
    text = _with_quoting(_Text(data, separator), skipped)
    layout = find_layout(_head(text.rows(skipped)), dialect)
    width = len(layout.names)
    if layout.first_line is None:
        columns = [pa.array([], pa.string())] * width
    else:
        columns = _without_blank_rows(_parse(text, layout.first_line, width))
    notes = layout.notes
    if dialect.skip_footer:
        notes = [*notes, f"Left out {dialect.skip_footer} line(s) below the table."]
    return Table(layout.names, columns, notes, layout.header, separator=separator)


def _as_utf8(data: bytes, encoding: str | None) -> bytes:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = encoding or ("utf-16" if is_utf16 else "utf-8")
    if encoding == "utf-8" and data.isascii() and b"\0" not in data[:100]:
        return data
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise ValueError(f"`encoding={encoding!r}` is not a known encoding") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(
            f"line {line} is not {encoding} text; name the file's encoding, such as "
            "`encoding='cp1252'`"
        ) from error
    if text.count("\0", 0, 100) > 1:
        raise ValueError("it holds zero bytes; if it is UTF-16 text, pass `encoding='utf-16-le'`")
    return (data if encoding == "utf-8" else text.encode()).removeprefix(codecs.BOM_UTF8)


def _lines(data: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")


def _refuse_other_formats(data: bytes) -> None:
    """Those that would half pass for a table."""
    start = data[:_SNIFFED].lstrip()
    if re.match(rb'\[?\s*\{\s*"[^"]*"\s*:', start):
        raise ValueError("it is JSON, not a table; name GeoJSON .geojson, and JSON Lines .jsonl")
    if start.startswith((b"@", b"%")) and (mark := re.search(rb"(?im)^@data\b", data)):
        line = len(data[: mark.end()].splitlines())
        raise ValueError(f"line {line} ends an ARFF header; pass `skip_rows={line}`")


def _first_lines(data: bytes, skipped: int) -> str:
    """A long one is cut short, unless that could leave a quote open."""
    lines = itertools.islice(_lines(data), skipped, skipped + HEAD // 5)
    shortened = (line if '"' in line else f"{line[:_SNIFFED]}\n" for line in lines)
    return "".join(shortened).replace("\0", "")


def _read_texts(data: bytes, dialect: Dialect, is_plain: bool) -> Table:
    """One column. A row with an empty text is kept, as it cannot be padding."""
    text = _Text(data, _NO_SEPARATOR, has_quoted_cells(data, is_plain))
    head = list(itertools.islice(text.rows(dialect.skip_rows or 0), 5))
    first = head[count_titles(head)]
    notes, is_one_word = [], len(first.cells[0].split()) == 1
    if first is not head[0]:
        notes.append(f"Left out the line(s) above the table, from {head[0].quoted()}.")
    has_header = is_one_word or not is_plain if dialect.header is None else dialect.header
    if dialect.header is None and not is_one_word:
        role = "the column's name" if has_header else "a text"
        notes.append(
            f"The first row is read as {role}; if it is not, pass `header={not has_header}`."
        )
    columns = _parse(text, first.line + has_header * (dialect.header_rows or 1), 1)
    names = first.cells if has_header else ["column1"]
    return Table(names, columns, notes, [names] * has_header, separator=",")


def _sniff(head: str) -> str:
    rows = _CELL_OF_LINES.sub('"lines"', head).splitlines()
    lines = [line.strip(" ")[: _SNIFFED // 8] for line in rows if line.strip()]
    step = 1 + sum(map(len, lines)) // _SNIFFED
    sample = re.sub(" +", " ", "\n".join(lines[::step]))
    candidates = [separator for separator in _SEPARATORS if separator in sample]
    if lines and " " not in lines[0] and len(set(lines[0]) & set(candidates)) == 1:
        candidates = [own for own in candidates if own != " "]  # It would not divide the header.
    separator = "".join(candidates)
    if len({line.count("\t") for line in lines}) == 1 and "\t" in sample:
        separator = "\t"  # Unlike the others, a tab is seldom part of a cell.
    elif len(candidates) > 1:
        import clevercsv  # It takes a quarter of a second.

        found = clevercsv.Sniffer().sniff(sample, candidates)
        separator = (found and found.delimiter) or ""
    is_only_in_a_name = 2 * sum(separator in line for line in lines) <= len(lines)
    return "," if not separator or (separator == " " and is_only_in_a_name) else separator


def _without_alignment(data: bytes) -> bytes:
    """Columns that were lined up with spaces, with a single one between cells."""
    if b'"' in data:
        data = re.sub(rb'("[^"\r\n]*")|([ \t])[ \t]+', rb"\1\2", data)
        return b"\n".join(map(bytes.strip, data.splitlines()))
    return b"\n".join(b" ".join(line.split()) for line in data.splitlines())


def _with_quoting(text: _Text, skipped: int) -> _Text:
    """Most programs double a quote within a cell, some escape it, and some quote nothing.

    Both readers would take an open quote to run on over the rows below it.
    """
    if b'"' not in text.data:
        return text
    separator, whole = re.escape(text.separator), pa.scalar(text.data, pa.large_string())
    unquoted, end = rf'[^"\r\n{separator}][^\r\n{separator}]*', rf"[\r\n{separator}]"
    for escape, within in (None, r'[^"\r\n]|""'), ("\\", r'[^"\\\r\n]|\\.'):
        cell = rf'(?:"(?:{within})*"|{unquoted})?'
        if pc.match_substring_regex(whole, rf"\A{cell}(?:{end}{cell})*\z").as_py():
            return replace(
                text, quoted=True, data=_with_doubled_quotes(text) if escape else text.data
            )
    has_quoted_cell = pc.match_substring_regex(whole, rf'(^|{end})"[^"\r\n]*"({end}|$)').as_py()
    if text.separator == "\t" or not has_quoted_cell:
        widths = (len(row.cells) for row in text.rows(skipped))
        if len(set(itertools.dropwhile(lambda width: width == 1, widths))) == 1:
            return text  # Every line is a whole row without quoting.
    text = replace(text, quoted=True)
    for _ in text.rows(skipped):
        pass  # This names the line of any open quote.
    return text


def _with_doubled_quotes(text: _Text) -> bytes:
    """In place of escaped ones. Outside a quoted cell, as in a path, a backslash is plain text."""
    plain = {b'\\"': b'""', b"\\\\": b"\\"}
    before = re.escape(text.separator).encode()
    quoted = re.compile(rb'(?<![^\r\n%s])"(?:[^"\\]|\\.)*"' % before)
    return quoted.sub(lambda cell: re.sub(rb'\\["\\]', lambda m: plain[m[0]], cell[0]), text.data)


def _head(rows: Iterator[Row]) -> list[Row]:
    head, n_cells = [], 0
    for row in itertools.islice(rows, HEAD):
        head.append(row)
        n_cells += len(row.cells)
        if n_cells > 20 * HEAD and len(head) >= 8:
            break
    return head


def _parse(text: _Text, first_line: int, width: int) -> list[Column]:
    offset = sum(len(line.encode()) for line in itertools.islice(_lines(text.data), first_line - 1))
    names = list(map(str, range(width)))

    block_size = _BLOCK * min(1 + width // 300, 100)
    # A long stretch with no line break may be a row that fits no block.
    stretches = range(offset, len(text.data) - block_size // 4, block_size // 4)
    if any(text.data.find(b"\n", start, start + block_size // 4) < 0 for start in stretches):
        block_size = min(len(text.data) + 1, 2**31 - 1)

    def on_wrong_width(row: pa.csv.InvalidRow) -> str:
        return "error" if row.text.replace(text.separator, "").strip() else "skip"

    try:
        return pa.csv.read_csv(
            pa.BufferReader(pa.py_buffer(text.data).slice(offset)),
            pa.csv.ReadOptions(
                column_names=names,
                block_size=block_size,
                use_threads=pa.cpu_count() > 1,
            ),
            pa.csv.ParseOptions(
                delimiter=text.separator,
                quote_char=text.quoted and '"',
                newlines_in_values=text.quoted,
                invalid_row_handler=on_wrong_width,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        ).columns
    except pa.ArrowInvalid:
        _name_uneven_row(text, first_line, width)
        raise


def _name_uneven_row(text: _Text, first_line: int, width: int) -> None:
    rows = text.rows(first_line - 1)
    full = (row for row in text.rows(first_line - 1) if len(row.cells) == width)
    even = next(full, Row(first_line - 1, [""] * width))
    for row in rows:
        if len(row.cells) == width:
            even = row
            continue
        advice = (
            "mend the row" if len(row.cells) < width else "quote any cell that holds a separator"
        )
        if width == 1:
            advice = "name the separator, or pass `separator=';'` `decimal=','` for one column"
        elif sum(1 for _ in itertools.islice(rows, HEAD)) < HEAD:
            n_lines = len(text.data.rstrip().splitlines()) - row.line + 1
            if _is_footer(list(text.rows(row.line - 1)), width):
                advice += f", or pass `skip_footer={n_lines}` if the table ends above it"
        raise wrong_width(row, even, advice)


def _is_footer(rows: list[Row], width: int) -> bool:
    return 2 * sum(len(row.cells) == width for row in rows) < len(rows)


def _without_blank_rows(columns: list[Column]) -> list[Column]:
    blank = None
    for column in columns:
        empty = pc.fill_null(pc.utf8_is_space(column), True)
        blank = empty if blank is None else pc.and_(blank, empty)
        if not pc.any(blank).as_py():
            return columns
    return [column.filter(pc.invert(blank)) for column in columns]
