"""The density on a sparse lattice, for up to three columns.

Points are spread onto nodes with a quintic B-spline, the nodes are convolved one axis at a time,
and the same spline interpolates the result and its gradient. The spline's variance and fourth
cumulant do not depend on where a point falls, so the convolution can take them out exactly.
"""

import functools
import itertools
import math
import threading
from dataclasses import dataclass

import numpy as np

from .._loops import lattice, stragglers
from .._loops.lattice import CELLS, NODES, Limits
from .._loops.simd import LANES, aligned
from .._spatial.cell_index import CellIndex, Grouping, group_by_cell
from .._support.arrays import static_n_features, weights_for_loop
from .._support.threads import ROWS, chunks, run, slabs
from .._types import Array
from ._contract import Engine, EngineConfig, Plan, Problem, Sums, gaussian_only
from ._dualtree import DualTreeEngine
from ._exact import ExactEngine

# Relative errors grow in the kernel's tail, so queries this many bandwidths from the data are
# summed directly. Climbing allows more, since steps there are long and still accurate to 1%.
_TAIL, _CLIMBING_TAIL = 4.2, 5.5
_REACH = 9.0  # bandwidths that a tile's neighbours cover
_STRAGGLERS = 8  # up to this many queries are summed one by one
_LOG_NEGLIGIBLE = 14.0  # Terms smaller than the rest by a factor of e to this power are dropped.
_TREE_POINTS = 5000
_HANDFUL = 64  # with up to this many points, modes are refined by the exact engine
_FINEST = 1e-4  # the smallest ``accuracy`` that float32 nodes allow
_MOST_BYTES = 4e9
_BATCH = 1 << 14
# For each row, query and tile, by the number of columns; fitted on blobs, on one Zen 5 core.
_NANOSECONDS = {1: (6, 15, 500), 2: (9, 20, 4e3), 3: (25, 45, 5e4)}


@dataclass(frozen=True)
class Lattice(EngineConfig):
    """Convolve on a sparse lattice: linear time, for the Gaussian kernel and up to three columns.

    Examples
    --------
    >>> from modeseek import MeanShift, engines
    >>> MeanShift(1.0, algorithm=engines.Lattice()).fit([[0], [1], [9]]).algorithm_
    'lattice'
    """

    _name = "lattice"
    _steps_are_expensive = False

    def _refusal(self, problem: Problem) -> str | None:
        if problem.columns > 3:
            return f"it takes up to 3 columns, not {problem.columns}"
        if problem.accuracy < _FINEST:
            return f"it cannot be more accurate than {_FINEST:g}"
        return gaussian_only(problem)

    def _plan(self, problem: Problem, queries: float, limit: float) -> Plan:
        per_row, per_query, per_tile = _NANOSECONDS[problem.columns]
        cost = 2e5 + per_row * len(problem.points) + per_query * queries
        if problem.density_only or cost > limit:  # It cannot guarantee a density's tolerance.
            return super()._plan(problem, queries, limit)
        tiles = _tiles(problem)
        allowed_bytes = min(max(2.5e8, 4 * problem.points.nbytes), _MOST_BYTES)
        if _bytes(problem, tiles) > allowed_bytes:
            return super()._plan(problem, queries, limit)
        return Plan(self, cost + per_tile * len(tiles.first), lambda: LatticeEngine(problem, tiles))

    def _prepare(self, problem: Problem) -> Engine:
        tiles = _tiles(problem)
        if _bytes(problem, tiles) > _MOST_BYTES:
            raise ValueError(
                f"the points are too far apart for algorithm='lattice', which would need "
                f"{_bytes(problem, tiles) / 1e9:.0f} GB; use 'auto' or a larger bandwidth"
            )
        return LatticeEngine(problem, tiles)


def _spacing(accuracy: float) -> float:
    """The error goes as the spacing's fifth power; half a bandwidth gives 0.01 in the tails."""
    return min(0.5 * (accuracy / 0.01) ** 0.2, 0.7)


