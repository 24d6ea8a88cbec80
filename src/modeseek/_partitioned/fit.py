"""Find the modes once, and label partition by partition."""

import copy
from dataclasses import replace
from typing import Any

import dask
import numpy as np

from .._bandwidth.resolve import resolve_bandwidth
from .._pipeline.ascent import Ascent
from .._pipeline.basins import STAND_INS, BasinMap, stand_ins
from .._pipeline.climb import Climber
from .._pipeline.field import Field
from .._pipeline.model import Clusters
from .._pipeline.settings import Settings
from .._pipeline.space import Space
from .._support.cells import partition, tally, translate
from .._support.progress import silent
from .._types import Array, Progress
from . import summaries
from .engine import OverPartitions
from .summaries import Part, Sample, add_in_a_tree

_BATCH = 200_000  # queries that travel together


def fit_partitions(
    parts: list[Any], bandwidth: Any, settings: Settings, progress: Progress = silent
) -> tuple["Partitioned", Clusters, float | Array]:
    """The model, the clusters with a list of delayed labels, and the bandwidth."""
    sample = _sample(parts) if isinstance(bandwidth, str) else None
    if sample is None:
        rows, weights = _first_rows(parts), None
    else:  # The rules of thumb need to know how many rows the sample stands for.
        rows, weights = sample.rows, sample.weights * (sample.total / sample.weights.sum())
    bandwidth = resolve_bandwidth(bandwidth, rows, weights, settings)
    model = Partitioned(
        Space.around(rows, weights, bandwidth, settings.metric, settings.kernel), settings
    )
    progress(0.1)
    if not model.summarise(parts):
        model.survey(parts, sample or _sample(parts))
    progress(0.5)
    clusters = model.name_clusters(parts)
    progress(1.0)
    return model, clusters, bandwidth


def _sample(parts: list[Any]) -> Sample:
    samples = [dask.delayed(summaries.sample_of)(part) for part in parts]
    sample = add_in_a_tree(summaries.add_samples, samples).compute()
    if not len(sample.rows):
        raise ValueError("X has no rows, or their weights are all zero")
    return sample


def _first_rows(parts: list[Any]) -> Array:
    """Enough to place the origin, without a pass over everything."""
    for part in parts:
        if len(rows := dask.delayed(_some_rows)(part).compute()):
            return rows
    raise ValueError("X has no rows, or their weights are all zero")


