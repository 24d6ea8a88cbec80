"""From the reading flags to rows and weights."""

import re
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np

from .._io import columns
from .._io.tables import Dialect, Table
from .._support import checks
from .._types import Array
from .console import counted, listed

_LATITUDE, _LONGITUDE = ("lat", "latitude"), ("lon", "lng", "long", "longitude")
_RESULT = re.compile(r"cluster(_\d+)?")


class Input(NamedTuple):
    rows: Array
    weights: Array | None
    kept: Array  # for every row of the table
    names: list[str]
    notes: list[str]


def dialect(options: dict[str, Any]) -> Dialect:
    checks.whole("--skip-rows", options.get("skip_rows", 0), 0)
    return Dialect(**{f.name: options[f.name] for f in fields(Dialect) if f.name in options})


def chosen_columns(table: Table, options: dict[str, Any]) -> tuple[list[int], list[int]]:
    """The columns to cluster, and the column of weights if there is one."""
    weights = [columns.find(table, options["weights"])] if "weights" in options else []
    plain = [name.strip().casefold() for name in table.names]
    places = [[j for j, n in enumerate(plain) if n in names] for names in (_LATITUDE, _LONGITUDE)]
    geographic = options.get("metric") == "haversine" and all(len(found) == 1 for found in places)
    if "columns" in options:
        chosen = [columns.find(table, name) for name in options["columns"]]
        if not chosen or len(set(chosen)) < len(chosen):
            raise ValueError("--columns must name one or more columns, each once")
        if geographic and chosen == places[1] + places[0]:
            chosen.reverse()
    elif geographic:
        chosen = places[0] + places[1]
    else:  # An earlier result, and the row numbers that pandas and R write, are no measurements.
        others = [j for j, n in enumerate(plain) if _RESULT.fullmatch(n) or (j, n) == (0, "")]
        chosen = columns.default_columns(table, weights + others)
    return chosen, weights


def _ends_in_totals(values: Array) -> bool:
    with np.errstate(all="ignore"):
        sums = (np.isclose(c[:-1].sum(), c[-1], rtol=1e-4, atol=0) for c in values.T)
        return len(values) > 3 and bool(values[-1].any()) and all(sums)


def read(table: Table, options: dict[str, Any], may_be_empty: bool = False) -> Input:
    chosen, weighted = chosen_columns(table, options)
    values, kept = columns.read(
        table, chosen + weighted, options.get("missing") == "skip", may_be_empty
    )
    weights = None
    if weighted:
        name = table.names[weighted[0]]
        if (negative := values[:, -1] < 0).any():
            row = kept.nonzero()[0][negative.argmax()] + 1
            raise ValueError(f"row {row}, column {name!r}: a weight is negative")
        weights = checks.weights(values[:, -1], len(values), may_be_empty)
    names = [table.names[j] for j in chosen]
    notes = [
        *table.notes,
        f"Columns: {listed(names, 40)}" + (f"; weights: {name}" if weighted else ""),
    ]
    unused = [name for j, name in enumerate(table.names) if j not in chosen + weighted]
    if unused and "columns" not in options:
        notes.append(f"Not used: {listed(unused, 40)}")
    if _ends_in_totals(values):
        notes.append("The last row is the sum of the others; if it is a total, remove it.")
    if not kept.all():
        notes.append(f"Skipped {counted(len(kept) - len(values), 'row')} with a missing value.")
    return Input(np.ascontiguousarray(values[:, : len(chosen)]), weights, kept, names, notes)
