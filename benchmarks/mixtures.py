"""Generated mixtures of unequal sizes, spreads and shapes."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.preprocessing import normalize


def embeddings(rows: int, columns: int = 384, seed: int = 0) -> Iterator[tuple[int, np.ndarray]]:
    """Each of a hundred unequal topics, with its unit vectors. They vary in 24 hidden columns, and
    a ninth of their variance is noise in all."""
    rng = np.random.default_rng(seed)
    normal = partial(rng.standard_normal, dtype=np.float32)
    mixing, popularity = normal((24, columns)), 1 / (5 + np.arange(100))
    for topic, size in enumerate(rng.multinomial(rows, popularity / popularity.sum())):
        hidden = normal(24) + 0.55 * normal((size, 24))
        yield topic, normalize(hidden @ mixing + 2 * normal((size, columns)))


def mixture(seed: int, touching: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """2 to 24 clusters in 1 to 30 columns; some skewed, heavy-tailed or in unequal units.

    If ``touching``, a few small clusters of very unequal spread, close together in 2 to 7 columns.
    """
    rng = np.random.default_rng(seed)
    columns = int(rng.choice([1, 2, 2, 2, 2, 3, 3, 5, 8, 12, 30]))
    count = int(np.exp(rng.uniform(np.log(2), np.log(25 if columns > 1 else 7))))
    sizes = np.maximum(rng.dirichlet(np.full(count, 2.0)) * count * rng.uniform(40, 400), 15)
    spreads, separation = np.exp(rng.normal(0, 0.3, count)), rng.uniform(2.0, 4.0)
    separation *= max(1, columns / 4) ** 0.3
    if touching:
        columns, count = int(rng.choice([2, 2, 2, 3, 4, 5, 7])), int(rng.integers(2, 8))
        sizes = np.maximum(rng.dirichlet(np.full(count, 2.0)) * rng.uniform(120, 1000), 12)
        spreads, separation = np.exp(rng.normal(0, 0.45, count)), rng.uniform(1.8, 3.0)
    centres, box = [], 0.5
    while len(centres) < count:
        centre, box = rng.uniform(-box, box, columns), box * 1.005
        room = [separation * (spreads[len(centres)] + s) for s in spreads[: len(centres)]]
        if all(np.linalg.norm(centre - c) > r for c, r in zip(centres, room, strict=True)):
            centres.append(centre)
    parts = []
    for centre, spread, size in zip(centres, spreads, sizes.astype(int), strict=True):
        shape = size, columns
        draws = [
            rng.normal(size=shape),
            rng.normal(size=shape),
            0.8 * rng.standard_t(5, shape),
            rng.uniform(-1.7, 1.7, shape),
            (rng.gamma(4, size=shape) - 4) / 2,
        ][rng.integers(5)]
        turn = np.linalg.qr(rng.normal(size=(columns, columns)))[0]
        parts.append(centre + spread * (draws * np.exp(rng.normal(0, 0.25, columns))) @ turn)
    rows = np.concatenate(parts)
    if rng.random() < 0.3:
        rows *= 10 ** rng.uniform(-2, 3, columns)
    return rows, np.repeat(np.arange(count), sizes.astype(int))
