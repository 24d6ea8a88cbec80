"""The step of MeanShift++: to the mean of a query's own grid cell and the adjacent ones."""

from dataclasses import dataclass

import numpy as np

from .._loops import buckets
from .._spatial.cell_index import group_by_cell
from .._support.tallies import tally
from .._support.threads import chunks, run
from .._types import Array
from ._contract import Engine, EngineConfig, Problem, Sums


@dataclass(frozen=True)
class Grid(EngineConfig):
    """Not a public engine, since it supports only the kernel of MeanShift++."""

    _name = "meanshift++"

    def _prepare(self, problem: Problem) -> Engine:
        return GridEngine(problem)


class GridEngine(Engine):
    def __init__(self, problem: Problem) -> None:
        points, self._threads = problem.points, problem.threads
        weights = np.ones(len(points)) if problem.weights is None else problem.weights
        _, ids, first = group_by_cell(points, 1.0)
        cells = np.floor(points[first])
        values = [tally(ids, weights * column, len(first)) for column in (*points.T, 1)]
        order = np.lexsort(cells.T[::-1])
        self._cells, self._values = cells[order].T.copy(), np.column_stack(values)[order]

    def evaluate(self, queries: Array) -> Sums:
        _, ids, first = group_by_cell(queries, 1.0)
        wanted, sums = np.floor(queries[first]), np.zeros((len(first), queries.shape[1] + 1))

        def fill(rows: slice) -> None:
            stack = np.empty((16 * queries.shape[1] + 1, 3), np.intp)
            buckets.adjacent_sums(wanted[rows], self._cells, self._values, stack, sums[rows])

        run(fill, chunks(len(first), 1024), self._threads)
        sums = sums[ids]
        with np.errstate(divide="ignore", invalid="ignore"):
            logs, steps = np.log(sums[:, -1]), np.nan_to_num(sums[:, :-1] / sums[:, -1:] - queries)
        return Sums(steps, logs, logs)
