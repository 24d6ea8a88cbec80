"""``explore``, and what it returns."""

import os
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from .._estimators.adaptive import AdaptiveMeanShift
from .._io import tables
from .._io.frames import as_table
from .._io.outputs import Outputs
from .._io.table import Dialect, Table
from .._stages.clustering import ClusterWarning
from .._storage import model_file
from .._support import checks
from .._support.wording import counted, listed
from .._tables.describe import describe_clusters
from .._types import Array, State
from .preparation import Preparation, Prepared
from .roles import CATEGORY, MEASUREMENT, Roles, assign_roles, doubts


class Exploration:
    """What :func:`explore` returns. :func:`save` keeps all of it but the table.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest down. -1 for a row with nothing to go by.
    clusters : pyarrow.Table
        From :func:`describe_clusters`, in the table's own units.
    notes : list of str
        Every choice that was made, with the parameter that changes it.
    model : AdaptiveMeanShift
        Fitted to the prepared rows.
    """

    labels: Array
    clusters: pa.Table
    notes: list[str]
    model: AdaptiveMeanShift
    _preparation: Preparation
    _source: tuple[Table, Roles, Prepared] | None = None

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    def predict(
        self,
        new: object,
        n_clusters: int | None = None,
        *,
        encoding: str | None = None,
        decimal: str | None = None,
        separator: str | None = None,
        skip_rows: int | None = None,
        skip_footer: int = 0,
        header: bool | None = None,
        header_rows: int | None = None,
        sheet: str | None = None,
        layer: str | None = None,
    ) -> Array:
        """Each row's cluster, after the same preparation.

        Parameters
        ----------
        new : path, array-like, or a pandas, Polars or Arrow table
            The clustered columns are found by their names.
        n_clusters : int, optional
            Another level, such as one of ``model.levels_``.
        encoding, decimal, separator, skip_rows, skip_footer, header, header_rows, sheet, layer
            See :func:`explore`.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        dialect = Dialect(
            encoding,
            decimal,
            separator,
            skip_rows,
            skip_footer,
            header,
            header_rows,
            sheet or layer,
        )
        rows, kept, _ = self._preparation.apply(_table_of(new, dialect))
        labels = np.full(len(kept), -1, np.intp)
        if kept.any():
            labels[kept] = self.model.predict(rows, n_clusters)
        return labels

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page: a picture of the rows, and a card for each cluster.

        It holds a sample of the rows, without identifiers or free text unless ``show`` named them.
        """
        with Outputs() as outputs:
            draft = outputs.draft(os.fspath(path), (".html",))
            draft.write_text(self._page(), "utf-8")

    def _page(self, reworded: Callable[[str], str] = str) -> str:
        from .report import page

        if self._source is None:
            raise ValueError(
                "a stored Exploration lacks its table; explore that again for a report"
            )
        notes = list(map(reworded, self.notes))
        return page(*self._source, self.model, self.clusters, notes, reworded)

    def __getstate__(self) -> State:
        model = {k: v for k, v in self.model.__getstate__().items() if k != "_sklearn_version"}
        return {
            "labels": self.labels,
            "clusters": list(map(list, self.clusters.to_pydict().items())),
            "notes": self.notes,
            "model": model,
            "preparation": self._preparation.to_state(),
            "_format": model_file.VERSION,
        }

    def __setstate__(self, state: State) -> None:
        model_file.check_version(state["_format"], "this pickle")
        self.labels, self.notes = state["labels"], state["notes"]
        self.clusters = pa.table(dict(state["clusters"]))
        self.model = AdaptiveMeanShift.__new__(AdaptiveMeanShift)
        self.model.__setstate__(state["model"])
        self._preparation = Preparation(**state["preparation"])


def explore(
    data: object,
    columns: Sequence[str] | None = None,
    *,
    ignore: Sequence[str] = (),
    show: Sequence[str] = (),
    prepare: bool = True,
    n_clusters: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    encoding: str | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    skip_rows: int | None = None,
    skip_footer: int = 0,
    header: bool | None = None,
    header_rows: int | None = None,
    sheet: str | None = None,
    layer: str | None = None,
) -> Exploration:
    """Find the clusters in a raw table, and say what was done to it.

    A column of vectors is clustered alone, by cosine, and latitude and longitude by haversine.
    Otherwise the measurements are. Identifiers, text, dates and categories are carried along.

    Parameters
    ----------
    data : path, array-like, or a pandas, Polars or Arrow table
    columns : sequence of str, optional
        Cluster exactly these. They may include categories.
    ignore : sequence of str, optional
        Never cluster these, and keep them out of the report and the model.
    show : sequence of str, optional
        Identifiers or free text that the report may hold, such as a name.
    prepare : bool, default=True
        Transform skewed measurements, and bring all to like spreads.
    n_clusters, n_jobs, verbose
        See :class:`AdaptiveMeanShift`.
    encoding, decimal, separator, skip_rows, skip_footer, header, header_rows, sheet, layer
        How to read a file, where that is not found by itself: as the flags of the same names, in
        :doc:`/command-line`.

    Returns
    -------
    Exploration

    Warns
    -----
    ClusterWarning
        If no structure is found, the last row holds totals, or numbers are written with units.

    Examples
    --------
    >>> from modeseek import explore
    >>> explore({"name": list("abcdef"), "price": [1, 1.1, 1.2, 9, 9.1, 9.2]}).labels
    array([0, 0, 0, 1, 1, 1])
    """
    dialect = Dialect(
        encoding, decimal, separator, skip_rows, skip_footer, header, header_rows, sheet or layer
    )
    table = _table_of(data, dialect)
    named = None if columns is None else _as_names(columns)
    roles = assign_roles(table, named, _as_names(ignore), _as_names(show))
    return explore_table(table, roles, prepare, n_clusters, n_jobs, verbose)


