"""Which of the first rows of a text file or a sheet are titles, the header and data."""

import re
from collections import Counter
from typing import NamedTuple

from .numbers import MISSING, NUMBER_LIKE
from .table import Dialect

HEAD = 500  # rows in which the table must start
_VOTERS = 10  # rows that tell which columns hold numbers
_VOTING_COLUMNS = 200

_is_number = re.compile(rf"\s*(?:{NUMBER_LIKE})\s*").fullmatch


class Row(NamedTuple):
    line: int  # where it starts, counted from 1
    cells: list[str]

    def quoted(self) -> str:
        text = ", ".join(self.cells)
        return f"line {self.line} ({text[:50] + '...' * (len(text) > 50)!r})"


class TableStart(NamedTuple):
    names: list[str]
    header: list[list[str]]
    first_line: int | None  # of the data, if there are any
    notes: list[str]


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def wrong_width(row: Row, other: Row, advice: str) -> ValueError:
    count = len(row.cells)
    return ValueError(
        f"{row.quoted()} has {count} field{'s' * (count != 1)}, but line {other.line} has "
        f"{len(other.cells)}; {advice}"
    )


def find_layout(head: list[Row], dialect: Dialect) -> TableStart:
    """``head`` holds the first rows that are not blank."""
    if not head:
        return TableStart([], [], None, [])
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1 or _has_number(row))
    width = widths.most_common(1)[0][0] if widths else 1
    start = _table_start(head, width) if dialect.skip_rows is None else 0
    above, rows, notes = head[:start], head[start:], []

    if dialect.skip_rows is dialect.header_rows is None and dialect.missing != "skip":
        _check_for_later_header(rows)
    is_uneven_header = len(rows[0].cells) != width and not _has_number(rows[0])
    if dialect.header is False:
        n_header = 0
    elif dialect.header or dialect.header_rows or is_uneven_header or _starts_with_names(rows):
        n_header = dialect.header_rows or 1
    elif above and _is_short_header(above[-1], rows):
        above, rows, n_header = above[:-1], [above[-1], *rows], 1
    else:
        n_header = 0
    if not n_header and not _is_number(rows[0].cells[0]):  # Rows that so far have only a name.
        while above and len(above[-1].cells) == width:
            rows = [above.pop(), *rows]
    _check_titles(above, rows, has_header=n_header > 0)
    # Below the names, a Qualtrics export has the questions' texts and then a row of tags.
    is_survey = len(rows) > 2 and rows[2].cells[0].startswith('{"ImportId"')
    if is_survey and dialect.header_rows is None:
        rows = [rows[0], *rows[3:]]
        notes.append("Left out the two rows of questions and tags below the header.")
    if n_header and dialect.header_rows is None and dialect.missing != "skip":
        _check_below_header(rows[1:])

    header = [_padded(row, rows[n_header:], width) for row in rows[:n_header]]
    if above:
        notes.append(f"Left out {len(above)} line(s) above the table, from {above[0].quoted()}.")
    if header and header[0][1:] == rows[0].cells:
        notes.append("The header is one name short, so the first column is taken for row names.")
    if header:
        names = [" ".join(filter(None, parts)) for parts in zip(*header, strict=True)]
    else:
        names = [f"column{j + 1}" for j in range(width)]
        notes.append("The first row is read as data; pass `header=True` if it names the columns.")
    return TableStart(names, header, rows[n_header].line if len(rows) > n_header else None, notes)


def _has_number(row: Row) -> bool:
    return any(map(_is_number, row.cells))


def _is_title(row: Row) -> bool:
    """A single cell of words, which a spreadsheet pads to the table's width."""
    return is_blank(row.cells[1:]) and not _is_number(row.cells[0])


def _table_start(head: list[Row], width: int) -> int:
    if width == 1:  # The last title is the column's name.
        first_number = next((i for i, row in enumerate(head) if _has_number(row)), 0)
        gaps = (i for i in range(1, first_number) if head[i].line > head[i - 1].line + 1)
        return max(gaps, default=0)
    full = (i for i, row in enumerate(head) if len(row.cells) == width and not _is_title(row))
    return next(full, 0)


def _check_titles(above: list[Row], rows: list[Row], has_header: bool) -> None:
    """Refuse to leave out what may be data."""
    skip = f"`skip_rows={rows[0].line - 1}`"
    for row in above:
        if row.cells[0].lstrip().startswith("#"):
            continue
        n_numbers = sum(bool(_is_number(cell)) for cell in row.cells)
        if n_numbers > 1 or n_numbers == len(row.cells) or not (has_header or _is_title(row)):
            raise wrong_width(row, rows[0], f"mend the rows, or pass {skip} if it is a title")
    one_word = len(above) == 1 and len(above[0].cells) == 1 and " " not in above[0].cells[0]
    if one_word and len(rows[0].cells) == 2 and all(map(_is_digits, rows[0].cells)):
        raise ValueError(
            f"{rows[0].quoted()} may be one number or two; "
            f"pass `separator=';'` `decimal=','` for one, or {skip} for two"
        )


