"""What every engine is given, and what it gives back. All lengths are in bandwidths."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from .._kernels import GAUSSIAN, Kernel
from .._loops.lattice import Field
from .._spatial.duplicates import collapse, has_many_copies
from .._support.devices import OWN_LOOPS
from .._types import Array

_FLOAT32_WEIGHT_RATIO = 1e8


@dataclass(frozen=True, eq=False)
class Problem:
    points: Array
    weights: Array | None = None  # all positive
    kernel: Kernel = GAUSSIAN
    accuracy: float = 0.01  # allowed error of a step
    threads: int = 1
    seed: int = 0
    density_only: bool = False  # then ``accuracy`` is the density's relative error
    # The user's coordinates are ``origin + bandwidth * points``.
    origin: Array | float = 0.0
    bandwidth: Array | float = 1.0
    device: str = OWN_LOOPS
    labels_all_points: bool = False  # whether it serves to find the mode of each

    @property
    def columns(self) -> int:
        return self.points.shape[1]

    @cached_property
    def total(self) -> float:
        return float(len(self.points) if self.weights is None else self.weights.sum())

    @cached_property
    def weights_suit_float32(self) -> bool:
        """float32 drops kernel values below 1e-24, which a far heavier point could make up for."""
        return (
            self.weights is None or self.weights.max() <= _FLOAT32_WEIGHT_RATIO * self.weights.min()
        )

    def distinct(self) -> "Problem":
        """The same problem with duplicate rows collapsed into weights, if there are many."""
        if not has_many_copies(self.points):
            return self
        points, weights, _ = collapse(self.points, self.weights, self.threads)
        return replace(self, points=points, weights=weights)


class Sums(NamedTuple):
    steps: Array  # Σ w·K·(x - q) / Σ w·K; zero where a flat window is empty
    log_weight: Array  # log Σ w·K
    log_density: Array  # the same, but for the flat window log Σ w·(1 - d²), which it climbs
    error_bound: Array | None = None  # of each step, if the engine proves one

    def amend(self, rows: Array, better: "Sums") -> None:
        for mine, theirs in zip(self, better, strict=True):
            if mine is not None:
                mine[rows] = theirs


class Engine(ABC):
    """Prepared once for a problem, and evaluated many times, from any thread."""

    climbs_on_device = False  # whether paths should stay on its device between steps

    @abstractmethod
    def evaluate(self, queries: Array) -> Sums: ...

    def steps(self, queries: Array) -> Array:
        return self.evaluate(queries).steps

    def precise(self) -> "Engine":
        """An engine that is smooth and accurate enough for refining modes."""
        return self

    def rougher(self) -> list["Engine"]:
        """Far quicker engines, the roughest first, whose steps serve away from any border."""
        return []

    def field(self) -> Field | None:
        """Its steps in a form that a compiled climb can evaluate, if it has one."""
        return None


class Plan(NamedTuple):
    config: "EngineConfig"
    cost: float
    prepare: Callable[[], Engine]  # to be called once at most


class EngineConfig(ABC):
    """An engine's options, with its applicability and estimated cost."""

    _name: ClassVar[str]
    # Whether a query costs more where there are more points. If so, steps are expensive, and the
    # climb uses more short cuts to save them.
    _steps_are_expensive: ClassVar[bool] = True
    _runs_on_torch: ClassVar[bool] = False

    def _refusal(self, problem: Problem) -> str | None:
        """The reason why it cannot handle this problem, or None."""
        return None

    def _allows_new_origin(self) -> bool:
        """Whether its error guarantee is unaffected by translating the points."""
        return True

    def _cost(self, problem: Problem, queries: float, limit: float) -> float:
        """Nanoseconds to prepare and answer this many queries; infinite if ``auto`` must skip it.

        Once it is sure to exceed ``limit``, it may return any larger number.
        """
        return math.inf

    def _plan(self, problem: Problem, queries: float, limit: float) -> Plan:
        """Override this instead of ``_cost`` to reuse the estimate's work when preparing."""
        return Plan(self, self._cost(problem, queries, limit), lambda: self._prepare(problem))

    @abstractmethod
    def _prepare(self, problem: Problem) -> Engine: ...


def gaussian_only(problem: Problem) -> str | None:
    return None if problem.kernel.separable else "it needs the Gaussian kernel"
