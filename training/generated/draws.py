"""Random draws that the kinds of task share."""

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist

Labelled = tuple[np.ndarray, np.ndarray]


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
