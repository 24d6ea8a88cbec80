"""The clusters of prepared rows, or as many segments as the user asked for."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._adaptive.fit import NO_STRUCTURE, fit_adaptive
from .._adaptive.params import AdaptiveParams
from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._core.findings import Finding, Severity
from .._fixed.bandwidth.stability import agreement
from .._support.progress import portion, silent
from .._types import Array, Progress
from .discrete import Blurred, Columns, blurred, sample_of
from .segments import segments

_MOST_DRAWS, _ROWS_OF_DRAWS = 5, 10_000  # The fewer the rows, the more one blur's noise matters.
ONLY_SLICES = Finding(
    "They only slice a continuum: unimodal rows could split as clearly by chance.",
    Severity.HEADLINE,
)


class _Judged(NamedTuple):
    view: Blurred | None
    found: Clustering

    def labels(self, rows: Array, n_clusters: int | None = None) -> Array:
        """By the vote of a row's blurred neighbours, so that equal rows stay together."""
        seen = self.view.project(rows) if self.view else rows
        return self.found.predictor.predict(seen, n_clusters)


def fit_prepared(
    data: Dataset, params: AdaptiveParams, progress: Progress = silent, *, columns: Columns
) -> Clustering:
    rows, wanted = data.rows.take(columns.order, axis=1), params.n_clusters
    sample = sample_of(Dataset(rows, data.weights), params)
    view = blurred(sample, columns)
    if view is None and wanted is None and not columns.are_independent:
        del rows
        return fit_adaptive(data, params, progress)
    natural, *others = _judged(sample, view, columns, params)
    progress(0.3)
    n_natural, findings = len(natural.found.sizes), natural.found.findings
    is_doubtful = bool(findings)
    if wanted is None and is_doubtful and columns.are_independent:
        labels, findings = np.zeros(len(rows), np.intp), (NO_STRUCTURE,)
    # Beyond the judge's choice, the hierarchy of a blurred or doubtful view is mostly noise.
    elif wanted in (None, 1, n_natural) or not (is_doubtful or columns.flag_blurs.any()):
        labels = _by_majority([draw.labels(rows, wanted) for draw in (natural, *others)])
    else:
        labels = segments(sample, rows, columns, wanted)
    if wanted is not None:
        findings = _on_slices(wanted, n_natural, is_doubtful)
    found = fit_adaptive(data, params, portion(progress, 0.4, 1), labels)
    return replace(found, findings=found.findings + findings)


def _judged(
    sample: Array, view: Blurred | None, columns: Columns, params: AdaptiveParams
) -> list[_Judged]:
    """Several blurs, from the one whose clusters agree most with the others' on."""
    free = replace(params, n_clusters=None, noise=False, min_cluster_size=None)
    n_draws = min(_ROWS_OF_DRAWS // len(sample), _MOST_DRAWS) if view else 1
    views = [view, *(blurred(sample, columns, seed) for seed in range(1, n_draws))]
    draws = [
        _Judged(own, fit_adaptive(Dataset(own.rows if own else sample), free)) for own in views
    ]
    if len(draws) < 3:
        return draws[:1]
    labels, ones = [draw.labels(sample) for draw in draws], np.ones(len(sample))
    support = [sum(agreement(own, other, ones) for other in labels) for own in labels]
    return [draws[i] for i in np.argsort(np.negative(support), kind="stable")]


def _by_majority(labellings: list[Array]) -> Array:
    """The first one's clusters, with each row where most put it. One blur alone moves a border."""
    first, n_clusters = labellings[0], labellings[0].max() + 1
    if len(labellings) == 1:
        return first
    shares = np.zeros((len(first), n_clusters))
    for other in labellings:
        shared = np.zeros((other.max() + 1, n_clusters))
        np.add.at(shared, (other, first), 1)
        shares += shared[other] / shared.sum(axis=1)[other, None]
    voted = shares.argmax(axis=1)
    return voted if len(np.unique(voted)) == len(np.unique(first)) else first


def _on_slices(wanted: int, n_natural: int, is_doubtful: bool) -> tuple[Finding, ...]:
    if is_doubtful and wanted > 1:
        return (ONLY_SLICES,)
    message = f"The rows fall into {n_natural}; further borders only slice a continuum."
    return (Finding(message, Severity.HEADLINE),) if wanted > n_natural else ()
