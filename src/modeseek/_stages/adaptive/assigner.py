"""How new points get their clusters in an adaptive fit."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..._support.neighbour_search import NeighbourIndex, Neighbours, build_index
from ..._types import Array, State
from ..mode_set import BACKGROUND, ModeAssigner, ModeSet
from ..settings import Settings
from ..transform import Transform
from . import membership
from .basins import log_bandwidths
from .distinct import FARTHEST
from .hierarchy import Hierarchy
from .seek import ModeTree


@dataclass(frozen=True, eq=False)
class AdaptiveAssigner(ModeAssigner):
    """A new point joins the cluster that its neighbours vote for. Modes are the tree's leaves."""

    points: Array
    point_leaves: Array
    n_neighbors: int
    hierarchy: Hierarchy
    n_clusters: int
    typical: membership.Typical
    noise: bool
    threads: int
    built: NeighbourIndex | None = None  # Without one, the first query builds the index.
    kind = "adaptive"

    @classmethod
    def of(
        cls, tree: ModeTree, n_clusters: int | None, noise: bool, threads: int
    ) -> "AdaptiveAssigner":
        n_clusters = n_clusters or tree.hierarchy.n_chosen
        logs, index = log_bandwidths(tree.neighbours.distances), tree.search
        typical = membership.typical_bandwidths(
            logs, tree.leaves, _clusters(tree.hierarchy, n_clusters)
        )
        point_leaves = np.empty_like(tree.leaves)
        point_leaves[index.order] = tree.leaves
        k = tree.neighbours.indices.shape[1]
        return cls(
            index.points,
            point_leaves,
            k,
            tree.hierarchy,
            n_clusters,
            typical,
            noise,
            threads,
            index,
        )

    @cached_property
    def _index(self) -> NeighbourIndex:
        return self.built or build_index(self.points, self.threads)

    @cached_property
    def _leaves(self) -> Array:
        return self.point_leaves[self._index.order]

    @cached_property
    def _leaf_clusters(self) -> Array:
        return _clusters(self.hierarchy, self.n_clusters)

    def membership(self, neighbours: Neighbours, own: Array) -> tuple[Array, Array]:
        """For points of the leaves ``own``: their modes, which may be background, and strengths."""
        strengths = membership.strengths(
            neighbours, own, self._leaves, self._leaf_clusters, self.typical, self.threads
        )
        if not self.noise:
            return own, strengths
        background = log_bandwidths(neighbours.distances) > self.typical.limit[own]
        return np.where(background, np.int32(BACKGROUND), own), np.where(background, 0, strengths)

    def query(self, points: Array) -> tuple[Array, Array]:
        near_enough = np.clip(points, -FARTHEST, FARTHEST)
        neighbours = self._index.query(near_enough, self.n_neighbors, self.threads)
        leaves = membership.leaves_by_vote(neighbours, self._leaves, self._leaf_clusters)
        return self.membership(neighbours, leaves)

    def assign(self, points: Array, modes: ModeSet) -> Array:
        return self.query(points)[0]

    def to_state(self) -> State:
        return {
            "points": self.points,
            "point_leaves": self.point_leaves,
            "n_neighbors": self.n_neighbors,
            "hierarchy": self.hierarchy.to_state(),
            "n_clusters": self.n_clusters,
            "median_log_bandwidths": self.typical.median,
            "background_log_bandwidths": self.typical.limit,
            "noise": self.noise,
        }

    @classmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> Self:
        return cls(
            state["points"],
            state["point_leaves"],
            state["n_neighbors"],
            Hierarchy(**state["hierarchy"]),
            state["n_clusters"],
            membership.Typical(state["median_log_bandwidths"], state["background_log_bandwidths"]),
            state["noise"],
            settings.threads,
        )


def _clusters(hierarchy: Hierarchy, n_clusters: int) -> Array:
    """Each leaf's cluster, numbered from 0."""
    return np.unique(hierarchy.level(n_clusters), return_inverse=True)[1].astype(np.int32)


def assigner_of(modes: ModeSet) -> AdaptiveAssigner:
    assert isinstance(modes.assigner, AdaptiveAssigner)
    return modes.assigner
