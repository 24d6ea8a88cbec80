"""The options of a fit, checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support import checks
from .._support.arrays import without_zero_weights
from .._support.devices import OWN_LOOPS, check_device
from .._support.kernels import GAUSSIAN, KERNELS, SHORTCUTS, Kernel, kernel_named
from .._support.threads import thread_count
from .._types import Array, State
from ..engines._choose import check_algorithm, config_from_state, config_to_state
from ..engines._contract import EngineConfig, Problem
from .transform import METRICS, Transform

_ROUNDING = 1e-9  # Steps never come to exactly zero.


@dataclass(frozen=True)
class Settings:
    kernel: Kernel = GAUSSIAN
    metric: str = "euclidean"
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
    def checked(cls, **given: Any) -> "Settings":
        """From public parameters; other keys are ignored."""
        rules: dict[str, Callable[[str, Any], Any]] = {
            "kernel": lambda name, value: KERNELS[checks.choice(name, value, KERNELS)],
            "metric": lambda name, value: checks.choice(name, value, METRICS),
            "algorithm": lambda name, value: check_algorithm(value),
            "accuracy": lambda name, value: checks.positive(name, value, below=1),
            "blurring": checks.flag,
            "step_size": lambda name, value: checks.positive(name, value, below=2),
            "min_cluster_size": checks.positive,
            "min_density": lambda name, value: checks.positive(name, value, or_zero=True),
            "tol": lambda name, value: max(checks.positive(name, value, or_zero=True), _ROUNDING),
            "max_iter": checks.whole,
            "n_jobs": lambda name, value: checks.jobs(value),
            "device": lambda name, value: check_device(value),
            "random_state": lambda name, value: checks.seed(value),
        }
        return cls(**{name: rules[name](name, v) for name, v in given.items() if name in rules})

    @property
    def threads(self) -> int:
        return thread_count(self.n_jobs)

    def stall_length(self, points: Array) -> float:
        """A shorter step ends a path. A flat window reaches its fixed point in a finite number of
        steps, and a short one is no sign of it, so there only rounding counts as a stop."""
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
            points, weights, self.kernel, self.accuracy, self.threads, self.random_state,
            density_only, transform.origin, transform.scale, self.device,
        )  # fmt: skip

    def to_state(self) -> State:
        """Under the names of the public parameters."""
        state = {name: value for name, value in vars(self).items() if name != "shortcuts"}
        algorithm = self.algorithm and config_to_state(self.algorithm)
        return {**state, "kernel": self.kernel.name, "algorithm": algorithm}

    @classmethod
    def from_state(cls, state: State) -> "Settings":
        algorithm = state["algorithm"] and config_from_state(state["algorithm"])
        return cls(**{**state, "kernel": kernel_named(state["kernel"]), "algorithm": algorithm})
