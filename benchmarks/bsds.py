"""Scores of a segmentation against the human ones of the Berkeley benchmark."""

from pathlib import Path

import numpy as np

NAMES = ["Covering", "PRI", "VI, bits", "FM", "ARI"]


def truths(photo: Path) -> np.ndarray:
    return np.load(photo.parents[1] / "truth" / f"{photo.stem}.npz")["segmentations"]


def scores(labels: np.ndarray, humans: np.ndarray) -> np.ndarray:
    """``NAMES``, averaged over the humans."""
    span = int(labels.max()) + 1
    tables = (
        np.bincount(
            human.ravel().astype(int) * span + labels.ravel(),
            minlength=(int(human.max()) + 1) * span,
        )
        for human in humans
    )
    return np.mean([from_table(table.reshape(-1, span)) for table in tables], axis=0)


def from_table(shared: np.ndarray) -> list[float]:
    """From the pixels that each human region, a row, shares with each of ours."""
    theirs, ours, total = shared.sum(axis=1), shared.sum(axis=0), shared.sum()
    overlap = shared / np.maximum(theirs[:, None] + ours - shared, 1)
    both, a, b, pairs = (np.sum(n * (n - 1.0)) / 2 for n in (shared, theirs, ours, total))
    joint, first, second = (
        -np.sum(n[n > 0] * np.log2(n[n > 0] / total)) / total for n in (shared, theirs, ours)
    )
    chance = a * b / pairs
    return [
        theirs @ overlap.max(axis=1) / total,
        1 - (a + b - 2 * both) / pairs,
        2 * joint - first - second,
        both / np.sqrt(a * b),
        (both - chance) / max((a + b) / 2 - chance, 1),
    ]
