"""Columns that mislead: idle, rounded or repeated ones."""

import numpy as np
from numpy.random import Generator

from .draws import Labelled, any_law, between, classes, count, noise, packed, standardised


def idle_columns(rng: Generator, n_rows: int) -> Labelled:
    """Clear clusters in a few columns, beside columns of noise, ratings or small counts."""
    useful, truth = count(rng, 1, 5), classes(rng, n_rows, count(rng, 2, 6), least=30)
    ranks = np.column_stack([rng.permutation(truth[-1] + 1) for _ in range(useful)])
    centres = ranks if rng.random() < 0.5 else packed(rng, np.full(len(ranks), 0.5), useful)
    rows = between(rng, 5, 20) * centres[truth] + rng.normal(size=(len(truth), useful))
    if rng.random() < 0.35:
        shape = len(truth), count(rng, 1, 4)
        idle = (
            rng.integers(count(rng, 3, 10), size=shape)
            if rng.random() < 0.7
            else rng.poisson(between(rng, 1, 5), shape)
        )
    else:
        idle = noise(rng, (len(truth), count(rng, 1, 6 * useful)), any_law(rng))
    return standardised(np.c_[rows, idle]), truth


def many_idle_columns(rng: Generator, n_rows: int) -> Labelled:
    """Clusters far apart in two or three columns, among so many others that neighbours mislead."""
    truth = classes(rng, count(rng, 400, 2000), count(rng, 2, 5), least=60)
    ranks = np.column_stack([rng.permutation(truth[-1] + 1) for _ in range(count(rng, 2, 3))])
    rows = between(rng, 7, 20) * ranks[truth] + rng.normal(size=(len(truth), ranks.shape[1]))
    return standardised(
        np.c_[rows, noise(rng, (len(truth), count(rng, 6, 28)), any_law(rng))]
    ), truth


def discrete(rng: Generator, n_rows: int) -> Labelled:
    """Whole numbers, or flags."""
    style, truth = rng.random(), classes(rng, n_rows, count(rng, 2, 8), least=30)
    n_classes = truth[-1] + 1
    if style < 0.5:
        columns = count(rng, 1, 6)
        centres = packed(rng, np.full(n_classes, between(rng, 2.5, 9)), columns)
        rows = centres[truth] + rng.normal(size=(len(truth), columns))
        return np.round(rows * between(rng, 0.5, 4)), truth
    columns = count(rng, 2 * n_classes, 60)
    patterns = rng.random((n_classes, columns)) < rng.uniform(0.2, 0.5)
    if rng.random() < 0.5 or len(np.unique(patterns, axis=0)) < n_classes:
        patterns = np.arange(columns) % n_classes == np.arange(n_classes)[:, None]
    flips = rng.random((len(truth), columns)) < between(rng, 0.004, 0.04 + columns / 400)
    return 1.0 * (patterns[truth] ^ flips), truth


def piles(rng: Generator, n_rows: int) -> Labelled:
    """A few rows that are each repeated often, alone or apart from a cloud."""
    columns, truth = count(rng, 1, 12), classes(rng, min(n_rows, 9000), count(rng, 2, 20), least=40)
    if rng.random() < 0.7:
        return rng.normal(size=(truth[-1] + 1, columns))[truth], truth
    truth %= count(rng, 2, 4)
    centres = packed(rng, np.full(truth.max() + 1, between(rng, 3, 30)), columns)
    return centres[truth] + (truth > 0)[:, None] * rng.normal(size=(len(truth), columns)), truth


def histogram(rng: Generator, n_rows: int) -> Labelled:
    """So many rows on a grid that only their counts show the clusters."""
    columns, truth = (
        count(rng, 1, 3),
        classes(rng, 20 * min(n_rows, 2000), count(rng, 1, 6), least=500),
    )
    centres = packed(rng, np.full(truth[-1] + 1, between(rng, 1.8, 4)), columns)
    rows = centres[truth] + rng.normal(size=(len(truth), columns))
    if rng.random() < 0.5:
        background = rng.uniform(rows.min(axis=0), rows.max(axis=0), (len(rows) // 4, columns))
        rows, truth = np.r_[rows, background], np.r_[truth, np.full(len(background), -1)]
    return np.round(rows * between(rng, 1.5, 12 / columns)), truth
