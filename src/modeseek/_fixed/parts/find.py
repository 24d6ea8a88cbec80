"""Splitting points into parts that are too far apart to affect each other."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from ..._loops import parts as loops
from ..._loops.neighbours import FAR, WIDE
from ..._spatial.cell_index import group_by_cell
from ..._spatial.nearest import padded_by_column
from ..._support.arrays import weights_for_loop
from ..._support.tallies import translate
from ..._support.threads import chunks, run
from ..._types import Array
from ...engines._contract import Problem

_GRID_COLUMNS = 3
_BALL_RADIUS = 5.0  # bandwidths; within the Gaussian's reach, so a ball never spans two parts
# These affect only the speed. With few parts in many columns, the dual tree prunes as well.
_SAMPLE, _FEWEST_PARTS, _MOST_BALLS = 512, 40, 60_000


class Parts(NamedTuple):
    order: Array  # the permutation that sorts the rows by part
    points: Array  # in that order, as are the weights
    weights: Array | None
    edges: Array  # part i is the range edges[i]:edges[i + 1]
    centres: Array
    radii: Array
    masses: Array

    @classmethod
    def of(cls, ids: Array, points: Array, weights: Array | None, threads: int) -> "Parts":
        edges = np.append(0, np.cumsum(np.bincount(ids)))
        order, ordered = np.empty(len(ids), np.intp), np.empty_like(points)
        loops.sort_by_id(ids, edges.copy(), order)
        run(
            lambda c: points.take(order[c], axis=0, out=ordered[c], mode="clip"),
            chunks(len(order)),
            threads,
        )
        weights = None if weights is None else weights[order]
        centres = np.zeros((len(edges) - 1, points.shape[1]))
        radii, masses = np.empty((2, len(centres)))
        loops.measure(ordered, weights_for_loop(weights), edges, centres, radii, masses)
        return cls(order, ordered, weights, edges, centres, radii, masses)


def reach(problem: Problem, weight: float | Array) -> Array:
    """The distance beyond which this weight changes no step by over a quarter of the accuracy."""
    if math.isfinite(problem.kernel.support):  # A path stays within one radius of its part.
        return np.full(np.shape(weight), 2.001 * problem.kernel.support)
    lightest = 1.0 if problem.weights is None else problem.weights.min()
    ratio = np.maximum(np.log(np.maximum(weight, lightest)) - math.log(lightest), 0)
    # The pull at distance δ is weight · δ · exp(-δ²/2). Taking the factor δ as 8 solves for it.
    return np.sqrt(2 * (ratio + math.log(32 / min(problem.accuracy, 0.01))))


def find_parts(problem: Problem, points: Array, weights: Array | None) -> Parts | None:
    """Split ``points``: the problem's, and any more of weight 0. None if there is little to
    gain."""
    ids: Array | None
    if problem.columns <= _GRID_COLUMNS:
        ids = _by_cells(problem, points)
    else:
        sample = slice(None, None, max(1, len(points) // _SAMPLE))
        sampled = _by_balls(problem, np.ascontiguousarray(points[sample]), None)
        if sampled is None or np.bincount(sampled).max() > len(sampled) / 2:
            return None
        ids = _by_balls(problem, points, weights) if sampled.max() >= _FEWEST_PARTS else None
    if ids is None or not ids.any():
        return None
    return Parts.of(ids, points, weights, problem.threads)


def _numbered(parents: Array, first: Array, second: Array) -> Array:
    """Union-find: join these pairs, and return each element's set, numbered from 0."""
    loops.join_pairs(first, second, parents)
    return (np.cumsum(parents == np.arange(len(parents))) - 1).astype(np.int32)[parents]


def _by_cells(problem: Problem, points: Array) -> Array:
    """Connected components of the occupied cells of a grid whose side is the reach."""
    side = float(reach(problem, problem.total))
    index, cells, first = group_by_cell(points, 1 / side, problem.threads)
    middles = (np.floor(points[first] * index.scale) + 0.5) * side
    offsets = np.array(list(itertools.product((-side, 0.0, side), repeat=points.shape[1])))
    neighbours = np.array([index.find(middles + step) for step in offsets[: len(offsets) // 2]])
    steps, own = np.nonzero(neighbours >= 0)
    pairs = np.ascontiguousarray(own), neighbours[steps, own].astype(np.intp)
    return translate(cells, _numbered(np.arange(len(first)), *pairs), problem.threads, out=cells)


def _by_balls(problem: Problem, points: Array, weights: Array | None) -> Array | None:
    """In many columns a cell has too many neighbours, so the points are covered with balls."""
    ids, done, count = np.empty(len(points), np.int32), 0, 0
    leaders = np.empty((points.shape[1], 0))
    radius = min(_BALL_RADIUS, float(reach(problem, 0.0)))
    while done < len(points):
        if count > _MOST_BALLS:
            return None
        if count + WIDE >= leaders.shape[1]:
            room = np.full((len(leaders), count + 17 * WIDE), FAR)
            leaders = np.hstack([leaders, room])
        done, count = loops.cover(points, done, radius, leaders, count, ids)
    covered, padding = Parts.of(ids, points, weights, problem.threads), np.zeros(WIDE)
    balls = loops.Balls(
        covered.centres,
        padded_by_column(covered.centres),
        np.append(covered.radii, padding),
        np.append(reach(problem, covered.masses), padding),
        covered.edges,
        padded_by_column(covered.points),
    )
    parents, done, none = np.arange(count), 0, np.empty(0, np.intp)
    while done < count:
        done = loops.link_balls(balls, done, np.arange(float(WIDE)), parents)
    return _numbered(parents, none, none)[ids]
