"""Candidates from the sample: Gaussian mixtures, which need no gap between the clusters."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._support.arrays import product, with_length
from ..._types import Array
from ..graph import Graph
from ..sample import Sample
from .base import Candidate

_ROWS_PER_MEAN = 12  # A seed with fewer in each cluster is not rounded.
COVARIANCE_AXES = 8  # A cluster's own covariance is along so many principal axes.
_COUNTS = (2, 3, 4, 5, 6, 8, 11, 15)  # of k-means
_MOST_WITH_OWN_COVARIANCE = 6
_HARD_STEPS, _SOFT_STEPS = 5, 15
_FLAT_COUNTS, _PURSUIT_STEPS = (2, 3, 4, 6), 3


class Classifier(NamedTuple):
    """A row goes to the cluster with the highest score: a weighted sum of its terms."""

    terms: Callable[[Array], Array]
    weights: Array  # [term, cluster]

    def labels(self, places: Array) -> Array:
        return product(self.terms(places), self.weights).argmax(axis=1).astype(np.int32)


@functools.cache
def _pairs(count: int) -> tuple[Array, ...]:
    return np.triu_indices(count)


def linear_terms(places: Array) -> Array:
    return np.column_stack([np.ones(len(places), places.dtype), places])


def quadratic_terms(places: Array) -> Array:
    """The products of every two of 1 and the first coordinates."""
    terms = linear_terms(places[:, :COVARIANCE_AXES]).astype(float)
    first, second = _pairs(terms.shape[1])
    return terms[:, first] * terms[:, second]


def moments(sums: Array) -> tuple[Array, Array, Array]:
    """Each cluster's size, mean and scatter matrix, from its sums of the quadratic terms."""
    side = int(np.sqrt(2 * sums.shape[1]))
    first, second = _pairs(side)
    square = np.empty((len(sums), side, side))
    square[:, first, second] = square[:, second, first] = sums
    sizes = sums[:, 0] + 1e-9
    means = square[:, 0, 1:] / sizes[:, None]
    return sizes, means, square[:, 1:, 1:] - square[:, 0, 1:, None] * means[:, None]


