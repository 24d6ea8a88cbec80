"""Generated tasks: rows whose classes are known by construction.

Each kind is a function of a NumPy generator and a number of rows. A label of -1 is not scored.
To teach the judge about a new kind of data, write a function for it and list it in ``KINDS``.
"""

import zlib
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

from .columns import discrete, histogram, idle_columns, many_idle_columns, piles
from .compact import (
    blobs,
    clump_in_a_hump,
    clumps,
    few_normals,
    handful,
    many_blobs,
    scattered_blobs,
)
from .draws import Labelled, between, count
from .figures import long_clusters, necks, nested, shapes
from .lifelike import directions, documents, lineages, places, populations, tangled, towns
from .unimodal import box, hump


class Task(NamedTuple):
    rows: np.ndarray
    truth: np.ndarray
    weights: np.ndarray | None = None
    metric: str = "euclidean"
    as_graph: bool = False


# How many tasks of each kind are drawn.
KINDS = {
    hump: 2700,
    blobs: 1700,
    scattered_blobs: 400,
    many_blobs: 480,
    necks: 400,
    long_clusters: 400,
    idle_columns: 1300,
    discrete: 450,
    piles: 300,
    places: 400,
    towns: 400,
    box: 350,
    many_idle_columns: 350,
    histogram: 150,
    tangled: 1300,
    populations: 300,
    lineages: 600,
    clumps: 700,
    clump_in_a_hump: 300,
    few_normals: 800,
    shapes: 1350,
    nested: 400,
    directions: 300,
    documents: 200,
    handful: 350,
}
SIZES = (80, 1000), (400, 4000), (4000, 16_000), (16_000, 400_000)
SIZE_SHARES = 0.43, 0.465, 0.09, 0.015


def spoilt(rng: Generator, rows: np.ndarray, truth: np.ndarray, has_shapes: bool) -> Labelled:
    """Sometimes with background, wild rows, a small far cluster, or repeats."""
    (n_rows, columns), fault = rows.shape, rng.random()
    middle, spread, has_classes = rows.mean(axis=0), rows.std(axis=0), truth.max() > 0
    if n_rows < 100:
        return rows, truth
    if fault < 0.05:
        added = middle + spread * between(rng, 5, 1e6) * rng.normal(
            size=(count(rng, 1, n_rows / 30), columns)
        )
        labels = np.full(len(added), -1)
    elif fault < 0.09 and has_classes:
        first = rows[truth == truth[truth >= 0].min()]
        own = (first - first.mean(axis=0)).std()
        place = rng.normal(size=columns)
        place *= np.linalg.norm(spread) * between(rng, 5, 300) / np.linalg.norm(place)
        added = middle + place + own * rng.normal(size=(count(rng, 8, 25), columns))
        labels = np.full(len(added), truth.max() + 1)
    elif fault < 0.14 and has_classes:
        again = np.repeat(rng.choice(n_rows, count(rng, 1, n_rows / 40)), count(rng, 3, 40))[
            :n_rows
        ]
        step = np.median(np.sort(cdist(rows[again[:20]], rows), axis=1)[:, 1]) / columns**0.5
        edits = (
            step * rng.choice([0, between(rng, 1e-3, 0.5)]) * rng.normal(size=(len(again), columns))
        )
        added, labels = rows[again] + edits, truth[again]
    elif fault < 0.17 and has_classes:
        again = np.full(count(rng, n_rows / 20, 2 * n_rows), rng.integers(n_rows))
        added, labels = rows[again], truth[again]
    elif fault < (0.45 if has_shapes else 0.24) and has_classes:
        size = int(n_rows * between(rng, 0.01, 0.3)), columns
        added = rng.uniform(rows.min(axis=0) - spread / 3, rows.max(axis=0) + spread / 3, size)
        labels = np.full(len(added), -1)
    else:
        return rows, truth
    return np.r_[rows, added], np.r_[truth, labels]


def numbered(share: float = 1.0) -> list[tuple[str, int]]:
    """The arguments of ``task``, for this share of each kind's tasks."""
    return [
        (kind.__name__, i) for kind, total in KINDS.items() for i in range(round(share * total))
    ]


def task(name: str, number: int) -> Task:
    """Each kind has its own seeds, so a change to one leaves the others' tasks as they are."""
    rng = np.random.default_rng([zlib.crc32(name.encode()), number])
    kind = next(kind for kind in KINDS if kind.__name__ == name)
    low, high = SIZES[rng.choice(len(SIZES), p=SIZE_SHARES)]
    if kind in (many_blobs, scattered_blobs) and rng.random() < 0.18:  # They are often large.
        low, high = SIZES[-1]
    rows, truth = kind(rng, count(rng, low, high))
    kept = rng.permutation(len(rows))[
        : 1_000_000 if rows.shape[1] <= 3 else max(3000, 300_000 // rows.shape[1])
    ]
    rows, truth = rows[kept], truth[kept]
    if kind not in (discrete, piles, histogram, documents):
        rows, truth = spoilt(rng, rows, truth, kind in (shapes, nested))
    weights = None
    if rng.random() < 0.04 and kind not in (discrete, piles, histogram, handful):
        weights = between(rng, 0.1, 100) * rng.lognormal(0, rng.uniform(0, 2.2), len(rows))
    metric = "cosine" if kind is directions and rng.random() < 0.7 else "euclidean"
    as_graph = len(rows) < 2000 and rng.random() < (0.16 if kind is hump else 0.08)
    as_graph |= kind is documents
    return Task(rows, truth, weights, metric, as_graph)
