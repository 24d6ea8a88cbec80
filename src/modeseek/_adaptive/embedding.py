"""A layout of the neighbour graph in four columns, for data that has more.

In many columns distances differ too little to show where the density dips. So every row takes
blurring mean-shift steps over its links, which draws clusters together, while a random sample of
all rows pushes it away, which keeps them from collapsing (Böhm, Berens and Kobak, 2022).
"""

from functools import partial
from typing import Any

import numpy as np

from .._loops import force_layout
from .._support.threads import chunks, run
from .._types import Array, Progress

# docs/adaptive.md says how these were set.
N_STEPS = 100
REPULSION = 10.0
SOFTNESS = 0.3  # the squared distance within which the repulsion stops growing
RANK_DECAY = 0.35  # A link's weight falls by a factor of e over this share of the neighbours.

_START_SPREAD = 1.0  # along the first axis. From much wider, the steps would not suffice.
_WARM_UP = 1 / 3  # the share of the steps over which the repulsion grows, so clusters form first
_POOL = 4096  # rows that do the repelling in one step; they stay in the cache
_ROWS_PER_TASK = 4096


def lay_out(start: Array, neighbours: Array, seed: int, threads: int, progress: Progress) -> Array:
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

    for step in range(N_STEPS):
        pool = places.take(rng.integers(n_rows, size=_POOL), axis=0).T.copy()
        run(
            partial(move, places=places, moved=moved, pool=pool, done=step / N_STEPS),
            tasks,
            threads,
        )
        places, moved = moved, places
        progress((step + 1) / N_STEPS)
    return places[:, : start.shape[1]]


def _symmetric_links(neighbours: Array) -> Any:
    from scipy.sparse import csr_array

    n_rows, k = neighbours.shape
    by_rank = np.exp(-np.arange(k) / (RANK_DECAY * k)).astype(np.float32)
    edges = np.arange(n_rows + 1, dtype=np.int32 if n_rows * k < 2**30 else np.int64) * k
    matrix = np.tile(by_rank, n_rows), neighbours.ravel(), edges
    directed = csr_array(matrix, (n_rows, n_rows))
    return directed + directed.T
