"""Seeded inputs of the kinds that mislead clustering by neighbours. Each has its true labels."""

import numpy as np
from samples import blobs, topics


def hump(seed, columns=(1, 50), rows=(300, 10_000)):
    """Normal, uniform, gamma or Student's t; with columns independent, mixed, or all correlated."""
    rng = np.random.default_rng(seed)
    n, d = (
        int(np.exp(rng.uniform(np.log(low), np.log(high + 1)))) for low, high in (rows, columns)
    )
    x = [
        lambda: rng.normal(size=(n, d)),
        lambda: rng.uniform(size=(n, d)),
        lambda: rng.gamma(rng.choice([1, 2, 4]), size=(n, d)),
        lambda: rng.standard_t(rng.choice([3, 5]), size=(n, d)),
    ][seed % 4]()
    if seed // 4 % 4 == 1:
        return x @ rng.normal(size=(d, d))
    if seed // 4 % 4 == 2:
        correlation = rng.uniform(0.3, 0.9)
        return x @ np.linalg.cholesky(correlation + (1 - correlation) * np.eye(d)).T
    return x


def near_copies(seed, columns=5, copies=10, noise=1e-9):
    x, truth = blobs(400, columns, apart=12, seed=seed)
    x = np.repeat(x, copies, axis=0)
    return x + noise * np.random.default_rng(seed).normal(size=x.shape), np.repeat(truth, copies)


def reposts(seed, posts=40, times=25, edit=0.2):
    x, truth = topics([100] * 8, seed=seed)
    rng = np.random.default_rng(seed)
    again = np.repeat(rng.choice(800, posts, replace=False), times)
    edited = x[again] + edit * rng.normal(size=(len(again), 384)) / 384**0.5
    return np.r_[x, edited], np.r_[truth, truth[again]]


def piles(seed, count=3, columns=2):
    truth = np.arange(500 * count) % count
    return np.random.default_rng(seed).normal(size=(count, columns))[truth], truth


def coin_flips(seed, step=0.01):
    x, truth = blobs(2000, 2, apart=12, seed=seed)
    return np.c_[x, step * np.random.default_rng(seed).integers(2, size=(2000, 3))], truth


def small_on_a_grid(seed, size=12, side=10, columns=2):
    truth = np.arange(size * side**2) % side**2
    x = np.random.default_rng(seed).normal(size=(len(truth), columns))
    x[:, :2] += 1000 * np.argwhere(np.ones((side, side)))[truth]
    return x, truth


def faces(seed, people=300, photos=6, noise=0.6):
    rng, truth = np.random.default_rng(seed), np.arange(people * photos) % people
    return rng.normal(size=(people, 512))[truth] + noise * rng.normal(size=(len(truth), 512)), truth


def clump_in_a_field(seed, columns=3, size=300):
    rng, truth = np.random.default_rng(seed), np.arange(10_000) < size
    x = rng.normal(size=(10_000, columns))
    return np.where(truth[:, None], 3 + 0.15 * x, 5 * x), truth.astype(int)


def clipped(seed, columns=3, centre=0.0):
    rng, truth = np.random.default_rng(seed), np.arange(6000) % 2
    x = rng.normal(size=(6000, columns)) + centre + 12 / columns**0.5 * truth[:, None]
    return np.maximum(x, 0), truth


def in_background(seed, columns=4, rows=1000, margin=10):
    """The background has the label -1."""
    x, truth = blobs(2000, columns, apart=12, seed=seed)
    low, high = x.min(axis=0) - margin, x.max(axis=0) + margin
    background = np.random.default_rng(seed).uniform(low, high, (rows, columns))
    return np.r_[x, background], np.r_[truth, np.full(rows, -1)]


def wild_rows(seed, count=12, far=1e4):
    """They have the label -1."""
    x, truth = blobs(700, 8, 3, apart=12, seed=seed)
    x[:count], truth[:count] = far * np.random.default_rng(seed).normal(size=(count, 8)), -1
    return x, truth


def small_and_far(seed, size=15, far=1e4, columns=4):
    x, truth = blobs(3000, columns, 2, apart=12, seed=seed)
    x[:size, 0], truth[:size] = x[:size, 0] + far, 2
    x[:size] = x[0] + np.random.default_rng(seed).normal(size=(size, columns))
    return x, truth


def beside_idle_columns(seed, count=6, levels=None):
    """Noise, or ratings with so many levels. All columns are standardised."""
    rng, truth = np.random.default_rng(seed), np.arange(750) % 3
    idle = rng.integers(levels, size=(750, count)) if levels else rng.normal(size=(750, count))
    x = np.c_[14 * np.c_[truth, (truth + 1) % 3] + rng.normal(size=(750, 2)), idle]
    return (x - x.mean(axis=0)) / x.std(axis=0), truth


def cigars(seed, columns=8):
    rng, truth = np.random.default_rng(seed), np.arange(800) % 4
    x = rng.normal(size=(800, columns)) * np.r_[18, np.ones(columns - 1)]
    x[:, -1] += 13 * truth
    return x @ np.linalg.qr(rng.normal(size=(columns, columns)))[0], truth


def whole_numbers(seed, columns=1):
    x, truth = blobs(900, columns, 3, apart=12, seed=seed)
    return x.round(), truth


def flags(seed, columns=9):
    truth = np.arange(900) % 3
    slips = np.random.default_rng(seed).random((900, columns)) < 0.01
    return 1.0 * ((np.arange(columns) * 3 // columns == truth[:, None]) != slips), truth


def linked_rings(seed):
    rng, truth = np.random.default_rng(seed), np.arange(1000) % 2
    angles = rng.uniform(0, 2 * np.pi, 1000)
    x = np.c_[np.cos(angles) + truth, np.sin(angles) * truth, np.sin(angles) * (1 - truth)]
    return x + 0.05 * rng.normal(size=x.shape), truth


def with_an_empty_document(seed):
    x, truth = topics([120] * 5, seed=seed)
    x -= x.mean(axis=0)
    return np.r_[x, 0 * x[:1]], np.r_[truth, -1]
