"""An engine that adds up other engines' results over the partitions."""

from dataclasses import dataclass, replace

import dask
import numpy as np
from dask.delayed import Delayed

from .._core.transform import Transform
from .._fixed.settings import Settings
from .._types import Array
from ..engines._choose import choose
from ..engines._contract import Engine, EngineConfig, Problem, Sums
from .partitions import Part, add_in_a_tree


@dataclass(frozen=True, eq=False)
class OverPartitions(EngineConfig, Engine):
    parts: list[Delayed]
    transform: Transform
    settings: Settings
    refining: bool = False
    _name = "partitions"

    def _prepare(self, problem: Problem) -> Engine:
        return self

    def precise(self) -> Engine:
        return replace(self, refining=True)

    def evaluate(self, queries: Array) -> Sums:
        shared = dask.delayed(
            (queries.copy(), self.transform, self.settings, self.refining), traverse=False
        )
        return add_in_a_tree(
            _add, [dask.delayed(_sums)(part, shared) for part in self.parts]
        ).compute()


def _sums(part: Part, shared: tuple[Array, Transform, Settings, bool]) -> Sums | None:
    queries, transform, settings, refining = shared
    points, weights = part.counted(part.points(transform))
    if not len(points):
        return None
    problem = replace(settings, n_jobs=1).problem(transform, points, weights)
    queries = np.array(queries)
    engine = choose(settings.algorithm, problem, len(queries)).prepare()
    return (engine.precise() if refining else engine).evaluate(queries)


def _add(results: list[Sums | None]) -> Sums | None:
    """Combine the partitions' sums. The step is their weighted mean, so its error is no larger."""
    if not (found := [result for result in results if result is not None]):
        return None
    weight = np.logaddexp.reduce([result.log_weight for result in found])
    scale = np.where(np.isneginf(weight), 0, weight)
    steps = sum(result.steps * np.exp(result.log_weight - scale)[:, None] for result in found)
    return Sums(
        np.asarray(steps), weight, np.logaddexp.reduce([result.log_density for result in found])
    )
