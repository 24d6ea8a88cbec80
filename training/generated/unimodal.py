"""Rows with no clusters."""

import numpy as np
from numpy.random import Generator

from .draws import Labelled, between, count, noise, rotation


def hump(rng: Generator, n_rows: int) -> Labelled:
    columns, style = count(rng, 1, 10 if rng.random() < 0.4 else 70), rng.random()
    law = rng.choice(
        ["normal", "uniform", "skewed", "heavy", "radial"], p=[0.26, 0.24, 0.23, 0.22, 0.05]
    )
    rows = noise(rng, (n_rows, columns), law)
    if style < 0.15:
        rows = rows @ rng.normal(size=(columns, columns))
    elif style < 0.3:
        shared = rng.uniform(0.2, 0.9)
        rows = rows @ np.linalg.cholesky(shared + (1 - shared) * np.eye(columns)).T
    elif style < 0.45:
        rows = rows * np.arange(1, columns + 1) ** -rng.uniform(0, 1.3) @ rotation(rng, columns)
    if rng.random() < 0.12:
        rows = np.round(rows / rows.std() * between(rng, 1, 8))
    elif rng.random() < 0.04:  # an even grid
        columns = count(rng, 1, 3)
        rows = 1.0 * np.argwhere(
            np.ones([int(count(rng, 40, 2000) ** (1 / columns)) + 1] * columns)
        )
        rows = np.repeat(
            rows + rng.choice([0, 1e-3]) * rng.normal(size=rows.shape), count(rng, 1, 15), axis=0
        )
    return rows, np.zeros(len(rows), int)


def box(rng: Generator, n_rows: int) -> Labelled:
    """Uniform rows, whose corners are easily taken for clusters."""
    rows = rng.random((count(rng, 400, 15_000), count(rng, 2, 12)))
    return rows, np.zeros(len(rows), int)