def _is_digits(cell: str) -> bool:
    return cell.lstrip("+-").isdigit()


def _numeric_columns(rows: list[Row]) -> list[int]:
    width = len(rows[-1].cells)
    voters = [row.cells[:_VOTING_COLUMNS] for row in rows[:_VOTERS] if len(row.cells) == width]
    filled = (
        [cell for cell in column if cell.strip().lower() not in MISSING]
        for column in zip(*voters, strict=True)
    )
    return [
        j
        for j, cells in enumerate(filled)
        if cells and 2 * sum(bool(_is_number(cell)) for cell in cells) >= len(cells)
    ]


def _same_width(rows: list[Row]) -> list[Row]:
    return [row for row in rows if len(row.cells) == len(rows[0].cells)]


def _starts_with_names(rows: list[Row]) -> bool:
    """Whether the first row has words where the others have numbers."""
    rows = _same_width(rows)
    first, last = rows[0].cells, rows[-1].cells
    numeric = _numeric_columns(rows[1:] or rows)
    tops = [first[j].strip() for j in numeric if first[j].strip()]
    words = [top for top in tops if not _is_number(top)]
    if words and all(word.lower() in MISSING for word in words):
        return False
    # One word among numbers may be a stray one, and 0, 1, 2 is what pandas calls unnamed columns.
    counting = tops == [*map(str, range(len(tops)))] and any("." in cell for cell in last)
    years = _are_years(tops) and not _are_years([last[j].strip() for j in numeric])
    if years and len(tops) > 1 and sorted(set(tops)) in (tops, tops[::-1]):
        return True
    if len(tops) > 1 and (len(words) == 1 or counting or years):
        raise ValueError(
            f"{rows[0].quoted()} may be names or data; pass `header=True` or `header=False`"
        )
    is_above_row_numbers = numeric == [0] and not tops  # pandas and R leave that name empty
    return bool(words) or not numeric or is_above_row_numbers


def _are_years(cells: list[str]) -> bool:
    return all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)


def _check_for_later_header(rows: list[Row]) -> None:
    """Settings above the table can be as wide as it is. A blank line then sets its header apart."""
    for before, row, after in zip(rows, rows[1:], rows[2:], strict=False):
        is_set_apart = row.line > before.line + 1 and after.line == row.line + 1
        if not is_set_apart or _has_number(row) or not _has_number(after):
            continue
        if sum(cell.strip().lower() not in MISSING for cell in row.cells) > 1:
            raise ValueError(
                f"{row.quoted()} looks like a header below other lines; if the table starts "
                f"there, pass `skip_rows={row.line - 1}`"
            )


def _check_below_header(rows: list[Row]) -> None:
    rows = _same_width(rows)
    count = next((i for i, row in enumerate(rows) if _has_number(row)), 0)
    if not count:
        return
    cells = [rows[0].cells[j].strip().lower() for j in _numeric_columns(rows[count:])]
    words = [cell for cell in cells if cell not in MISSING]
    if words and (len(words) > 1 or len(cells) == 1 or count == 1):
        raise ValueError(
            f"{rows[0].quoted()} holds no numbers; if it gives units or more of the columns' "
            f"names, pass `header_rows={count + 1}`"
        )


def _ends_in_separator(rows: list[Row]) -> bool:
    return not any(row.cells[-1].strip() for row in rows)


def _has_row_names(rows: list[Row]) -> bool:
    names = {row.cells[0] for row in rows}
    return len(names) == len(rows) and all(n.strip().isdigit() or not _is_number(n) for n in names)


def _is_short_header(row: Row, rows: list[Row]) -> bool:
    """R gives the row names no heading, and some programs end only data rows in a separator."""
    missing = len(rows[0].cells) - len(row.cells)
    if _has_number(row) or row.cells[0].startswith("#"):
        return False
    if missing < 0:
        return is_blank(row.cells[missing:])
    if missing != 1:
        return False
    if len(row.cells) == 1:  # More likely a title, unless the rows are numbered.
        return [other.cells[0] for other in rows[:3]] == ["1", "2", "3"]
    return _ends_in_separator(rows) or _has_row_names(rows)


def _padded(header: Row, rows: list[Row], width: int) -> list[str]:
    missing = width - len(header.cells)
    if missing <= 0 and is_blank(header.cells[width:]):
        return header.cells[:width]
    if missing == 1 and _ends_in_separator(rows):
        return [*header.cells, ""]
    if missing == 1 and _has_row_names(rows):
        return ["", *header.cells]
    other = next(row for row in [*rows, header] if len(row.cells) == width)
    raise wrong_width(header, other, "give each column one name")
