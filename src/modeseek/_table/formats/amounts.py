"""Numbers that are written with a currency, a unit or a footnote mark."""

import re
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from .table import Column

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|SEK|NOK|DKK|PLN|BRL|kr|Rs"
_AMOUNT = (
    rf"^\s*[<>≤≥~]?\s?(?P<sign>[(+\-−]?)\s?(?P<currency>[A-Z]{{0,2}}\p{{Sc}}|(?:{_CODES})\.?|)\p{{Zs}}?"
    r"(?P<inner_sign>[(+\-−]?)(?P<digits>[.,]?\d(?:[\d.,'’\p{Zs}]*\d)?(?:[eE][+\-]?\d+)?)"
    r"(?P<tail>[^\d\[]*)(?:\[\w{1,2}\])*\s*$"
)
_SYMBOLS = re.compile(r"\(\w\)|[*†‡()+\-.\s]")
_STATUS_FLAGS = re.compile(r"\s+[bcdefnprsuz]{1,3}\s*")  # of Eurostat and the OECD
_MAGNITUDES = {"k", "m", "b", "bn", "mn", "mio", "thousand", "million", "billion"}


class Amounts(NamedTuple):
    digits: Column  # with their sign; a cell that is no amount is as it was
    n_matched: int
    units: list[str]  # More than one, which may be "" for none, cannot be compared.
    has_point: bool  # Its currency is written with a decimal point.


def read_amounts(cells: Column) -> Amounts:
    parts = pc.extract_regex(cells.cast(pa.string()), _AMOUNT)
    is_amount = pc.is_valid(parts)
    sign, currency, inner_sign, digits, tail = (pc.struct_field(parts, i) for i in range(5))
    tails, currencies = (pc.unique(own.filter(is_amount)).to_pylist() for own in (tail, currency))
    named = {own: _SYMBOLS.sub("", own).casefold() for own in tails}
    has_bare = "" in named.values()
    units = {
        unit.removesuffix("s") if len(unit) > 3 else unit
        for own, unit in named.items()
        if unit and not (has_bare and _STATUS_FLAGS.fullmatch(own))
    }
    if has_bare and units & _MAGNITUDES:
        units.add("")
    prefixes = set(currencies) - {""}
    signs = pc.binary_join_element_wise(sign, inner_sign, "")
    # Accounts write a loss as (12.50), and some as 12.50-.
    is_negative = pc.or_(pc.match_substring_regex(signs, r"[(\-−]"), pc.equal(tail, "-"))
    signed = pc.binary_join_element_wise(pc.if_else(is_negative, "-", ""), digits, "")
    return Amounts(
        pc.if_else(is_amount, signed, cells.cast(pa.string())),
        pc.sum(is_amount, min_count=0).as_py(),
        sorted(prefixes if len(prefixes) > 1 else units),
        bool(prefixes & {"$", "US$", "£", "¥", "₹"}),
    )
