"""Imitations of real data: tables, cells, GPS fixes and texts."""

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from .draws import Labelled, any_law, between, classes, count, noise, rotation, standardised


def tangled(rng: Generator, n_rows: int) -> Labelled:
    """Classes as real ones are: with subgroups, bent, in families, and seen through noise."""
    hidden = count(rng, 2, 30)
    truth = classes(
        rng, n_rows, count(rng, 2, min(n_rows / 15, 100 if rng.random() < 0.25 else 14))
    )
    n_classes, decay = truth[-1] + 1, np.arange(1, hidden + 1) ** -rng.uniform(0, 1)
    centres = rng.normal(size=(n_classes, hidden)) * np.arange(1, hidden + 1) ** -rng.uniform(0, 1)
    if rng.random() < 0.4:
        kin = rng.integers(max(2, n_classes // 3), size=n_classes)
        centres += between(rng, 0.5, 3) * centres[kin]
    nearest = np.sort(cdist(centres, centres), axis=1)[:, 1]
    centres *= between(rng, 1.7, 6) / np.quantile(nearest, 0.3)
    law, parts, bend = any_law(rng), rng.choice([0, 0, 0.6, 1.2]), rng.choice([0, 0.3, 0.7])
    unlike, turned, rows = rng.uniform(0, 0.45), rng.random() < 0.5, []
    for centre, size in zip(centres, np.bincount(truth), strict=True):
        subgroups = rng.normal(size=(count(rng, 2, 10), hidden))
        own = (
            noise(rng, (size, hidden), law)
            + parts * subgroups[rng.integers(len(subgroups), size=size)]
        )
        own *= decay / np.hypot(1, parts)
        own += bend * np.cos(
            own @ rng.normal(size=(hidden, hidden)) / np.linalg.norm(decay) + centre
        )
        own = own @ rotation(rng, hidden) if turned else own
        rows.append(centre + own * np.exp(unlike * rng.normal()))
    rows, style = np.concatenate(rows), rng.random()
    if style < 0.4:
        columns = min(count(rng, hidden, 8 * hidden), 100)
        rows = rows @ rotation(rng, columns)[:hidden]
        loudness = between(rng, 0.05, 0.9) * np.exp(
            rng.uniform(0, 0.3) * rng.normal(size=(len(rows), 1))
        )
        return rows + loudness * rng.normal(size=rows.shape), truth
    rows = standardised(rows @ rotation(rng, hidden))
    if style < 0.8:  # a table, with skewed, rounded and clipped columns
        for column, change in zip(rows.T, rng.random(hidden), strict=True):
            if change < 0.3:
                column[:] = np.exp(rng.uniform(0.2, 0.9) * column.clip(-5, 5))
            elif change < 0.4:
                column[:] = np.round(column * between(rng, 1, 4))
            elif change < 0.46:
                column[:] = column.clip(rng.uniform(-1.5, 0))
    return standardised(rows), truth


def populations(rng: Generator, n_rows: int) -> Labelled:
    """As in cytometry: each marker is low, dim or high, and some populations are rare."""
    markers, n_kinds = count(rng, 3, 14), count(rng, 2, 12)
    patterns = np.unique(rng.choice([0, 0.55, 1], (n_kinds, markers), p=[0.55, 0.1, 0.35]), axis=0)
    sizes = np.maximum(rng.dirichlet(np.full(len(patterns), 0.8)) * n_rows, 15).astype(int)
    truth = np.repeat(np.arange(len(patterns)), sizes)
    spreads = np.exp(0.35 * rng.normal(size=patterns.shape))
    rows = noise(rng, (len(truth), markers), rng.choice(["normal", "heavy", "skewed", "radial"]))
    rows = rows @ (np.eye(markers) + 0.5 * rng.normal(size=(markers, markers)) / markers**0.5)
    rows = rows * spreads[truth] + (patterns * between(rng, 4, 9))[truth]
    return rows.clip(rng.uniform(-1, 0.5)) if rng.random() < 0.35 else rows, truth


def lineages(rng: Generator, n_rows: int) -> Labelled:
    """Classes in a tree, as cell types and species are: its first splits are the clearest."""
    columns, n_rows = count(rng, 4, 16), max(n_rows, 300) * count(rng, 1, 3)
    centres, shares, gaps = [np.zeros(columns)], [1.0], [between(rng, 7, 16)]
    for _ in range(count(rng, 2, min(11, n_rows / 60))):
        parent = rng.choice(len(shares), p=np.divide(shares, sum(shares)))
        step = rng.normal(size=columns) * (rng.permutation(columns) < count(rng, 1, 3))
        centres.append(centres[parent] + gaps[parent] * step / np.linalg.norm(step))
        part, gaps[parent] = rng.uniform(0.15, 0.5) * shares[parent], rng.uniform(2.8, 5.5)
        shares[parent] -= part
        shares.append(part)
        gaps.append(gaps[parent])
    truth = np.sort(rng.choice(len(shares), n_rows, p=np.divide(shares, sum(shares))))
    rows = noise(rng, (n_rows, columns), rng.choice(["normal", "heavy", "skewed", "radial"]))
    rows *= np.exp(0.3 * rng.normal(size=(len(shares), columns)) + 0.3 * rng.normal(size=columns))[
        truth
    ]
    return rows + np.array(centres)[truth], truth


def places(rng: Generator, n_rows: int) -> Labelled:
    """As GPS fixes are: places of very unlike sizes, crowded in a town and scattered far around it,
    with stray fixes between them."""
    n_rows = max(n_rows, 600)
    n_places = count(rng, 8, min(300, n_rows / 35))
    popularity = np.arange(2, n_places + 2) ** -rng.uniform(0.2, 1)
    truth = np.sort(rng.choice(n_places, n_rows, p=popularity / popularity.sum()))
    centres = rng.normal(size=(n_places, 2)) * rng.lognormal(0, rng.uniform(0.7, 2), (n_places, 1))
    if rng.random() < 0.5:
        towns = rng.normal(size=(4, 2)) * between(rng, 5, 100)
        centres += towns[rng.choice(4, n_places, p=[0.7, 0.15, 0.1, 0.05])]
    room = KDTree(centres).query(centres, [2])[0]
    spreads = room / between(rng, 5, 25) * rng.uniform(0.2, 1, room.shape)
    rows = centres[truth] + spreads[truth] * rng.standard_t(rng.uniform(2, 6), (n_rows, 2))
    ends = centres[rng.choice(truth, (2, count(rng, 1, n_rows / 3)))]
    strays = ends[0] + (ends[1] - ends[0]) * rng.random((ends.shape[1], 1)) ** 3
    return np.r_[rows, strays], np.r_[truth, np.full(len(strays), -1)]


def towns(rng: Generator, n_rows: int) -> Labelled:
    """Most fixes are in one town, at places that lie close together among diffuse ones. The others
    are at small places in the country, many times as far apart."""
    n_rows = max(min(n_rows, 6000), 800) * count(rng, 1, 3)
    n_places = count(rng, 20, min(200, n_rows / 30))
    is_in_town = np.arange(n_places) < rng.uniform(0.35, 0.7) * n_places
    popularity = np.where(is_in_town, between(rng, 1.5, 5), 1) * rng.lognormal(0, 0.8, n_places)
    truth = rng.choice(n_places, n_rows, p=popularity / popularity.sum())
    reach = np.where(is_in_town, 1, between(rng, 6, 60)) * rng.lognormal(0, 0.7, n_places)
    centres = reach[:, None] * rng.normal(size=(n_places, 2))
    spreads = KDTree(centres).query(centres, [2])[0] / between(rng, 3, 12)
    offsets = rng.standard_t(rng.uniform(1.2, 3), (n_rows, 2))
    offsets *= rng.lognormal(0, rng.uniform(0.3, 1.2), (n_rows, 1))
    is_stray = np.linalg.norm(offsets, axis=1) > 3
    return centres[truth] + spreads[truth] * offsets, np.where(is_stray, -1, truth)


def directions(rng: Generator, n_rows: int) -> Labelled:
    """Embeddings: unit vectors around many topics, in hundreds of columns."""
    columns, n_rows = count(rng, 64, 400), min(n_rows, 3000) // count(rng, 1, 4)
    truth = classes(rng, n_rows, count(rng, 2, n_rows / 6), least=4)
    rows = rng.normal(size=(truth[-1] + 1, columns))[truth] + rng.uniform(0, 2) * rng.normal(
        size=columns
    )
    return rows + between(rng, 0.5, 2.2) * rng.normal(size=rows.shape), truth


def documents(rng: Generator, n_rows: int) -> Labelled:
    """Word counts, on one topic or several. Like sparse rows, they reach the judge as a graph."""
    n_rows, n_words, length = min(n_rows, 900), count(rng, 300, 1500), count(rng, 10, 100)
    truth = classes(rng, n_rows, count(rng, 1, min(25, n_rows / 25)), least=15)
    usual = np.arange(1, n_words + 1) ** -rng.uniform(0, 1)
    topics = rng.dirichlet(np.full(n_words, between(rng, 0.02, 0.3)), truth[-1] + 1)
    on_topic = rng.uniform(0.3, 0.9)
    chances = on_topic * topics + (1 - on_topic) * usual / usual.sum()
    rows = 1.0 * rng.multinomial(length, chances[truth])
    rows *= np.log(2 + len(rows) / (1 + np.count_nonzero(rows, axis=0)))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), truth