def explore_table(
    table: Table,
    roles: Roles,
    prepare: bool,
    n_clusters: int | None,
    n_jobs: int | None,
    verbose: bool,
) -> Exploration:
    doubtful = doubts(table, roles)
    for doubt in doubtful:
        warnings.warn(doubt, ClusterWarning, stacklevel=3)
    preparation = Preparation.of(table, roles, checks.flag("prepare", prepare))
    prepared = preparation.apply(table)
    if not prepared.kept.any():
        raise ValueError(f"no row has a usable value in {listed(preparation.names)}")
    keeps_units = preparation.scales_columns or not prepare or table.places is not None
    model = AdaptiveMeanShift(
        metric=preparation.metric,
        n_clusters=n_clusters,
        rescale=False if keeps_units else "auto",
        n_jobs=n_jobs,
        verbose=verbose,
    ).fit(prepared.rows)

    found = Exploration()
    found.labels = np.full(len(table), -1, np.intp)
    found.labels[prepared.kept] = model.labels_
    found.clusters = describe_clusters(_described(table, roles), found.labels)
    found.notes = [
        _result(model, len(table)),
        *doubtful,
        *table.notes,
        *_notes_on_columns(table, roles),
        *preparation.notes(prepared),
        *_notes_on_the_fit(model),
    ]
    found.model, found._preparation, found._source = model, preparation, (table, roles, prepared)
    return found


def _as_names(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _table_of(data: object, dialect: Dialect) -> Table:
    if isinstance(data, str | os.PathLike):
        table = tables.read_table(os.fspath(data), dialect)
        for warning in table.warnings:
            warnings.warn(warning, stacklevel=3)
        return table
    if given := [name for name, value in vars(dialect).items() if value != getattr(Dialect, name)]:
        raise ValueError(f"`{given[0]}` says how to read a file, and this table is in memory")
    if not len(table := as_table(data)):
        raise ValueError("the table has no rows")
    return table


def _described(table: Table, roles: Roles) -> Table:
    """Identifiers and dates describe no cluster."""
    telling = (j for j, kind in roles.set_aside.items() if kind in (CATEGORY, MEASUREMENT))
    chosen = sorted({*roles.clustered, *telling} - set(roles.vector))
    chosen = chosen or roles.vector
    names, cells = [table.names[j] for j in chosen], [table.columns[j] for j in chosen]
    return replace(table, names=names, columns=cells, header=[])


def _result(model: AdaptiveMeanShift, n_rows: int) -> str:
    if len(model.cluster_sizes_) == 1 and model.n_clusters is None:
        return (
            f"No clusters were found: the {counted(n_rows, 'row')} split no better than by chance."
        )
    return f"{counted(len(model.cluster_sizes_), 'cluster')} in {counted(n_rows, 'row')}."


def _notes_on_columns(table: Table, roles: Roles) -> list[str]:
    names = listed([table.names[j] for j in roles.clustered], 30)
    how = "the measurements"
    if roles.vector or roles.coordinates:
        how = (
            "the vectors, by cosine, in"
            if roles.vector
            else "latitude and longitude, by haversine, in"
        )
    notes = [f"Clustered on {how} {names}; `columns` names others, and `ignore` leaves some out."]
    if roles.categories:
        notes.append(
            "Each category counts as a flag, so its values may split clusters by themselves."
        )
    for kind in dict.fromkeys(kind for _, kind in sorted(roles.set_aside.items())):
        names = listed(
            [table.names[j] for j, own in sorted(roles.set_aside.items()) if own == kind]
        )
        describes = kind in (CATEGORY, MEASUREMENT)
        use = "Used only to describe the clusters" if describes else "Carried along"
        notes.append(f"{use}, being {kind}: {names}.")
    return notes


def _notes_on_the_fit(model: AdaptiveMeanShift) -> list[str]:
    rescale = ", rescale=False" if model.rescale is False else ""
    level = f", n_clusters={model.n_clusters}" if model.n_clusters else ""
    notes = [f"The fit is AdaptiveMeanShift(metric={model.metric!r}{rescale}{level})."]
    if (model.scale_ != 1).any():
        notes.append(
            "It rescaled the columns, whose units seem to differ; `prepare=False` keeps them."
        )
    if len(levels := model.levels_) > 1:
        notes.append(f"Levels worth a look, with `n_clusters`: {listed(levels.tolist())}.")
    return notes
