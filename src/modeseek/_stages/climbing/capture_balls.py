"""The short cut ``capture_balls``: a path that comes near enough to a known mode stops there."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._loops import paths
from ..._support.threads import chunks, run
from ..._types import Array
from .found_modes import FoundModes

_MOST_BALLS = 128  # Every path is tested against each; beyond these, clusters are small and cheap.
_WEAKEST_CONTRACTION = 0.98  # Around a mode that attracts more slowly, a ball would be tiny.
# A cluster with this many expected points in a sample is assumed to appear in it. That is
# conservative: to keep its own mode, a hidden cluster must overcome the slope of its neighbour's
# density and not only its height, which takes three or more times as many points.
_MIN_EXPECTED_SAMPLE_HITS = 4.0
_MARGIN = 1.2  # bandwidths between a ball and the nearest sampled point of another cluster
_NO_GROUP = -2  # marks padding balls; -1 is taken by unconverged modes


class CaptureBalls(NamedTuple):
    """Balls inside the basins of the densest modes, padded with radius 0 to fill SIMD vectors."""

    centres: Array  # [column, ball]
    radii: Array
    modes: Array

    @classmethod
    def around(cls, found: FoundModes) -> "CaptureBalls":
        best = found.peaks
        best = best[found.contraction[best] < _WEAKEST_CONTRACTION]
        best = best[np.argsort(-found.log_density[best], kind="stable")[:_MOST_BALLS]]
        padded = np.resize(best, -(-len(best) // paths.WIDE) * paths.WIDE)
        radii = found.ball_radii[padded]
        radii[len(best) :] = 0
        return cls(found.positions[padded].T.copy(), radii, padded.astype(np.int32))

    def look_up(self, positions: Array, threads: int = 1) -> Array:
        """The mode in whose ball each position lies, or -1."""
        modes = np.empty(len(positions), np.int32)
        run(
            lambda c: paths.capture(positions[c], self.centres, self.radii, self.modes, modes[c]),
            chunks(len(positions), 8192),
            threads,
        )
        return modes


class Labelled(NamedTuple):
    positions: Array
    modes: Array


def widened(
    found: FoundModes, sample: Labelled, waypoints: list[Labelled], weight_ratio: float
) -> FoundModes:
    """Grow the balls as far as a random sample of the points, with their modes, shows to be safe.

    A ball stays well short of any other cluster in the sample, and of that cluster's paths. In many
    columns all points lie far from the ridge between two modes, so only the ``waypoints`` show how
    near the saddle is.

    A cluster that the sample has missed cannot lie in the ball either: to keep a mode of its own it
    would have to outweigh this cluster's density there, and would then have been too large to miss.
    ``weight_ratio`` is the heaviest point's weight over the mean.
    """
    balls, groups = CaptureBalls.around(found), found.groups
    ball_groups = np.where(balls.radii > 0, groups[balls.modes], _NO_GROUP)
    wanted = ball_groups.astype(float)
    to_others = np.full(len(wanted), np.inf)  # the least squared distance of another cluster

    def survey(positions: Array, modes: Array) -> tuple[Array, Array]:
        """Each ball's own positions' number and squared distances. It lowers ``to_others``."""
        counts, squares = np.zeros((2, len(wanted)))
        paths.survey(positions, groups[modes], balls.centres, wanted, counts, squares, to_others)
        return counts, squares

    for passed in Labelled(found.positions, np.arange(len(found))), *waypoints:
        survey(*passed)
    members, member_squares = survey(*sample)
    members = np.maximum(members, 1)
    # By Jensen's inequality the density at a distance r is about members·exp(-(r² + variance)/2).
    max_radius_square = (
        2 * np.log(members / (_MIN_EXPECTED_SAMPLE_HITS * weight_ratio)) - member_squares / members
    )
    to_other_cluster = np.sqrt(to_others)
    # The border lies about halfway, but nearer to a mode that attracts weakly.
    own_share = np.minimum(1 - found.contraction[balls.modes], 0.5)
    clear = np.maximum(own_share * to_other_cluster, to_other_cluster - _MARGIN)
    radii = np.minimum(np.sqrt(np.maximum(max_radius_square, 0)), clear)
    group_radii, real = np.zeros(len(found)), ball_groups >= 0
    group_radii[ball_groups[real]] = radii[real]
    return replace(found, grown_radii=np.where(groups >= 0, group_radii[groups], 0))