def _some_rows(part: Part) -> Array:
    rows = part.counted(part.rows)[0]
    return np.array(rows[:: max(1, len(rows) // 100)])


class Partitioned(Ascent):
    """Either workers climb on a summary of the data, or the client climbs on the partitions."""

    _summarised = False

    def summarise(self, parts: list[Any]) -> bool:
        """Fit the cells' means, if a few million of them can stand for the rows."""
        settings, scale = self.settings, summaries.cell_scale(self.settings.accuracy)
        if len(self.space.scale) > 3 or settings.flat:
            return False
        each = [dask.delayed(summaries.summary_of)(part, self.space, scale) for part in parts]
        if (summary := add_in_a_tree(summaries.add_summaries, each).compute()) is None:
            return False
        points, weights = np.array(summary.points), np.array(summary.weights)
        self._ends, _, ends = self._fit(points, weights, silent)
        self._used, self._summarised = np.unique(ends), True
        if summary.rows > 2 * len(points):
            self._map_finer(points, weights * (summary.rows / weights.sum()), 1 / scale)
        return True

    def _map_finer(self, means: Array, rows: Array, side: float) -> None:
        """Draw the map again, from stand-ins for the rows: the more, the nearer to a border."""
        border = self._basins.find(means) < 0
        most = np.where(border, STAND_INS / max(border.sum(), 1), 3)
        points, shares = stand_ins(means, rows, most, side, self.settings.random_state)
        self._basins, climber = BasinMap(), Climber(self.field, self.settings, self._modes)
        _, left = self._basins.draw(points, climber)
        self._basins.refine(points.take(left, axis=0), shares[left], climber)

    def survey(self, parts: list[Any], sample: Sample) -> None:
        """Climb from a sample, to learn where the basins certainly are."""
        points = self.space.enter(sample.rows)
        problem = self.settings.problem(self.space, points, sample.weights)
        self.field = Field(
            problem, OverPartitions(parts, self.space, self.settings), 0, self.space.radius
        )
        self.algorithm, self._basins = self.field.method._name, BasinMap()
        climber = Climber(self.field, self.settings)
        self._basins.draw(points, climber)
        if self._basins.empty:
            climber.settle(points, None, skew=sample.heaviest / sample.weights.mean())
        self._modes, self.n_iter = climber.modes, climber.n_iter

    def assign(self, parts: list[Any]) -> list[Any]:
        """For each partition, the arguments of ``_modes_of``."""
        worker = copy.copy(self)
        worker.settings = replace(self.settings, n_jobs=1)
        if self._summarised:
            worker.field = copy.copy(self.field)
            worker.field.problem = replace(self.field.problem, threads=1)
            shipped = dask.delayed(worker, traverse=False)
            return [(shipped, part, None) for part in parts]
        # Rows outside the known basins come to the client a batch at a time, and only their modes
        # stay.
        del worker.field
        worker._modes, climber = (
            copy.deepcopy(self._modes),
            Climber(self.field, self.settings, self._modes),
        )
        shipped, found = dask.delayed(worker, traverse=False), []
        left = [dask.delayed(_unknown)(shipped, part) for part in parts]
        counts = dask.compute(*map(dask.delayed(len), left))
        starts = np.cumsum([0, *counts])
        for first in range(0, starts[-1], _BATCH):
            pieces = [
                rows[max(first - start, 0) : first + _BATCH - start]
                for rows, start, count in zip(left, starts.tolist(), counts, strict=False)
                if count and first - count < start < first + _BATCH
            ]
            batch = np.concatenate(dask.compute(*pieces))
            _, ids, distinct = partition(batch)
            found.append(climber.settle(batch[distinct], self._basins.lookup)[ids])
        self.n_iter = max(self.n_iter, climber.n_iter)
        answers = np.split(np.concatenate([np.empty(0, np.int32), *found]), starts[1:-1])
        return [(shipped, *pair) for pair in zip(parts, answers, strict=True)]

    def name_clusters(self, parts: list[Any]) -> Clusters:
        tasks, found = self.assign(parts), self._modes.found
        # A byte or two for each row stays with the workers, which saves reading everything again.
        kept = dask.persist(*(dask.delayed(_weigh)(len(found.positions), *task) for task in tasks))
        totals = add_in_a_tree(sum, [pair[1] for pair in kept]).compute()
        self._ends, weights = found.positions, totals[:-1]
        self.converged = bool(found.converged[weights > 0].all())
        named = self._name(found.log_density, weights, not totals[-1])
        return Clusters(self._labels([pair[0] for pair in kept]), *named)

    def label(self, parts: list[Any]) -> list[Any]:
        """For each partition, its rows' clusters, delayed."""
        model = copy.copy(self)
        model._modes = self._modes if self._summarised else copy.deepcopy(self._modes)
        return model._labels([dask.delayed(_modes_of)(*task) for task in model.assign(parts)])

    def _labels(self, modes: list[Any]) -> list[Any]:
        # A mode that no fitted row reached counts as the nearest that one did.
        table = self._end_labels[self._nearest_end(self._modes.found.positions)]
        shared = dask.delayed(table)
        return [dask.delayed(_label)(some, shared) for some in modes]

    def climb_on_summary(self, part: Part) -> Array:
        modes = np.empty(len(part.rows), np.int32)
        for some, points in self.space.stream(part.rows, part.name):
            modes[some] = self._look_up(points)
        if len(rows := np.flatnonzero(modes < 0)):
            modes[rows] = self._find_ends(self.space.enter(part.rows.take(rows, axis=0)))
        return modes

    def known(self, points: Array) -> Array:
        found = self._basins.find(points)
        return found if self.settings.flat else np.maximum(found, self._modes.capture(points))


def _unknown(model: Partitioned, part: Part) -> Array:
    points = part.points(model.space)
    return points[model.known(points) < 0]


def _modes_of(model: Partitioned, part: Part, answers: Array | None) -> Array:
    """Rows outside the known basins climb here on the summary, unless their modes are given."""
    if answers is None:
        return model.climb_on_summary(part)
    modes = model.known(part.points(model.space))
    modes[modes < 0] = answers
    return modes


def _weigh(
    count: int, model: Partitioned, part: Part, answers: Array | None
) -> tuple[Array, Array]:
    """The rows' modes; and the weight of each mode, followed by whether weights were given."""
    modes = _modes_of(model, part, answers)
    weights = np.append(tally(modes, part.weights, count), part.weights is not None)
    return modes.astype(np.min_scalar_type(-count - 1)), weights


def _label(modes: Array, table: Array) -> Array:
    return translate(np.require(modes, requirements="W"), np.array(table))
