"""A layout of the neighbour graph, for pictures.

Every row takes blurring mean-shift steps over its links, which draws clusters together, while a
random sample of all rows pushes it away, which keeps them from collapsing (Böhm, Berens and Kobak,
2022).
"""

from functools import partial
from typing import Any

import numpy as np

from .._loops import force_layout
from .._support.threads import chunks, run
from .._types import Array
from .projections import principal_components

N_STEPS = 100
_MOST_STEPS, _MOVES = 1000, 10**7  # Fewer rows get more steps.
REPULSION = 10.0
SOFTNESS = 0.3  # the squared distance within which the repulsion stops growing
RANK_DECAY = 0.35  # A link's weight falls by a factor of e over this share of the neighbours.

_START_SPREAD = 1.0  # along the first axis. From much wider, the steps would not suffice.
_WARM_UP = 1 / 3  # the share of the steps over which the repulsion grows, so clusters form first
_POOL = 4096  # rows that do the repelling in one step; they stay in the cache
_ROWS_PER_TASK = 4096


def lay_out(
    start: Array, neighbours: Array, seed: int, threads: int, n_steps: int = N_STEPS
) -> Array:
    """From the rows' first places, such as ``principal_components``, to their last.

    With fewer than four columns at the start, the layout stays in those.
    """
    n_rows, rng, links = len(start), np.random.default_rng(seed), _symmetric_links(neighbours)
    places = start * (_START_SPREAD / max(start[:, 0].std(), 1e-30))
    places += 0.01 * rng.normal(size=places.shape)
    places = np.pad(places.astype(np.float32), [(0, 0), (0, force_layout.COLUMNS - start.shape[1])])
    moved, tasks = np.empty_like(places), chunks(n_rows, _ROWS_PER_TASK)
    # Which rows of the pool repel a row stays the same, as the pool is drawn afresh.
    offsets = rng.integers(_POOL - force_layout.SAMPLED, size=n_rows, dtype=np.int32)

    def move(rows: slice, places: Array, moved: Array, pool: Array, done: float) -> None:
        repulsion = REPULSION * min(1.0, 0.05 + done / _WARM_UP)
        force_layout.step(
            places,
            rows.start,
            links.indptr,
            links.indices,
            links.data,
            pool,
            offsets[rows],
            repulsion,
            SOFTNESS,
            1 - done,
            moved,
        )

    for step in range(n_steps):
        pool = places.take(rng.integers(n_rows, size=_POOL), axis=0).T.copy()
        run(
            partial(move, places=places, moved=moved, pool=pool, done=step / n_steps),
            tasks,
            threads,
        )
        places, moved = moved, places
    return places[:, : start.shape[1]]


def _symmetric_links(neighbours: Array) -> Any:
    from scipy.sparse import csr_array

    n_rows, k = neighbours.shape
    by_rank = np.exp(-np.arange(k) / (RANK_DECAY * k)).astype(np.float32)
    edges = np.arange(n_rows + 1, dtype=np.int32 if n_rows * k < 2**30 else np.int64) * k
    matrix = np.tile(by_rank, n_rows), neighbours.ravel(), edges
    directed = csr_array(matrix, (n_rows, n_rows))
    return directed + directed.T


def picture(points: Array, neighbours: Array, leaves: Array, seed: int, threads: int) -> Array:
    """A layout in the plane. Each leaf starts in one place, so that it is not torn apart."""
    projected = principal_components(points, min(2, points.shape[1])).astype(float)
    sizes = np.bincount(leaves)
    means = np.column_stack([np.bincount(leaves, axis) / sizes for axis in projected.T])
    start = np.pad(means[leaves] + 0.05 * projected, [(0, 0), (0, 2 - means.shape[1])])
    n_steps = int(np.clip(_MOVES // len(points), N_STEPS, _MOST_STEPS))
    return lay_out(start, neighbours, seed, threads, n_steps).astype(float)


def placed_rows(places: Array, row_points: Array) -> Array:
    """Each row at its point's place. Those without a point, which have -1, go below."""
    found, (low, high) = places[row_points], np.quantile(places, [0, 1], axis=0)
    left_out = row_points < 0
    found[left_out, 0] = np.linspace(low[0], high[0], np.count_nonzero(left_out))
    found[left_out, 1] = low[1] - 0.1 * (high[1] - low[1])
    return found
