"""Each cluster's share of the rows over time."""

from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._report.content import Trend
from .._types import Array
from .formats.cell_types import as_text, plain
from .formats.table import Column, Kind
from .kinds import MONTHS
from .rows import Input

_MOST_PERIODS = 26
_YEAR_FIRST = r"^\s*(?P<y>\d{4})[-/.](?P<m>\d\d?)(?:[-/.](?P<d>\d\d?))?"
_YEAR_LAST = r"^\s*(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<y>\d{4}|\d\d)\b"


class Timeline(NamedTuple):
    title: str
    periods: list[str]
    of_rows: Array  # each row's period; -1 without a date

    @classmethod
    def of(cls, given: Input) -> Self | None:
        """By the first column whose dates can be read, and span more than a day."""
        for j in (j for j in given.roles.carried if given.typed.columns[j].kind == Kind.DATE):
            days = _days(plain(given.typed.table.columns[j]))
            if (known := ~np.isnat(days)).any() and np.ptp(days[known]):
                unit, starts = _periods(days[known].min(), days[known].max())
                of_rows = np.searchsorted(starts.astype("M8[D]"), days, side="right") - 1
                title = f"Share by {unit} of {given.typed.columns[j].name}"
                return cls(title, starts.astype(str).tolist(), np.where(known, of_rows, -1))
        return None

    def trends(self, labels: Array, weights: Array) -> list[Trend]:
        counts = np.zeros((labels.max() + 2, len(self.periods) + 1))  # The last are for -1.
        np.add.at(counts, (labels, self.of_rows), weights)
        with np.errstate(invalid="ignore"):
            shares = (counts / counts.sum(axis=0))[:-1, :-1]
        return [Trend(self.title, self.periods, own) for own in shares]


def _periods(first: np.datetime64, last: np.datetime64) -> tuple[str, Array]:
    """The shortest of which there are few enough, and where each starts."""
    monday = first - (first.astype(int) + 3) % 7
    month, year = first.astype("M8[M]"), first.astype("M8[Y]")
    n_years = 1 + int((last.astype("M8[Y]") - year).astype(int)) // _MOST_PERIODS
    options = {
        "day": (first, 1),
        "week": (monday, 7),
        "month": (month, 1),
        "quarter": (month - month.astype(int) % 3, 3),
        "year" if n_years == 1 else f"{n_years} years": (year, n_years),
    }
    every = (
        (unit, np.arange(start, last.astype(start.dtype) + 1, step))
        for unit, (start, step) in options.items()
    )
    return next(own for own in every if len(own[1]) <= _MOST_PERIODS)


def _days(cells: Column) -> Array:
    """NaT where a cell is no date, and everywhere if day and month cannot be told apart."""
    texts = as_text(cells, point_after_whole=False)
    if pc.any(pc.match_substring_regex(texts, MONTHS, ignore_case=True)).as_py():
        for number, name in enumerate(MONTHS.split("|"), 1):
            for pattern in rf"(\d\d?)[ -]{name}\w*[ -](\d{{4}})", rf"{name}\w* (\d\d?), (\d{{4}})":
                texts = pc.replace_substring_regex(
                    texts, rf"(?i)^\D*{pattern}.*", rf"\2-{number}-\1"
                )

    def parts(pattern: str, *names: str) -> list[Array]:
        found = pc.extract_regex(texts, pattern)
        digits = (
            pc.utf8_lpad(pc.fill_null(pc.struct_field(found, own), ""), 1, "0") for own in names
        )
        return [own.cast(pa.int32()).to_numpy() for own in digits]

    year, month, day = parts(_YEAR_FIRST, "y", "m", "d")
    if not year.any():
        first, second, year = parts(_YEAR_LAST, "a", "b", "y")
        year = np.where(year < 100, year + np.where(year < 69, 2000, 1900), year)
        has_dots = pc.any(pc.match_substring_regex(texts, r"^\s*\d+\.")).as_py()
        is_day_first, is_month_first = (first > 12).any() or has_dots, (second > 12).any()
        month, day = (second, first) if is_day_first else (first, second)
        month = month * (is_day_first != is_month_first)
    days = (12 * (year - 1970) + month - 1).astype("M8[M]").astype("M8[D]") + (day.clip(1) - 1)
    # Years such as 1 and 9999 stand for no date.
    is_date = (month >= 1) & (month <= 12) & (day <= 31) & (year > 1000) & (year < 3000)
    return np.where(is_date, days, np.datetime64("NaT"))
