"""Seeded data for the tests."""

import numpy as np

SHAPES = ["clustered", "uniform", "duplicated", "collinear", "signed"]


def blobs(rows=600, columns=2, count=4, spread=1.0, apart=10.0, seed=0):
    """Round clusters whose centres are at least ``apart`` from each other, and their labels."""
    rng, centres, box = np.random.default_rng(seed), [], apart / np.sqrt(columns)
    while len(centres) < count:
        centre, box = rng.uniform(-box, box, columns), box * 1.01
        if all(np.linalg.norm(centre - other) >= apart for other in centres):
            centres.append(centre)
    labels = rng.permutation(rows) % count
    return np.array(centres)[labels] + spread * rng.normal(size=(rows, columns)), labels


def barely_apart(rows, columns, seed):
    """Two to four clusters that only just keep their modes at bandwidth 1, if they do."""
    rng = np.random.default_rng(seed)
    spreads = rng.uniform(0.3, 0.9, count := rng.integers(2, 5))
    directions = rng.normal(size=(count, columns))
    distances = rng.uniform(2.4, 3.6, count) * np.sqrt(1 + spreads**2) * (np.arange(count) > 0)
    centres = directions * (distances / np.linalg.norm(directions, axis=1))[:, None]
    which = rng.choice(count, rows, p=rng.dirichlet(np.full(count, 3.0)))
    return centres[which] + rng.normal(size=(rows, columns)) * spreads[which, None]


def topics(sizes, columns=384, seed=0):
    """Unit vectors with cosines near 0.75 within a topic and 0.55 between, and their topics."""
    rng, truth = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    rows = (
        0.55**0.5 * rng.normal(size=columns)
        + 0.2**0.5 * rng.normal(size=(len(sizes), columns))[truth]
    )
    rows += 0.5 * rng.normal(size=rows.shape)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True), truth


