"""What every variant of mean shift does once its rows have stopped."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._support.cells import Index, tally, translate
from .._support.neighbours import nearest
from .._support.threads import chunks, run
from .._types import Array, Progress
from .join import best_of_each, components
from .settings import Settings
from .space import Space

# Data this small, in bandwidths, has its mode at its mean, and may be smaller than an engine's
# error.
_SPECK = 0.02


class Clusters(NamedTuple):
    labels: Any
    centers: Array
    sizes: Array
    log_density: Array


class Model(ABC):
    """A fitted clustering. Its methods take the user's coordinates; its hooks take bandwidths."""

    algorithm: str
    n_iter: int
    converged: bool = True
    _kernel: str

    def __init__(self, space: Space, settings: Settings) -> None:
        self.space, self.settings, self._kernel = space, settings, settings.kernel
        # Rows that climbed are remembered: in another batch, one on a border could end elsewhere.
        self._seen, self._seen_ends = Index(room=2), np.empty(0, np.int32)

    @abstractmethod
    def _fit(self, points: Array, weights: Array | None, progress: Progress) -> tuple[Array, ...]:
        """End points, a score for each as its cluster's centre, and each point's end."""

    @abstractmethod
    def _log_density(self, points: Array) -> Array:
        """log Σ w·k over the fitted rows."""

    def _centre_density(self, centres: Array, scores: Array) -> Array:
        return self._log_density(centres)

    @abstractmethod
    def _walk(self, points: Array) -> Iterator[tuple[Array, Array]]:
        """After each step, which points moved and where to."""

    def _shift(self, points: Array) -> Array:
        ends = points.copy()
        for rows, positions in self._walk(points):
            ends[rows] = positions
        return ends

    def _look_up(self, points: Array) -> Array:
        """The end that each point is known to have, or -1."""
        return self._seen.look_up(points, self._seen_ends)

    def _ends_of(self, points: Array) -> Array:
        """For points that are not known, the fitted end that each belongs to."""
        return self._nearest_end(self._shift(points))

    def _nearest_end(self, positions: Array) -> Array:
        return self._used[nearest(self._ends[self._used], positions)]

    def fit(self, rows: Array, weights: Array | None, progress: Progress) -> Clusters:
        threads = self.settings.threads
        points = self.space.enter(rows, threads)
        idle = None if weights is None or weights.all() else weights == 0
        if weights is not None and idle is not None:
            points, bystanders, weights = points[~idle], points[idle], weights[~idle]
        self._ends, scores, ends = self._fit(points, weights, progress)
        if (
            np.abs(points[:: max(1, len(points) // 64)]).max() < _SPECK
            and np.abs(points).max() < _SPECK
        ):
            self._ends = np.tile(np.average(points, axis=0, weights=weights), (len(scores), 1))
        clusters = self._name(scores, tally(ends, weights, len(scores), threads), weights is None)
        labels = translate(ends, self._end_labels, threads)
        if idle is not None:
            counted, labels = labels, np.empty(len(rows), np.intp)
            labels[~idle], labels[idle] = counted, self._predict(bystanders, remember=True)
        progress(1.0)
        return Clusters(labels, *clusters)

    def _name(self, scores: Array, weight: Array, counts: bool) -> tuple[Array, Array, Array]:
        """Join the ends, and number the clusters from the largest down, ties by coordinates."""
        used = self._used = np.flatnonzero(weight)
        groups = components(self._ends[used])
        sizes, best = np.bincount(groups, weight[used]), used[best_of_each(groups, scores[used])]
        centers = self.space.leave(self._ends[best])
        # Rounded, so that what is a tie but for rounding is a tie.
        coordinates = np.round(centers[:, :16] / np.ravel(self.space.extent)[:16], 3)
        order = np.lexsort([*coordinates.T[::-1], -np.round(np.log(sizes), 10)])
        if self.settings.min_cluster_size != 1:  # Weights may be fractions, and 1 keeps them all.
            order = order[sizes[order] >= self.settings.min_cluster_size * (1 - 1e-12)]
        numbers = np.full(len(sizes), -1)
        numbers[order] = np.arange(len(order))
        self._end_labels = np.full(len(scores), -1, np.intp)
        self._end_labels[used] = numbers[groups]
        density = self._centre_density(self._ends[best], scores[best])[order]
        density -= math.log(sizes.sum()) + self.space.log_volume(self._kernel)
        return centers[order], sizes[order].astype(np.intp if counts else float), density

    def predict(self, rows: Array) -> Array:
        return self._predict(self.space.enter(rows, self.settings.threads))

    def _predict(self, points: Array, remember: bool = False) -> Array:
        ends = self._find_ends(points, remember)
        return translate(ends, np.array(self._end_labels), self.settings.threads)

    def _find_ends(self, points: Array, remember: bool = False) -> Array:
        if not len(points):
            return np.empty(0, np.int32)
        threads, size = self.settings.threads, 1 << 18
        size = max(size, len(points) // threads)
        parts = run(
            lambda c: self._look_up(points[c]), chunks(len(points), min(size, 1 << 23)), threads
        )
        ends = np.concatenate(parts) if len(parts) > 1 else parts[0]
        if len(rows := np.flatnonzero(ends < 0)):
            unknown = points.take(rows, axis=0)
            ids, first = Index().add(unknown)
            distinct = unknown.take(first, axis=0)
            found = self._ends_of(distinct).astype(np.int32)
            ends[rows] = found.take(ids)
            if remember:
                self._seen.add(distinct)
                self._seen_ends = np.concatenate([self._seen_ends, found])
        return ends

    def log_density(self, rows: Array) -> Array:
        """Up to a constant."""
        return self._log_density(self.space.enter(rows))

    def shift(self, rows: Array) -> Array:
        return self.space.leave(self._shift(self.space.enter(rows, self.settings.threads)))

    def trajectories(self, rows: Array) -> list[Array]:
        points = self.space.enter(rows)
        moves = [(np.arange(len(points)), points), *((r, p.copy()) for r, p in self._walk(points))]
        owners, positions = map(np.concatenate, zip(*moves, strict=True))
        ordered = self.space.leave(positions[np.argsort(owners, kind="stable")])
        return np.split(ordered, np.cumsum(np.bincount(owners))[:-1])
