"""Compact clusters, of any number and size."""

import numpy as np
from numpy.random import Generator

from .draws import Labelled, any_law, between, classes, count, noise, packed, rotation


def blobs(rng: Generator, n_rows: int) -> Labelled:
    """Compact clusters, from touching to far apart, and from two to hundreds."""
    columns = int(
        rng.choice([1, 2, 2, 2, 3, 3, count(rng, 4, 12), count(rng, 4, 30), count(rng, 10, 300)])
    )
    most = min(n_rows / 8, 8 if columns == 1 else 300 if rng.random() < 0.35 else 12)
    truth = classes(rng, n_rows, count(rng, 2, most), least=6)
    spreads = np.exp(rng.choice([0, 0.2, 0.4, 1.2]) * rng.normal(size=truth[-1] + 1))
    gap = between(rng, 3, 7) if rng.random() < 0.5 else between(rng, 7, 30)
    law = any_law(rng)
    gap *= max(1, columns / 10) ** 0.25 * (1.3 if law == "heavy" else 1)
    radii = spreads if rng.random() < 0.7 else np.full(len(spreads), spreads.max())
    offsets = noise(rng, (len(truth), columns), law) * spreads[truth, None]
    if columns <= 30 and rng.random() < 0.4:
        for label in range(len(spreads)):
            stretch = np.exp(0.35 * rng.normal(size=columns))
            offsets[truth == label] = offsets[truth == label] * stretch @ rotation(rng, columns)
    return packed(rng, radii * gap / 2, columns)[truth] + offsets, truth


def few_normals(rng: Generator, n_rows: int) -> Labelled:
    """Two to five that touch, mostly in very few columns, where chance gaps can mislead."""
    columns = count(rng, 1, 2 if rng.random() < 0.6 else 20)
    truth = classes(rng, min(n_rows, 6000) * count(rng, 1, 3), count(rng, 2, 5), least=20)
    spreads = np.exp(rng.choice([0, 0.3]) * rng.normal(size=truth[-1] + 1))
    centres = packed(rng, spreads * between(rng, 1.6, 3.5), columns)
    return centres[truth] + spreads[truth, None] * rng.normal(size=(len(truth), columns)), truth


def scattered_blobs(rng: Generator, n_rows: int) -> Labelled:
    """Centres at random, so that some clusters overlap while others lie apart."""
    columns, truth = count(rng, 2, 6), classes(rng, n_rows, count(rng, 3, min(40, n_rows / 30)))
    side = (truth[-1] + 1) ** (1 / columns) * between(rng, 3.5, 10)
    centres = rng.uniform(0, side, (truth[-1] + 1, columns))
    return centres[truth] + rng.normal(size=(len(truth), columns)), truth


def many_blobs(rng: Generator, n_rows: int) -> Labelled:
    """Up to thousands of clusters, on a grid or near one, and sometimes in much background."""
    columns, n_rows = count(rng, 2, 3), max(n_rows, 300)
    size = count(rng, 10, n_rows / 12)
    truth = classes(rng, n_rows, n_rows // size, least=6)
    side, gap = int(np.ceil((truth[-1] + 1) ** (1 / columns))), between(rng, 3.8, 25)
    places = rng.permutation(np.argwhere(np.ones([side] * columns)))
    centres = gap * (places + rng.choice([0, 0.1, 0.25]) * rng.uniform(-1, 1, places.shape))
    rows = centres[truth] + rng.normal(size=(len(truth), columns))
    if gap > 10 and rng.random() < 0.5:
        background = rng.uniform(-gap / 2, gap * side, (count(rng, n_rows / 10, n_rows), columns))
        rows, truth = np.r_[rows, background], np.r_[truth, np.full(len(background), -1)]
    return rows, truth


def clumps(rng: Generator, n_rows: int) -> Labelled:
    """A wide field, with small clusters in it that are far denser, or beside it and far away."""
    columns, n_rows = count(rng, 2, 8), max(n_rows, 400) * count(rng, 1, 3)
    rows = [noise(rng, (n_rows, columns), rng.choice(["normal", "uniform"]))]
    is_far = rng.random() < 0.35
    for _ in range(count(rng, 1, 3)):
        size = count(rng, 8, 40) if is_far else count(rng, max(50, n_rows / 100), n_rows / 3)
        spread = (
            between(rng, 0.2, 1)
            if is_far
            else between(rng, 0.06, 0.25) * (size / n_rows) ** (1 / columns)
        )
        direction = rotation(rng, columns)[0] * rng.choice([-1, 1])
        distance = between(rng, 12, 1000) if is_far else rng.uniform(0, 1.3)
        rows.append(distance * direction + spread * rng.normal(size=(size, columns)))
    return np.concatenate(rows), np.repeat(np.arange(len(rows)), list(map(len, rows)))


def clump_in_a_hump(rng: Generator, n_rows: int) -> Labelled:
    """In two or three columns, a few percent of the rows, at many times the density around them."""
    columns, n_rows = count(rng, 2, 3), count(rng, 1500, 15_000)
    truth = np.arange(n_rows) < count(rng, max(80, n_rows / 70), n_rows / 8)
    spread = (truth.mean() / between(rng, 15, 200)) ** (1 / columns)
    rows, centre = rng.normal(size=(n_rows, columns)), rng.uniform(-0.9, 0.9, columns)
    return np.where(truth[:, None], centre + spread * rows, rows), truth.astype(int)


def handful(rng: Generator, n_rows: int) -> Labelled:
    """A few rows, in clear groups or in none."""
    truth, columns = classes(rng, count(rng, 4, 70), count(rng, 1, 5), least=2), count(rng, 1, 20)
    centres = packed(rng, np.full(truth[-1] + 1, between(rng, 4, 30)), columns)
    rows = centres[truth] + rng.normal(size=(len(truth), columns))
    return rows @ rng.normal(
        size=(columns, count(rng, 5, 30))
    ) if rng.random() < 0.2 else rows, truth
