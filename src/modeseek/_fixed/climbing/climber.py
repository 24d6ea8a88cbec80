"""Climb from many starts to their modes."""

import itertools

import numpy as np

from ..._loops import paths
from ..._spatial.cell_index import CellIndex
from ..._support.progress import portion, silent
from ..._support.tallies import final_leaders
from ..._support.threads import chunks, run
from ..._types import Array, Progress
from ..operator import MeanShiftOperator
from ..settings import Settings
from . import shared_paths
from .basin_map import MapLevel
from .found_modes import FoundModes
from .refine import RefinedModes, refine_modes
from .rough_votes import N_CHECKED, RoughVotes
from .stepping import Batch, advance_paths
from .votes import AFTER_ACCURATE_STEPS, VotingPaths

_NONE = np.empty(0, np.int32)
# These set only the speed, and were timed on the tables of benchmarks/headline.py.
_PATHS_PER_THREAD = 1 << 14
# The first batch climbs without votes, and those that follow can swallow a strip of a basin that it
# missed. So it is as large as this many pairs in a step allow, within these limits.
_FIRST_PAIRS, _FIRST_BATCH, _GROWTH = 2e7, (256, 1024), 4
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
        cell_scale = shared_paths.cells_per_bandwidth(settings, columns)
        # Paths that stall in one cell are refined once.
        self._stall_cells, self._stall_modes = CellIndex(cell_scale / 2, 64), _NONE

    def assign_modes(
        self, starts: Array, known: MapLevel | None = None, progress: Progress = silent
    ) -> Array:
        """The number of each start's mode. A path stops where ``known`` gives it one."""
        if not len(starts):
            return np.empty(0, np.int32)
        if self.operator.config._steps_are_expensive:
            return self._assign_in_growing_batches(starts, known, progress)
        return self._assign_on_threads(starts, known, progress)

    def _assign_on_threads(
        self, starts: Array, known: MapLevel | None, progress: Progress
    ) -> Array:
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
            modes[rows] = self._modes_of_paths(batches, known)
            progress(rows.stop / len(starts))
        return modes

    def _assign_in_growing_batches(
        self, starts: Array, known: MapLevel | None, progress: Progress
    ) -> Array:
        """When a step is expensive, random batches of growing size go first, so that their paths
        can vote on the later ones."""
        operator, settings, modes = self.operator, self.settings, np.empty(len(starts), np.int32)
        size = int(np.clip(_FIRST_PAIRS / len(operator.problem.points), *_FIRST_BATCH))
        voters = rough = None
        if settings.uses("votes") and len(starts) > size:
            voters = VotingPaths(AFTER_ACCURATE_STEPS)
        order, n_done = np.random.default_rng(settings.random_state).permutation(len(starts)), 0
        while len(rows := order[n_done : n_done + (size if voters else _LARGEST_BATCH)]):
            if voters and not rough and n_done >= N_CHECKED:
                done, n_rest = order[:n_done], len(starts) - n_done
                rough = RoughVotes(operator, settings, starts[done], modes[done], n_rest)
            report = portion(progress, n_done / len(starts), (n_done + len(rows)) / len(starts))
            some = starts.take(rows, axis=0)
            modes[rows] = self._assign_batch(some, known, voters, rough, report)
            n_done, size = n_done + len(rows), min(_GROWTH * size, _LARGEST_BATCH)
        return modes

    def _assign_batch(
        self,
        starts: Array,
        known: MapLevel | None,
        voters: VotingPaths | None,
        rough: RoughVotes | None,
        progress: Progress,
    ) -> Array:
        """By votes after rough steps, and for the rows that are left by a climb."""
        modes = np.full(len(starts), -1, np.int32)
        if rough:
            modes = rough.modes(starts, self.modes)
        if len(left := np.flatnonzero(modes < 0)):
            if voters:
                voters.begin(self.modes)
            batch = self._advance(starts[left], known, voters, progress)
            modes[left] = self._modes_of_paths([batch], known)
            if voters:
                voters.add(batch.waypoints, modes[left])
        if rough:
            rough.learn(modes)
        return modes

    def _advance(
        self, starts: Array, known: MapLevel | None, voters: VotingPaths | None, progress: Progress
    ) -> Batch:
        if not self.operator.engine.climbs_on_device:
            return advance_paths(self.operator, self.settings, starts, known, voters, progress)
        from . import on_device

        return on_device.advance_paths(self.operator, self.settings, starts, voters, progress)

    def _modes_of_paths(self, batches: list[Batch], known: MapLevel | None) -> Array:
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
        return modes.take(final_leaders(state.leaders))

    def _modes_of_stalls(self, stalls: Array, known: MapLevel | None) -> Array:
        if not self.settings.uses("shared_paths"):
            return self._refined(stalls, known)
        cells, new = self._stall_cells.add(stalls)
        if len(new):
            self._stall_modes = np.append(self._stall_modes, self._refined(stalls[new], known))
        return self._stall_modes[cells]

    def _refined(self, stalls: Array, known: MapLevel | None) -> Array:
        modes = self.modes.look_up(stalls)
        if not len(new := np.flatnonzero(modes < 0)):
            return modes
        tol, max_iter = self.settings.tol, self.settings.max_iter
        refined = refine_modes(self.operator, stalls[new], tol, max_iter, known and known.look_up)
        if known:
            modes[new] = known.look_up(refined.positions)
        if (unknown := modes[new] < 0).any():
            modes[new[unknown]] = self._add_modes(RefinedModes(*(a[unknown] for a in refined)))
        return modes

    def _add_modes(self, more: RefinedModes) -> Array:
        """Append modes, and return their indices."""
        before = len(self.modes)
        self.modes = self.modes.with_more(more)
        return np.arange(before, len(self.modes), dtype=np.int32)
