"""Tasks drawn from public labelled sets: each whole, and subsets of its classes and rows."""

import csv
import functools
import zlib
from pathlib import Path

import numpy as np
from generated import Task
from generated.draws import count

N_FOLDS = 8
DRAWS = 24  # from each set; the first is the whole set
_MOST_ROWS = 3000  # in the others


def studies(data: Path) -> dict[str, str]:
    """For each set, such as "tables/iris". Sets of one study share rows or an origin."""
    with open(data / "labelled" / "peers.csv", newline="") as file:
        return {row["set"]: row["study"] for row in csv.DictReader(file)}


def folds(data: Path) -> dict[str, int]:
    """For each set. A study stays in one fold, and each fold gets a like share of every group."""
    of_sets, groups = studies(data), {}
    for name, study in sorted(of_sets.items()):
        groups.setdefault(study, name.partition("/")[0])
    ordered = sorted(groups, key=lambda study: (groups[study], zlib.crc32(study.encode())))
    return {name: ordered.index(study) % N_FOLDS for name, study in of_sets.items()}


def held_out_judge(fold: int) -> Path:
    """Where the weights lie that were trained without a fold."""
    return Path(__file__).resolve().parents[1] / "build" / "judges" / f"{fold}.npz"


@functools.lru_cache(4)
def _stored(data: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    with np.load(data / "labelled" / f"{name}.npz") as file:
        return file["X"].astype(float), file["y"].astype(int)


def task(data: Path, name: str, draw: int) -> Task:
    rows, truth = _stored(data, name)
    metric = "cosine" if name.startswith("text/") else "euclidean"
    if draw == 0:
        return Task(rows, truth, metric=metric)
    rng = np.random.default_rng([zlib.crc32(name.encode()), draw])
    labels, sizes = np.unique(truth[truth >= 0], return_counts=True)
    chances = np.ones(len(rows))
    if len(labels) > 2 and rng.random() < 0.4:
        n_kept = (
            rng.integers(2, len(labels) + 1) if rng.random() < 0.5 else count(rng, 2, len(labels))
        )
        kept = rng.choice(labels, n_kept, replace=False, p=sizes**0.5 / np.sum(sizes**0.5))
        chances *= np.isin(truth, kept)
    is_shape = name.startswith("shapes/")  # Thinned much, shapes fall apart.
    if not is_shape and rng.random() < 0.4:
        chances *= rng.uniform(0.3, 1, truth.max() + 2)[truth]
    chosen = np.flatnonzero(rng.random(len(rows)) < chances)
    least = 0.7 * len(chosen) if is_shape else min(max(150, len(chosen) / 5), len(chosen), 1000)
    most = len(chosen) if is_shape or rng.random() < 0.1 else min(len(chosen), _MOST_ROWS)
    chosen = rng.permutation(chosen)[: count(rng, least, most)]
    rows = rows[chosen]
    if name.startswith(("tables/", "cells/")) and rows.shape[1] > 4 and rng.random() < 0.5:
        rows = rows[
            :, rng.permutation(rows.shape[1])[: count(rng, 0.6 * rows.shape[1], rows.shape[1])]
        ]
    return Task(
        rows, truth[chosen], metric=metric, as_graph=len(rows) < 2000 and rng.random() < 0.07
    )
