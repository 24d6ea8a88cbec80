"""Clustering a table, labelling one with a saved model, and sweeping its bandwidths."""

from dataclasses import replace

import numpy as np

from .._adaptive.model import AdaptiveModel
from .._bandwidth.sweep import sweep
from .._io import tables, write_tables
from .._io.outputs import PICTURES, Outputs, keep_input
from .._io.table import Dialect, from_columns
from .._stages.clustering import Clustering
from .._stages.dataset import Dataset
from .._stages.settings import Settings
from .._storage.fitted import is_exploration, load_clustering, save_clustering
from .._support import checks
from .._support.progress import progress_bar
from .._support.wording import counted, listed
from . import reading, results
from .methods import Method
from .reading import Selection
from .results import Drafts, Summary, Targets


def cluster_file(
    source: str,
    dialect: Dialect,
    selection: Selection,
    method: Method,
    targets: Targets,
    *,
    verbose: bool = False,
    brief: bool = False,
) -> Summary:
    """``brief`` saves the work of describing the clusters in the summary."""
    tables.limit_threads(method.settings.n_jobs)
    with Outputs() as outputs:
        drafts = Drafts.reserve(outputs, targets, source)
        given = reading.read(tables.read_table(source, dialect), selection)
        drafts.check(given)
        method = method.with_metric(given.metric)
        with progress_bar("Clustering", verbose) as progress:
            found = method.fit(Dataset(given.rows, given.weights), progress)
        notes, clusters = results.write(drafts, given, found, brief)
        if drafts.model:
            save_clustering(drafts.model, method.estimator, method.parameters(), found, given.names)
    noise = int(np.count_nonzero(found.labels < 0))
    summary = results.summary(notes + method.notes(found), found, len(given.rows), noise, clusters)
    summary.warnings.extend(given.table.warnings + reading.unused_vectors(given, selection))
    return summary


def predict_file(
    model: str,
    source: str,
    dialect: Dialect,
    selection: Selection,
    targets: Targets,
    *,
    n_clusters: int | None = None,
    n_jobs: int | None = None,
    brief: bool = False,
) -> Summary:
    if is_exploration(model):
        from .explore import predict_explored

        return predict_explored(model, source, dialect, selection, targets, n_clusters)
    fitted, names = load_clustering(model, n_jobs)
    if n_clusters is not None:
        fitted = _at_level(fitted, checks.whole("n_clusters", n_clusters))
    n_columns, metric = fitted.centers.shape[1], fitted.predictor.transform.metric
    tables.limit_threads(n_jobs)
    with Outputs() as outputs:
        drafts = Drafts.reserve(outputs, targets, source, model)
        table = tables.read_table(source, dialect)
        knows_its_coordinates = table.places and metric.is_geographic
        if selection.columns is None and not knows_its_coordinates:
            selection = replace(selection, columns=names)
        given = reading.read(table, replace(selection, metric=metric))
        if len(given.names) != n_columns:
            raise ValueError(
                f"the model takes {counted(n_columns, 'column')}, not {len(given.names)} "
                f"({listed(given.names)}); name them, in its order, with `columns`"
            )
        drafts.check(given)
        labels = fitted.predictor.predict(given.rows)
        # The model's exemplars are rows of the table that it was fitted to.
        details = {name: value for name, value in fitted.details.items() if name != "exemplars_"}
        if "probabilities_" in details:
            details["probabilities_"] = fitted.predictor.strengths(given.rows, labels)
        found = replace(fitted, labels=labels, details=details)
        notes, clusters = results.write(drafts, given, found, brief)
    in_clusters = labels[labels >= 0]
    notes.append(
        f"{counted(len(in_clusters), 'row')} in {len(np.unique(in_clusters)):,} of the model's "
        f"{counted(len(fitted.sizes), 'cluster')}."
    )
    if unlabelled := len(labels) - len(in_clusters):
        notes.append(f"{counted(unlabelled, 'row')} in none: cluster -1.")
    return Summary(notes + clusters, table.warnings + [doubt.message for doubt in fitted.doubts])


def _at_level(fitted: Clustering, n_clusters: int) -> Clustering:
    if not isinstance(fitted.predictor, AdaptiveModel):
        raise ValueError("`n_clusters` needs a model that was fitted with `adaptive`")
    model = replace(fitted.predictor, n_clusters=n_clusters)
    level = model.level(n_clusters)
    centers = model.transform.inverse_transform(model.modes.positions[level.peaks])
    details = fitted.details | {"cluster_stability_": model.stability(level)}
    return Clustering(None, centers, level.sizes, level.peaks, model, details, level.doubts)


def sweep_file(
    source: str,
    dialect: Dialect,
    selection: Selection,
    settings: Settings,
    targets: Targets,
    *,
    verbose: bool = False,
) -> Summary:
    keep_input(source, targets.output, targets.plot)
    tables.limit_threads(settings.n_jobs)
    with Outputs() as outputs:
        output = outputs.draft(targets.output, write_tables.SUFFIXES)
        picture = outputs.optional(targets.plot, PICTURES)
        given = reading.read(tables.read_table(source, dialect), selection)
        settings, names = replace(settings, metric=given.metric), given.names
        with progress_bar("Sweeping", verbose) as progress:
            result = sweep(given.rows, given.weights, settings, progress)
        widths = result.bandwidths.reshape(len(result.bandwidths), -1)
        chosen = (widths == result.best).all(axis=1)
        titles = [f"bandwidth_{name}" for name in names] if np.ndim(result.best) else ["bandwidth"]
        values = [*widths.T, result.n_clusters, result.stability.round(3), chosen.astype(int)]
        titles += ["n_clusters", "stability", "best"]
        write_tables.write(from_columns(titles, values), output)
        if picture:
            from .. import plot
            from ..plot._figures import new_figure, save

            figure = new_figure(7, 4.5)
            plot.sweep(result, ax=figure.add_subplot())
            save(figure, picture)
    clusters = counted(int(result.n_clusters[chosen][0]), "cluster")
    notes = [*given.notes, *reading.skipped_note(len(given.kept) - len(given.rows))]
    best = f"Most stable: {clusters} with `bandwidth` {results.in_full(result.best)}"
    return Summary(
        [*notes, best], given.table.warnings + [doubt.message for doubt in result.doubts]
    )
