"""From a table to its clusters. ``explore``, ``cluster``, ``predict`` and ``sweep`` are presets.

``folders`` takes the same steps on many files.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.findings import Finding, Severity
from .._fixed.bandwidth.sweep import sweep as sweep_bandwidths
from .._metrics import metric_named
from .._support.checks import taken
from .._support.outputs import PICTURES, Outputs, keep_input
from .._support.progress import progress_bar
from .._support.wording import counted, listed
from .._texts.embedding import embed
from .formats import write as table_files
from .formats.read import read
from .formats.table import Dialect, from_columns
from .kinds import TypedTable, type_columns
from .methods import Method, OneBandwidth, Predict, in_full
from .model import Model
from .result import Result
from .roles import Selection, findings_on_roles
from .rows import Input, findings_on_values
from .texts import read_texts, with_vectors
from .write import Drafts, Targets


def reading(options: dict[str, Any]) -> tuple[Dialect, Selection]:
    """From the arguments of a function, or the flags of a command. Those it takes are removed."""
    if layer := options.pop("layer", None):
        options["sheet"] = layer
    if "metric" in options:
        options["metric"] = metric_named(options["metric"])
    return taken(Dialect, options), taken(Selection, options)


def run(
    source: object,
    dialect: Dialect,
    selection: Selection,
    method: Method,
    targets: Targets,
    *,
    verbose: bool = False,
    worded: Callable[[Finding], str] = Finding.text,
) -> Result:
    """``source`` is a file's name, or a table. ``worded`` gives a finding's text in the report."""
    with Outputs() as outputs:
        drafts = Drafts.reserve(outputs, targets, source)
        typed = type_columns(read(source, dialect))
        given = prepare(typed, dialect, selection, method, verbose)
        drafts.check(given)
        with progress_bar("Clustering", verbose) as progress:
            model = method.fit(given, progress)
        on_input = findings_on_input(given, isinstance(method, Predict))
        findings = all_findings(method, model, len(typed.table), on_input)
        return drafts.write(Result(given, model, findings, on_input), worded)


def prepare(
    typed: TypedTable, dialect: Dialect, selection: Selection, method: Method, verbose: bool = False
) -> Input:
    roles, preparation = method.plan(typed, selection)
    findings = []
    if preparation.embedding:
        found = embed(
            read_texts(typed, roles.texts), preparation.embedding, method.threads, verbose
        )
        typed, findings = with_vectors(typed, roles.clustered[0], found.vectors), found.findings
        preparation = replace(preparation, embedding=found.embedding)
    given = preparation.apply(typed, roles, dialect.missing or method.missing)
    given = replace(given, findings=tuple(findings))
    if not isinstance(method, Predict):
        if not given.kept.any():
            raise ValueError(f"no row has usable values in {listed(preparation.names)}")
        if given.weights is not None and not given.weights.any():
            raise ValueError("every weight is zero")
    return given


def findings_on_input(given: Input, are_new: bool = False) -> list[Finding]:
    """``are_new`` says that the rows are labelled by a model of others."""
    on_roles = findings_on_roles(given.typed, given.roles)
    if are_new:  # The model has settled them.
        on_roles = [finding._replace(advice="") for finding in on_roles]
    return [
        *(Finding(warning, Severity.INPUT) for warning in given.typed.table.warnings),
        *map(Finding, given.typed.table.notes),
        *on_roles,
        *given.findings,
        *findings_on_values(given),
        *given.omissions.findings(are_new),
        *given.preparation.findings(),
    ]


def all_findings(
    method: Method, model: Model, n_rows: int, on_input: list[Finding], n_noise: int | None = None
) -> list[Finding]:
    """The result, then the warnings, and then the notes."""
    result, *on_fit = method.findings(model, n_rows)
    if n_noise is None:
        n_noise = 0 if model.found.labels is None else int(np.sum(model.found.labels < 0))
    noise = Finding(f"{counted(n_noise, 'row')} in no cluster: cluster -1.", Severity.CAVEAT)
    others = [*[noise] * bool(n_noise), *on_input, *on_fit, *model.found.findings]
    leading = [finding for finding in others if finding.severity == Severity.HEADLINE]
    result = Finding(" ".join(finding.message for finding in [result, *leading]))
    others = [finding for finding in others if finding not in leading]
    return [result, *sorted(others, key=lambda finding: not finding.is_warning)]


def sweep(
    source: str,
    dialect: Dialect,
    selection: Selection,
    method: OneBandwidth,
    targets: Targets,
    *,
    verbose: bool = False,
) -> list[Finding]:
    keep_input(source, targets.output, targets.plot)
    with Outputs() as outputs:
        output = outputs.draft(targets.output, table_files.SUFFIXES)
        picture = outputs.optional(targets.plot, PICTURES)
        typed = type_columns(read(source, dialect))
        given = prepare(typed, dialect, selection, method)
        settings = replace(method.settings, metric=given.roles.metric)
        with progress_bar("Sweeping", verbose) as progress:
            found = sweep_bandwidths(given.rows.astype(float), given.weights, settings, progress)
        widths = found.bandwidths.reshape(len(found.bandwidths), -1)
        chosen = (widths == found.best).all(axis=1)
        titles = [f"bandwidth_{n}" for n in given.names] if np.ndim(found.best) else ["bandwidth"]
        values = [*widths.T, found.n_clusters, found.stability.round(3), chosen.astype(int)]
        table_files.write(
            from_columns([*titles, "n_clusters", "stability", "best"], values), output
        )
        if picture:
            from .pictures import draw_sweep

            draw_sweep(picture, found)
    clusters = counted(int(found.n_clusters[chosen][0]), "cluster")
    best = Finding(f"Most stable: {clusters}, with bandwidth {in_full(found.best)}")
    return [*findings_on_input(given), best, *found.findings]
