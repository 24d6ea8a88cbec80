"""Rows that are a few repeated values. Each value is then a cluster, though none has a lifetime."""

import numpy as np

from ..._core.dataset import Dataset
from ..._core.transform import Transform
from ..._support.arrays import lengths
from ..._support.statistics import rounding_step
from ..._types import Array
from . import samples
from .levels import Levels
from .stability import PER_OCTAVE

_PILE_COPIES = 8  # the copies that a repeated value needs to be a cluster by itself
_FEW_PILES = 16  # With at most this many distinct rows, two copies are enough.
_MOST_PILES = 200
_PILE_GAP = 5.0  # bandwidths between the closest piles


def level_of_piles(levels: Levels) -> float | None:
    """If the rows are a few repeated values, the level at which each value is a cluster."""
    sample, settings = levels.sample, levels.settings
    copies = _PILE_COPIES if len(sample.rows) > _FEW_PILES else 2
    piles = sample.weights >= max(copies, sample.weights.max() / 100)
    total = sample.weights.sum()
    few = 1 < piles.sum() <= min(2 * total**0.5, _MOST_PILES)
    if not (sample.whole and few and sample.weights[piles].sum() >= 0.95 * total):
        return None
    transform = Transform.around(Dataset(sample.rows), levels.top, settings.metric, settings.kernel)
    points = transform.transform(sample.rows)
    if samples.grain(points) and rounding_step(_gaps(points[piles])):  # They are a rounded sample.
        return None
    gap = _gaps(points[piles]).min()
    return float(max(np.ceil(PER_OCTAVE * np.log2(_PILE_GAP / gap)), 0))


def _gaps(points: Array) -> Array:
    """The distance from each point to its nearest distinct neighbour."""
    distances = lengths(points[:, None] - points)
    return np.where(distances > 0, distances, np.inf).min(axis=1)
