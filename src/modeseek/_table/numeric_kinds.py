"""Numbers that measure nothing: row numbers, ids, codes, years and serial dates.

The whole words of a column's name and its values decide together.
"""

import re

import numpy as np

from .._types import Array
from .formats import numbers
from .formats.columns import Numbers
from .formats.table import Column, Kind

_FEWEST_ROWS = 5  # Fewer may count up by chance.
_MOST_CODES = 30  # A column of ids with no more values, each repeated, is a category.
_UNNAMED_INDEX = re.compile(r"unnamed: \d+(\.\d+)?|__index_level_\d+__|\.\.\.1")
_INDEX = re.compile(r"index|level 0|row|row ?(id|no|num|number|names?)")
_ENTITY = (
    "customer|cust|user|order|account|invoice|client|member|patient|item|product|passenger|"
    "respondent|response|record|case|object|store|session|transaction|employee|student|subject"
)
# Each is matched to the name's words, in lower case and with one space between them.
_ID = re.compile(rf"id( .*)?|(.* )?(id|[fu]id|uuid|key|sku|ean|isbn|ssn|phone|({_ENTITY})id)")
_ID_IF_DISTINCT = re.compile(rf"(.* )?(no|nr|num|number|serial|{_ENTITY})")
_CODE = re.compile(
    r"(.* )?(code|zip|zipcode|postcode|postal|plz|fips|region|channel|type|category|segment|state"
    r"|district|country|county|city|branch|department|dept|status|gender|sex|race|ethnicity)"
)
_YEAR = re.compile(r"\b(year|yr|yob|season|vintage|born|built|jahr|année|año|ano)\b|year$|^year")
_DAY = re.compile(r"\b(date|day|created|updated|opened|joined|submitted|modified)\b|date$")
_INSTANT = re.compile(r"\b(date|time|datetime|timestamp|epoch|created|updated|ts|at)\b")


def kind_of_numbers(name: str, position: int, read: Numbers, cells: Column) -> Kind:
    values = read.values[np.isfinite(read.values)]
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()
    if read.problem:  # It is refused if it is used, unless it is only like a number.
        has_other_mark = numbers.any_match(cells, r"\D*\d*[.,]\d+\D*|.*;.*")
        is_meant = (len(values) or has_other_mark) and not _ID.fullmatch(words)
        return Kind.MEASUREMENT if is_meant else Kind.TEXT
    if not len(values):
        return Kind.EMPTY
    if (low := values.min()) == (high := values.max()):
        return Kind.CONSTANT
    # What pandas and R call the labels of the rows:
    if (position, name.strip()) == (0, "") or _UNNAMED_INDEX.fullmatch(name.strip().casefold()):
        return Kind.ROW_NUMBER
    # From 1954 to 2064 as a spreadsheet's days, and from 1985 to 2065 in Unix time.
    is_unix_time = any(4.7e8 * unit <= low and high <= 3e9 * unit for unit in (1, 1e3, 1e6, 1e9))
    is_day = _DAY.search(words) and low >= 20_000 and high <= 60_000
    if is_day or (is_unix_time and _INSTANT.search(words)):
        return Kind.SERIAL_DATE
    are_whole = all(np.all(some == np.round(some)) for some in (values[:20], values))
    if are_whole and (kind := _kind_of_whole_numbers(words, values, low, high)):
        return kind
    has_two_values = all(np.all((some == low) | (some == high)) for some in (values[:20], values))
    return Kind.FLAG if has_two_values else Kind.MEASUREMENT


def _kind_of_whole_numbers(words: str, values: Array, low: float, high: float) -> Kind | None:
    if low >= 1500 and high <= 2200 and _YEAR.search(words):
        return Kind.YEAR
    if low >= 1900_01_01 and high <= 2100_12_31:
        month, day = values // 100 % 100, values % 100
        if np.all((month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)):
            return Kind.SERIAL_DATE
    n_values = len(np.unique(values))
    is_distinct = n_values == len(values) >= _FEWEST_ROWS
    is_run = high - low + 1 == n_values and (low in (0, 1) or np.all(np.diff(values) > 0))
    if is_distinct and (is_run or _INDEX.fullmatch(words)):
        return Kind.ROW_NUMBER
    if _ID.fullmatch(words):
        return Kind.CATEGORY if n_values <= min(_MOST_CODES, len(values) / 5) else Kind.ID
    if _CODE.fullmatch(words):
        return Kind.CATEGORY
    repeats_by_chance = len(values) ** 2 / (2 * (high - low + 1))
    is_named_so = _ID_IF_DISTINCT.fullmatch(words) and n_values > max(0.9 * len(values), 20)
    # Measurements in that range would repeat, and few are exact to fifteen digits.
    return (
        Kind.ID if is_named_so or (is_distinct and (repeats_by_chance > 5 or high > 1e15)) else None
    )
