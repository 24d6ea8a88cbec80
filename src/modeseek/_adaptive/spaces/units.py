"""The unit of each column: one for all, unless the columns seem to be in different units."""

import numpy as np

from ..._core.dataset import Dataset
from ..._core.transform import Transform
from ..._kernels import GAUSSIAN
from ..._metrics import Metric
from ..._support.arrays import product
from ..._types import Array

SAMPLE = 2000  # distinct rows
UNEQUAL = 4.0  # Columns whose widths differ by this factor may be in different units.
_FEW_VALUES = 10  # A column with no more is a code, a flag or a count.
_WILD = 10  # A row this many times as far out as most would set the spreads.
_MOST_COMPARED = 64  # columns, for their correlations


def choose_transform(sample: Array, metric: Metric, rescale: bool | None) -> tuple[Transform, bool]:
    """From distinct rows in random order. Also say whether each column got its own unit."""

    def with_unit(unit: float | Array) -> Transform:
        return Transform.around(Dataset(sample), unit, metric, GAUSSIAN)

    if metric.is_spherical:  # The unit sphere.
        return with_unit(metric.radian), False
    tame = _without_wild_rows(sample)
    ordered = np.sort(tame, axis=0)
    spreads = _spreads(ordered)
    widest = spreads.max() or 1.0
    if rescale:
        return with_unit(np.where(spreads > 0, spreads, widest)), True
    if rescale is False:
        return with_unit(widest), False
    n_values = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
    is_coarse, counts = n_values <= _FEW_VALUES, spreads > 0
    # Magnified, a few values that tell nothing of the other columns would only slice the clusters.
    counts[counts] = ~is_coarse[counts] | _is_related(tame[:, counts], is_coarse[counts])
    if not _units_differ(tame[:, counts], ordered[:, counts]):
        return with_unit(widest), False
    spreads = np.where(
        n_values == 2, np.ptp(ordered, axis=0) / 2, spreads
    )  # however rare a flag is
    return with_unit(
        np.where(counts, spreads, np.maximum(spreads, np.median(spreads[counts])))
    ), True


def _without_wild_rows(sample: Array) -> Array:
    low, middle, high = np.quantile(sample[:200], [0.1, 0.5, 0.9], axis=0)
    varies = high > low
    with np.errstate(over="ignore"):
        radii = (np.abs(sample - middle)[:, varies] / (high - low)[varies]).sum(axis=1)
    return sample[radii <= _WILD * np.quantile(radii, 0.8, method="higher")]


def _spreads(ordered: Array) -> Array:
    """Each column's standard deviation, with the outer hundredths clipped against outliers."""
    tail = round((len(ordered) - 1) / 100)
    low, high = ordered[tail], ordered[-1 - tail]
    width = np.maximum(high - low, 1e-300)
    return width * ((np.clip(ordered, low, high) - low) / width).std(axis=0)


def _widths(ordered: Array) -> Array:
    """Each column's range, if every step between its quantiles were the typical one.

    Gaps between clusters do not add to it.
    """
    steps = np.diff(ordered[np.linspace(0, len(ordered) - 1, 129).round().astype(int)], axis=0)
    rises = (column[column > 0] for column in steps.T)
    return np.array([np.median(rise) * len(rise) for rise in rises])


def _units_differ(sample: Array, ordered: Array) -> bool:
    if sample.shape[1] < 2:
        return False
    widths = _widths(ordered)
    rising = np.sort(widths)
    if rising[-1] < UNEQUAL * rising[(len(rising) - 1) // 4]:
        return False
    # Principal components differ in width too, but they narrow gradually and are uncorrelated.
    jumps = (rising[1:] > UNEQUAL**2 * rising[:-1]).any()
    return bool(jumps or _correlated(sample[:, np.argsort(-widths)[:_MOST_COMPARED]]))


def _scores(sample: Array) -> Array:
    scaled = sample / np.abs(sample).max(axis=0)
    return (scaled - scaled.mean(axis=0)) / scaled.std(axis=0)


def _is_related(sample: Array, asked: Array) -> Array:
    """Whether each column that is asked about correlates with another, well beyond chance."""
    related = np.zeros(len(asked), bool)
    if asked.any():
        scores, columns = _scores(sample), np.flatnonzero(asked)
        others = np.argsort(-sample.std(axis=0))[:_MOST_COMPARED]
        squares = np.square(product(scores[:, columns].T, scores[:, others]) / len(sample))
        squares[columns[:, None] == others] = 0
        related[columns] = squares.max(axis=1) > 0.01 + 16 / len(sample)
    return related


def _correlated(sample: Array) -> bool:
    """Whether the columns' root mean square correlation is well above chance, which is 1/√n."""
    (n_rows, n_columns), scores = sample.shape, _scores(sample)
    correlations = product(scores.T, scores) / n_rows
    mean_square = (np.square(correlations).sum() - n_columns) / (n_columns * (n_columns - 1))
    return bool(mean_square > 0.01 + 4 / n_rows)