def sparse_topics(rows, columns, entries, count, seed=0):
    """Counts of words: half from a topic's own vocabulary, and half from all."""
    from scipy.sparse import csr_array

    rng, truth = np.random.default_rng(seed), np.arange(rows) % count
    vocabularies = rng.integers(columns, size=(count, 20 * entries))
    own = vocabularies[truth[:, None], rng.integers(20 * entries, size=(rows, entries // 2))]
    words = np.c_[own, rng.integers(columns, size=own.shape)]
    matrix = np.ones(words.size), words.ravel(), np.arange(rows + 1) * words.shape[1]
    return csr_array(matrix, (rows, columns)), truth


def members(rows=1500, kinds=3, seed=0):
    """A raw table of a club's members: an id, skewed amounts, a count, gaps, categories, dates."""
    import pandas as pd

    rng = np.random.default_rng(seed)
    truth = rng.integers(kinds, size=rows)
    table = pd.DataFrame(
        {
            "member": rng.permutation(20 * rows)[:rows] + 5000,
            "spend": (np.array([20, 300, 4000])[truth] * rng.lognormal(0, 0.3, rows)).round(2),
            "classes": rng.poisson(np.array([2, 30, 8])[truth]),
            "hours": rng.normal(np.array([2, 9, 5])[truth], 0.5).round(2),
            "tier": np.array(["bronze", "silver", "gold"])[truth],
            "newsletter": rng.integers(2, size=rows),
            "year": rng.integers(2019, 2024, rows),
            "joined": [f"2021-{m:02}-{m + 9}" for m in rng.integers(1, 13, rows)],
        }
    )
    table.loc[::17, "hours"] = np.nan
    return table, truth


def cloud(shape, rows, columns, rng):
    """Points of one of the ``SHAPES``, in bandwidths."""
    if shape == "clustered":
        centres = rng.normal(size=(6, columns)) * 12 / np.sqrt(columns)
        spreads = 10 ** rng.uniform(-2, 0.3, (6, 1))
        which = rng.integers(6, size=rows)
        return centres[which] + spreads[which] * rng.normal(size=(rows, columns))
    if shape == "uniform":
        return rng.uniform(0, 30 / columns, (rows, columns))
    if shape == "duplicated":
        return cloud("uniform", rows // 20, columns, rng)[rng.integers(rows // 20, size=rows)]
    if shape == "collinear":
        return rng.normal(size=(rows, 1)) * 8 * rng.normal(size=columns) / np.sqrt(columns)
    return rng.normal(size=(rows, columns)) * 4 / np.sqrt(columns)


def queries_around(points, rng):
    """Some of the points, some places near them, and some far from all."""
    some, columns = points[rng.integers(len(points), size=90)], points.shape[1]
    distances = np.repeat([0, 0, 0, 1, 2, 4, 8, 40, 1000], 10)[:, None]
    return some + distances * rng.normal(size=some.shape) / np.sqrt(columns)


def gps_stops(kilometres=10, seed=0):
    """50,000 fixes at 60° N: 60 stops with σ = 15 m, and a tenth of noise.

    Returns them in degrees and in metres, and the stops in degrees.
    """
    rng, side = np.random.default_rng(seed), 1000.0 * kilometres
    places = rng.permutation(np.argwhere(np.ones((12, 12))))[:60]
    stops = (places + rng.uniform(0.3, 0.7, (60, 2))) * side / 12
    visits = np.repeat(stops, 750, axis=0) + 15 * rng.normal(size=(45_000, 2))
    metres = rng.permutation(np.concatenate([visits, rng.uniform(0, side, (5000, 2))]))

    def degrees(points):
        return (60, 25) + np.degrees(points / 6_371_008.8) / (1, 0.5)

    return degrees(metres), metres, degrees(stops)


def nuclei(seed, side=256, axes=2):
    """Touching ellipsoids of uneven brightness and texture, on uneven ground, and their labels."""
    from scipy import ndimage

    rng, shape = np.random.default_rng(seed), (side,) * axes
    radius, crowding = rng.uniform(6, 14) / (axes - 1), rng.uniform(0.15, 0.5) / (axes - 1)
    grid, centres = np.moveaxis(np.indices(shape), 0, -1), []
    nearest, labels = np.ones(shape), np.zeros(shape, int)
    for _ in range(3000):
        centre, size = rng.uniform(0, side, axes), radius * rng.lognormal(0, 0.18)
        if any(np.linalg.norm(centre - c) < 0.85 * (size + s) for c, s in centres):
            continue
        centres.append((centre, size))
        box = tuple(slice(max(int(c - 2 * size), 0), int(c + 2 * size)) for c in centre)
        turned = (grid[box] - centre) @ np.linalg.qr(rng.normal(size=(axes, axes)))[0]
        stretch = rng.uniform(1, 1.35) ** np.linspace(-1, 1, axes)
        distance = np.linalg.norm(turned / (size * stretch), axis=-1)
        labels[box][distance < nearest[box]] = len(centres)
        nearest[box] = np.minimum(nearest[box], distance)
        if np.mean(labels > 0) > crowding:
            break

    def clouds(width):
        field = ndimage.gaussian_filter(rng.normal(size=shape), width)
        return field / field.std()

    brightness = np.append(0, rng.lognormal(0, rng.uniform(0.1, 0.4), len(centres)))[labels]
    image = brightness * (1 - rng.uniform(0.1, 0.5) * nearest**3)
    image *= np.exp(rng.uniform(0.05, 0.25) * clouds(radius / rng.uniform(3, 7)))
    image = ndimage.gaussian_filter(image, rng.uniform(0.05, 0.15) * radius)
    image += rng.uniform(0, 0.5) * ndimage.gaussian_filter(image, 2 * radius) + 0.02 * clouds(
        side / 4
    )
    return image + rng.normal(0, rng.uniform(0.02, 0.15), shape), labels


def object_f1(found, truth):
    """Objects match if their intersection is over half of their union."""
    found, truth = (np.unique(np.append(0, a), return_inverse=True)[1][1:] for a in (found, truth))
    overlaps = np.zeros((found.max() + 1, truth.max() + 1))
    np.add.at(overlaps, (found, truth), 1)
    unions = overlaps.sum(axis=0) + overlaps.sum(axis=1)[:, None] - overlaps
    matches = np.count_nonzero(2 * overlaps[1:, 1:] > unions[1:, 1:])
    return 2 * matches / (found.max() + truth.max())


def overlapping(rows, columns, seed=0):
    """Twelve unit normals, whose centres are about six apart in any number of columns."""
    centres = np.random.default_rng(1).normal(0, 4.2 / columns**0.5, (12, columns))
    rng = np.random.default_rng(seed)
    return centres[rng.integers(12, size=rows)] + rng.normal(size=(rows, columns))
