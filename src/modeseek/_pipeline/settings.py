"""The driver's options, checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._support import checks
from .._support.threads import thread_count
from .._types import Array
from ..engines._choose import check_algorithm, check_device
from ..engines._contract import Method, Problem
from .space import METRICS, Space

_ROUNDING = 1e-9  # Steps never come to exactly zero.
KERNELS = ("gaussian", "epanechnikov")


@dataclass(frozen=True)
class Settings:
    kernel: str = "gaussian"
    metric: str = "euclidean"
    algorithm: Method | None = None
    accuracy: float = 0.01
    blurring: bool = False
    step_size: float = 1.0
    min_cluster_size: float = 1
    tol: float = 1e-3
    max_iter: int = 1000
    n_jobs: int | None = None
    device: str = "cpu"
    random_state: int = 0

    @classmethod
    def checked(cls, **given: Any) -> "Settings":
        """From public parameters; those that are not the driver's are passed over."""
        rules: dict[str, Callable[[str, Any], Any]] = {
            "kernel": lambda name, value: checks.choice(name, value, KERNELS),
            "metric": lambda name, value: checks.choice(name, value, METRICS),
            "algorithm": lambda name, value: check_algorithm(value),
            "accuracy": lambda name, value: checks.positive(name, value, below=1),
            "blurring": checks.flag,
            "step_size": lambda name, value: checks.positive(name, value, below=2),
            "min_cluster_size": checks.positive,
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

    @property
    def flat(self) -> bool:
        return self.kernel != "gaussian"

    def problem(
        self, space: Space, points: Array, weights: Array | None, density_only: bool = False
    ) -> Problem:
        """The engines' view of the points; those without weight are left out."""
        if weights is not None and not weights.all():
            points, weights = np.compress(weights > 0, points, axis=0), weights[weights > 0]
        return Problem(
            points, weights, self.kernel, self.accuracy, self.threads, self.random_state,
            density_only, space.origin, space.scale, self.device,
        )  # fmt: skip
