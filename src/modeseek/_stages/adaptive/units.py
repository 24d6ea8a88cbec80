"""The unit of each column: one for all, unless the clusters are clearer with a unit for each."""

import numpy as np

from ..._support.progress import silent
from ..._types import Array
from ..dataset import Dataset
from ..settings import Settings
from ..sphere import EARTH_RADIUS
from ..transform import Transform
from .seek import seek_modes

SAMPLE = 2000  # distinct rows
UNEQUAL = 4.0  # If the widest column's spread is this many times the median's, units may differ...
BENEFIT = 1.3  # ...but columns are rescaled only if that multiplies the clusters' score by this.


def choose_transform(sample: Array, settings: Settings) -> Transform:
    """From distinct rows in random order."""

    def with_unit(unit: float | Array) -> Transform:
        return Transform.around(Dataset(sample), unit, settings.metric, settings.kernel)

    def score(transform: Transform) -> float:
        points = transform.transform(sample)
        return seek_modes(points, None, None, None, settings, silent).hierarchy.score

    if settings.metric != "euclidean":  # The unit sphere.
        return with_unit(EARTH_RADIUS if settings.metric == "haversine" else 1.0)
    spreads = _spreads(sample)
    common = with_unit(spreads.max() or 1.0)
    varying = np.sort(spreads[spreads > 0])
    if len(varying) < 2 or varying[-1] < UNEQUAL * varying[(len(varying) - 1) // 2]:
        return common
    separate = with_unit(np.where(spreads > 0, spreads, spreads.max()))
    return separate if score(separate) > BENEFIT * score(common) else common


def _spreads(sample: Array) -> Array:
    """Each column's standard deviation, with the outer hundredths held in so that outliers cannot
    set it."""
    low, high = np.quantile(sample, [0.01, 0.99], axis=0, method="nearest")
    width = np.maximum(high - low, 1e-300)
    return width * ((np.clip(sample, low, high) - low) / width).std(axis=0)
