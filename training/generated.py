"""Generated tasks: rows whose classes are known by construction.

Each kind is a function of a NumPy generator and a number of rows. A label of -1 is not scored.
To teach the judge about a new kind of data, add a function here and list it in ``KINDS``.
"""

import zlib
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

Labelled = tuple[np.ndarray, np.ndarray]


class Task(NamedTuple):
    rows: np.ndarray
    truth: np.ndarray
    weights: np.ndarray | None = None
    metric: str = "euclidean"
    as_graph: bool = False


def between(rng: Generator, low: float, high: float) -> float:
    """Log-uniform."""
    return float(low * (high / low) ** rng.random())


def count(rng: Generator, low: float, high: float) -> int:
    return int(between(rng, low, max(high, low) + 1))


def rotation(rng: Generator, columns: int) -> np.ndarray:
    return np.linalg.qr(rng.normal(size=(columns, columns)))[0]


def standardised(rows: np.ndarray) -> np.ndarray:
    return (rows - rows.mean(axis=0)) / np.maximum(rows.std(axis=0), 1e-12)


def classes(rng: Generator, n_rows: int, n_classes: int, least: int = 8) -> np.ndarray:
    """Sorted labels, with sizes from equal to very unequal."""
    evenness = 1000 if rng.random() < 0.35 else between(rng, 0.8, 20)
    sizes = np.maximum(rng.dirichlet(np.full(n_classes, evenness)) * n_rows, least)
    return np.repeat(np.arange(n_classes), sizes.round().astype(int))


def noise(rng: Generator, shape: tuple[int, int], law: str) -> np.ndarray:
    """Unimodal, with a spread near 1."""
    if law == "uniform":
        return rng.uniform(-1.73, 1.73, shape)
    if law == "skewed":
        power = between(rng, 1, 8)
        return (rng.gamma(power, size=shape) - power) / power**0.5
    if law == "heavy":
        return 0.8 * rng.standard_t(rng.uniform(3, 7), shape)
    scales = np.sqrt(rng.chisquare(7, (shape[0], 1)) / 6) if law == "radial" else 1
    return rng.normal(size=shape) / scales


def any_law(rng: Generator) -> str:
    return rng.choice(
        ["normal", "uniform", "skewed", "heavy", "radial"], p=[0.5, 0.1, 0.16, 0.12, 0.12]
    )


def packed(rng: Generator, radii: np.ndarray, columns: int) -> np.ndarray:
    """Centres of balls with these radii that do not overlap, and lie close together."""
    centres, box = np.zeros((len(radii), columns)), 0.3 * radii.min() / columns**0.5
    growth = between(rng, 1.03, 1.5)
    for i in range(1, len(radii)):
        while True:
            tries = rng.uniform(-box, box, (12, columns))
            fits = (cdist(tries, centres[:i]) >= radii[:i] + radii[i]).all(axis=1)
            if fits.any():
                break
            box *= growth
        centres[i] = tries[fits.argmax()]
    return centres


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


def clump_in_a_hump(rng: Generator, n_rows: int) -> Labelled:
    """In two or three columns, a few percent of the rows, at many times the density around them."""
    columns, n_rows = count(rng, 2, 3), count(rng, 1500, 15_000)
    truth = np.arange(n_rows) < count(rng, max(80, n_rows / 70), n_rows / 8)
    spread = (truth.mean() / between(rng, 15, 200)) ** (1 / columns)
    rows, centre = rng.normal(size=(n_rows, columns)), rng.uniform(-0.9, 0.9, columns)
    return np.where(truth[:, None], centre + spread * rows, rows), truth.astype(int)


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


def box(rng: Generator, n_rows: int) -> Labelled:
    """Uniform rows, whose corners are easily taken for clusters."""
    rows = rng.random((count(rng, 400, 15_000), count(rng, 2, 12)))
    return rows, np.zeros(len(rows), int)


def many_idle_columns(rng: Generator, n_rows: int) -> Labelled:
    """Clusters far apart in two or three columns, among so many others that neighbours mislead."""
    truth = classes(rng, count(rng, 400, 2000), count(rng, 2, 5), least=60)
    ranks = np.column_stack([rng.permutation(truth[-1] + 1) for _ in range(count(rng, 2, 3))])
    rows = between(rng, 7, 20) * ranks[truth] + rng.normal(size=(len(truth), ranks.shape[1]))
    return standardised(np.c_[rows, noise(rng, (len(truth), count(rng, 6, 28)), any_law(rng))]), truth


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


def directions(rng: Generator, n_rows: int) -> Labelled:
    """Embeddings: unit vectors around many topics, in hundreds of columns."""
    columns, n_rows = count(rng, 64, 400), min(n_rows, 3000) // count(rng, 1, 4)
    truth = classes(rng, n_rows, count(rng, 2, n_rows / 6), least=4)
    rows = rng.normal(size=(truth[-1] + 1, columns))[truth] + rng.uniform(0, 2) * rng.normal(
        size=columns
    )
    return rows + between(rng, 0.5, 2.2) * rng.normal(size=rows.shape), truth


def documents(rng: Generator, n_rows: int) -> Labelled:
    """Unit vectors of word counts, on one topic or several. Sparse rows reach the judge as a graph."""
    n_rows, n_words, length = min(n_rows, 900), count(rng, 300, 1500), count(rng, 10, 100)
    truth = classes(rng, n_rows, count(rng, 1, min(25, n_rows / 25)), least=15)
    usual = np.arange(1, n_words + 1) ** -rng.uniform(0, 1)
    topics = rng.dirichlet(np.full(n_words, between(rng, 0.02, 0.3)), truth[-1] + 1)
    on_topic = rng.uniform(0.3, 0.9)
    chances = on_topic * topics + (1 - on_topic) * usual / usual.sum()
    rows = 1.0 * rng.multinomial(length, chances[truth])
    rows *= np.log(2 + len(rows) / (1 + np.count_nonzero(rows, axis=0)))
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), truth


def handful(rng: Generator, n_rows: int) -> Labelled:
    """A few rows, in clear groups or in none."""
    truth, columns = classes(rng, count(rng, 4, 70), count(rng, 1, 5), least=2), count(rng, 1, 20)
    centres = packed(rng, np.full(truth[-1] + 1, between(rng, 4, 30)), columns)
    rows = centres[truth] + rng.normal(size=(len(truth), columns))
    return rows @ rng.normal(
        size=(columns, count(rng, 5, 30))
    ) if rng.random() < 0.2 else rows, truth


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
