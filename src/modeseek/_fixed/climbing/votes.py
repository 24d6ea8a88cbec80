"""The short cut ``votes``: a path stops once the earlier paths around it all led to one mode.

Paths are compared after about as many steps. Each step draws them together, so that only those
near a border, or far from all others, need many.
"""

import bisect
from typing import NamedTuple

import numpy as np

from ..._loops import votes
from ..._loops.cell_tree import FAN, FARTHEST
from ..._spatial.kd_tree import build_tree
from ..._support.arrays import lengths
from ..._support.threads import chunks, run
from ..._types import Array
from .found_modes import FoundModes

# In bandwidths. A path with no voter within the first may be on its way to a mode of its own, and
# none votes from beyond the second.
_REACH, _HORIZON = 1.0, 2.0
_CHECKED_PER_ERROR = 1000  # The quorum rises until it misplaces no more of the checked paths.
_FLOAT32_RANGE = 1e4  # bandwidths from the origin; a path farther out does not vote
# These set only the speed.
WAYPOINT_STEPS = (1, 2, 3, 4, 6, 9, 14, 21, 32, 48)
MOST_VOTERS, _QUERIES_PER_TASK = 4096, 2048
_NONE = np.empty(0, np.intp)


class VotingRule(NamedTuple):
    quorum: int  # the fewest voters that decide
    margin: float  # A voter counts if any for another mode is this many times as far.
    reach: float  # of a voter, times 1 - λ, where steps near its mode contract by λ


# After rough steps the quorum is checked, and a wrong vote misplaces one row. After accurate ones
# the path goes on to vote itself, so it must be well clear of the border.
AFTER_ROUGH_STEPS, AFTER_ACCURATE_STEPS = VotingRule(8, 1.0, 20.0), VotingRule(4, 3.0, 2.0)


class VotingPaths:
    """Paths whose modes are known, each with its positions after the ``WAYPOINT_STEPS``.

    A path that has stopped stays where it did.
    """

    def __init__(self, rule: VotingRule) -> None:
        self._rule = rule
        self._batches: list[list[Array]] = []
        self._modes, self._n_voting, self._n_checked = _NONE, 0, 0
        self._found: FoundModes | None = None
        self._polls: dict[int, Poll] = {}

    def add(self, waypoints: list[Array], modes: Array, is_checked: bool = False) -> None:
        """Paths that are ``is_checked`` must come first, and be a random sample."""
        new = np.flatnonzero(np.abs(waypoints[0]).max(axis=1) < _FLOAT32_RANGE)
        if len(new := new[: MOST_VOTERS - len(self._modes)]):
            self._batches.append([positions[new] for positions in waypoints])
            self._modes = np.append(self._modes, modes[new])
            self._n_checked += len(new) * is_checked

    def begin(self, found: FoundModes) -> None:
        """Let the added paths vote, unless they are too few to matter."""
        if len(self._modes) > 1.1 * self._n_voting:
            self._found, self._n_voting, self._polls = found, len(self._modes), {}

    def modes(self, n_steps: int, positions: Array, threads: int) -> Array:
        """The modes of paths that so many steps have brought here, or -1."""
        if self._found is None or (count := self._n_voting) < self._rule.quorum:
            return np.full(len(positions), -1, np.int32)
        if (last := bisect.bisect(WAYPOINT_STEPS, n_steps) - 1) not in self._polls:
            at = np.concatenate([batch[min(last, len(batch) - 1)] for batch in self._batches])
            self._polls[last] = Poll(
                at[:count], self._modes[:count], self._found, self._n_checked, self._rule
            )
        return self._polls[last].modes(positions, threads)


class Poll:
    """The voters after one step. The first ``n_checked`` set the quorum: each is put to the vote of
    the others."""

    def __init__(
        self, positions: Array, modes: Array, found: FoundModes, n_checked: int, rule: VotingRule
    ) -> None:
        groups = found.groups[modes]
        # A weak mode's basin may end close to the paths that reach it.
        reaches = np.clip(rule.reach * (1 - found.contraction[modes]), 0, _REACH)
        self._roll, places = _roll_of(positions, groups, reaches, rule.margin)
        self._modes = np.full(self._roll.labels.size, -1, np.int32)
        self._modes[places] = np.where(groups >= 0, modes, -1)

        own, labels = places[:n_checked], self._roll.labels.ravel()
        nearest, support = self._count(positions[:n_checked], own)
        of_errors = np.sort(support[labels[nearest] != labels[own]])[::-1]
        self._quorum = max(
            rule.quorum, 1 + of_errors[len(own) // _CHECKED_PER_ERROR :].max(initial=0)
        )

    def _count(self, positions: Array, own: Array = _NONE) -> tuple[Array, Array]:
        roll, (nearest, support) = self._roll, np.empty((2, len(positions)), np.int32)
        with np.errstate(over="ignore"):
            queries = positions.astype(np.float32)
        scratch = np.empty(len(roll.labels), np.intp), np.empty_like(roll.labels)
        votes.vote(roll, queries, own, *scratch, nearest, support)
        return nearest, support

    def modes(self, positions: Array, threads: int) -> Array:
        """Each position's mode, or -1 if the vote does not decide."""

        def decide(some: slice) -> Array:
            nearest, support = self._count(positions[some])
            return np.where(support >= self._quorum, self._modes[nearest], np.int32(-1))

        return np.concatenate(run(decide, chunks(len(positions), _QUERIES_PER_TASK), threads))


def _roll_of(
    positions: Array, labels: Array, reaches: Array, margin: float
) -> tuple[votes.Roll, Array]:
    """The roll, and each voter's place in it. A block is a leaf of a kd-tree."""
    tree = build_tree(positions, FAN, split_at_gaps=False)
    starts = np.sort(tree.nodes.ranges[tree.nodes.child == 0, 0])
    sizes, blocks = np.diff(starts, append=len(positions)), np.arange(len(starts))
    centres = np.add.reduceat(tree.rows, starts) / sizes[:, None]
    radii = np.maximum.reduceat(lengths(tree.rows - centres.repeat(sizes, axis=0)), starts)
    places = np.empty(len(positions), np.intp)
    places[tree.order] = np.arange(len(places)) + (FAN * blocks - starts).repeat(sizes)
    roll = votes.Roll(
        _in_blocks(positions, places, FARTHEST),
        _in_blocks(labels[:, None], places, 0)[:, 0],
        _in_blocks(centres, blocks, 0),
        _in_blocks(np.square(radii + _HORIZON)[:, None], blocks, -1).ravel(),
        _in_blocks(reaches[:, None], places, 0)[:, 0],
        _HORIZON,
        margin,
    )
    return roll, places


def _in_blocks(rows: Array, places: Array, padding: float) -> Array:
    """[block, column, lane]."""
    blocks = np.full((places.max() // FAN + 1, rows.shape[1], FAN), padding, np.float32)
    blocks[places // FAN, :, places % FAN] = rows
    return blocks
