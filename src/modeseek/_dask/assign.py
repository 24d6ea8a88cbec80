"""Give the rows of each partition their modes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import dask
import numpy as np
from dask.delayed import Delayed

from .._core.remembered import RememberedRows
from .._core.transform import Transform
from .._fixed.climbing.basin_map import BasinMap
from .._fixed.climbing.climber import Climber
from .._fixed.finders.standard import StandardAssigner
from .._fixed.mode_set import ModeSet
from .._fixed.operator import MeanShiftOperator
from .._fixed.predictor import Predictor
from .._fixed.settings import Settings
from .._spatial.cell_index import fingerprints, group_by_cell
from .._support.arrays import enlarged, writable
from .._types import Array, State
from .engine import OverPartitions
from .partitions import Part, delayed_labels, labels_of

_BATCH = 200_000  # queries sent to the workers at once


class PartitionsAssigner(StandardAssigner):
    """Assigns points by summing over all partitions, for data that cannot be summarised in cells.

    The operator's own points are only a sample.
    """

    kind = "partitions"

    def _operator_to_state(self) -> State:
        problem, engine = self.operator.problem, self.operator.config
        assert isinstance(engine, OverPartitions)
        return {"points": problem.points, "weights": problem.weights, "parts": engine.parts}

    @staticmethod
    def _operator_from_state(
        state: State, transform: Transform, settings: Settings
    ) -> MeanShiftOperator:
        # A model file holds the partitions themselves, and a pickle the tasks that make them.
        parts = [
            dask.delayed(Part(*part), traverse=False) if isinstance(part, tuple) else part
            for part in state["parts"]
        ]
        return operator_over(parts, state["points"], state["weights"], transform, settings)


def operator_over(
    parts: list[Delayed], sample: Array, weights: Array, transform: Transform, settings: Settings
) -> MeanShiftOperator:
    problem = settings.problem(transform, sample, weights)
    return MeanShiftOperator(problem, OverPartitions(parts, transform, settings), transform.radius)


def with_climbers_modes(modes: ModeSet, climber: Climber, basins: BasinMap) -> ModeSet:
    """The same modes, followed by those that a climber has found since."""
    found = climber.modes
    assert isinstance(modes.assigner, StandardAssigner)
    return replace(
        modes,
        positions=found.positions,
        scores=found.log_density,
        weights=enlarged(modes.weights, len(found)),
        assigner=replace(modes.assigner, found=found, basins=basins),
    )


def assign_modes(
    parts: list[Delayed], modes: ModeSet, transform: Transform, settings: Settings
) -> tuple[ModeSet, list[Delayed]]:
    """The modes, including any newly found, and for each partition its rows' modes, delayed."""
    if isinstance(modes.assigner, PartitionsAssigner):
        return _climb_on_the_client(parts, modes, modes.assigner, transform)
    summary = _Summary.from_state(modes.to_state(), transform, replace(settings, n_jobs=1))
    shared = dask.delayed(summary, traverse=False)
    return modes, [dask.delayed(_climb_on_summary)(shared, part) for part in parts]


def predict(predictor: Predictor, parts: list[Delayed]) -> list[Delayed]:
    """For each partition, its rows' clusters, delayed."""
    fitted = predictor.modes
    modes, row_modes = assign_modes(parts, fitted, predictor.transform, predictor.settings)
    return delayed_labels(
        row_modes, predictor.mode_labels[fitted.map_to_fitted_modes(modes.positions)]
    )


def labeller(predictor: Predictor, parts: list[Delayed] | None) -> Callable[[Part], Array]:
    """A function that labels the rows of ``parts`` (by default the fitted rows), however they are
    partitioned. A data frame needs that, as Dask may fuse its partitions at any time."""
    fitted, transform = predictor.modes, predictor.transform
    if not isinstance(fitted.assigner, PartitionsAssigner):
        summary = _Summary.from_state(
            fitted.to_state(), transform, replace(predictor.settings, n_jobs=1)
        )
        return _Labeller(partial(_climb_on_summary, summary), predictor.mode_labels)
    modes = (
        fitted if parts is None else assign_modes(parts, fitted, transform, predictor.settings)[0]
    )
    mode_labels = predictor.mode_labels[fitted.map_to_fitted_modes(modes.positions)]
    known = modes.of_the_fit["known"]
    return _Labeller(partial(_recall, known, modes.remembered), mode_labels)


