"""Telling a file of one column of texts from a table, and whether its quotes enclose cells."""

import csv
import re

import pyarrow as pa
import pyarrow.compute as pc

from .header import Row

_QUOTED = re.compile(r'"(?:[^"]|"")*"')
_BARE_SEPARATOR = re.compile(r"[,;](?! )|[\t|]")  # In a sentence, a space follows.
_MOST_TITLES, _FEWEST_ROWS = 5, 3


def is_list_of_texts(head: str) -> bool:
    """Whether a file's first lines are words, which no separator divides."""
    lines = [line.strip() for line in _QUOTED.sub("words", head).splitlines() if line.strip()]
    n_divided = sum(bool(_BARE_SEPARATOR.search(line)) for line in lines)
    n_wordy = sum(2 * len(re.findall(r"[^\W\d]", line)) > len(line) for line in lines)
    if len(lines) < 2 or _BARE_SEPARATOR.search(lines[0]) or 2 * n_divided >= len(lines):
        return False
    is_wordy = 2 * n_wordy > len(lines)
    return is_wordy and not any(_has_even_rows(lines, separator) for separator in ",; ")


def _has_even_rows(lines: list[str], separator: str) -> bool:
    """From the first line on, or below some titles. One word on top is the name of a column."""
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_NONE)
    widths = list(map(len, rows))
    n_titles = 0 if " " not in lines[0] else min(_MOST_TITLES, max(len(lines) - _FEWEST_ROWS, 0))
    below = (widths[start:] for start in range(n_titles + 1))
    return any(own[0] > 1 and own.count(own[0]) > 0.9 * len(own) for own in below)


def count_titles(head: list[Row]) -> int:
    """The rows above a name of one word: comments, or a title and then a blank line."""
    is_name = (len(row.cells[0].split()) == 1 and row.cells[0][0] != "#" for row in head)
    count = next((i for i, own in enumerate(is_name) if own), 0)
    are_comments = all(row.cells[0].startswith("#") for row in head[:count])
    return count if are_comments or head[count].line > head[count - 1].line + 1 else 0


def has_quoted_cells(data: bytes, is_plain: bool) -> bool:
    """Whether it is as a CSV writer makes it. One that quotes no comma is not assumed of a plain
    text file, where a stray quote would swallow the lines up to the next."""
    cell = rf'(?:"(?:[^"]|"")*"|[^"\r\n{"," * is_plain}]*)'
    whole = pa.scalar(data, pa.large_string())
    return pc.match_substring_regex(whole, rf"\A{cell}(?:[\r\n]{cell})*\z").as_py()
