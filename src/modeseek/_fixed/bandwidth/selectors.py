"""Data-driven bandwidths for densities: improved Sheather–Jones, and cross-validation."""

import math

import numpy as np

from ..._core.dataset import Dataset
from ..._core.findings import Finding
from ..._core.transform import Transform
from ..._kernels import GAUSSIAN, radial
from ..._metrics import EUCLIDEAN
from ..._spatial.duplicates import collapse
from ..._support.arrays import without_zero_weights
from ..._types import Array
from ..settings import Settings
from .diagnostics import bandwidth_warning
from .rules import rule_of_thumb, sample_size
from .samples import grain

Selected = tuple[float | Array, tuple[Finding, ...]]

_BINS = 1 << 14
_STAGES = 7  # of the plug-in, as Botev, Grotowski and Kroese advise
_CV_ROWS = 1500


def improved_sheather_jones(rows: Array, weights: Array | None, settings: Settings) -> Selected:
    """Select for each column separately, then widen from the 1-D rate n^(-1/5) to n^(-1/(d+4))."""
    if settings.metric.is_spherical:
        raise ValueError(f"bandwidth='isj' does not suit metric={settings.metric.name!r}; use 'cv'")
    usual = np.atleast_1d(rule_of_thumb("silverman", rows, weights, EUCLIDEAN, settings.kernel))
    rows, weights = without_zero_weights(rows, weights)
    size, varying = sample_size(weights, len(rows)), np.flatnonzero(np.ptp(rows, axis=0))
    factor = size ** (1 / 5 - 1 / (len(varying) + 4))
    factor *= radial(settings.kernel).width_for_unit_variance(len(varying))
    bandwidths, failed = usual.copy(), []
    for j in varying:
        if (found := _plug_in(rows[:, j], weights, size)) is None:
            failed.append(str(j))
        else:
            bandwidths[j] = factor * found
    message = (
        f"bandwidth='isj' has no solution for column {', '.join(failed)}, which has too few "
        "distinct values. Silverman's rule is used there."
    )
    findings = bandwidth_warning(message) if failed else ()
    return bandwidths if len(bandwidths) > 1 else float(bandwidths[0]), findings


def _plug_in(values: Array, weights: Array | None, size: float) -> float | None:
    """The fixed point of Botev, Grotowski and Kroese (2010), through the cosine transform."""
    from scipy.fft import dct
    from scipy.optimize import brentq

    # Values far out would leave the rest in a few bins, and add nothing to the roughness.
    low, high = np.quantile(values, [0.01, 0.99])
    if not high > low:
        return None
    low, high = (
        max(values.min(), low - 10 * (high - low)),
        min(values.max(), high + 10 * (high - low)),
    )
    span = 2 * (high - low)
    counts = np.histogram((values - low) / span, _BINS, (-0.25, 0.75), weights=weights)[0]
    frequencies = (np.pi * np.arange(1, _BINS)) ** 2
    power = dct(counts / (len(values) if weights is None else weights.sum()))[1:] ** 2 / 2

    def roughness(order: int, variance: float) -> float:
        """The integral of the estimate's squared derivative of this order."""
        return max(
            float((frequencies**order * power * np.exp(-frequencies * variance)).sum()), 1e-300
        )

    def excess(variance: float) -> float:
        estimate = roughness(_STAGES, variance)
        for order in range(_STAGES - 1, 1, -1):
            at_zero = math.prod(range(1, 2 * order, 2)) / math.sqrt(2 * math.pi)
            constant = 2 * (1 + 0.5 ** (order + 0.5)) / 3
            estimate = roughness(
                order, (constant * at_zero / (size * estimate)) ** (2 / (3 + 2 * order))
            )
        return variance - (2 * size * math.sqrt(math.pi) * estimate) ** -0.4

    # For rounded values there is a spurious small solution, with a spike at each value.
    least = max(grain(values[:, None]) / span, 1 / _BINS)
    variances = np.geomspace(least, 0.3, 40) ** 2
    signs = np.array([excess(variance) > 0 for variance in variances])
    if not len(crossings := np.flatnonzero(~signs[:-1] & signs[1:])):
        return least * span if signs[0] and least > 1 / _BINS else None
    return math.sqrt(brentq(excess, *variances[crossings[0] :][:2], xtol=1e-16)) * span


def cross_validated(rows: Array, weights: Array | None, settings: Settings) -> Selected:
    """The multiple of Scott's rule with the highest leave-one-out likelihood.

    A row is left out with all its copies, or they would draw the bandwidth down to zero.
    """
    from scipy.optimize import minimize_scalar
    from scipy.spatial.distance import cdist

    scott = rule_of_thumb("scott", rows, weights, settings.metric, GAUSSIAN)
    rows, masses, _ = collapse(*without_zero_weights(rows, weights))
    if len(rows) < 2:
        return scott, ()
    chosen = np.random.default_rng(settings.random_state).permutation(len(rows))[:_CV_ROWS]
    points = Transform.around(Dataset(rows), scott, settings.metric, GAUSSIAN).transform(
        rows[chosen]
    )
    shares = masses[chosen] / masses[chosen].sum()
    on_sphere = settings.metric.is_spherical
    dimensions = (
        points.shape[1] - 1 if on_sphere else max(1, int(np.count_nonzero(np.ptp(points, axis=0))))
    )
    squares = cdist(points, points, "sqeuclidean")
    np.fill_diagonal(squares, np.inf)
    nearest = squares.min(axis=1)
    beyond_nearest = (squares - nearest[:, None]).astype(np.float32)

    def loss(log_factor: float) -> float:
        rate = -0.5 * math.exp(-2 * log_factor)
        kernel = np.exp(np.maximum(beyond_nearest * np.float32(rate), -80))
        logs = np.log(np.einsum("ij,j->i", kernel, shares)) + rate * nearest
        return dimensions * log_factor - float((shares * logs).sum())

    trials = np.arange(-12.0, 4)
    best = trials[np.argmin([loss(trial) for trial in trials])]
    log_factor = minimize_scalar(loss, bounds=(best - 1, best + 1), options={"xatol": 0.01}).x
    for_all_rows = (len(chosen) / len(rows)) ** (1 / (dimensions + 4))
    width = radial(settings.kernel).width_for_unit_variance(dimensions)
    return scott * math.exp(log_factor) * for_all_rows * width, ()


SELECTORS = {"isj": improved_sheather_jones, "cv": cross_validated}