@dataclass(frozen=True, eq=False)
class _Labeller:
    modes_of: Callable[[Part], Array]
    mode_labels: Array

    def __call__(self, part: Part) -> Array:
        return labels_of(self.modes_of(part), self.mode_labels)


def _recall(known: "_KnownPlaces", remembered: RememberedRows, part: Part) -> Array:
    modes = known.basins.look_up(part.points(known.transform), otherwise=remembered.look_up)
    if (modes < 0).any():
        raise ValueError(f"{part.name} has changed since it was read; call predict on it again")
    return modes


@dataclass(frozen=True, eq=False)
class _Summary:
    """What a worker needs for its rows to climb. It is pickled without its prepared engine."""

    modes: ModeSet
    transform: Transform
    settings: Settings

    @classmethod
    def from_state(cls, modes: State, transform: Transform, settings: Settings) -> "_Summary":
        return cls(ModeSet.from_state(writable(modes), transform, settings), transform, settings)

    def __reduce__(self) -> tuple[object, ...]:
        return _Summary.from_state, (self.modes.to_state(), self.transform, self.settings)


def _climb_on_summary(summary: _Summary, part: Part) -> Array:
    modes, transform = np.empty(len(part.rows), np.int32), summary.transform
    for some, points in transform.stream(part.rows, part.name):
        modes[some] = summary.modes.look_up(points)
    if len(unknown := np.flatnonzero(modes < 0)):
        modes[unknown] = summary.modes.modes_of(transform.transform(part.rows[unknown]))
    return modes


class _KnownPlaces(NamedTuple):
    """Where a row's mode is known without a climb."""

    transform: Transform
    basins: BasinMap


def _climb_on_the_client(
    parts: list[Delayed], modes: ModeSet, assigner: PartitionsAssigner, transform: Transform
) -> tuple[ModeSet, list[Delayed]]:
    """Rows whose mode cannot be looked up are sent to the client in batches, and climb there. The
    client keeps only their hashes and modes."""
    settings, basins = assigner.settings, assigner.basins
    places = _KnownPlaces(transform, basins)
    known = dask.delayed(places, traverse=False)
    unknown = [dask.delayed(_unknown_points)(known, part) for part in parts]
    counts = dask.compute(*map(dask.delayed(len), unknown))
    offsets = np.cumsum([0, *counts]).tolist()

    climber, climbed = Climber(assigner.operator, settings, assigner.found), [np.empty(0, np.int32)]
    keys, key_modes = [np.empty(0, np.uint64)], [np.empty(0, np.int32)]
    for first in range(0, offsets[-1], _BATCH):
        pieces = [
            points[max(first - offset, 0) : first + _BATCH - offset]
            for points, offset, count in zip(unknown, offsets, counts, strict=False)
            if count and first - count < offset < first + _BATCH
        ]
        batch = np.concatenate(dask.compute(*pieces))
        _, ids, distinct = group_by_cell(batch)
        reached = climber.assign_modes(batch[distinct], basins.for_paths)
        climbed.append(reached[ids])
        keys.append(fingerprints(batch[distinct]))
        key_modes.append(reached)
    remembered = RememberedRows(np.concatenate(keys), np.concatenate(key_modes))
    by_part = np.split(np.concatenate(climbed), offsets[1:-1])

    modes = with_climbers_modes(modes, climber, basins)
    tasks = [dask.delayed(_fill_in)(known, *pair) for pair in zip(parts, by_part, strict=True)]
    n_iter = max(modes.n_iter, climber.n_iter)
    return replace(modes, n_iter=n_iter, remembered=remembered, of_the_fit={"known": places}), tasks


def _unknown_points(known: _KnownPlaces, part: Part) -> Array:
    points = part.points(known.transform)
    return points[known.basins.look_up(points) < 0]


def _fill_in(known: _KnownPlaces, part: Part, climbed: Array) -> Array:
    modes = known.basins.look_up(part.points(known.transform))
    modes[modes < 0] = climbed
    return modes
