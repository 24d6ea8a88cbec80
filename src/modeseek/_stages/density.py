"""A fitted kernel density estimate."""

import math
from dataclasses import dataclass

import numpy as np

from .._support.kernels import radial
from .._types import Array, State
from ..engines._choose import choose
from .dataset import Dataset
from .operator import MeanShiftOperator
from .settings import Settings
from .transform import Transform


@dataclass(frozen=True, eq=False)
class Density:
    """Its methods take and give the user's coordinates."""

    transform: Transform
    settings: Settings  # whose accuracy is the allowed relative error of the density
    operator: MeanShiftOperator

    @classmethod
    def of(cls, data: Dataset, bandwidth: float | Array, settings: Settings) -> "Density":
        transform = Transform.around(data, bandwidth, settings.metric, settings.kernel)
        points = transform.transform(data.rows, settings.threads)
        problem = settings.problem(transform, points, data.weights, density_only=True)
        config = choose(settings.algorithm, problem, len(points)).config
        return cls(transform, settings, MeanShiftOperator(problem, config, transform.radius))

    def log_density(self, rows: Array) -> Array:
        sums = self.operator.sums(self.transform.transform(rows, self.settings.threads))
        log_total = math.log(self.operator.problem.total)
        return sums.log_density - log_total - self.transform.log_integral(self.settings.kernel)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        problem = self.operator.problem
        chances = None if problem.weights is None else problem.weights / problem.total
        centres = problem.points[rng.choice(len(problem.points), count, p=chances)]
        draws = self.transform.scatter(centres, radial(problem.kernel), rng)
        return self.transform.inverse_transform(draws)

    def to_state(self) -> State:
        return {
            "transform": self.transform.to_state(),
            "settings": self.settings.to_state(),
            "operator": self.operator.to_state(),
        }

    @classmethod
    def from_state(cls, state: State) -> "Density":
        transform = Transform.from_state(state["transform"])
        settings = Settings.from_state(state["settings"])
        operator = MeanShiftOperator.from_state(state["operator"], transform, settings, True)
        return cls(transform, settings, operator)
