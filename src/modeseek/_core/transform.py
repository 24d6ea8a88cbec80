"""The map between the user's coordinates and the engines', in which the bandwidth is 1."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._kernels import Kernel, RadialKernel, radial
from .._loops.rows import rescale
from .._metrics import Metric, metric_named
from .._metrics.earth import (
    EARTH_RADIUS,
    flatten,
    local_frame,
    unflatten,
    widest_flat_map,
)
from .._spatial.cell_index import group_by_cell
from .._support import checks
from .._support.arrays import static_n_features, with_length, without_zero_weights
from .._support.threads import chunks, run
from .._support.wording import ParameterError
from .._types import Array, State
from .dataset import Dataset

_PIECE = 15_000  # rows; small enough that temporary arrays reuse memory that is already mapped
_LIMIT = 1e140  # bandwidths; squared distances stay finite


@dataclass(frozen=True, eq=False)
class Transform:
    """The metric's embedding (such as onto the unit sphere), then a shift and a scaling."""

    metric: Metric
    origin: Array
    scale: Array
    radius: float | None  # of the sphere, in bandwidths
    frame: Array | None = None  # north, east and up of the map projection, if one is used
    mixing: Array | None = None  # the Cholesky factor of a bandwidth matrix's correlations

    @classmethod
    def around(
        cls,
        data: Dataset,
        bandwidth: float | Array,
        metric: Metric,
        kernel: Kernel,
        distortion: float = 0.0,
    ) -> "Transform":
        """The transform for this data. Latitudes and longitudes are projected onto a flat map if
        its relative error in lengths is at most ``distortion``."""
        rows = data.rows
        if not metric.is_spherical:
            # The origin is each column's median, over the distinct rows of a sample. It is an
            # actual data value, so that subtracting a large offset is exact.
            counted, _ = without_zero_weights(metric.embed(rows), data.weights)
            sample = np.ascontiguousarray(counted[:: max(1, len(counted) // 100)])
            sample = sample[group_by_cell(sample).first]
            origin = np.partition(sample, len(sample) // 2, axis=0)[len(sample) // 2]
            if np.ndim(bandwidth) == 2:
                scale = np.sqrt(np.diagonal(bandwidth))
                mixing = np.linalg.cholesky(bandwidth / scale / scale[:, None])
                return cls(metric, origin, scale, None, mixing=mixing)
            return cls(metric, origin, np.full(rows.shape[1], bandwidth, float), None)
        if np.ndim(bandwidth):
            raise ParameterError("bandwidth", f"must be one number with metric={metric.name!r}")
        angle = float(bandwidth) / (metric.radian)
        widest = widest_flat_map(distortion, angle)
        if (
            metric.is_geographic
            and widest > 0
            and (frame := local_frame(rows[:, ::-1] if metric.latitude else rows, widest))
            is not None
        ):
            return cls(metric, np.zeros(2), np.full(2, bandwidth, float), None, frame)
        chord = radial(kernel).chord(angle)
        columns = metric.n_coordinates(rows.shape[1])
        return cls(metric, np.zeros(columns), np.full(columns, chord), 1 / chord)

    def transform(
        self, rows: Array, threads: int = 1, name: str = "X", out: Array | None = None
    ) -> Array:
        """Rows in bandwidths. This is also where their values are checked."""
        given = self.metric.embed(rows, name)
        if self.frame is not None:
            given = flatten(given, self.frame)
        given = np.ascontiguousarray(given)  # The loop checks neither that nor its bounds.
        assert given.shape[1] == len(self.scale)
        points = np.empty_like(given) if out is None else out

        def fill(some: slice) -> bool:
            return rescale(
                given[some], static_n_features(given), self.origin, self.scale, _LIMIT, points[some]
            )

        if not all(run(fill, chunks(len(rows), (1 << 19) // rows.shape[1]), threads)):
            checks.finite(name, rows)
            raise ValueError(f"bandwidth is too small: {name} spans over {_LIMIT:g} bandwidths")
        if self.mixing is not None:
            points[:] = np.einsum("ij,nj->ni", np.linalg.inv(self.mixing), points)
        return points

    def stream(self, rows: Array, name: str = "X") -> Iterator[tuple[slice, Array]]:
        """``transform`` in chunks that fit the CPU cache. Each overwrites the one before."""
        buffer = np.empty((min(len(rows), _PIECE), len(self.scale)))
        for some in chunks(len(rows), _PIECE):
            try:
                yield some, self.transform(rows[some], out=buffer[: some.stop - some.start])
            except ValueError:
                # Raise again with the row's index in the whole array.
                self.transform(rows, name=name)
                raise

    def inverse_transform(self, points: Array) -> Array:
        if self.mixing is not None:
            points = np.einsum("ij,nj->ni", self.mixing, points)
        if not self.metric.is_spherical:
            return self.metric.restore(points * self.scale + self.origin)
        return self.metric.restore(
            points if self.frame is None else unflatten(points * self.scale, self.frame)
        )

    @property
    def extent(self) -> Array | float:
        """One bandwidth, in the user's coordinates."""
        if not self.metric.is_geographic:
            return self.scale
        return math.degrees(self.scale[0] / (1 if self.frame is None else EARTH_RADIUS))

    def log_integral(self, kernel: Kernel) -> float:
        """log ∫ k, in the user's units: square metres for haversine, and steradians for cosine."""
        columns = len(self.scale)
        if self.radius is None:
            scales = self.scale if self.mixing is None else self.scale * np.diagonal(self.mixing)
            return kernel.log_integral(columns) + float(np.log(scales).sum())
        logs = self._rings(radial(kernel))[1]
        half = (columns - 1) / 2
        shell = math.log(2) + half * math.log(math.pi) - math.lgamma(half)
        units = (columns - 1) * math.log(self.metric.radian)
        return float(np.logaddexp.reduce(logs)) + shell + units

    def _rings(self, kernel: RadialKernel) -> tuple[Array, Array]:
        """Quadrature on the sphere: angles from a point, and the log kernel mass of each ring."""
        assert self.radius is not None
        columns, count = len(self.scale), 8192
        chord = min(kernel.support, math.sqrt(columns) + 8) / self.radius
        gap = 2 * math.asin(min(chord / 2, 1)) / count
        angles = (np.arange(count) + 0.5) * gap
        logs = kernel.log_profile((2 * self.radius * np.sin(angles / 2)) ** 2)
        return angles, logs + (columns - 2) * np.log(np.sin(angles)) + math.log(gap)

    def scatter(self, centres: Array, kernel: RadialKernel, rng: np.random.Generator) -> Array:
        """One draw from the kernel around each centre."""
        count, offsets = len(centres), rng.normal(size=centres.shape)
        if self.radius is None:
            return centres + kernel.draw(offsets, rng)
        angles, logs = self._rings(kernel)
        chances = np.exp(logs - logs.max())
        angle = rng.choice(angles, (count, 1), p=chances / chances.sum())
        offsets -= centres * (offsets * centres).sum(axis=1, keepdims=True) / self.radius**2
        return centres * np.cos(angle) + with_length(offsets, self.radius) * np.sin(angle)

    def to_state(self) -> State:
        return {
            "metric": self.metric.name,
            "origin": self.origin,
            "scale": self.scale,
            "radius": self.radius,
            "frame": self.frame,
            "mixing": self.mixing,
        }

    @classmethod
    def from_state(cls, state: State) -> "Transform":
        origin, scale, radius, frame = (
            state[key] for key in ("origin", "scale", "radius", "frame")
        )
        return cls(metric_named(state["metric"]), origin, scale, radius, frame, state.get("mixing"))
