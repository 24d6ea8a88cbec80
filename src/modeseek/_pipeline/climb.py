"""Climb from many starts to their modes, doing as little of it as is safe."""

import math

import numpy as np

from .._loops import paths
from .._support.cells import Index
from .._support.progress import silent
from .._support.threads import chunks, run
from .._support.tree import enlarged
from .._types import Array, Progress
from .field import Field
from .finish import Finished, Lookup, finish
from .modes import Modes
from .scout import Scout
from .settings import Settings

_NONE = np.empty(0, np.int32)
_FIRST_LOOK = 10  # steps
_STRAND = 1 << 14  # paths for one thread
_FIRST_WAVE, _LAST_WAVE = 512, 1 << 17
_CENSUS = 50_000  # rows, after which the balls grow too little to pay
_TRAIL_LIMIT = 1 << 22  # cells, after which the trail starts afresh


class Climber:
    def __init__(self, field: Field, settings: Settings, modes: Modes | None = None) -> None:
        self.field, self.settings, self.n_iter = field, settings, 0
        self.modes = Modes(field.problem.columns) if modes is None else modes
        self._scout = Scout(field)
        # Paths that meet in a cell of this size differ by no more than an engine's error. The
        # flat window's steps jump from place to place, so its paths must all but coincide.
        side = 2 * min(settings.accuracy, 0.02) / math.sqrt(field.problem.columns)
        self._trail_scale = (100 if settings.flat else 1) / side
        self._stalls, self._stall_modes = Index(self._trail_scale / 2, 64), _NONE

    def settle(
        self, starts: Array, known: Lookup | None, progress: Progress = silent, skew: float = 0
    ) -> Array:
        """The number of each start's mode.

        If the starts are the field's own points, ``skew`` is their greatest weight over the mean.
        """
        found = np.empty(len(starts), np.int32)
        if not self.field.method._pairwise:
            # Steps are so cheap that each thread had better have paths of its own.
            self.field.prepare()
            for wave in chunks(len(starts), 16 * _STRAND):
                count = wave.stop - wave.start
                strands = np.array_split(
                    starts[wave], 1 if count < _STRAND else 2 * -(-count // (2 * _STRAND))
                )
                walks = run(
                    lambda some: self._walk(some, known, silent), strands, self.settings.threads
                )
                found[wave] = np.concatenate([self._conclude(*walk, known) for walk in walks])
                progress(wave.stop / len(starts))
            return found

        # Steps are dear. Small waves, from all over, find the main modes for the large ones.
        order, smooth = np.random.default_rng(0).permutation(len(starts)), not self.settings.flat
        known = self._or_capture(known) if smooth else known
        for wave in _waves(len(starts), _FIRST_WAVE if smooth else _LAST_WAVE):

            def report(share: float, wave: slice = wave) -> None:
                progress((wave.stop - (1 - share) * (wave.stop - wave.start)) / len(starts))

            rows, done = order[wave], order[: wave.start]
            if smooth:
                if skew and 0 < len(done) <= _CENSUS:
                    self.modes.widen(starts.take(done, axis=0), found[done], skew)
                found[rows] = self._scout.settle(starts.take(rows, axis=0), self.modes)
                rows = rows[found[rows] < 0]
            if len(rows):
                found[rows] = self._conclude(
                    *self._walk(starts.take(rows, axis=0), known, report), known
                )
        return found

    def _or_capture(self, known: Lookup | None) -> Lookup:
        if known is None:
            return self.modes.capture
        return lambda at: np.maximum(known(at), self.modes.capture(at))

    def _walk(
        self, starts: Array, known: Lookup | None, progress: Progress
    ) -> tuple[paths.Paths, int, int]:
        """The paths, how many are still moving, and the steps taken. It changes nothing else."""
        count, settings = len(starts), self.settings
        names = np.arange(count, dtype=np.int32)
        outcomes, ends = np.full(count, paths.MOVING, np.int32), np.empty_like(starts)
        state = paths.Paths(
            starts.copy(), np.zeros_like(starts), names, outcomes, ends, names.copy()
        )
        trail, owners, live = (
            Index(self._trail_scale, min(count, 1 << 15)),
            np.empty(1024, np.int32),
            count,
        )
        # A cheap step costs no more than looking at the trail, where young paths seldom meet.
        first_look = 0 if self.field.method._pairwise else _FIRST_LOOK
        # Whoever caps the steps at a hundred or fewer wants those very steps.
        leaping = not settings.flat and settings.step_size <= 1 and settings.max_iter > 100
        for step in range(settings.max_iter):
            at = state.positions[:live]
            steps, leap = self.field.steps(at), leaping and step % 2 == 1
            paths.move(state, steps, settings.step_size, settings.tol, not settings.flat, leap)
            cells = _NONE
            if step >= first_look:
                trail = trail if trail.count < _TRAIL_LIMIT else Index(self._trail_scale)
                cells, new = trail.add(at)
                owners = owners if trail.count <= len(owners) else enlarged(owners, 2 * trail.count)
                owners[trail.count - len(new) : trail.count] = names[new]
            live = paths.retire(state, live, known(at) if known else _NONE, cells, owners)
            progress(1 - live / count)
            if not live:
                break
        return state, live, step + 1

    def _conclude(self, state: paths.Paths, live: int, steps: int, known: Lookup | None) -> Array:
        """Each path's mode."""
        self.n_iter, outcomes = max(self.n_iter, steps), state.outcomes
        stalled = np.flatnonzero(outcomes == paths.STALLED)
        outcomes[stalled] = self._finish(state.ends[stalled], known)
        if live:
            at, never = state.positions[:live], np.zeros(live, bool)
            density = self.field.sums(at).log_density
            outcomes[state.names[:live]] = self.modes.add(
                Finished(at, density, np.ones(live), never)
            )
        leaders = state.leaders
        while not np.array_equal(leaders, further := leaders.take(leaders)):
            leaders = further
        return outcomes.take(leaders)

    def _finish(self, stalls: Array, known: Lookup | None) -> Array:
        cells, new = self._stalls.add(stalls)
        if len(new):
            ends = finish(self.field, stalls[new], self.settings.tol, self.settings.max_iter, known)
            modes = known(ends.positions) if known else np.full(len(new), -1, np.int32)
            if (fresh := modes < 0).any():
                modes[fresh] = self.modes.add(Finished(*(values[fresh] for values in ends)))
            self._stall_modes = np.concatenate([self._stall_modes, modes])
        return self._stall_modes[cells]


def _waves(count: int, size: int) -> list[slice]:
    waves, start = [], 0
    while start < count:
        waves.append(slice(start, min(start + size, count)))
        start, size = start + size, min(8 * size, _LAST_WAVE)
    return waves
