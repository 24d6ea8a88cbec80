"""The options of a fit, checked."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from .._core.transform import Transform
from .._kernels import GAUSSIAN, KERNELS, SHORTCUTS, Kernel, kernel_named
from .._metrics import EUCLIDEAN, Metric, metric_named
from .._support import checks
from .._support.arrays import without_zero_weights
from .._support.devices import OWN_LOOPS, check_device
from .._support.threads import thread_count
from .._types import Array, State
from ..engines._choose import check_algorithm, config_from_state, config_to_state
from ..engines._contract import EngineConfig, Problem

_ROUNDING = 1e-9  # the smallest tolerance, since rounding keeps steps from reaching zero
_CHECKS: dict[str, Callable[[str, Any], Any]] = {
    "kernel": lambda name, value: KERNELS[checks.choice(name, value, KERNELS)],
    "metric": lambda _, value: metric_named(value),
    "algorithm": lambda _, value: check_algorithm(value),
    "accuracy": partial(checks.positive, below=1),
    "blurring": checks.flag,
    "step_size": partial(checks.positive, below=2),
    "min_cluster_size": checks.positive,
    "min_density": partial(checks.positive, or_zero=True),
    "tol": lambda name, value: max(checks.positive(name, value, or_zero=True), _ROUNDING),
    "max_iter": checks.whole,
    "n_jobs": lambda _, value: checks.jobs(value),
    "device": lambda _, value: check_device(value),
    "random_state": lambda _, value: checks.seed(value),
}


@dataclass(frozen=True)
class Settings:
    kernel: Kernel = GAUSSIAN
    metric: Metric = EUCLIDEAN
    algorithm: EngineConfig | None = None
    accuracy: float = 0.01
    blurring: bool = False
    step_size: float = 1.0
    min_cluster_size: float = 1
    min_density: float = 0.0
    tol: float = 1e-3
    max_iter: int = 1000
    n_jobs: int | None = None
    device: str = OWN_LOOPS
    random_state: int = 0
    shortcuts: frozenset[str] = SHORTCUTS  # those that are on; only tests change it

    @classmethod
    def checked(cls, **parameters: object) -> "Settings":
        """From public parameters. Those that are no settings, such as ``verbose``, are left."""
        given = parameters.keys() & _CHECKS.keys()
        return cls(**{name: _CHECKS[name](name, parameters[name]) for name in sorted(given)})

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    def stall_length(self, points: Array) -> float:
        """The step length below which a path stops.

        With a flat window a short step does not imply convergence, but the fixed point is reached
        in finitely many steps, so only a step of rounding size counts.
        """
        if self.kernel.differentiable:
            return self.tol
        return _ROUNDING + 1e-15 * float(np.abs(points).max(initial=0))

    def uses(self, shortcut: str) -> bool:
        return shortcut in self.shortcuts and shortcut in self.kernel.shortcuts

    def problem(
        self, transform: Transform, points: Array, weights: Array | None, density_only: bool = False
    ) -> Problem:
        """The engines' view of the points; those without weight are left out."""
        points, weights = without_zero_weights(points, weights)
        return Problem(
            points,
            weights,
            self.kernel,
            self.accuracy,
            self.threads,
            self.random_state,
            density_only,
            transform.origin,
            transform.scale,
            self.device,
        )

    def to_state(self) -> State:
        """The keys are the names of the public parameters."""
        state = {name: value for name, value in vars(self).items() if name != "shortcuts"}
        algorithm = self.algorithm and config_to_state(self.algorithm)
        return {
            **state,
            "kernel": self.kernel.name,
            "metric": self.metric.name,
            "algorithm": algorithm,
        }

    @classmethod
    def from_state(cls, state: State) -> "Settings":
        algorithm = state["algorithm"] and config_from_state(state["algorithm"])
        kernel, metric = kernel_named(state["kernel"]), metric_named(state["metric"])
        return cls(**{**state, "kernel": kernel, "metric": metric, "algorithm": algorithm})
