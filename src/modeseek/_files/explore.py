"""Exploring a table on disk, and labelling another with the result."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from .._estimators.stored import load, save
from .._explore.exploration import explore_table
from .._explore.roles import assign_roles
from .._io import columns, tables, write_tables
from .._io.outputs import Outputs, keep_input
from .._io.table import Dialect, Places, Table
from .._stages.clustering import ClusterWarning
from .._support.geo import WGS84
from .._support.wording import counted
from .reading import Selection
from .results import Drafts, Summary, Targets

_DESCRIBED = 8  # clusters in the summary


def explore_file(
    source: str,
    dialect: Dialect,
    selection: Selection,
    targets: Targets,
    reworded: Callable[[str], str],
    *,
    report: str | None = None,
    ignore: Sequence[str] = (),
    show: Sequence[str] = (),
    prepare: bool = True,
    n_clusters: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Summary:
    """``reworded`` is applied to the notes in the report."""
    keep_input(source, report)
    tables.limit_threads(n_jobs)
    with (
        Outputs() as outputs,
        warnings.catch_warnings(record=True, action="always", category=ClusterWarning) as said,
    ):
        drafts, page = (
            Drafts.reserve(outputs, targets, source),
            outputs.optional(report, (".html",)),
        )
        table = tables.read_table(source, dialect)
        roles = assign_roles(table, selection.columns, ignore, show)
        measured = roles.coordinates + roles.measurements
        table_out = _writable(table, measured, bool(roles.coordinates), drafts)
        found = explore_table(table, roles, prepare, n_clusters, n_jobs, verbose)
        write_tables.write(table_out.with_column("cluster", found.labels), drafts.output)
        if page:
            page.write_text(found._page(reworded), "utf-8")
        if drafts.model:
            save(found, drafts.model)
    lines = []
    for row in found.clusters.slice(0, _DESCRIBED).to_pylist():
        lines.append(f"Cluster {row['cluster']}: size {row['size']:,} ({row['share']:.1%})")
        lines += [f"  {row['description']}"] if row["description"] else []
    doubts = [str(w.message) for w in said if issubclass(w.category, ClusterWarning)]
    notes = [note for note in found.notes if note not in doubts]
    return Summary(notes + lines, table.warnings + doubts)


def predict_explored(
    model: str,
    source: str,
    dialect: Dialect,
    selection: Selection,
    targets: Targets,
    n_clusters: int | None,
) -> Summary:
    given = {
        "columns": selection.columns,
        "weights": selection.weights,
        "centers": targets.centers,
        "plot": targets.plot,
        "outlines": targets.outlines,
    }
    if refused := [name for name, value in given.items() if value]:
        raise ValueError(f"`{refused[0]}` does not go with a model from explore")
    found = load(model)
    with (
        Outputs() as outputs,
        warnings.catch_warnings(record=True, action="always", category=ClusterWarning) as said,
    ):
        drafts, table = (
            Drafts.reserve(outputs, targets, source, model),
            tables.read_table(source, dialect),
        )
        preparation = found._preparation
        names = [] if preparation.is_vector else preparation.names
        measured = [columns.find(table, name) for name in names]
        is_geographic = found.model._fitted.transform.metric.is_geographic
        table_out = _writable(table, measured, is_geographic, drafts)
        labels = found.predict(table, n_clusters)
        write_tables.write(table_out.with_column("cluster", labels), drafts.output)
    members = labels[labels >= 0]
    lines = [f"{counted(len(members), 'row')} in {counted(len(np.unique(members)), 'cluster')}."]
    if unlabelled := len(labels) - len(members):
        lines.append(f"{counted(unlabelled, 'row')} in none: cluster -1.")
    return Summary(table.notes + lines, table.warnings + [str(w.message) for w in said])


def _writable(table: Table, measured: list[int], is_geographic: bool, drafts: Drafts) -> Table:
    """The table as it will be written. A format that cannot hold it is refused before the work."""
    table = replace(table, measured=measured)
    if is_geographic and table.places is None:
        table = replace(table, places=Places(measured[::-1], WGS84, geographic=True))
    write_tables.check_fits(table, drafts.output)
    return table
