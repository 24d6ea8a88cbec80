"""The improved fast Gauss transform of Yang, Duraiswami, Gumerov and Davis (2003)."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from .._loops import taylor
from .._support.arrays import lengths
from .._support.threads import chunks, run
from .._types import Array
from ._approximate import ApproximateEngine
from ._contract import Engine, EngineConfig, Problem, gaussian_only

_MOST_COLUMNS, _MOST_TERMS = 8, 1000
_MOST_WORK = 2e9  # points × clusters


@dataclass(frozen=True)
class IFGT(EngineConfig):
    """Taylor series about farthest-point clusters, to the order that ``accuracy`` needs.

    Examples
    --------
    >>> from modeseek import MeanShift, engines
    >>> MeanShift(1.0, algorithm=engines.IFGT()).fit([[0], [1], [9]]).labels_
    array([0, 0, 1])
    """

    _name = "ifgt"

    def _refusal(self, problem: Problem) -> str | None:
        if problem.columns > _MOST_COLUMNS:
            return f"its series take up to {_MOST_COLUMNS} columns, not {problem.columns}"
        return gaussian_only(problem)

    def _prepare(self, problem: Problem) -> Engine:
        return IFGTEngine(problem.distinct())


def _orders(radii: Array, accuracy: float) -> Array:
    """Each cluster's truncation order: the lowest with an error under ``accuracy`` / 100
    anywhere."""
    order = np.arange(1, 60)[:, None]
    worst = (radii + np.sqrt(radii**2 + 4 * order)) / 2  # the distance where the error peaks
    with np.errstate(divide="ignore"):
        logs = (
            order * np.log(radii * worst)
            - np.cumsum(np.log(order), axis=0)
            - (worst - radii) ** 2 / 2
        )
    return 1 + (logs <= math.log(max(accuracy, 1e-12) / 100)).argmax(axis=0)


def _monomials(columns: int, order: int) -> list[Array]:
    terms = [
        t for k in range(order) for t in itertools.combinations_with_replacement(range(columns), k)
    ]
    place = {term: i for i, term in enumerate(terms)}
    rows = [(place[t[:-1]], t[-1], t.count(t[-1])) if t else (0, 0, 1) for t in terms]
    return list(np.array(rows).T.copy())


def _farthest_points(points: Array, radius: float) -> tuple[list[int], Array, Array]:
    centres, squares, clusters = [0], np.full(len(points), np.inf), np.zeros(len(points), np.intp)
    while (
        squares[far := taylor.add_centre(points, centres[-1], len(centres) - 1, squares, clusters)]
        > radius**2
    ):
        centres.append(far)
        if len(centres) * len(points) > _MOST_WORK:
            raise ValueError(
                f"algorithm='ifgt' would need over {len(centres):,} clusters; "
                "use 'auto' or a larger bandwidth"
            )
    return centres, clusters, np.sqrt(squares)


class IFGTEngine(ApproximateEngine):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        points, columns = problem.points, problem.columns
        weights = np.ones(len(points)) if problem.weights is None else problem.weights

        def terms(radii: Array) -> Array:
            return np.array(
                [math.comb(p - 1 + columns, columns) for p in _orders(radii, problem.accuracy)]
            )

        widths = 0.5 ** np.arange(40)
        centres, clusters, distances = _farthest_points(
            points, widths[(terms(widths) <= _MOST_TERMS).argmax()]
        )
        radii = np.zeros(len(centres))
        np.maximum.at(radii, clusters, distances)
        orders, starts = _orders(radii, problem.accuracy), np.append(0, np.cumsum(terms(radii)))
        self._series = taylor.TaylorSeries(
            *_monomials(columns, orders.max()), points[centres], radii,
            np.bincount(clusters, weights), orders, starts, np.zeros((starts[-1], columns + 1)),
        )  # type: ignore[call-arg] # fmt: skip
        for rows in chunks(len(points)):
            taylor.expand(
                points[rows], weights[rows], clusters[rows], self._series, *self._scratch()
            )
        self._cutoff = math.sqrt(2 * math.log(1e3 / problem.accuracy))

    def _scratch(self) -> tuple[Array, Array]:
        return np.empty(self._problem.columns + 1), np.empty(len(self._series.parents))

    def _estimate(self, queries: Array) -> tuple[Array, Array, Array]:
        problem, sums = self._problem, np.zeros((len(queries), self._problem.columns + 3))
        run(
            lambda c: taylor.evaluate(
                queries[c], self._series, self._cutoff, *self._scratch(), sums[c]
            ),
            chunks(len(queries), 10_000_000 // len(self._series.coefficients)),
            problem.threads,
        )
        moments, (weight, moment_error, weight_error) = sums[:, :-3], sums[:, -3:].T
        # Clusters beyond twice the cutoff were skipped, so add a bound on their weight.
        weight_error = weight_error + problem.total * math.exp(-2 * self._cutoff**2)
        reach = lengths(moments) / np.maximum(weight, 1e-300) + 2 * self._cutoff
        return (
            moments,
            weight,
            ~(moment_error + weight_error * reach < problem.accuracy * (weight - weight_error)),
        )
