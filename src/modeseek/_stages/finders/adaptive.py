"""Adaptive mean shift: each row's bandwidth follows its neighbours, and the modes form a tree."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..._support import checks
from ..._support.tallies import tally
from ..._types import Array, Progress, State
from ..adaptive import units
from ..adaptive.assigner import AdaptiveAssigner, assigner_of
from ..adaptive.distinct import DistinctRows, distinct_rows, transformed
from ..adaptive.seek import ModeTree, seek_modes
from ..clustering import Clustering, Doubt, build_clusters
from ..dataset import Dataset
from ..mode_finder import ModeFinder
from ..mode_set import BACKGROUND, ModeSet, RememberedRows
from ..predictor import Predictor
from ..settings import Settings
from ..sphere import on_sphere
from ..transform import Transform

MOST_NEIGHBORS = 1000


@dataclass(frozen=True)
class AdaptiveParams:
    """None is "auto"."""

    n_neighbors: int | None = None
    n_clusters: int | None = None
    min_cluster_size: float | None = None
    noise: bool = False

    @classmethod
    def checked(cls, **given: Any) -> "AdaptiveParams":
        def unless_auto(name: str, check: Any, *limits: int) -> Any:
            value = given.get(name, "auto")
            return (
                None if isinstance(value, str) and value == "auto" else check(name, value, *limits)
            )

        n_clusters = given.get("n_clusters")
        return cls(
            unless_auto("n_neighbors", checks.whole, 2, MOST_NEIGHBORS),
            None if n_clusters is None else checks.whole("n_clusters", n_clusters),
            unless_auto("min_cluster_size", checks.positive),
            checks.flag("noise", given.get("noise", False)),
        )


@dataclass(frozen=True, eq=False)
class AdaptiveFinder(ModeFinder):
    """It is made for one dataset, whose distinct rows both the transform and the search need."""

    settings: Settings
    params: AdaptiveParams
    distinct: DistinctRows

    @classmethod
    def of(cls, data: Dataset, **given: Any) -> "AdaptiveFinder":
        """From public parameters; other keys are ignored."""
        # Small clusters are merged in the hierarchy, and not dropped afterwards.
        params, settings = (
            AdaptiveParams.checked(**given),
            Settings.checked(**given | {"min_cluster_size": 1}),
        )
        return cls(settings, params, distinct_rows(data, settings.threads))

    def make_transform(self, data: Dataset) -> Transform:
        sample = np.asarray(data.rows[self.distinct.rows[: units.SAMPLE]], np.float64)
        return units.choose_transform(sample, self.settings)

    def find_modes(
        self, data: Dataset, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        params, distinct, threads = self.params, self.distinct, self.settings.threads
        try:
            points, keys = transformed(data.rows, distinct.rows, transform, threads)
        except ValueError:
            if transform.metric != "euclidean":  # Its message counts from the first row.
                on_sphere(np.asarray(data.rows, np.float64), transform.metric)
            raise
        tree = seek_modes(
            points, distinct.weights, params.n_neighbors, params.min_cluster_size, self.settings,
            progress,
        )  # fmt: skip
        assigner = AdaptiveAssigner.of(tree, params.n_clusters, params.noise, threads)
        tree_modes, tree_strengths = assigner.membership(tree.neighbours, tree.leaves)
        place = np.empty(len(points), np.int32)  # of each point, in the index's order
        place[tree.search.order] = np.arange(len(points), dtype=np.int32)
        point_modes, row_places = tree_modes[place], place[distinct.of_rows]
        row_modes, row_strengths = tree_modes[row_places], tree_strengths[row_places]
        remembered = RememberedRows(keys, point_modes)
        if len(weightless := np.flatnonzero(distinct.of_rows < 0)):
            queries = transform.transform(np.asarray(data.rows[weightless], np.float64))
            climbed, row_strengths[weightless] = assigner.query(queries)
            known = remembered.look_up(queries)
            row_modes[weightless] = np.where(known == -1, climbed, known)

        counted = row_modes != BACKGROUND
        given = None if data.weights is None else data.weights[counted]
        weights = tally(row_modes[counted], given, len(tree.peaks))
        modes = ModeSet(
            positions=_local_means(tree, distinct.weights),
            scores=tree.log_density,
            weights=weights.astype(np.intp) if given is None else weights,
            assigner=assigner,
            remembered=remembered,
            algorithm="adaptive",
            n_iter=1,
            of_the_fit={
                "strengths": row_strengths,
                "peak_rows": distinct.rows[tree.search.order[tree.peaks]],
            },
        )
        return modes, row_modes

    def merge_modes(self, modes: ModeSet) -> Array:
        return _groups(modes, assigner_of(modes).n_clusters)

    def doubts(self, clustering: Clustering) -> tuple[Doubt, ...]:
        return _too_few(clustering, self.params.n_clusters)

    def describe(self, data: Dataset, clustering: Clustering, row_modes: Array) -> State:
        modes, peaks = clustering.predictor.modes, clustering.peaks
        assigner = assigner_of(modes)
        nodes = assigner.hierarchy.level(assigner.n_clusters)[peaks]
        return {
            "cluster_stability_": np.maximum(assigner.hierarchy.stability[nodes], 0),
            "exemplars_": modes.of_the_fit["peak_rows"][peaks],
            "probabilities_": modes.of_the_fit["strengths"],
            "_row_modes": row_modes,
        }


def cut(predictor: Predictor, row_modes: Array, n_clusters: int) -> Clustering:
    """The fitted rows' clusters at another level of the hierarchy."""
    modes, no_rows = predictor.modes, Dataset(np.empty((0, 0)))
    groups = _groups(modes, n_clusters)
    found = build_clusters(
        no_rows, row_modes, modes, groups, predictor.transform, predictor.settings
    )
    return replace(found, doubts=_too_few(found, n_clusters))


def strengths(predictor: Predictor, rows: Array, labels: Array) -> Array:
    """Of membership, for rows that ``predict`` gave these labels."""
    found = assigner_of(predictor.modes).query(predictor.transform.transform(rows))[1]
    return np.where(labels < 0, 0, found)


def _too_few(found: Clustering, wanted: int | None) -> tuple[Doubt, ...]:
    if len(found.sizes) >= (wanted or 0):
        return ()
    return (
        Doubt(
            "too few modes",
            f"The data has only {len(found.sizes)} of the {wanted} clusters that were asked for. A "
            "lower n_neighbors or min_cluster_size gives more modes.",
        ),
    )


def _groups(modes: ModeSet, n_clusters: int) -> Array:
    nodes = assigner_of(modes).hierarchy.level(n_clusters)
    return np.unique(nodes[modes.reached], return_inverse=True)[1]


def _local_means(tree: ModeTree, weights: Array | None) -> Array:
    """One mean-shift step from each peak, over its neighbours in the same cluster."""
    clusters = tree.hierarchy.level(tree.hierarchy.n_chosen)
    order, peaks = tree.search.order, tree.peaks
    sums, totals = np.zeros((len(peaks), tree.search.points.shape[1])), np.zeros(len(peaks))
    for places in peaks, *tree.neighbours.indices[peaks].T:
        shares = (clusters[tree.leaves[places]] == clusters).astype(float)
        shares *= 1 if weights is None else weights[order[places]]
        sums += shares[:, None] * tree.search.points[order[places]]
        totals += shares
    return sums / totals[:, None]