def _tiles(problem: Problem) -> Grouping:
    return group_by_cell(problem.points, 1 / (CELLS * _spacing(problem.accuracy)), problem.threads)


def _bytes(problem: Problem, tiles: Grouping) -> float:
    return 16.0 * len(tiles.first) * NODES**problem.columns


@functools.lru_cache(16)
def _stencil(spacing: float, columns: int) -> tuple[Array, ...]:
    """The neighbouring tiles' offsets, the kernel's maximum across the gap to each, and the 1-D
    convolution matrices with their nonzero bands."""
    reach = math.ceil(_REACH / (CELLS * spacing))
    along = np.arange(-reach, reach + 1)
    offsets = np.array(list(itertools.product(along, repeat=columns)), float)[:, ::-1]
    gaps = np.maximum(np.abs(offsets) - 1, 0) * CELLS * spacing
    nodes = np.arange(NODES)
    apart = (along[:, None, None] * CELLS + nodes[:, None] - nodes) * spacing
    # Spreading and interpolating each add a variance of s²/2 and a fourth cumulant of -s⁴/20.
    variance = 1 - spacing**2
    z = apart**2 / variance
    correction = 1 + spacing**4 / (240 * variance**2) * (z * z - 6 * z + 3)
    kernel = np.exp(-z / 2) / math.sqrt(variance) * correction
    kernel[kernel < 1e-16] = 0
    matrices, used = aligned(kernel.shape, np.float32), np.asarray(kernel.any(axis=2))
    matrices[...] = kernel
    bands = np.column_stack([used.argmax(axis=1), NODES - used[:, ::-1].argmax(axis=1)])
    return offsets, np.exp(-0.5 * (gaps**2).sum(axis=1)), matrices, bands


def _steepest(tail: float, spacing: float, columns: int) -> float:
    """The ratio of the sum of the nodes around a query to its density, at a distance ``tail`` from
    a single point. A larger ratio marks a query as too far into the tail."""
    nodes, variance = (np.arange(lattice.TAPS) - lattice.TAPS / 2) * spacing, 1 - spacing**2 / 2
    along, across = (np.exp(-0.5 * (nodes - r) ** 2 / variance).sum() for r in (tail, 0))
    return along * across ** (columns - 1) * math.exp(0.5 * tail**2) / variance ** (columns / 2)


def _beyond_tails(tail: float) -> float:
    """A mean kernel value that points ``tail`` away cannot give, with half a bandwidth to spare."""
    return math.exp(-0.5 * (tail - 0.5) ** 2)


