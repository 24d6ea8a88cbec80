"""What is kept of an adaptive fit, to answer for new rows and at other levels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .._spatial.neighbour_search import FARTHEST, NeighbourIndex, Neighbours, build_index
from .._stages.clustering import Doubt, largest_first
from .._stages.dataset import labels_of_modes
from .._stages.mode_set import BACKGROUND, RememberedRows
from .._stages.transform import Transform
from .._support.tallies import best_of_each
from .._support.threads import thread_count
from .._types import Array, State
from .density import log_bandwidths
from .graph import by_tasks
from .hierarchy import Hierarchy
from .membership import Typical, by_rank, leaves_by_vote


class Modes(NamedTuple):
    """One for each leaf of the hierarchy."""

    positions: Array
    log_density: Array  # up to a constant
    weights: Array  # of the leaf's rows, less the background; whole numbers without weights


class Level(NamedTuple):
    """The clusters at one level of the hierarchy, from the largest down."""

    leaf_labels: Array  # -1 where a whole cluster is background
    peaks: Array  # each cluster's densest mode
    sizes: Array
    doubts: tuple[Doubt, ...]


@dataclass(frozen=True, eq=False)
class Voters:
    """The fitted points, whose votes give a query its leaf."""

    points: Array
    leaves: Array
    piles: Array  # the points that are a cluster by their weight, and vote for many
    n_neighbors: int
    built: NeighbourIndex | None = None  # Without one, the first query builds the index.

    @cached_property
    def index(self) -> NeighbourIndex:
        return self.built or build_index(self.points)

    @cached_property
    def node_leaves(self) -> Array:
        return self.leaves[self.index.order]

    @cached_property
    def _node_votes(self) -> Array:
        votes = np.ones(len(self.points), np.float32)
        votes[self.piles] = self.n_neighbors
        return votes[self.index.order]

    def nearest(self, points: Array, threads: int) -> Neighbours:
        return self.index.query(np.clip(points, -FARTHEST, FARTHEST), self.n_neighbors, threads)

    def votes(self, indices: Array) -> Array:
        return by_rank(indices.shape[1]) * self._node_votes.take(indices)


@dataclass(frozen=True, eq=False)
class AdaptiveModel:
    """Its methods take the user's coordinates."""

    transform: Transform
    rescaled: bool  # whether each column has a unit of its own
    voters: Voters
    remembered: RememberedRows  # the fitted rows' leaves
    modes: Modes
    hierarchy: Hierarchy
    n_clusters: int
    typical: Typical
    noise: bool
    n_jobs: int | None

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    @property
    def scale(self) -> Array:
        """Each column's divisor."""
        n_columns = self.transform.inverse_transform(self.modes.positions[:1]).shape[1]
        return self.transform.scale.copy() if self.rescaled else np.ones(n_columns)

    def level(self, n_clusters: int | None = None) -> Level:
        """By default, that of the fit."""
        groups = self.hierarchy.clusters(n_clusters or self.n_clusters)
        positions, log_density, weights = self.modes
        sizes = np.bincount(groups, weights).astype(weights.dtype)
        peaks = best_of_each(groups, np.where(weights > 0, log_density, np.finfo(float).min))
        centers = self.transform.inverse_transform(positions[peaks])
        kept = largest_first(sizes, centers, self.transform)[: np.count_nonzero(sizes)]
        labels = np.full(len(sizes), -1, np.intp)
        labels[kept] = np.arange(len(kept))
        return Level(labels[groups], peaks[kept], sizes[kept], _too_few(len(kept), n_clusters))

    def predict(self, rows: Array) -> Array:
        points = self.transform.transform(rows, self.threads)
        leaves = self.remembered.look_up(points)
        if len(unknown := np.flatnonzero(leaves == -1)):
            leaves[unknown] = self.query(points[unknown])[0]
        return labels_of_modes(leaves, self.level().leaf_labels, self.threads)

    def strengths(self, rows: Array, labels: Array) -> Array:
        """Of membership, for rows that ``predict`` gave these labels."""
        return np.where(labels < 0, 0, self.query(self.transform.transform(rows))[1])

    def query(self, points: Array) -> tuple[Array, Array]:
        """Each point's leaf, which may be background, and its strength of membership."""
        neighbours, voters = self.voters.nearest(points, self.threads), self.voters
        clusters = self.hierarchy.clusters(self.n_clusters)
        votes = voters.votes(neighbours.indices)
        return self.membership(
            neighbours, leaves_by_vote(neighbours.indices, votes, voters.node_leaves, clusters)
        )

    def membership(self, neighbours: Neighbours, own: Array) -> tuple[Array, Array]:
        """The same, for points of the leaves ``own``.

        The strength is the share of the votes for their cluster, their own included, times the
        cluster's median bandwidth over theirs, if theirs is wider.
        """
        leaf_clusters = self.hierarchy.clusters(self.n_clusters)
        clusters = leaf_clusters.take(self.voters.node_leaves)
        logs, own_vote = log_bandwidths(neighbours.distances), by_rank(self.voters.n_neighbors)[0]

        def shares(rows: slice) -> Array:
            indices = neighbours.indices[rows]
            votes = self.voters.votes(indices)
            alike = clusters.take(indices) == leaf_clusters[own[rows], None]
            for_own, total = np.einsum("nk,nk->n", alike, votes), np.einsum("nk->n", votes)
            return np.minimum((own_vote + for_own) / (own_vote + total), 1)

        wider = np.maximum(logs - self.typical.median[own], 0)
        strengths = np.concatenate(by_tasks(shares, len(own), self.threads)) * np.exp(-wider)
        if not self.noise:
            return own, strengths
        background = logs > self.typical.limit[own]
        return np.where(background, np.int32(BACKGROUND), own), np.where(background, 0, strengths)

    def with_jobs(self, n_jobs: int | None) -> Self:
        return replace(self, n_jobs=n_jobs)

    def to_state(self) -> State:
        voters = {name: getattr(self.voters, name) for name in _VOTERS_STATE}
        return {
            "transform": self.transform.to_state(),
            "rescaled": self.rescaled,
            "voters": voters,
            "remembered": {"keys": self.remembered.keys, "modes": self.remembered.modes},
            "modes": self.modes._asdict(),
            "hierarchy": self.hierarchy.to_state(),
            "n_clusters": self.n_clusters,
            "typical": self.typical._asdict(),
            "noise": self.noise,
            "n_jobs": self.n_jobs,
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        if "voters" not in state:
            state = _from_version_2(state)
        return cls(
            Transform.from_state(state["transform"]),
            state["rescaled"],
            Voters(**state["voters"]),
            RememberedRows(**state["remembered"]),
            Modes(**state["modes"]),
            Hierarchy(**state["hierarchy"]),
            state["n_clusters"],
            Typical(**state["typical"]),
            state["noise"],
            state["n_jobs"],
        )


_VOTERS_STATE = "points", "leaves", "piles", "n_neighbors"


def _too_few(found: int, wanted: int | None) -> tuple[Doubt, ...]:
    if found >= (wanted or 0):
        return ()
    message = (
        f"The data has only {found} of the {wanted} clusters that were asked for. A lower "
        "n_neighbors or min_cluster_size gives more modes."
    )
    return (Doubt("clusters", message),)


def _from_version_2(state: State) -> State:
    """Format version 2 stored an adaptive model in the form of a fixed-bandwidth one."""
    modes, assigner = state["modes"], state["modes"]["assigner"]
    voters = assigner["points"], assigner["point_leaves"], np.empty(0, int), assigner["n_neighbors"]
    return {
        "transform": state["transform"],
        "rescaled": bool(np.ptp(state["transform"]["scale"])),
        "voters": dict(zip(_VOTERS_STATE, voters, strict=True)),
        "remembered": {
            "keys": modes["remembered_rows"]["keys"],
            "modes": modes["remembered_modes"],
        },
        "modes": {
            "positions": modes["positions"],
            "log_density": modes["scores"],
            "weights": modes["weights"],
        },
        "hierarchy": {name: v for name, v in assigner["hierarchy"].items() if name != "score"},
        "n_clusters": assigner["n_clusters"],
        "typical": {
            "median": assigner["median_log_bandwidths"],
            "limit": assigner["background_log_bandwidths"],
        },
        "noise": assigner["noise"],
        "n_jobs": state["settings"]["n_jobs"],
    }
