"""What each cluster is: its share, its spread, an exemplar, and what sets it apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._io import numbers
from .._io.cell_types import as_text, plain
from .._stages.clustering import Clustering
from .._stages.sphere import EARTH_RADIUS, on_sphere
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._types import Array
from .reading import Input

_SAMPLE = 1 << 21  # cells, from which the summary's averages are taken
_DESCRIBED = 8  # clusters in the summary
_MOST_TRAITS = 3
_NOTABLE = 0.3  # standard deviations between a cluster's mean and the other rows'
_MOST_CATEGORIES = 100
_TYPICAL = 0.6  # the share of a cluster that must have a category, to be described by it
_ENRICHED = 0.25  # and by how much that must exceed the other rows' share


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

    def columns(self, metric: str) -> dict[str, Any]:
        """As ``--centers`` has them."""
        empty = self.weights == 0
        spread = np.sqrt(self.squares / np.where(empty, 1, self.weights))
        columns = {
            "share": pa.array(self.weights / self.total_weight),
            "spread": pa.array(spread, mask=empty),
            "exemplar_row": pa.array(self.exemplars, mask=empty),
        }
        if metric == "haversine":
            columns["radius_m"] = pa.array(self.farthest, mask=empty)
        return columns


def _distances(
    given: Input, members: Array, labels: Array, centers: Array, scale: Array, threads: int
) -> tuple[Array, Array]:
    """From each member to its centre: in the file's units, and in those of the bandwidth."""
    distances, scaled = np.empty((2, len(members)))
    metric = given.metric
    if metric != "euclidean" and len(centers):
        centers = on_sphere(centers, metric)

    def measure(some: slice) -> None:
        rows = given.rows.take(members[some], axis=0)
        own_centers = centers.take(labels[members[some]], axis=0)
        if metric == "euclidean":
            offsets = rows - own_centers
            distances[some], scaled[some] = lengths(offsets), lengths(offsets / scale)
        else:
            chords = lengths(on_sphere(rows, metric) - own_centers)
            scaled[some] = 2 * np.arcsin(np.minimum(chords / 2, 1))
            distances[some] = scaled[some] * (EARTH_RADIUS if metric == "haversine" else 1)

    with np.errstate(over="ignore"):
        parts = chunks(len(members), (1 << 17) // given.rows.shape[1])
        run(measure, parts, threads)
    return distances, scaled


def shortened(number: float, scale: float | None = None) -> str:
    """With three digits of the scale, which by default is the number itself."""
    scale = abs(number) if scale is None else scale
    if not 1e-5 < scale < 1e15 or not abs(number) < 1e15:
        return f"{number:.4g}"
    grouping = "," if abs(number) >= 10_000 else ""
    return f"{number:{grouping}.{max(0, 2 - int(np.floor(np.log10(scale))))}f}"


def _length(metres: float) -> str:
    return f"{shortened(metres)} m" if metres < 10_000 else f"{shortened(metres / 1000)} km"


def traits(given: Input, labels: Array, clusters: Array) -> list[list[str]]:
    """For each of some clusters, the columns in which it differs most from the other rows."""
    size = min(100_000, max(2_000, _SAMPLE // given.rows.shape[1]))
    picked = np.arange(len(labels))
    if len(labels) > size:
        picked = np.sort(np.random.default_rng(0).choice(len(labels), size, replace=False))
    rows, labels = given.rows[picked], labels[picked]
    weights = np.ones(len(picked)) if given.weights is None else given.weights[picked]
    categories = _categories(given, np.flatnonzero(given.kept)[picked])
    found: list[list[str]] = []
    with np.errstate(all="ignore"):
        rows = rows - (origin := rows[0])
        total, sums = weights.sum(), np.einsum("n,nj->j", weights, rows)
        deviations = np.sqrt(np.einsum("n,nj->j", weights, (rows - sums / total) ** 2) / total)
        for cluster in clusters:
            members = np.flatnonzero(labels == cluster)
            weight = weights[members].sum()
            own_sums = np.einsum("n,nj->j", weights[members], rows[members])
            means = origin + own_sums / weight, origin + (sums - own_sums) / (total - weight)
            if not 0 < weight < total * (1 - 1e-12):
                found.append([])
                continue
            measured = _measured_traits(given.names, *means, deviations)
            named = _category_traits(categories, members, weights)
            found.append(measured * (given.metric == "euclidean") + named)
    return found


def _measured_traits(names: list[str], means: Array, others: Array, deviations: Array) -> list[str]:
    gaps = np.nan_to_num(np.abs(means - others) / deviations)
    ranked = np.argsort(-gaps, kind="stable")[:_MOST_TRAITS]
    return [
        f"{names[j]} {shortened(means[j], 5 * deviations[j])} "
        f"({'above' if means[j] > others[j] else 'below'} the rest's "
        f"{shortened(others[j], 5 * deviations[j])})"
        for j in ranked
        if gaps[j] >= min(_NOTABLE, gaps.max()) > 0
    ]


def _categories(given: Input, rows: Array) -> list[tuple[str, list[str], Array]]:
    """The name, the values and each row's code, for carried columns of text with few values."""
    table, found = given.table, []
    measured = set(table.measured)
    carried = [j for j in range(len(table.names)) if j not in measured]
    for j in carried[:30]:
        column = plain(table.columns[j])
        if not numbers.is_text(column) and column.type != pa.bool_():
            continue
        cells = pc.fill_null(as_text(column.take(rows)), "")
        values = pc.unique(cells)
        if 1 < len(values) <= min(_MOST_CATEGORIES, len(rows) // 3):
            codes = pc.index_in(cells, values).to_numpy()
            found.append((table.names[j], values.to_pylist(), codes))
    return found


def _category_traits(
    categories: list[tuple[str, list[str], Array]], members: Array, weights: Array
) -> list[str]:
    found = []
    for name, values, codes in categories:
        own = np.bincount(codes[members], weights[members], len(values))
        rest = np.bincount(codes, weights, len(values)) - own
        top = own.argmax()
        share, elsewhere = own[top] / own.sum(), rest[top] / rest.sum()
        if share >= _TYPICAL and share - elsewhere >= _ENRICHED and values[top]:
            found.append((elsewhere - share, f"{name} {values[top][:30]} in {share:.0%}"))
    return [trait for _, trait in sorted(found)[:2]]


def describe(found: Clustering, extents: Extents, metric: str, cluster: int) -> str:
    weight = extents.weights[cluster]
    spread = np.sqrt(extents.squares[cluster] / weight)
    parts = [f"size {weight:,.10g} ({weight / extents.total_weight:.1%})"]
    if metric == "haversine":
        latitude, longitude = found.centers[cluster]
        parts += [
            f"at {latitude:.5f}, {longitude:.5f}",
            f"spread {_length(spread)}",
            f"radius {_length(extents.farthest[cluster])}",
        ]
    else:
        parts.append(f"spread {shortened(spread)}")
    return f"Cluster {cluster}: {', '.join(parts)}, exemplar row {extents.exemplars[cluster]}"
