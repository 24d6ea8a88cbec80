"""Numbers in cells of text, with either decimal mark and with grouped digits."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..._types import Array
from .amounts import read_amounts
from .table import Column

MISSING: tuple[str, ...] = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
MISSING += (":", ".", "..", "...", "--", "–", "—", "n.a.")  # as statistical offices write it
_SPACES = " \u00a0\u202f"
_EXPONENT = r"(?:[eE][+\-]?\d+)?"
# Meant as a number, though perhaps with grouped digits, a unit or another field.
NUMBER_LIKE = (
    rf"[(+\-−]?[$€£]?\s?[.,]?\d[\d.,'’{_SPACES}]*(?:;[\d.,;+\-]*)?{_EXPONENT}\s?[%$€£)\-]?"
)
_DATE = r"\d{1,4}\.\d{1,2}\.\d{2,4}"
_is_fraction = re.compile(rf"-?\d+\.\d+{_EXPONENT}").fullmatch
_TO_FLOAT = pc.CastOptions.safe(pa.float64())
_SAMPLE = 2_000  # cells that decide what a column holds


def is_text(column: Column) -> bool:
    kind = column.type
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_typed_number(column: Column) -> bool:
    kind = column.type
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def matches(cells: Column, pattern: str) -> Column:
    return pc.match_substring_regex(cells, f"^(?:{pattern})$")


def any_match(cells: Column, pattern: str) -> bool:
    return bool(pc.any(matches(cells, pattern)).as_py())


def trimmed(cells: Column) -> Column:
    return pc.utf8_trim(cells, _SPACES + "\t")


def is_missing(cells: Column) -> Column:
    return pc.is_in(pc.utf8_lower(trimmed(pc.fill_null(cells, ""))), pa.array(MISSING))


def sample(column: Column, size: int = _SAMPLE) -> Column:
    step = len(column) // size
    return column.take(np.arange(0, len(column), step)) if step > 1 else column


def plain_numbers(cells: Column) -> Array | None:
    """The values if every cell is empty or written as programs write numbers."""
    try:
        if len(cells) > _SAMPLE:  # A cast that fails still goes through every cell.
            pc.call_function("cast", [cells.slice(0, 100)], _TO_FLOAT)
        return pc.call_function("cast", [cells], _TO_FLOAT).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def holds_numbers(cells: Column) -> bool:
    """Whether text is mostly meant as numbers. Whole numbers with leading zeros are codes."""
    if all(cell and _is_fraction(cell) for cell in cells.slice(0, 5).to_pylist() or [""]):
        return True  # This spares a wide table the patterns below.
    cells = sample(cells.drop_null())
    values = plain_numbers(cells)
    if values is not None and any(value % 1 > 0 for value in values[:100].tolist()):
        return True
    cells = trimmed(cells.filter(pc.invert(is_missing(cells))))
    number_like = pc.and_not(matches(cells, NUMBER_LIKE), matches(cells, _DATE))
    are_codes = any_match(cells, r"0\d+") and not any_match(cells, r".*\d[.,]\d.*")
    if 2 * (pc.sum(number_like).as_py() or 0) >= max(1, len(cells)):
        return not are_codes
    if 2 * (pc.sum(matches(cells, r"\D{0,6}\d.*")).as_py() or 0) < max(1, len(cells)):
        return False
    amounts = read_amounts(cells.filter(pc.invert(matches(cells, _DATE))))
    # In several units, a few values are classes, such as 1st and 2nd. Many units are an address's.
    has_units = len(amounts.units) <= 1 or (len(amounts.units) <= 3 and len(cells.unique()) > 10)
    return 2 * amounts.n_matched >= max(1, len(cells)) and has_units and not are_codes


def are_bare(cells: Column) -> bool:
    """Whether no cell has both a digit and a sign, a unit or a mark."""
    other = rf"[^\d.,;+\-−'’eE\t{_SPACES}]"
    return not any_match(cells, rf"(?s).*(\d.*{other}|{other}.*\d).*|.*\d ?[e\-]\s*")


def _written_with(mark: str, may_group_by_mark: bool = True) -> str:
    other = {".": ",", ",": "."}[mark] * may_group_by_mark
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{other}'’{_SPACES}]\d{{3}})+"
    return rf"[+\-−]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+){_EXPONENT}"


def decimal_mark(cells: Column) -> str | None:
    """The mark that more cells can only be read with. 1.134 and 1,134 can be read with either."""
    cells = trimmed(sample(cells))
    point, comma = (matches(cells, _written_with(mark)) for mark in ".,")
    only_point = pc.sum(pc.and_not(point, comma)).as_py() or 0
    only_comma = pc.sum(pc.and_not(comma, point)).as_py() or 0
    if not only_point and not only_comma:
        return None
    return "," if only_comma > only_point else "."


def first_ambiguous(cells: Column, marks: str) -> int | None:
    """The first row in which one of these marks may either group digits or begin decimals."""
    pattern = rf"[+\-−]?[1-9]\d{{0,2}}[{marks}]\d{{3}}"
    row = pc.index(matches(trimmed(cells), pattern), True).as_py()
    return None if row < 0 else row


def parse(cells: Column, mark: str | None) -> Array:
    """With NaN for whatever is not a number. Without a known mark, no comma is read."""
    if mark != "," and (values := plain_numbers(cells)) is not None:
        return values
    cells = trimmed(cells)
    valid = matches(cells, _written_with(mark or ".", may_group_by_mark=mark is not None))
    grouping = f"[{'.' if mark == ',' else ','}'’{_SPACES}]"
    cells = pc.replace_substring_regex(pc.if_else(valid, cells, None), grouping, "")
    cells = pc.replace_substring(pc.replace_substring(cells, "−", "-"), ",", ".")
    return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
