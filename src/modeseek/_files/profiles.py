"""What each cluster is: its share, its spread, an exemplar, and what sets it apart."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from .._io.cell_types import plain
from .._metrics import Metric
from .._stages.clustering import Clustering
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._support.wording import shortened
from .._tables.traits import as_category, sampled_rows
from .._tables.traits import traits as differences
from .._types import Array
from .reading import Input

_DESCRIBED = 8  # clusters in the summary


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
    def of(
        cls, given: Input, labels: Array, centers: Array, scale: Array, threads: int = 1
    ) -> "Extents":
        """``scale`` holds each column's bandwidth."""
        count = len(centers)
        weights = np.ones(len(labels)) if given.weights is None else given.weights
        members = np.flatnonzero((labels >= 0) & (weights > 0))
        distances, scaled = _distances(given, members, labels, centers, scale, threads)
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
            "share": pa.array(self.weights / self.total_weight),
            "spread": pa.array(spread, mask=empty),
            "exemplar_row": pa.array(self.exemplars, mask=empty),
        }
        if metric.is_geographic:
            columns["radius_m"] = pa.array(self.farthest, mask=empty)
        return columns


def _distances(
    given: Input, members: Array, labels: Array, centers: Array, scale: Array, threads: int
) -> tuple[Array, Array]:
    """From each member to its centre: in the file's units, and in those of the bandwidth."""
    distances, scaled = np.empty((2, len(members)))
    metric = given.metric
    if metric.is_spherical and len(centers):
        centers = metric.embed(centers)

    def measure(some: slice) -> None:
        rows = given.rows.take(members[some], axis=0)
        own_centers = centers.take(labels[members[some]], axis=0)
        if not metric.is_spherical:
            offsets = rows - own_centers
            distances[some], scaled[some] = lengths(offsets), lengths(offsets / scale)
        else:
            chords = lengths(metric.embed(rows) - own_centers)
            scaled[some] = 2 * np.arcsin(np.minimum(chords / 2, 1))
            distances[some] = scaled[some] * (metric.radian)

    with np.errstate(over="ignore"):
        parts = chunks(len(members), (1 << 17) // given.rows.shape[1])
        run(measure, parts, threads)
    return distances, scaled


def _length(metres: float) -> str:
    return f"{shortened(metres)} m" if metres < 10_000 else f"{shortened(metres / 1000)} km"


def traits(given: Input, labels: Array, clusters: Array) -> list[list[str]]:
    """What sets each of these clusters apart, in the clustered columns and in categories."""
    picked, table = sampled_rows(*given.rows.shape), given.table
    rows, measured = np.flatnonzero(given.kept)[picked], set(table.measured)
    carried = [j for j in range(len(table.names)) if j not in measured][:30]
    categories = (as_category(table.names[j], plain(table.columns[j]).take(rows)) for j in carried)
    names = [] if given.metric.is_spherical else given.names
    return differences(
        names,
        given.rows[picked, : len(names)],
        list(filter(None, categories)),
        labels[picked],
        clusters,
        None if given.weights is None else given.weights[picked],
    )


def describe(found: Clustering, extents: Extents, metric: Metric, cluster: int) -> str:
    weight = extents.weights[cluster]
    spread = np.sqrt(extents.squares[cluster] / weight)
    parts = [f"size {weight:,.10g} ({weight / extents.total_weight:.1%})"]
    if metric.is_geographic:
        latitude, longitude = found.centers[cluster]
        parts += [
            f"at {latitude:.5f}, {longitude:.5f}",
            f"spread {_length(spread)}",
            f"radius {_length(extents.farthest[cluster])}",
        ]
    else:
        parts.append(f"spread {shortened(spread)}")
    return f"Cluster {cluster}: {', '.join(parts)}, exemplar row {extents.exemplars[cluster]}"
