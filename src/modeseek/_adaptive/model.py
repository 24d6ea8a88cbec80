"""What is kept of an adaptive fit, to answer for new rows and at other levels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from .._core.clustering import Clustering
from .._core.dataset import BACKGROUND, labels_of_modes
from .._core.findings import Finding, Severity
from .._core.remembered import RememberedRows
from .._core.transform import Transform
from .._spatial.neighbour_search import Neighbours
from .._support.arrays import writable
from .._support.tallies import best_of_each
from .._support.threads import chunks, thread_count
from .._types import Array, State
from .affinity import SAMPLE as AFFINITY_SAMPLE, Affinity
from .density import log_bandwidths
from .embedding import picture
from .graph import intrinsic_dimension
from .hierarchy import Hierarchy
from .levels import notable_levels
from .membership import Typical, Voters
from .spaces import SPACES
from .spaces.base import Rows, Space
from .spaces.dense import DenseRows
from .stored import up_to_date

_ROWS_AT_A_TIME = 4096
_FEW_DIMENSIONS = 3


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
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class AdaptiveModel:
    """Its methods take the user's rows. ``n_clusters`` names a level; by default, the fit's."""

    space: Space
    point_leaves: Array
    piles: Array  # the points that are a cluster by their weight
    n_neighbors: int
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
    def transform(self) -> Transform:
        if not isinstance(self.space, DenseRows):
            raise ValueError("the model was fitted to sparse rows or a graph, and takes no table")
        return self.space.transform

    @cached_property
    def voters(self) -> Voters:
        weights = np.ones(len(self.point_leaves), np.float32)
        weights[self.piles] = self.n_neighbors
        return Voters(self.point_leaves, weights)

    def level(self, n_clusters: int | None = None) -> Level:
        groups = self.hierarchy.clusters(n_clusters or self.n_clusters)
        positions, log_density, weights = self.modes
        sizes = np.bincount(groups, weights).astype(weights.dtype)
        peaks = best_of_each(groups, np.where(weights > 0, log_density, np.finfo(float).min))
        kept = self.space.largest_first(sizes, positions[peaks])[: np.count_nonzero(sizes)]
        labels = np.full(len(sizes), -1, np.intp)
        labels[kept] = np.arange(len(kept))
        return Level(labels[groups], peaks[kept], sizes[kept], _too_few(len(kept), n_clusters))

    def stability(self, level: Level, n_clusters: int | None = None) -> Array:
        nodes = self.hierarchy.level(n_clusters or self.n_clusters)[level.peaks]
        return np.maximum(self.hierarchy.stability[nodes], 0)

    def levels(self) -> Array:
        return notable_levels(
            self.hierarchy,
            self.modes.weights + 1e-100,
            self.modes.positions,
            self.hierarchy.n_chosen,
        )

    def leaves(self, rows: Rows, n_clusters: int | None = None) -> Array:
        """Each row's leaf, which may be background. A fitted row has the one that it had."""
        keys = self.space.keys(rows, self.threads)
        if keys is None:
            return self.query(rows, n_clusters)[0]
        leaves = self.remembered.look_up_keys(keys)
        if len(unknown := np.flatnonzero(leaves == -1)):
            leaves[unknown] = self.query(rows[unknown], n_clusters)[0]
        return leaves

    def predict(self, rows: Rows, n_clusters: int | None = None) -> Array:
        labels = self.level(n_clusters).leaf_labels
        return labels_of_modes(self.leaves(rows, n_clusters), labels, self.threads)

    def shares(self, rows: Rows, n_clusters: int | None = None) -> Array:
        """Each row's share in each cluster, which is largest in the predicted one."""
        level, labels = self.level(n_clusters), self.predict(rows, n_clusters)
        neighbours = self.space.nearest(rows, self.n_neighbors, self.threads)
        tallies, every_row = self._tallies(neighbours, level), np.arange(len(labels))
        own_votes = self.voters.votes(neighbours.indices) * np.isfinite(neighbours.distances)
        members = every_row[labels >= 0], labels[labels >= 0]
        tallies[members] += own_votes.max(axis=1)[labels >= 0]
        tallies[~tallies.any(axis=1)] = 1
        shares = _normalised(tallies)
        space = self.space
        if isinstance(space, DenseRows) and (affinity := self._affinity(space, n_clusters)):
            for some in chunks(len(shares), _ROWS_AT_A_TIME):
                shares[some] += affinity.shares(space.as_points(rows[some]))
        # The fit labelled a row by the whole graph, which on a border its neighbours may outvote.
        own, shares[members] = shares[members], 0
        shares[members] = np.maximum(own, 1.001 * shares[members[0]].max(axis=1, initial=0))
        return _normalised(shares)

    def clustering(self, n_clusters: int | None) -> "Clustering[AdaptiveModel]":
        """A level of a model of dense rows, without their labels."""
        level = self.level(n_clusters)
        centers = self.transform.inverse_transform(self.modes.positions[level.peaks])
        found = Clustering(None, centers, level.sizes, level.peaks, self, level.findings)
        return replace(found, stability=self.stability(level))

    def _tallies(self, neighbours: Neighbours, level: Level) -> Array:
        """[row, cluster]: the neighbours' votes."""
        indices, distances = neighbours
        votes = self.voters.votes(indices) * np.isfinite(distances)
        tallies = np.zeros((len(votes), len(level.sizes) + 1))  # The last is for background.
        voted_for = level.leaf_labels[self.point_leaves[indices]]
        np.add.at(tallies, (np.arange(len(votes))[:, None], voted_for), votes)
        return tallies[:, :-1]

    @cached_property
    def _affinities(self) -> dict[int | None, Affinity | None]:
        return {}

    def _affinity(self, space: DenseRows, n_clusters: int | None) -> Affinity | None:
        if n_clusters not in self._affinities:
            self._affinities[n_clusters] = self._fit_affinity(space, self.level(n_clusters))
        return self._affinities[n_clusters]

    def _fit_affinity(self, space: DenseRows, level: Level) -> Affinity | None:
        """None in few dimensions, where a cluster may have any shape and its mean says little."""
        if len(level.sizes) < 2:
            return None
        neighbours = space.first_neighbours(AFFINITY_SAMPLE, self.n_neighbors, self.threads)
        n_columns = space.points.shape[1]
        dimension = intrinsic_dimension(neighbours.distances, n_columns)
        if n_columns <= _FEW_DIMENSIONS or dimension < _FEW_DIMENSIONS:
            return None
        labels, votes = level.leaf_labels[self.point_leaves], self._tallies(neighbours, level)
        return Affinity.fit(space.points, labels, votes, space.transform.metric.is_spherical)

    def strengths(self, rows: Rows, labels: Array, n_clusters: int | None = None) -> Array:
        """Of membership, for rows that ``predict`` gave these labels."""
        return np.where(labels < 0, 0, self.query(rows, n_clusters)[1])

    def query(self, rows: Rows, n_clusters: int | None = None) -> tuple[Array, Array]:
        """By the neighbours' vote: each row's leaf, and its strength of membership."""
        neighbours = self.space.nearest(rows, self.n_neighbors, self.threads)
        clusters = self.hierarchy.clusters(n_clusters or self.n_clusters)
        own = self.voters.leaves_by_vote(neighbours.indices, clusters)
        return self.membership(neighbours, own, self.voters, clusters)

    def membership(
        self, neighbours: Neighbours, own: Array, voters: Voters, leaf_clusters: Array
    ) -> tuple[Array, Array]:
        """The same, for points of the leaves ``own``.

        The strength is their cluster's share of the votes, times its median bandwidth over theirs,
        if theirs is wider.
        """
        logs = log_bandwidths(neighbours.distances)
        shares = voters.agreement(neighbours.indices, own, leaf_clusters, self.threads)
        strengths = shares * np.exp(-np.maximum(logs - self.typical.median[own], 0))
        background = logs > self.typical.limit[own] if self.noise else np.isinf(logs)
        return np.where(background, np.int32(BACKGROUND), own), np.where(background, 0, strengths)

    def embed(self, seed: int) -> Array:
        """Two coordinates for each point."""
        if len(self.point_leaves) < 3:
            return np.eye(len(self.point_leaves), 2)
        neighbours = self.space.own_neighbours(self.n_neighbors, self.threads)
        return picture(self.space.coordinates(), neighbours, self.point_leaves, seed, self.threads)

    def __reduce__(self) -> tuple[object, ...]:
        """Dask sends only the state, and each worker builds its own index."""
        return _restored, (self.to_state(),)

    def with_jobs(self, n_jobs: int | None) -> Self:
        return replace(self, n_jobs=n_jobs)

    def to_state(self) -> State:
        return {
            "kind": self.space.kind,
            "space": self.space.to_state(),
            "point_leaves": self.point_leaves,
            "piles": self.piles,
            "n_neighbors": self.n_neighbors,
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
        state = up_to_date(state)
        return cls(
            SPACES[state["kind"]].from_state(state["space"]),
            state["point_leaves"],
            state["piles"],
            state["n_neighbors"],
            RememberedRows(**state["remembered"]),
            Modes(**state["modes"]),
            Hierarchy(**state["hierarchy"]),
            state["n_clusters"],
            Typical(**state["typical"]),
            state["noise"],
            state["n_jobs"],
        )


def _normalised(rows: Array) -> Array:
    return rows / rows.sum(axis=1, keepdims=True)


def _restored(state: State) -> AdaptiveModel:
    return AdaptiveModel.from_state(writable(state))


def _too_few(found: int, wanted: int | None) -> tuple[Finding, ...]:
    if found >= (wanted or 0):
        return ()
    message = f"The data has only {found} of the {wanted} clusters that were asked for."
    advice = "A lower `n_neighbors` or `min_cluster_size` gives more modes."
    return (Finding(message, Severity.CLUSTERS, "n_neighbors", advice),)