def _balanced(tiles: Grouping, count: int) -> list[slice]:
    """Up to this many ranges of tiles, with about as many points in each."""
    sample = np.sort(tiles.ids[:: 1 + len(tiles.ids) // 1024])
    cuts = sample[np.arange(1, count) * len(sample) // count].tolist()
    edges = sorted({0, *cuts, len(tiles.first)})
    return list(itertools.starmap(slice, itertools.pairwise(edges)))


def _spread(problem: Problem, tiles: Grouping) -> Array:
    """Spread the points onto each tile's nodes. An extra row of zeros serves for a missing tile.
    With weights, the nodes add up to 1."""
    columns, scale, n_tiles = problem.columns, tiles.lookup.scale, len(tiles.first)
    shares = None if problem.weights is None else problem.weights / problem.total  # for float32
    keys_per_tile, size = CELLS ** (columns - 1), NODES**columns
    # A batch is long enough for many points to share a row of cells, and if possible fits the
    # cache.
    batch = max(1 << 14, 8 * n_tiles * keys_per_tile)
    parts = slabs(len(tiles.ids), n_tiles * size)
    # If there is no room for a lattice on each thread, the threads share out the tiles of one.
    n_ranges = 2 * problem.threads if len(parts) == 1 and problem.threads > 1 else 1
    tile_ranges = _balanced(tiles, n_ranges if len(tiles.ids) > ROWS else 1)

    def spread_slab(slab: slice) -> Array:
        masses, points, ids = aligned((n_tiles + 1, size)), problem.points[slab], tiles.ids[slab]
        weights, width = weights_for_loop(shares, slab), static_n_features(points)

        def sort(rows: slice) -> tuple[Array, Array]:
            order = np.empty(rows.stop - rows.start, np.int32)
            ends = np.empty(n_tiles * keys_per_tile + 1, np.int32)
            lattice.sort_by_row(points[rows], width, ids[rows], scale, ends, order)
            return order, ends

        batches = chunks(len(points), batch)
        orders = run(sort, batches, problem.threads) if len(tile_ranges) > 1 else None

        def spread_tiles(some: slice) -> None:
            keys = some.start * keys_per_tile, some.stop * keys_per_tile
            taps = aligned((lattice.RUN, columns, NODES), np.float32)
            for rows, (order, ends) in zip(batches, orders or map(sort, batches), strict=True):
                lattice.spread(
                    points[rows],
                    width,
                    weights[rows],
                    order,
                    ends,
                    keys,
                    scale,
                    lattice.SPLINE,
                    taps,
                    masses,
                )

        run(spread_tiles, tile_ranges, problem.threads)
        return masses

    return functools.reduce(
        lambda a, b: np.add(a, b, out=a), run(spread_slab, parts, problem.threads)
    )


class LatticeEngine(Engine):
    """Tiles are convolved when a query first needs them, so an outlier costs only one tile."""

    def __init__(self, problem: Problem, tiles: Grouping) -> None:
        """Overwrites ``tiles.ids``."""
        self._problem, self._lock = problem, threading.Lock()
        self._sources, _, first = tiles
        self._size, self._scale = NODES**problem.columns, self._sources.scale
        spacing = _spacing(problem.accuracy)
        self._stencil = _stencil(spacing, problem.columns)
        weights, total = problem.weights, problem.total

        masses = _spread(problem, tiles)
        self._masses = np.empty(masses.shape, np.float32)
        np.multiply(masses, 1 / total if weights is None else 1, out=self._masses)
        self._tile_weights = self._masses.sum(axis=1)  # The last, for no tile, is 0.
        lightest = (1.0 if weights is None else weights.min()) / total
        self._floor = max(lightest * math.exp(-0.5 * _TAIL**2), 1e-11)
        self._limits, self._climbing_limits = (
            Limits(self._floor, _steepest(tail, spacing, problem.columns), _beyond_tails(tail))
            for tail in (_TAIL, _CLIMBING_TAIL)
        )
        self._ready = CellIndex(self._scale), np.zeros((2, self._size), np.float32)
        self._convolve(problem.points[first])

    @functools.cached_property
    def _tree(self) -> Engine:
        return DualTreeEngine(self._problem).precise()

    @functools.cached_property
    def _exact(self) -> Engine:
        return ExactEngine(self._problem)

    def precise(self) -> Engine:
        return self._exact if len(self._problem.points) <= _HANDFUL else self

    def _directly(self, queries: Array) -> Sums:
        # A few queries are not worth a tree over many points.
        if len(queries) > LANES or len(self._problem.points) <= _TREE_POINTS:
            return self._tree.evaluate(queries)
        if len(queries) > _STRAGGLERS:
            return self._exact.evaluate(queries)
        points, weights = self._problem.points, self._problem.weights
        lightest = 1.0 if weights is None else weights.min()
        margin = 2 * (math.log(self._problem.total) - math.log(lightest) + _LOG_NEGLIGIBLE)
        steps, logs = np.zeros_like(queries), np.empty(len(queries))
        width, weights = static_n_features(points), weights_for_loop(weights)
        stragglers.one_by_one(queries, width, points, weights, margin, steps, logs)
        return Sums(steps, logs, logs)

    def _convolve(self, inside: Array) -> None:
        """Add the tiles that hold these points, unless they are far from all data.

        Other threads go on reading the old tiles, and see the new ones only when they are whole.
        """
        (offsets, most), columns = self._stencil[:2], self._problem.columns
        targets, fields = self._ready
        inside = inside[targets.find(inside) < 0]
        inside, targets = inside[group_by_cell(inside, self._scale).first], targets.copy()
        for rows in chunks(len(inside), 4096):
            tiles = np.floor(inside[rows] * self._scale)
            middles = (tiles[:, None] + offsets + 0.5) / self._scale
            neighbours = self._sources.find(middles.reshape(-1, columns)).reshape(len(tiles), -1)
            negligible = 0.1 * self._problem.accuracy * self._floor
            neighbours[self._tile_weights[neighbours] * most < negligible] = -1
            # Beyond 2⁴⁴ tiles from the origin, float64 no longer places a point within its cell.
            keep = (neighbours.max(axis=1) >= 0) & (np.abs(tiles).max(axis=1) < 2.0**44)
            before = targets.count
            targets.add(inside[rows][keep])
            if targets.count >= len(fields):
                room = targets.count + len(inside) - rows.stop
                fields, old = aligned((room + room // 2 + 8, self._size), np.float32), fields
                fields[:before] = old[:before]
            fields[before : targets.count] = 0  # An interrupted call may have left some.
            self._fill(neighbours[keep], fields[before : targets.count])
        self._ready = targets, fields

    def _fill(self, neighbours: Array, fields: Array) -> None:
        def fill(some: slice) -> None:
            partial = aligned((self._problem.columns - 1, self._size), np.float32)
            lattice.convolve(
                self._masses,
                neighbours[some],
                self._stencil[2],
                self._stencil[3],
                partial,
                fields[some],
            )

        run(fill, chunks(len(fields), (1 << 17) // self._size), self._problem.threads)

    def evaluate(self, queries: Array) -> Sums:
        steps, density = self._steps_and_density(queries, self._limits)
        doubtful = density == 0
        logs = np.log(density + doubtful) + math.log(self._problem.total)
        result = Sums(steps, logs, logs)
        if doubtful.any():
            result.amend(doubtful, self._directly(queries[doubtful]))
        return result

    def steps(self, queries: Array) -> Array:
        steps, density = self._steps_and_density(queries, self._climbing_limits)
        if not density.all():
            steps[density == 0] = self._directly(queries[density == 0]).steps
        return steps

    def mean_kernel(self, queries: Array) -> Array:
        """Σ w·K / Σ w from the nodes alone. In the far tails only its absolute error is small."""
        return self._steps_and_density(queries, Limits(1e-30, math.inf, 0.0))[1]

    def _steps_and_density(self, queries: Array, limits: Limits) -> tuple[Array, Array]:
        """The density is 0 where the lattice cannot be trusted."""
        steps, density = np.empty_like(queries), np.empty(len(queries))
        if self._interpolate(queries, limits, steps, density):
            rows = np.flatnonzero(density == 0)
            again, more_steps, more_density = queries[rows], steps[rows], density[rows]
            with self._lock:
                if (self._ready[0].find(again) < 0).any():
                    self._convolve(again)
            self._interpolate(again, limits, more_steps, more_density)
            steps[rows], density[rows] = more_steps, more_density
        return steps, density

    def field(self) -> lattice.Field:
        return self._field(self._climbing_limits)

    def _field(self, limits: Limits) -> lattice.Field:
        targets, fields = self._ready
        return lattice.Field(*targets.table, self._scale, lattice.SPLINE, fields, limits)

    def _interpolate(self, queries: Array, limits: Limits, steps: Array, density: Array) -> int:
        field, width = self._field(limits), static_n_features(queries)

        def fill(rows: slice) -> int:
            return lattice.interpolate(queries[rows], width, field, steps[rows], density[rows])

        if len(queries) <= _BATCH:
            return fill(slice(None))
        return sum(run(fill, chunks(len(queries), _BATCH), self._problem.threads))
