"""An engine that adds up other engines' results over the partitions."""

from dataclasses import dataclass, replace
from typing import Any

import dask
import numpy as np

from .._pipeline.settings import Settings
from .._pipeline.space import Space
from .._types import Array
from ..engines._choose import choose
from ..engines._contract import Engine, Method, Problem, Sums
from .summaries import Part, add_in_a_tree


@dataclass(frozen=True, eq=False)
class OverPartitions(Method, Engine):
    parts: list[Any]
    space: Space
    settings: Settings
    finishing: bool = False
    _name = "partitions"
    _local = False

    def _prepare(self, problem: Problem) -> Engine:
        return self

    def precise(self) -> Engine:
        return replace(self, finishing=True)

    def evaluate(self, queries: Array) -> Sums:
        shared = dask.delayed(
            (queries.copy(), self.space, self.settings, self.finishing), traverse=False
        )
        return add_in_a_tree(
            _add, [dask.delayed(_sums)(part, shared) for part in self.parts]
        ).compute()


def _sums(part: Part, shared: tuple[Array, Space, Settings, bool]) -> Sums | None:
    queries, space, settings, finishing = shared
    points, weights = part.counted(part.points(space))
    if not len(points):
        return None
    problem, queries = (
        replace(settings, n_jobs=1).problem(space, points, weights),
        np.array(queries),
    )
    engine = choose(settings.algorithm, problem, len(queries))._prepare(problem)
    return (engine.precise() if finishing else engine).evaluate(queries)


def _add(results: list[Sums | None]) -> Sums | None:
    """The step is a weighted mean of the parts' steps, and so no more wrong than they are."""
    if not (found := [result for result in results if result is not None]):
        return None
    weight = np.logaddexp.reduce([result.log_weight for result in found])
    scale = np.where(np.isneginf(weight), 0, weight)
    steps = sum(result.steps * np.exp(result.log_weight - scale)[:, None] for result in found)
    return Sums(
        np.asarray(steps), weight, np.logaddexp.reduce([result.log_density for result in found])
    )
