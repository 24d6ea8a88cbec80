"""Numbers that measure nothing: row numbers, ids, years, serial dates and totals."""

import re
from collections.abc import Iterable

import numpy as np

from .._types import Array

_FEWEST_ROWS = 5  # Fewer may count up by chance.
_SAMPLE = 10_000
_UNNAMED_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
_INDEX = re.compile(r"index|level_0|row|row[ _.]?(id|no|num|number|names?)")
_ID = re.compile(r"(^|[\W_])(?i:id|fid|uid|objectid|key|code|zip|no|nr)([\W_]|$)|[a-z](Id|ID)$")
_ACCOUNT = re.compile(
    r"(account|customer|user|order|invoice|phone|serial)([\W_]?(number|num))?$|id$", re.I
)
_DATE_NAME = re.compile(r"date|time|day|epoch|created|updated|^ts$", re.IGNORECASE)
# From 1954 to 2064 as a spreadsheet's days, and from 1985 to 2065 as Unix seconds and milliseconds.
_SERIAL_DATES = [(20_000, 60_000), (4.7e8, 3e9), (4.7e11, 3e12)]


def is_unnamed_index(name: str, position: int) -> bool:
    """What pandas and R call the labels of the rows."""
    name = name.strip().casefold()
    return (position, name) == (0, "") or bool(_UNNAMED_INDEX.fullmatch(name))


def _are_whole(values: Array) -> bool:
    return bool(np.all(values == np.round(values)))


def numbers_the_rows(name: str, values: Array) -> bool:
    if len(values) < _FEWEST_ROWS or not _are_whole(values[:100]):
        return False
    is_named_so = bool(_INDEX.fullmatch(name.strip().casefold()))
    if not (is_named_so or np.ptp(values) == len(values) - 1):
        return False
    in_order = bool(np.all(np.diff(values) > 0))
    if not _are_whole(values) or not (in_order or len(np.unique(values)) == len(values)):
        return False
    counts_from_one = values.min() in (0, 1)
    return is_named_so or counts_from_one or (in_order and resemblance(name, values) != "a year")


def resemblance(name: str, values: Array) -> str | None:
    """What a column looks like, if not a measurement."""
    values = values[:: max(1, len(values) // _SAMPLE)]
    if len(values) < 2 or (low := values.min()) == (high := values.max()):
        return None
    whole = _are_whole(values)
    if whole and low >= 1500 and high <= 2200 and re.search(r"year|yr", name, re.IGNORECASE):
        return "a year"
    if whole and low >= 1950 and high <= 2050:
        return "a year"
    has_date_name = _DATE_NAME.search(name)
    if has_date_name and any(start <= low and high <= end for start, end in _SERIAL_DATES):
        return "a serial date"
    if whole and low >= 1900_01_01 and high <= 2100_12_31:
        month, day = values // 100 % 100, values % 100
        if np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)):
            return "a serial date"
    recent = (low >= 40_000 and high <= 48_000) or (low >= 1.2e9 and high <= 2e9)
    if whole and recent and len(values) >= 20:
        return "a serial date"
    counts_up = len(values) >= 20 and np.all(np.diff(values) > 0)
    return "an id" if whole and (_ID.search(name) or counts_up) else None


def notes_on_totals(columns: Iterable[Array]) -> list[str]:
    """A note, if the last row holds the sums of the others."""
    holds_a_sum = False
    for column in (column for column in columns if not np.isnan(column[-1:]).all()):
        with np.errstate(all="ignore"):
            is_sum = np.isclose(np.nansum(column[:-1]), column[-1], rtol=1e-4, atol=0)
        if len(column) <= 3 or not is_sum:
            return []
        holds_a_sum |= bool(column[-1])
    return ["The last row is the sum of the others; if it is a total, remove it."] * holds_a_sum


def identifier(name: str, values: Array) -> str | None:
    """Whole numbers that never repeat, though measurements of that range would."""
    if not _are_whole(values) or len(np.unique(values)) < len(values):
        return None
    repeats_by_chance = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    is_named_so = _ACCOUNT.search(name) and len(values) >= 20
    return "an id" if repeats_by_chance > 5 or is_named_so else None
