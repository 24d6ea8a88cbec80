"""Neighbours from locality-sensitive hashing, after Georgescu, Shimshoni and Meer (2003)."""

from dataclasses import dataclass

import numpy as np

from .._loops import buckets
from .._support import checks
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._types import Array
from ._approximate import ApproximateEngine
from ._contract import Engine, EngineConfig, Problem, gaussian_only

_CUTS = (48, 32, 24, 16, 12, 8, 6, 4, 2, 0)
_SAMPLE = 200


@dataclass(frozen=True)
class LSH(EngineConfig):
    """Add up only the points that share one of several random cells with the query.

    The cells are made as small as possible while the *mean* error of a step, on a sample of the
    points, stays within ``accuracy``. A single step can be much worse.

    Parameters
    ----------
    n_tables : int, default=24
        The number of partitions, L.
    n_cuts : int, optional
        The cuts in each, K, at most 62. If given, ``accuracy`` is ignored.

    Examples
    --------
    >>> from modeseek import MeanShift, engines
    >>> MeanShift(1.0, algorithm=engines.LSH()).fit([[0], [1], [9]]).labels_
    array([0, 0, 1])
    """

    n_tables: int = 24
    n_cuts: int | None = None
    _name = "lsh"

    def _refusal(self, problem: Problem) -> str | None:
        return gaussian_only(problem)

    def _prepare(self, problem: Problem) -> Engine:
        engine = LSHEngine(problem.distinct(), checks.whole("n_tables", self.n_tables, most=1000))
        if self.n_cuts is None:
            engine.calibrate()
        else:
            engine.hash(checks.whole("n_cuts", self.n_cuts, 0, 62))
        return engine


class LSHEngine(ApproximateEngine):
    def __init__(self, problem: Problem, tables: int) -> None:
        super().__init__(problem)
        points, rng = problem.points, np.random.default_rng(problem.seed)
        self._weights = np.ones(len(points)) if problem.weights is None else problem.weights
        # Each cut goes through a random point, so cells are small where the data is dense.
        self._axes = rng.integers(problem.columns, size=(tables, 62))
        self._cuts = points[rng.integers(len(points), size=(tables, 62)), self._axes]
        self._sample = points[rng.permutation(len(points))[:_SAMPLE]]
        self._point_keys = np.concatenate(
            [self._keys(points[c]) for c in chunks(len(points), 1024)]
        ).T

    def _keys(self, rows: Array) -> Array:
        """[row, table], with the first cut in the highest bit."""
        return ((rows[:, self._axes] <= self._cuts) << np.arange(61, -1, -1)).sum(axis=2)

    def hash(self, cuts: int) -> None:
        self._unused = 62 - cuts
        self._members = np.ascontiguousarray(np.argsort(self._point_keys, axis=1, kind="stable"))
        self._sorted = np.take_along_axis(self._point_keys, self._members, axis=1) >> self._unused

    def calibrate(self) -> None:
        truth = self.precise().steps(self._sample)
        for cuts in _CUTS:
            self.hash(cuts)
            # Aim for half the allowed error, because the sample is small.
            if lengths(self.steps(self._sample) - truth).mean() <= self._problem.accuracy / 2:
                return

    def _estimate(self, queries: Array) -> tuple[Array, Array, Array]:
        points, sums = self._problem.points, np.zeros((len(queries), self._problem.columns + 1))

        def fill(rows: slice) -> None:
            keys = (self._keys(queries[rows]) >> self._unused).T
            ranges = [
                np.searchsorted(table, np.c_[k, k + 1])
                for table, k in zip(self._sorted, keys, strict=True)
            ]
            seen = np.full(len(points), -1)
            buckets.hashed_sums(
                queries[rows],
                points,
                self._weights,
                self._members,
                np.stack(ranges, axis=1),
                seen,
                sums[rows],
            )

        run(fill, chunks(len(queries), min(1024, 30_000_000 // len(points))), self._problem.threads)
        # A query with no neighbour in its buckets goes to the reference engine.
        return sums[:, :-1], sums[:, -1], sums[:, -1] < 0.5 * self._weights.min()