class Mixtures:
    def __init__(self, graph: Graph, sample: Sample, peaks: Array) -> None:
        self._graph, self._sample, self._cell_places = graph, sample, sample.places_of(graph, peaks)
        self._terms = linear_terms(sample.places)
        self._scatter = product(sample.places.T, sample.places).astype(float)

    def _candidate(self, rule: Classifier, labels: Array, level: float = 0.0) -> Candidate:
        def of_nodes() -> Array:
            return self._sample.places_of(self._graph, np.arange(len(self._graph)), rule.labels)

        count = rule.weights.shape[1]
        return Candidate(rule.labels(self._cell_places), labels, count, of_nodes, level)

    def _lloyd(self, labels: Array, pooled: bool) -> tuple[Classifier, Array]:
        """Rows go to the nearest mean, by plain distances or under the pooled covariance."""
        n_rows, n_axes = self._sample.places.shape
        for _ in range(_HARD_STEPS):
            members = labels == np.flatnonzero(np.bincount(labels))[:, None]
            sums = product(members.astype(np.float32), self._terms).astype(float)
            sizes, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
            slopes, priors = means.T, 0.0
            if pooled:
                within = (self._scatter - means.T @ sums[:, 1:]) / n_rows
                ridge = (0.02 + 2 * n_axes / n_rows) * max(np.trace(within), 1e-6) / n_axes
                slopes = np.linalg.solve(within + ridge * np.eye(n_axes), slopes)
                priors = np.log(sizes)
            weights = np.vstack([priors - 0.5 * (means.T * slopes).sum(axis=0), slopes])
            weights, before = weights.astype(np.float32), labels
            labels = product(self._terms, weights).argmax(axis=1)
            if np.array_equal(labels, before):
                break
        return Classifier(linear_terms, weights), labels

    def rounded(self, seeds: list[Candidate]) -> list[Candidate]:
        """The seeds under their pooled covariance, which is a learned bandwidth matrix."""
        found: list[Candidate] = []
        for seed in reversed(seeds):
            last = found[-1].n_clusters if found else 1
            if 1.3 * last <= seed.n_clusters <= max(len(self._terms) // _ROWS_PER_MEAN, 8):
                found.append(self._candidate(*self._lloyd(seed.of_sample, True), seed.level))
        return found[::-1]

    def k_means(self) -> list[Candidate]:
        """Each count starts from the one before, with its widest clusters halved."""
        places, found = self._sample.places, []
        labels = np.zeros(len(places), np.intp)
        for count in (count for count in _COUNTS if count <= len(places) // 2):
            rule, labels = self._lloyd(_with_halves(places, labels, count), False)
            found.append(self._candidate(rule, labels))
        return found[::-1]

    def along_flat_axes(self) -> list[Candidate]:
        """Seeds from the flattest directions, which see past long or idle axes."""
        flattest, found = _flattest_components(self._sample), []
        labels = np.zeros(len(flattest), np.intp)
        for count in (count for count in _FLAT_COUNTS if count <= len(flattest) // 8):
            labels = _with_halves(flattest, labels, count)
            for _ in range(_HARD_STEPS):
                sizes = np.maximum(np.bincount(labels), 1e-9)
                means = np.array([np.bincount(labels, axis) for axis in flattest.T]) / sizes
                labels = (flattest @ means - np.square(means).sum(axis=0) / 2).argmax(axis=1)
            found.append(self._candidate(*self._lloyd(labels, True)))
        return found[::-1]

    def own_covariances(self, seeds: list[Candidate]) -> list[Candidate]:
        """Expectation-maximisation from each seed, all in the same arrays."""
        seeds = [seed for seed in seeds if seed.n_clusters <= _MOST_WITH_OWN_COVARIANCE]
        if not seeds:
            return []
        terms, counts = quadratic_terms(self._sample.places), [seed.n_clusters for seed in seeds]
        by_term, starts = terms.T.copy(), np.cumsum(counts) - counts
        shares = np.vstack([s.of_sample == np.arange(s.n_clusters)[:, None] for s in seeds]) * 1.0
        blocks = [slice(start, start + count) for start, count in zip(starts, counts, strict=True)]
        for _ in range(_SOFT_STEPS):
            weights = _log_gaussians(product(shares.astype(float), terms), starts, counts)
            shares = product(weights, by_term)
            for block in blocks:
                shares[block] -= shares[block].max(axis=0)
            shares = np.exp(shares.clip(-50).astype(np.float32))
            for block in blocks:
                shares[block] /= shares[block].sum(axis=0)
        return [
            self._candidate(
                Classifier(quadratic_terms, weights[block].T), shares[block].argmax(axis=0)
            )
            for block in blocks
        ]


def _flattest_components(sample: Sample) -> Array:
    """By projection pursuit, from the flattest of the columns and the principal axes. Clusters show
    along directions of low kurtosis, and each is scaled by how far below a Gaussian's that is."""
    spreads = sample.places.std(axis=0)
    is_used = spreads >= 1e-4 * spreads[0]
    white = sample.places[:, is_used] / np.maximum(spreads[is_used], 1e-30)
    of_columns = sample.projection.axes[:, is_used] * spreads[is_used]
    starts = np.eye(white.shape[1], dtype=np.float32)
    if len(of_columns) == sample.places.shape[1]:  # With more, the axes do not span the columns.
        starts = np.vstack([starts, with_length(of_columns + np.float32(1e-20), 1)])

    def kurtosis(directions: Array) -> Array:
        return np.square(np.square(product(white, directions.T))).mean(axis=0)

    directions = starts[np.argsort(kurtosis(starts))[: min(3, white.shape[1])]]
    for _ in range(_PURSUIT_STEPS):
        along = product(white, directions.T).clip(-3, 3)
        moved = 3 * directions - product((along * along * along).T, white) / len(white)
        directions = np.linalg.qr(moved.T)[0].T
    return product(white, directions.T) * np.maximum(3 - kurtosis(directions), 0.01) ** 2


def _with_halves(places: Array, labels: Array, count: int) -> Array:
    """The widest cluster is halved until there are so many."""
    labels = labels.copy()
    for new in range(labels.max() + 1, count):
        labels[_widest_half(places, labels)] = new
    return labels


def _widest_half(places: Array, labels: Array) -> Array:
    """The rows on one side of the principal axis of the cluster that scatters the most."""
    members = labels == np.arange(labels.max() + 1)[:, None]
    sums = product(members.astype(np.float32), places)
    squares = np.bincount(labels, np.einsum("nj,nj->n", places, places))
    scatters = squares - np.einsum("cj,cj->c", sums, sums) / np.maximum(members.sum(axis=1), 1)
    rows = np.flatnonzero(members[scatters.argmax()])
    offsets = places[rows] - places[rows].mean(axis=0)
    along = offsets[:, np.einsum("nj,nj->j", offsets, offsets).argmax()]
    for _ in range(3):
        along = np.einsum("nj,j->n", offsets, np.einsum("n,nj->j", along, offsets))
        along /= max(np.abs(along).max(), 1e-30)
    return rows[along * along[0] < 0]


def shrunk_covariances(sizes: Array, scatters: Array, starts: Array, counts: list[int]) -> Array:
    """Each cluster's covariance, drawn towards the pooled one of its partition.

    The clusters of a partition follow each other, from its start.
    """
    n_axes = scatters.shape[1]
    pooled = np.add.reduceat(scatters, starts) / np.add.reduceat(sizes, starts)[:, None, None]
    ridges = 0.01 * np.trace(pooled, axis1=1, axis2=2) / n_axes + 1e-7
    priors = np.repeat(pooled + ridges[:, None, None] * np.eye(n_axes), counts, axis=0)
    strength = n_axes + 0.02 * sizes[:, None, None]
    return (scatters + strength * priors) / (sizes[:, None, None] + strength)


def _log_gaussians(sums: Array, starts: Array, counts: list[int]) -> Array:
    """[cluster, term]: the log of each fitted Gaussian, times its size."""
    sizes, means, scatters = moments(sums)
    covariances = shrunk_covariances(sizes, scatters, starts, counts)
    precisions, side = np.linalg.inv(covariances), means.shape[1] + 1
    slopes = np.einsum("cij,cj->ci", precisions, means)
    form = np.empty((len(sizes), side, side))
    form[:, 1:, 1:], form[:, 0, 1:] = -precisions * (1 - np.eye(side - 1) / 2), slopes
    spread = np.linalg.slogdet(covariances)[1] + np.einsum("ci,ci->c", slopes, means)
    form[:, 0, 0] = np.log(sizes) - spread / 2
    first, second = _pairs(side)
    return form[:, first, second]
