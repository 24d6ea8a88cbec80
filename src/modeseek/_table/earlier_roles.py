"""Giving a new table's columns the roles that they had in a fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .._metrics import metric_named
from .formats import columns
from .formats.table import Kind, Table
from .kinds import TypedTable, folded
from .prepare import Preparation
from .roles import DESCRIBING, Roles, Selection, assign_roles, of_texts

_AXES = {"x": 0, "longitude": 0, "y": 1, "latitude": 1, "z": 2}  # as geodata's columns are named


def roles_like(preparation: Preparation, typed: TypedTable, selection: Selection) -> Roles:
    """The roles of a fit, in another table. Columns are found by name, and points by their CRS."""
    table, metric = typed.table, metric_named(preparation.metric)
    names = preparation.all_names
    points = table.places.columns if table.places and table.places.crs and preparation.crs else []
    vectors = {c.name: j for j, c in enumerate(typed.columns) if c.kind == Kind.VECTOR}

    def position(name: str) -> int:
        axis = _AXES.get(re.sub(r"_\d+$", "", name), len(points))
        try:
            return points[axis] if axis < len(points) else columns.find(table, name)
        except ValueError as error:
            raise ValueError(
                f"{error}; if it was renamed, pass `columns={[f'{name}=NEW']}`"
            ) from None

    if new_names := _new_names(selection.columns, names, table):
        names, selection = new_names, replace(selection, columns=None)
    selection = _with_earlier_roles(selection, preparation, typed)
    if preparation.embedding:
        named = [selection.columns] if isinstance(selection.columns, str) else selection.columns
        is_only_one = len(table.names) == len(names) == 1  # Its name cannot matter.
        texts = [0] if is_only_one else list(map(position, named or names))
        return of_texts(assign_roles(typed, replace(selection, metric=metric), texts), texts)
    if selection.columns is not None:
        chosen = None
    elif points and (metric.is_geographic or not names):
        chosen = points[1::-1] if metric.is_geographic else points[:2]
    elif names and names[0].removesuffix("[0]") in vectors:
        chosen = [vectors[names[0].removesuffix("[0]")]]
    else:
        chosen = list(map(position, names)) or None
    return assign_roles(typed, replace(selection, metric=metric), chosen)


def _with_earlier_roles(
    selection: Selection, preparation: Preparation, typed: TypedTable
) -> Selection:
    """What the fit ignored stays out of the page, unless it is asked for now."""
    asked = {folded(name) for name in (*(selection.columns or ()), *selection.show)}
    hidden = {*map(folded, preparation.ignored)} - asked
    reported = {*map(folded, preparation.outcomes)} - asked - {*map(folded, selection.ignore)}
    columns = [own for own in typed.columns if own.name in typed.table.positions]
    ignored = [own.name for own in columns if folded(own.name) in hidden]
    usable = (own for own in columns if own.kind in DESCRIBING)
    outcomes = [own.name for own in usable if folded(own.name) in reported]
    return replace(selection, ignore=[*selection.ignore, *ignored], outcome=outcomes)


def _new_names(
    given: Sequence[str] | Mapping[str, str] | None, names: list[str], table: Table
) -> list[str] | None:
    """The model's names as the table has them, if ``given`` maps some, or holds ``"OLD=NEW"``."""
    if not given or isinstance(given, str):
        return None
    if not isinstance(given, Mapping):
        if not all("=" in name and name not in table.positions for name in given):
            return None
        given = dict(name.split("=", 1) for name in given)
    # A pair may be given either way round. One for a column that made no cluster has no effect.
    renamed = {new: old for old, new in given.items() if old in table.positions} | dict(given)
    return [renamed.get(name, name) for name in names]
