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
from .stepping import advance_paths
from .votes import MOST_VOTERS, Voters

N_CHECKED = 1000  # At least so many rows take accurate steps, whatever the rough ones would say.
_N_STEPS = 4, 9  # the most that a row takes, with the roughest engine and with the next
_SHORT_STEP = 0.02  # bandwidths; it is mostly error, so the path stops


class Tier(NamedTuple):
    operator: MeanShiftOperator
    settings: Settings
    voters: Voters


class Undecided(NamedTuple):
    """Rows that a tier has passed on, and that will vote in it."""

    voters: Voters
    rows: Array
    waypoints: list[Array]


class RoughVotes:
    def __init__(self, operator: MeanShiftOperator, settings: Settings) -> None:
        plain = replace(settings, shortcuts=frozenset(), tol=_SHORT_STEP)
        self._tiers = [
            Tier(replace(operator, prepared=engine), replace(plain, max_iter=n_steps), Voters())
            for engine, n_steps in zip(operator.engine.rougher(), _N_STEPS, strict=False)
        ]
        self._threads, self._n_checked, self._is_checking = settings.threads, 0, True
        self._undecided: list[Undecided] = []

    def modes(self, starts: Array, groups: Array) -> Array:
        """The modes of a random batch, or -1. ``groups`` is of the modes found so far."""
        modes, self._is_checking = np.full(len(starts), -1, np.int32), self._n_checked < N_CHECKED
        self._n_checked += len(starts)
        for tier in () if self._is_checking else self._tiers:
            tier.voters.begin(groups)

        def climb(some: slice) -> list[Undecided]:
            rows, passed_on = np.arange(some.start, some.stop), []
            for operator, settings, voters in self._tiers:
                batch = advance_paths(operator, settings, starts[rows], None, voters, silent)
                modes[rows] = np.maximum(batch.paths.outcomes, -1)
                if not len(left := np.flatnonzero(batch.paths.outcomes < 0)):
                    break
                rows = rows[left]
                passed_on.append(Undecided(voters, rows, [at[left] for at in batch.waypoints]))
            return passed_on

        by_task = run(climb, chunks(len(starts), MOST_VOTERS), self._threads)
        self._undecided = [undecided for passed_on in by_task for undecided in passed_on]
        return modes

    def learn(self, modes: Array) -> None:
        """From the last batch's modes, once they are all known."""
        for voters, rows, waypoints in self._undecided:
            voters.add(waypoints, modes[rows], self._is_checking)
