"""What each column is for. The rule is the same for every command and every method."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .._core.findings import Finding, Severity
from .._metrics import COSINE, EUCLIDEAN, HAVERSINE, Metric
from .._support.geo import WGS84, named_degrees
from .._support.wording import listed
from .._types import Array
from .formats import columns
from .formats.table import Kind, Places
from .kinds import TypedColumn, TypedTable
from .texts import are_texts, prose_columns

_HEMISPHERE = re.compile(r"hemi|^n\W?s$|^e\W?w$|^(lat|lon|lng)", re.IGNORECASE)
_FEWEST_ANSWERS = 5  # With so many, a table is a survey, and its places only say where people sat.
CATEGORIES = Kind.CATEGORY, Kind.ORDERED
DESCRIBING = *CATEGORIES, Kind.FLAG, Kind.MEASUREMENT


@dataclass(frozen=True)
class Selection:
    """What the user has said about the columns."""

    columns: Sequence[str] | None = None
    ignore: Sequence[str] = ()
    show: Sequence[str] = ()
    outcome: Sequence[str] = ()
    weights: str | None = None
    metric: Metric | None = None


@dataclass(frozen=True)
class Roles:
    """Columns by their numbers."""

    metric: Metric
    clustered: list[int]  # for haversine, the latitude first; any categories last
    weights: list[int]  # one, or none
    ignored: list[int]
    carried: list[int]  # all the others
    places: Places | None
    shown: list[int] = field(default_factory=list)  # identifiers and texts that a report may hold
    outcomes: list[int] = field(default_factory=list)
    unrelated: list[int] = field(default_factory=list)  # They would only mislead the clustering.
    texts: list[int] = field(default_factory=list)  # Their words name the clusters.

    @property
    def embeds(self) -> bool:
        return self.clustered[0] in self.texts


def assign_roles(
    typed: TypedTable,
    selection: Selection,
    of_model: list[int] | None = None,
    with_categories: bool = False,
) -> Roles:
    """``of_model`` gives the clustered columns, where a fitted model has settled them.
    ``with_categories`` says that the method takes more than numbers: categories, or texts."""

    def found(names: Sequence[str]) -> list[int]:
        return [
            columns.find(typed.table, n) for n in ([names] if isinstance(names, str) else names)
        ]

    ignored, shown = found(selection.ignore), found(selection.show)
    weights = [] if selection.weights is None else found(selection.weights)
    if set(ignored) & set(shown):
        raise ValueError("a column in `ignore` is in no report, so `show` cannot name it")
    outcomes = found(selection.outcome)
    for column in (typed.columns[j] for j in outcomes):
        if not (column.numbers or column.category):
            raise ValueError(
                f"`outcome` takes numbers or categories, and {column.name} has neither"
            )
    if set(ignored) & set(outcomes):
        raise ValueError("a column in `ignore` is in no report, so `outcome` cannot name it")
    free = sorted(set(range(len(typed.columns))) - {*ignored, *weights, *outcomes})
    texts = []
    if of_model is not None:
        clustered, metric = of_model, selection.metric or EUCLIDEAN
    elif selection.columns is None and with_categories and (texts := _only_text(typed, free)):
        clustered, metric = texts, COSINE
    elif selection.columns is None:
        clustered, metric = _by_default(typed, free, selection.metric, with_categories)
    else:
        named = found(selection.columns)
        if not named or len(set(named)) < len(named) or {*ignored, *outcomes} & set(named):
            raise ValueError("`columns` must name one or more, each once, that are not set aside")
        texts = named if with_categories and are_texts(typed, named) else []
        clustered, metric = (texts, COSINE) if texts else _as_named(typed, named, selection.metric)
    places = typed.table.places
    if metric.is_geographic and len(clustered) != 2:
        raise ValueError(
            f"haversine takes two columns, not {_names(typed, clustered)}; "
            "name them with `columns=['LATITUDE', 'LONGITUDE']`"
        )
    if metric.is_geographic and not places:
        signs = _hemispheres(typed, clustered)[..., ::-1]
        places = Places(clustered[::-1], WGS84, geographic=True, signs=signs)
    carried = sorted(set(free) - set(clustered))
    roles = Roles(metric, clustered, weights, ignored, carried, places, shown, outcomes)
    if texts:
        return of_texts(roles, texts)
    if typed.columns[clustered[0]].kind == Kind.VECTOR:
        texts = prose_columns(typed, carried)[:1]  # The vectors were probably made from it.
    return replace(roles, shown=[*dict.fromkeys(shown + texts)], texts=texts)


def _only_text(typed: TypedTable, free: list[int]) -> list[int]:
    """The longest column of prose, if there is nothing else to cluster."""
    has_others = any(typed.columns[j].kind in (*DESCRIBING, Kind.VECTOR) for j in free)
    return [] if has_others or typed.table.places else prose_columns(typed, free)[:1]


def _by_default(
    typed: TypedTable, free: list[int], metric: Metric | None, with_categories: bool
) -> tuple[list[int], Metric]:
    """Vectors, or else coordinates, or else the measurements with any categories."""

    def of_kind(*kinds: Kind) -> list[int]:
        return [j for j in free if typed.columns[j].kind in kinds]

    wants_degrees, places = bool(metric and metric.is_geographic), typed.table.places
    if (vectors := of_kind(Kind.VECTOR)) and not (
        wants_degrees or typed.table.point_cloud is not None
    ):
        return vectors[:1], metric or COSINE
    if degrees := _degrees(typed, free, metric, or_y_and_x=wants_degrees):
        n_answers = sum(_is_answer(typed.columns[j]) for j in free)
        if places or metric or n_answers < _FEWEST_ANSWERS:
            return degrees, metric or HAVERSINE
        free = [j for j in free if j not in degrees]
    if places and wants_degrees:
        raise ValueError("the file's coordinates are not degrees; leave out `metric='haversine'`")
    if places and (coordinates := [j for j in places.columns if j in free]):
        return coordinates, metric or EUCLIDEAN
    numeric, categories = of_kind(Kind.MEASUREMENT, Kind.FLAG), of_kind(*CATEGORIES)
    if with_categories and not (metric and metric.is_spherical) and numeric + categories:
        return numeric + categories, EUCLIDEAN
    # Unprepared, a column of two values would cut every cluster of real measurements in two.
    read = (typed.columns[j].numbers for j in of_kind(Kind.MEASUREMENT))
    if any(own and len(np.unique(own.values[:20_000])) > 10 for own in read):
        return of_kind(Kind.MEASUREMENT), metric or EUCLIDEAN
    constants = [j for j in of_kind(Kind.CONSTANT) if typed.columns[j].numbers]
    if chosen := (wants_degrees and [j for j in free if typed.columns[j].numbers]) or (
        numeric or constants
    ):
        return chosen, metric or EUCLIDEAN
    reasons = [f"{typed.columns[j].name} is {typed.columns[j].kind.value}" for j in free]
    raise ValueError(
        f"no column can be clustered: {listed(reasons, 40)}; `columns` can name some to use anyway"
        ", or a text to find its topics"
        f"{columns.hint(typed.table)}"
    )


def _is_answer(column: TypedColumn) -> bool:
    if column.kind != Kind.MEASUREMENT or not column.numbers:
        return column.kind == Kind.ORDERED
    values = column.numbers.values[:1000]
    return bool(np.isin(values[np.isfinite(values)], np.arange(11)).all())


def _as_named(
    typed: TypedTable, named: list[int], metric: Metric | None
) -> tuple[list[int], Metric]:
    if vectors := [j for j in named if typed.columns[j].kind == Kind.VECTOR]:
        if len(named) > 1:
            raise ValueError(f"{_names(typed, vectors[:1])} holds vectors, and is clustered alone")
        return named, metric or COSINE
    takes_degrees = len(named) == 2 and (metric is None or metric.is_geographic)
    if takes_degrees and (degrees := _degrees(typed, named, metric)):
        return degrees, metric or HAVERSINE
    for column in (typed.columns[j] for j in named):
        if column.kind in (Kind.DATE, Kind.EMPTY) and not column.numbers:
            raise ValueError(
                f"column {column.name!r} is {column.kind.value}, and cannot be clustered"
            )
    return sorted(named, key=lambda j: typed.columns[j].kind in CATEGORIES), metric or EUCLIDEAN


def _degrees(
    typed: TypedTable, among: list[int], metric: Metric | None, or_y_and_x: bool = False
) -> list[int]:
    """Latitude and longitude, if they are among these columns and the metric allows."""
    if places := typed.table.places:
        found = places.columns[1::-1] if places.geographic else []
        return found if set(found) <= set(among) else []
    named = (named_degrees([row[j] for j in among], or_y_and_x) for row in _name_rows(typed))
    found = [among[i] for i in next(filter(None, named), [])]
    if metric or not found:
        return found if metric and metric.is_geographic else []
    latitudes, longitudes = (typed.columns[j].numbers for j in found)
    if not (latitudes and longitudes):
        return []
    beyond = (np.abs(latitudes.values) > 90) | (np.abs(longitudes.values) > 360)
    return found if beyond.mean() < 0.01 else []


def _name_rows(typed: TypedTable) -> list[list[str]]:
    return [typed.table.names, *typed.table.header]


def _hemispheres(typed: TypedTable, degrees: list[int]) -> Array:
    """The signs of latitude and longitude, from columns of N and S, and of E and W."""
    signs: list[Array] = [np.ones(1), np.ones(1)]
    for j, column in enumerate(typed.columns):
        if not (column.category and _HEMISPHERE.search(column.name.strip() or "hemisphere")):
            continue
        letters = np.array([value.strip()[:1].upper() for value in column.category.values])
        for axis, (positive, negative) in enumerate([("N", "S"), ("E", "W")]):
            values = typed.numbers(degrees[axis])
            is_unsigned = values is not None and not (values < 0).any() and j not in degrees
            if is_unsigned and set(letters) <= {positive, negative, ""}:
                signs[axis] = np.where(letters == negative, -1.0, 1.0)[column.category.codes]
    return np.column_stack(np.broadcast_arrays(*signs))


def of_texts(roles: Roles, texts: list[int]) -> Roles:
    """With these columns clustered by their meaning, and no other. The first gets the vectors."""
    carried = sorted({*roles.carried, *roles.clustered} - set(texts))
    shown = [*dict.fromkeys(texts + roles.shown)]
    return replace(
        roles, metric=COSINE, clustered=texts[:1], carried=carried, shown=shown, texts=texts
    )


def _names(typed: TypedTable, chosen: list[int], most: int = 30) -> str:
    return listed([typed.columns[j].name or "the unnamed column" for j in chosen], most)


def findings_on_roles(typed: TypedTable, roles: Roles) -> list[Finding]:
    what = "the measurements"
    if roles.metric.is_geographic:
        what = "latitude and longitude, by haversine, in"
    elif roles.embeds:
        what = "the meaning of the texts in"
    elif typed.columns[roles.clustered[0]].kind == Kind.VECTOR:
        what = f"the vectors, by {roles.metric.name}, in"
    categories = [j for j in roles.clustered if typed.columns[j].kind in CATEGORIES]
    numeric = roles.clustered[: len(roles.clustered) - len(categories)]
    parts = (what, roles.texts if roles.embeds else numeric), ("the categories", categories)
    message = " ".join(f"Clustered on {own} {_names(typed, js)}." for own, js in parts if js)
    advice = "`columns` names others, and `ignore` leaves some out."
    found = [Finding(message, Severity.NOTE, "ignore", advice)]
    if roles.places and np.any(np.less(roles.places.signs, 0)):
        found.append(Finding("Southern and western degrees were made negative."))
    uses = {
        "Made no cluster, being unrelated to the others and without groups:": roles.unrelated,
        "Weighted by": roles.weights,
        "Reported as an outcome:": roles.outcomes,
        "Left out, as asked:": roles.ignored,
    }
    for use, chosen in uses.items():
        found += [Finding(f"{use} {_names(typed, chosen)}.")] if chosen else []
    for kind in dict.fromkeys(typed.columns[j].kind for j in roles.carried):
        names = _names(typed, [j for j in roles.carried if typed.columns[j].kind == kind], 12)
        use = "Used only to describe the clusters" if kind in DESCRIBING else "Carried along"
        found.append(Finding(f"{use}, being {kind.value}: {names}."))
    for j in prose_columns(typed, roles.carried)[:1] if not roles.texts else []:
        name = typed.columns[j].name
        advice = f"For its topics, pass `columns={[name]!r}`."
        found.append(Finding(f"{name} reads as prose.", Severity.NOTE, "embedding_model", advice))
    return found
