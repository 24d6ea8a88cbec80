"""A fitted kernel density estimate."""

import math
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from .._core.dataset import Dataset
from .._core.transform import Transform
from .._kernels import radial
from .._support.arrays import bounding_box
from .._support.threads import chunks
from .._types import Array, State
from ..engines._choose import choose
from ..engines._lattice import Lattice, LatticeEngine
from .bounds import MOST_IMAGES, Bounds
from .operator import MeanShiftOperator
from .settings import Settings

_GRID_MARGIN = 4.0  # bandwidths
_FEWEST_LATTICE_ROWS = 10_000  # With fewer, direct sums are fast enough.
# On the lattice, a step's error is at least this many times the density's.
# tests/estimators/test_density_tools.py checks the result.
_STEP_ERROR_OVER_DENSITY_ERROR = 10


@dataclass(frozen=True, eq=False)
class Density:
    """A kernel density estimate. Its methods take and return the user's coordinates."""

    transform: Transform
    settings: Settings  # ``accuracy`` is the allowed relative error of the density
    operator: MeanShiftOperator
    bounds: Bounds | None = None
    lattice: LatticeEngine | None = None  # replaces the operator in ``on_grid``

    @classmethod
    def of(
        cls,
        data: Dataset,
        bandwidth: float | Array,
        settings: Settings,
        bounds: Bounds | None = None,
    ) -> "Density":
        transform = Transform.around(data, bandwidth, settings.metric, settings.kernel)
        points = transform.transform(data.rows, settings.threads)
        if bounds and bounds.most_images(transform.scale) > MOST_IMAGES:
            raise ValueError(
                f"these bounds would give a query over {MOST_IMAGES:,} mirror images; bound fewer "
                "columns, or give a bandwidth that is narrower than the bounds"
            )
        problem = settings.problem(transform, points, data.weights, density_only=True)
        config = choose(settings.algorithm, problem, len(points)).config
        return cls(
            transform, settings, MeanShiftOperator(problem, config, transform.radius), bounds
        )

    def on_grid(self, axes: list[Array]) -> Array:
        """The density on a grid. With many rows it uses the lattice, whose error is relative to the
        peak rather than to each value."""
        places = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(axes))
        density = replace(self, lattice=self._lattice(len(places)))
        return np.exp(density.log_density(places)).reshape([len(axis) for axis in axes])

    def _lattice(self, n_queries: int) -> LatticeEngine | None:
        problem = self.operator.problem
        accuracy = min(_STEP_ERROR_OVER_DENSITY_ERROR * problem.accuracy, 0.01)
        problem, config = replace(problem, accuracy=accuracy, density_only=False), Lattice()
        is_worthwhile = len(problem.points) >= _FEWEST_LATTICE_ROWS and not self.settings.algorithm
        if not is_worthwhile or self.transform.radius or config._refusal(problem):
            return None
        plan = config._plan(problem, n_queries, math.inf)
        return cast(LatticeEngine, plan.prepare()) if math.isfinite(plan.cost) else None

    def log_density(self, rows: Array) -> Array:
        logs = self._log_mean_kernel(rows)
        if self.bounds:
            inside = np.flatnonzero(self.bounds.contain(rows))
            bounded = np.full(len(rows), -np.inf)
            most = self.bounds.most_images(self.transform.scale)
            for some in chunks(len(inside), 4_000_000 // most):
                chosen = inside[some]
                bounded[chosen] = self._with_images(self.bounds, rows[chosen], logs[chosen], most)
            logs = bounded
        return logs - self.transform.log_integral(self.settings.kernel)

    def _log_mean_kernel(self, rows: Array) -> Array:
        points = self.transform.transform(rows, self.settings.threads)
        if self.lattice:
            return np.log(np.maximum(self.lattice.mean_kernel(points), 1e-300))
        return self.operator.sums(points).log_density - math.log(self.operator.problem.total)

    def _with_images(self, bounds: Bounds, rows: Array, logs: Array, most_images: int) -> Array:
        # An image at a distance r from the bounds adds at most exp(-r²/2) to the mean kernel.
        negligible = logs + math.log(self.settings.accuracy / (100 * most_images))
        reach = np.minimum(np.sqrt(-2 * negligible), self.settings.kernel.support)
        images, owners = bounds.images(rows, self.transform.scale, reach)
        if len(images):
            np.logaddexp.at(logs, owners, self._log_mean_kernel(images))
        return logs

    def axes(self, shape: tuple[int, ...]) -> list[Array]:
        """Evenly spaced values for each column, covering nearly all of the density's mass."""
        transform = self.transform
        points = self.operator.problem.points
        if not transform.metric.is_spherical and transform.mixing is None:
            points = bounding_box(points)
        rows = transform.inverse_transform(points)
        margin = min(self.settings.kernel.support, _GRID_MARGIN) * transform.extent
        low, high = rows.min(axis=0) - margin, rows.max(axis=0) + margin
        if transform.metric.is_geographic:  # Degrees of longitude are shorter.
            is_latitude = np.arange(2) == transform.metric.latitude
            parallel = max(math.cos(math.radians(np.abs(rows[:, is_latitude]).max())), 1e-6)
            widening = (margin / parallel - margin) * ~is_latitude
            limits = np.where(is_latitude, 90, 180)
            low, high = np.maximum(low - widening, -limits), np.minimum(high + widening, limits)
        if self.bounds:
            low, high = np.maximum(low, self.bounds.low), np.minimum(high, self.bounds.high)
        return [np.linspace(*ends) for ends in zip(low, high, shape, strict=True)]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        problem = self.operator.problem
        chances = None if problem.weights is None else problem.weights / problem.total
        centres = problem.points[rng.choice(len(problem.points), count, p=chances)]
        draws = self.transform.scatter(centres, radial(problem.kernel), rng)
        rows = self.transform.inverse_transform(draws)
        return self.bounds.fold(rows) if self.bounds else rows

    def to_state(self) -> State:
        return {
            "transform": self.transform.to_state(),
            "settings": self.settings.to_state(),
            "operator": self.operator.to_state(),
            "bounds": self.bounds and self.bounds._asdict(),
        }

    @classmethod
    def from_state(cls, state: State) -> "Density":
        transform = Transform.from_state(state["transform"])
        settings = Settings.from_state(state["settings"])
        operator = MeanShiftOperator.from_state(state["operator"], transform, settings, True)
        bounds = state.get("bounds")
        return cls(transform, settings, operator, Bounds(**bounds) if bounds else None)
