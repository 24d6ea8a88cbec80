"""Each cluster's share, its spread, and the row nearest to its centre."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from .._metrics import Metric
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._support.wording import shortened
from .._types import Array
from .model import Model
from .rows import Input

_DESCRIBED = 8  # clusters in the summary


class Centers(NamedTuple):
    """What the distances need of a model, which is too large to send to every worker."""

    values: Array  # in the table's units
    prepared: Array
    scale: Array  # each prepared column's unit in the fit

    @classmethod
    def of(cls, model: Model) -> "Centers":
        return cls(model.centers, model.found.centers, model.found.predictor.transform.scale)


@dataclass(frozen=True)
class Extents:
    """For each cluster, sums over its rows' distances from its centre. Those of files add up.

    Distances are in the file's units: metres for haversine, and radians for cosine.
    """

    n_rows: int
    total_weight: float
    weights: Array
    squares: Array
    farthest: Array
    nearest: Array  # in bandwidths
    exemplars: Array  # the nearest rows, counted from 1; 0 for a cluster without rows

    @classmethod
    def of(cls, given: Input, labels: Array, centers: Centers, threads: int = 1) -> "Extents":
        count = len(centers.values)
        weights = np.ones(len(labels)) if given.weights is None else given.weights
        members = np.flatnonzero((labels >= 0) & (weights > 0))
        distances, scaled = _distances(given, members, labels, centers, threads)
        own, own_weights = labels[members], weights[members]
        farthest, nearest = np.zeros(count), np.full(count, np.inf)
        np.maximum.at(farthest, own, distances)
        np.minimum.at(nearest, own, scaled)
        winners = np.flatnonzero(scaled == nearest[own])[::-1]
        exemplars = np.zeros(count, int)
        exemplars[own[winners]] = np.flatnonzero(given.kept)[members[winners]] + 1
        return cls(
            len(given.kept),
            weights.sum(),
            np.bincount(own, own_weights, count),
            np.bincount(own, own_weights * distances**2, count),
            farthest,
            nearest,
            exemplars,
        )

    def followed_by(self, other: "Extents") -> "Extents":
        return Extents(
            self.n_rows + other.n_rows,
            self.total_weight + other.total_weight,
            self.weights + other.weights,
            self.squares + other.squares,
            np.maximum(self.farthest, other.farthest),
            np.minimum(self.nearest, other.nearest),
            np.where(other.nearest < self.nearest, other.exemplars + self.n_rows, self.exemplars),
        )

    def largest(self, count: int = _DESCRIBED) -> Array:
        """Of the clusters that have rows, from the heaviest on."""
        order = np.argsort(-self.weights, kind="stable")[:count]
        return order[self.weights[order] > 0]

    def columns(self, metric: Metric) -> dict[str, pa.Array]:
        """For the table of centres."""
        empty = self.weights == 0
        spread = np.sqrt(self.squares / np.where(empty, 1, self.weights))
        columns = {
            "share": pa.array(self.weights / (self.total_weight or 1)),
            "spread": pa.array(spread, mask=empty),
            "exemplar_row": pa.array(self.exemplars, mask=empty),
        }
        if metric.is_geographic:
            columns["radius_m"] = pa.array(self.farthest, mask=empty)
        return columns

    def reach(self, cluster: int) -> str:
        """Of a cluster of places."""
        spread = np.sqrt(self.squares[cluster] / self.weights[cluster])
        return f"spread {_length(spread)}, radius {_length(self.farthest[cluster])}"

    def describe(self, model: Model, cluster: int) -> str:
        weight = self.weights[cluster]
        spread = np.sqrt(self.squares[cluster] / weight)
        parts = [f"size {weight:,.10g} ({weight / self.total_weight:.1%})"]
        if model.found.predictor.transform.metric.is_geographic:
            place = "at {:.5f}, {:.5f}".format(*model.found.centers[cluster])
            parts += [place, self.reach(cluster)]
        else:
            parts.append(f"spread {shortened(spread)}")
        return f"Cluster {cluster}: {', '.join(parts)}, exemplar row {self.exemplars[cluster]}"


def _distances(
    given: Input, members: Array, labels: Array, centers: Centers, threads: int
) -> tuple[Array, Array]:
    """From each member to its centre: in the file's units, and in those of the fit."""
    distances, scaled = np.empty((2, len(members)))
    metric = given.roles.metric
    points = metric.embed(centers.values) if len(centers.values) else centers.values

    def measure(some: slice) -> None:
        own, values = labels[members[some]], given.values.take(members[some], axis=0)
        if metric.is_spherical:
            chords = lengths(metric.embed(values.astype(float)) - points.take(own, axis=0))
            scaled[some] = 2 * np.arcsin(np.minimum(chords / 2, 1))
            distances[some] = scaled[some] * metric.radian
        else:
            offsets = given.rows.take(members[some], axis=0) - centers.prepared.take(own, axis=0)
            distances[some] = lengths(values - points.take(own, axis=0))
            scaled[some] = lengths(offsets / centers.scale)

    with np.errstate(over="ignore"):
        run(measure, chunks(len(members), (1 << 17) // given.rows.shape[1]), threads)
    return distances, scaled


def _length(metres: float) -> str:
    return f"{shortened(metres)} m" if metres < 10_000 else f"{shortened(metres / 1000)} km"
