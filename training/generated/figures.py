"""Clusters that are not round."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree

from .draws import Labelled, any_law, between, classes, count, noise, packed, rotation


def necks(rng: Generator, n_rows: int) -> Labelled:
    """Even discs of unlike sizes, some of which nearly touch or are joined by a thin bridge."""
    n_rows = max(n_rows, 200)
    radii = np.exp(0.35 * rng.normal(size=count(rng, 2, min(9, n_rows / 80))))
    truth = np.sort(rng.choice(len(radii), n_rows, p=radii**2 / np.sum(radii**2)))
    spacing = np.sqrt(np.pi * np.sum(radii**2) / n_rows)
    centres = packed(rng, radii + rng.uniform(-0.3, 1.2) * spacing, 2)
    places = radii[truth] * np.sqrt(rng.random(n_rows)) * np.exp(2j * np.pi * rng.random(n_rows))
    rows = centres[truth] + np.c_[places.real, places.imag]
    for first in rng.integers(len(radii), size=rng.integers(3)):
        second = np.argsort(np.linalg.norm(centres - centres[first], axis=1) - radii)
        step = centres[second[second != first][0]] - centres[first]
        along = np.arange(0, 1, spacing / np.linalg.norm(step))
        rows = np.r_[rows, centres[first] + along[:, None] * step]
    return rows, np.r_[truth, np.full(len(rows) - n_rows, -1)]


def long_clusters(rng: Generator, n_rows: int) -> Labelled:
    """Clusters that share their long axes, and differ along the short ones."""
    columns, truth = count(rng, 2, 30), classes(rng, n_rows, count(rng, 2, 6), least=40)
    n_long = count(rng, 1, columns / 2)
    rows = noise(rng, (len(truth), columns), any_law(rng))
    rows[:, :n_long] *= between(rng, 3, 30)
    n_short = count(rng, 1, min(3, columns - n_long))
    rows[:, -n_short:] += packed(rng, np.full(truth[-1] + 1, between(rng, 2.5, 8)), n_short)[truth]
    return rows @ rotation(rng, columns) if rng.random() < 0.7 else rows, truth


def figure(rng: Generator, size: int, evenly: bool) -> np.ndarray:
    """A ring, an arc, a wave, a spiral, a bar, a corner, a disc or a blob, in the plane."""
    along = (np.arange(size) + 0.5) / size if evenly else rng.random(size)
    across = (
        between(rng, 0.01, 0.13) * noise(rng, (size, 1), rng.choice(["normal", "uniform"]))[:, 0]
    )
    style = rng.integers(8)
    if style < 2:
        places = (1 + across) * np.exp(
            2j * np.pi * along * (1 if style else rng.uniform(0.35, 0.8))
        )
    elif style == 2:
        places = (
            3 * along
            - 1.5
            + 1j * (across + rng.uniform(0, 0.5) * np.sin(rng.uniform(2, 12) * along))
        )
    elif style == 3:
        radii = np.sqrt(0.05 + along)
        places = (radii + across / 3) * np.exp(1j * rng.uniform(4, 10) * radii)
    elif style == 4:
        places = 2 * along - 1 + 2j * between(rng, 0.05, 1) * (rng.random(size) - 0.5)
    elif style == 5:
        places = (
            np.where(along < 0.5, 4 * along, 2 + 4j * (along - 0.5)) - 1 + 1.5 * across * (1 - 1j)
        )
    elif style == 6:
        places = 0.7 * np.sqrt(along) * np.exp(2j * np.pi * rng.random(size))
    else:
        places = 0.25 * (rng.normal(size=size) + 1j * between(rng, 0.25, 1) * rng.normal(size=size))
    return np.c_[places.real, places.imag]


def shapes(rng: Generator, n_rows: int) -> Labelled:
    """Figures that come close to each other, or lie inside each other, and do not touch."""
    columns, n_rows = 2 + (rng.random() < 0.2), max(n_rows, 200)
    truth = classes(rng, n_rows, count(rng, 2, min(10, n_rows / 70)), least=50)
    gap, evenly, placed, spacings = between(rng, 0.9, 4), rng.random() < 0.3, [], []
    for size in np.bincount(truth):
        rows = figure(rng, size, evenly)
        rows = np.c_[rows, 0.04 * rng.normal(size=(size, columns - 2))] @ rotation(rng, columns)
        rows *= between(rng, 0.5, 2) * (size / n_rows) ** 0.5
        spacings.append(np.quantile(KDTree(rows).query(rows[:: 1 + size // 200], [7])[0], 0.7))
        reach, shift = 0.02, np.zeros(columns)
        if placed:
            others, room = (
                KDTree(np.concatenate(placed)),
                gap * max(spacings[-1], np.median(spacings)),
            )
            some = rows[:: 1 + size // 300]
            while np.mean(others.query(some + shift, distance_upper_bound=room)[0] < room) > 0.004:
                reach *= 1.1
                shift = reach * rng.normal(size=columns)
        placed.append(rows + shift)
    return np.concatenate(placed), truth


def nested(rng: Generator, n_rows: int) -> Labelled:
    """Rings or shells around each other, the arms of a spiral, or half-moons."""
    truth = classes(rng, max(n_rows, 250), count(rng, 2, 4), least=100)
    style, n_rows, n_classes = rng.random(), len(truth), truth[-1] + 1
    along = rng.random(n_rows) if rng.random() < 0.5 else np.arange(n_rows) * 0.618034 % 1
    blur = between(rng, 0.02, 0.17)
    if style < 0.4:
        rows = rng.normal(size=(n_rows, count(rng, 2, 3)))
        if rows.shape[1] == 2:
            rows = np.c_[np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)]
        rows *= (truth + rng.uniform(0, 1.5))[:, None] / np.linalg.norm(rows, axis=1, keepdims=True)
    elif style < 0.7:
        turns = 0.3 + rng.uniform(0.5, 1.5) * along ** rng.uniform(0.5, 1)
        places = n_classes * turns * np.exp(2j * np.pi * (turns + truth / n_classes))
        rows = np.c_[places.real, places.imag]
    else:
        side = 1 - 2 * (truth % 2)
        rows = (
            2 * np.c_[np.cos(np.pi * along) + 1.15 * truth, side * (np.sin(np.pi * along) - 0.25)]
        )
        blur *= 1.3
    return rows + blur * rng.normal(size=rows.shape), truth
