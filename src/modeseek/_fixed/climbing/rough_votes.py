"""Votes after rough steps, which cost a small part of accurate ones.

The voters' modes come from accurate steps, but their waypoints from the same rough ones. So the
steps' error only leaves a wider band undecided along each border. The rows in it start again, with
the next finer steps.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._support.progress import silent
from ..._support.threads import chunks, run
from ..._types import Array
from ..operator import MeanShiftOperator
from ..settings import Settings
from .found_modes import FoundModes
from .stepping import advance_paths
from .votes import AFTER_ROUGH_STEPS, MOST_VOTERS, WAYPOINT_STEPS, VotingPaths

N_CHECKED = 1000  # At least so many rows take accurate steps first.
# For each engine, from the roughest on: the most steps that a row takes with it, and how many rows
# must need it for each checked one, which has to take them too.
_STEPS_AND_ROWS = (4, 1.0), (9, 0.25), (14, 3.0)
_FEW_ROWS = 2000  # With more, an even number of equal tasks keeps two threads busy.
_SHORT_STEP = 0.02  # bandwidths; it is mostly error, so the path stops


class Tier(NamedTuple):
    operator: MeanShiftOperator
    settings: Settings
    voters: VotingPaths
    fewest_rows: float

    def climb(self, starts: Array) -> tuple[Array, list[Array]]:
        """Each start's mode or -1, and the waypoints of those with -1."""

        def task(some: slice) -> tuple[Array, ...]:
            batch = advance_paths(
                self.operator, self.settings, starts[some], None, self.voters, silent
            )
            left = np.flatnonzero(batch.paths.outcomes < 0)
            waypoints = batch.waypoints + batch.waypoints[-1:] * (
                n_waypoints - len(batch.waypoints)
            )
            return np.maximum(batch.paths.outcomes, -1), *(at[left] for at in waypoints)

        n_waypoints = WAYPOINT_STEPS.index(self.settings.max_iter) + 1
        n_tasks = 2 * -(-len(starts) // (2 * MOST_VOTERS)) if len(starts) > _FEW_ROWS else 1
        by_task = run(task, chunks(len(starts), -(-len(starts) // n_tasks)), self.settings.threads)
        modes, *waypoints = map(np.concatenate, zip(*by_task, strict=True))
        return modes, waypoints


class RoughVotes:
    """``checked`` is a random sample of the starts, and ``n_rest`` is the number of the others."""

    def __init__(
        self,
        operator: MeanShiftOperator,
        settings: Settings,
        checked: Array,
        modes: Array,
        n_rest: int,
    ) -> None:
        plain = replace(settings, shortcuts=frozenset(), tol=_SHORT_STEP)
        self._tiers = [
            Tier(
                replace(operator, prepared=engine),
                replace(plain, max_iter=n),
                VotingPaths(AFTER_ROUGH_STEPS),
                rows * len(checked),
            )
            for engine, (n, rows) in zip(operator.engine.rougher(), _STEPS_AND_ROWS, strict=False)
        ]
        self._checked, self._checked_modes, self._n_rest, self._n_in_use = checked, modes, n_rest, 0
        self._passed_on: list[tuple[VotingPaths, Array, list[Array]]] = []

    def modes(self, starts: Array, found: FoundModes) -> Array:
        """The modes of a random batch, or -1."""
        modes, rows = np.full(len(starts), -1, np.int32), np.arange(len(starts))
        self._passed_on = []
        for number, tier in enumerate(self._tiers):
            if number == self._n_in_use:
                if len(rows) / len(starts) * self._n_rest < tier.fewest_rows:
                    break
                tier.voters.add(tier.climb(self._checked)[1], self._checked_modes, is_checked=True)
                self._n_in_use += 1
            tier.voters.begin(found)
            modes[rows], waypoints = tier.climb(starts[rows] if number else starts)
            if not len(rows := rows[modes[rows] < 0]):
                break
            self._passed_on.append((tier.voters, rows, waypoints))
        self._n_rest -= len(starts)
        return modes

    def learn(self, modes: Array) -> None:
        """From the last batch's modes, once they are all known."""
        for voters, rows, waypoints in self._passed_on:
            voters.add(waypoints, modes[rows])
