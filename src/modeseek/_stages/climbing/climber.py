"""Climb from many starts to their modes."""

import itertools
from dataclasses import replace
from functools import reduce

import numpy as np

from ..._loops import paths
from ..._spatial.cell_index import CellIndex
from ..._support.progress import portion, silent
from ..._support.threads import chunks, run
from ..._types import Array, Progress
from ..operator import MeanShiftOperator
from ..settings import Settings
from . import capture_balls, shared_paths
from .basin_map import Level
from .capture_balls import CaptureBalls, Labelled
from .found_modes import FoundModes
from .refine import Lookup, RefinedModes, refine_modes
from .sampled_steps import SubsampleAssigner, well_supported
from .stepping import Batch, advance_paths

_NONE = np.empty(0, np.int32)
# These set only the speed, and were timed on the tables of benchmarks/headline.py.
_PATHS_PER_THREAD = 1 << 14
_PILOT_EDGES = (0, 512, 4608, 37_376)  # of the first batches; more rows hardly grow the balls
_LARGEST_BATCH = 1 << 17


class Climber:
    """Climbs batches of paths, and collects their modes. It is mutable, so a fit keeps only
    ``modes``."""

    def __init__(
        self, operator: MeanShiftOperator, settings: Settings, modes: FoundModes | None = None
    ) -> None:
        columns = operator.problem.columns
        self.operator, self.settings = operator, settings
        self.modes = FoundModes.none(columns) if modes is None else modes
        self.n_iter = 0
        self._subsamples = SubsampleAssigner(operator)
        cell_scale = shared_paths.cells_per_bandwidth(settings, columns)
        # Paths that stall in one cell are refined once.
        self._stall_cells, self._stall_modes = CellIndex(cell_scale / 2, 64), _NONE

    def assign_modes(
        self,
        starts: Array,
        known: Level | None = None,
        progress: Progress = silent,
        weight_ratio: float | None = None,
    ) -> Array:
        """The number of each start's mode. A path stops where ``known`` gives it one.

        Give ``weight_ratio``, the heaviest weight over the mean, only if the starts are the
        density's own points: those that have climbed then serve as a sample of it.
        """
        if not len(starts):
            return np.empty(0, np.int32)
        if self.operator.config._steps_are_expensive:
            return self._assign_in_growing_batches(starts, known, progress, weight_ratio)
        return self._assign_on_threads(starts, known, progress)

    def _assign_on_threads(self, starts: Array, known: Level | None, progress: Progress) -> Array:
        """When a step is cheap, each thread advances paths of its own."""
        modes = np.empty(len(starts), np.int32)
        self.operator.ensure_prepared()
        for rows in chunks(len(starts), 16 * _PATHS_PER_THREAD):
            count = rows.stop - rows.start
            # A step costs about twice as much with each further column.
            is_small = count * 2 ** starts.shape[1] < _PATHS_PER_THREAD
            # An even number of tasks keeps two threads equally busy.
            n_tasks = 1 if is_small else 2 * -(-count // (2 * _PATHS_PER_THREAD))
            batches = run(
                lambda some: advance_paths(self.operator, self.settings, some, known, None, silent),
                np.array_split(starts[rows], n_tasks),
                self.settings.threads,
            )
            modes[rows] = self._modes_of_paths(batches, _look_up_in(known))
            progress(rows.stop / len(starts))
        return modes

    def _assign_in_growing_batches(
        self, starts: Array, known: Level | None, progress: Progress, weight_ratio: float | None
    ) -> Array:
        """When a step is expensive, random batches of growing size go first, so that later rows
        reuse the modes already found."""
        settings, modes = self.settings, np.full(len(starts), -1, np.int32)
        rng = np.random.default_rng(settings.random_state)

        def assign(rows: Array, n_done: int) -> Labelled:
            report = portion(progress, n_done / len(starts), (n_done + len(rows)) / len(starts))
            modes[rows], waypoints = self._assign_batch(starts.take(rows, axis=0), known, report)
            return waypoints

        if settings.uses("capture_balls") or settings.uses("sampled_steps"):
            pilot = rng.choice(len(starts), min(len(starts), _PILOT_EDGES[-1]), replace=False)
            few = pilot[: _PILOT_EDGES[1]]
            if settings.uses("sampled_steps") and not len(self.modes) and len(few) < len(starts):
                self._find_modes_on_a_sample(starts.take(few, axis=0))
            waypoints = []
            for first, last in itertools.pairwise(_PILOT_EDGES):
                waypoints.append(assign(pilot[first:last], first))
                if last >= len(starts):
                    return modes
                if weight_ratio:
                    sample = Labelled(starts.take(pilot[:last], axis=0), modes[pilot[:last]])
                    self.modes = capture_balls.widened(self.modes, sample, waypoints, weight_ratio)
        if settings.uses("capture_balls"):
            captured = CaptureBalls.around(self.modes).look_up(starts, settings.threads)
            np.copyto(modes, captured, where=modes < 0)
        rest = rng.permutation(np.flatnonzero(modes < 0))
        for batch in chunks(len(rest), _LARGEST_BATCH):
            assign(rest[batch], len(starts) - len(rest) + batch.start)
        return modes

    def _find_modes_on_a_sample(self, starts: Array) -> None:
        """A large cluster's mode is near its mode in a sample, so it need only be refined."""
        if (sample := self._subsamples.sample_for_modes()) is None:
            return
        shortcuts = self.settings.shortcuts - {"sampled_steps"}
        on_sample = Climber(sample, replace(self.settings, shortcuts=shortcuts))
        on_sample.assign_modes(starts)
        self.n_iter = max(self.n_iter, on_sample.n_iter)
        self._refined(well_supported(on_sample.modes), None)

    def _assign_batch(
        self, starts: Array, known: Level | None, progress: Progress
    ) -> tuple[Array, Labelled]:
        """By the balls, by steps on a sample, and for the rows that are left by a full climb.

        It also returns the waypoints of those climbs.
        """
        settings, modes = self.settings, np.full(len(starts), -1, np.int32)
        targets = CaptureBalls.around(self.modes)
        balls = targets if settings.uses("capture_balls") else None
        if balls:
            modes = balls.look_up(starts, settings.threads)
        if settings.uses("sampled_steps"):
            left = modes < 0
            modes[left] = self._subsamples.assign_modes(starts[left], self.modes, targets)
        if not (left := modes < 0).any():
            return modes, Labelled(starts[:0], modes[:0])
        if self.operator.engine.climbs_on_device:
            batch = self._advance_on_device(starts[left], balls, progress)
        else:
            batch = advance_paths(self.operator, settings, starts[left], known, balls, progress)
        modes[left] = self._modes_of_paths([batch], _look_up_in(known, balls))
        return modes, Labelled(batch.waypoints, modes[left])

    def _advance_on_device(
        self, starts: Array, balls: CaptureBalls | None, progress: Progress
    ) -> Batch:
        from . import on_device

        return on_device.advance_paths(self.operator, self.settings, starts, balls, progress)

    def _modes_of_paths(self, batches: list[Batch], known: Lookup | None) -> Array:
        """All batches' stalls are refined together, since a few cost as much as hundreds."""
        stalls = [state.ends[state.outcomes == paths.STALLED] for state, *_ in batches]
        modes = self._modes_of_stalls(np.concatenate(stalls), known)
        by_batch = np.split(modes, list(itertools.accumulate(map(len, stalls[:-1]))))
        return np.concatenate(list(map(self._modes_of_batch, batches, by_batch)))

    def _modes_of_batch(self, batch: Batch, stall_modes: Array) -> Array:
        state, n_moving, n_steps, _ = batch
        self.n_iter = max(self.n_iter, n_steps)
        modes = state.outcomes.copy()
        modes[modes == paths.STALLED] = stall_modes
        if n_moving:  # At ``max_iter``, a path's last position is taken as its mode.
            positions = state.positions[:n_moving]
            log_density = self.operator.sums(positions).log_density
            unconverged = RefinedModes(
                positions, log_density, np.ones(n_moving), np.zeros(n_moving, bool)
            )
            modes[state.ids[:n_moving]] = self._add_modes(unconverged)
        return modes.take(shared_paths.final_leaders(state.leaders))

    def _modes_of_stalls(self, stalls: Array, known: Lookup | None) -> Array:
        if not self.settings.uses("shared_paths"):
            return self._refined(stalls, known)
        cells, new = self._stall_cells.add(stalls)
        if len(new):
            self._stall_modes = np.append(self._stall_modes, self._refined(stalls[new], known))
        return self._stall_modes[cells]

    def _refined(self, stalls: Array, known: Lookup | None) -> Array:
        if not len(stalls):
            return _NONE
        tol, max_iter = self.settings.tol, self.settings.max_iter
        refined = refine_modes(self.operator, stalls, tol, max_iter, known)
        modes = known(refined.positions) if known else np.full(len(stalls), -1, np.int32)
        if (unknown := modes < 0).any():
            modes[unknown] = self._add_modes(RefinedModes(*(a[unknown] for a in refined)))
        return modes

    def _add_modes(self, more: RefinedModes) -> Array:
        """Append modes, and return their indices."""
        before = len(self.modes)
        self.modes = self.modes.with_more(more)
        return np.arange(before, len(self.modes), dtype=np.int32)


def _look_up_in(*places: Level | CaptureBalls | None) -> Lookup | None:
    """A look-up with the answer of whichever of these does not give -1."""
    if not (given := [place for place in places if place]):
        return None
    return lambda positions: reduce(np.maximum, (place.look_up(positions) for place in given))
