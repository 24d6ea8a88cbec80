"""Random Fourier features: frequencies, and sums of waves over points in bandwidths."""

import math
import warnings

import numpy as np

from .._loops import fourier
from .._loops.fourier import Waves
from .._loops.simd import LANES
from .._types import Array
from .cells import part
from .threads import chunks, run

SAMPLERS = ("halton", "sobol", "monte-carlo", "orthogonal")
KERNELS = ("gaussian", "laplacian", "cauchy", "matern32", "matern52")
MOST = 1_000_000  # features
REACH: dict[type, float] = {np.float32: 1e4, np.float64: 1e12}  # bandwidths
_SMOOTHNESS = {"matern32": 1.5, "matern52": 2.5}


def _uniforms(sampler: str, count: int, columns: int, rng: np.random.Generator) -> Array:
    from scipy import stats

    if sampler == "monte-carlo":
        return rng.random((count, columns))
    if sampler == "orthogonal":
        blocks = stats.ortho_group.rvs(columns, size=-(-count // columns), random_state=rng)
        lengths = np.sqrt(rng.chisquare(columns, (count, 1)))
        return stats.norm.cdf(blocks.reshape(-1, columns)[:count] * lengths)
    with warnings.catch_warnings(action="ignore"):  # Sobol would like a power of two.
        sequence = stats.qmc.Halton if sampler == "halton" else stats.qmc.Sobol
        return sequence(columns, seed=rng).random(count)


def draw_frequencies(kernel: str, sampler: str, count: int, columns: int, seed: int) -> Array:
    """Frequencies in radians per bandwidth, from the kernel's spectrum: [feature, column]."""
    from scipy import special

    rng = np.random.default_rng(seed)
    # A Matérn frequency is a normal one times a random scale, which takes one more coordinate.
    extra = kernel in _SMOOTHNESS and sampler != "orthogonal"
    u = np.clip(_uniforms(sampler, count, columns + extra, rng), 1e-12, 1 - 1e-12)
    if kernel == "laplacian":
        return np.tan(np.pi * (u - 0.5))
    if kernel == "cauchy":
        return -np.sign(u - 0.5) * np.log1p(-2 * np.abs(u - 0.5))
    normal = special.ndtri(u[:, :columns])
    if kernel == "gaussian":
        return normal
    nu, quantile = _SMOOTHNESS[kernel], u[:, columns:] if extra else rng.random((count, 1))
    return normal * np.sqrt(nu / special.gammaincinv(nu, quantile))


def log_integral(kernel: str, columns: int) -> float:
    """log ∫ k, for a kernel with k(0) = 1 and a unit bandwidth."""
    if kernel in _SMOOTHNESS:
        nu, half = _SMOOTHNESS[kernel], columns / 2
        return half * math.log(2 * math.pi / nu) + math.lgamma(nu + half) - math.lgamma(nu)
    if kernel == "epanechnikov":
        return columns / 2 * math.log(math.pi) - math.lgamma(columns / 2 + 2)
    per_column = {"gaussian": math.sqrt(2 * math.pi), "laplacian": 2.0, "cauchy": math.pi}
    per_column["cells"] = 3.0  # MeanShift++ sums a cell and those on either side.
    return columns * math.log(per_column[kernel])


def precision(points: Array) -> type:
    """float32 holds the phases of points up to about ``REACH[np.float32]`` from the origin."""
    return np.float32 if np.abs(points).max() < REACH[np.float32] / 2 else np.float64


def feature_chunks(rows: int, frequencies: Array) -> list[slice]:
    """Chunks of about a millisecond each, or of a few hundred rows if that is more."""
    return chunks(rows, max(256, 8_000_000 // frequencies.size // LANES * LANES))


def encode(
    points: Array, weights: Array | None, frequencies: Array, threads: int, dtype: type
) -> Array:
    """Σ w·exp(i ω·x) for each frequency ω."""
    count, columns = frequencies.shape
    by_column: Array = np.zeros((columns, -(-count // LANES) * LANES), dtype)
    by_column[:, :count] = frequencies.T / (2 * np.pi)
    scale = 1.0 if weights is None else weights.max(initial=1e-300)
    weights = None if weights is None else weights / scale

    def add(rows: slice) -> Array:
        sums, scratch = np.zeros((2, by_column.shape[1])), fourier.run_scratch(columns, dtype)
        fourier.encode(points[rows], part(weights, rows), by_column, scratch, sums)
        return sums[0, :count] + 1j * sums[1, :count]

    parts = run(add, feature_chunks(len(points), frequencies), threads)
    return scale * sum(parts, np.zeros(count, complex))


def waves(frequencies: Array, mean: Array, dtype: type) -> Waves:
    """The mean kernel value at x, as a sum of waves, from the mean of exp(i ω·x)."""
    arrays = frequencies / (2 * np.pi), np.angle(mean) / (2 * np.pi), np.abs(mean) / len(mean)
    return Waves(*(np.ascontiguousarray(array, dtype) for array in arrays))


def noise(sketch: Waves) -> float:
    """The standard deviation of the waves' sum where their phases are unrelated."""
    return math.sqrt(np.square(sketch.amplitudes, dtype=float).sum() / 2)


def evaluate(queries: Array, sketch: Waves, threads: int) -> tuple[Array, Array]:
    """The waves' sum and its gradient."""
    values, gradients = np.empty(len(queries)), np.empty_like(queries)

    def fill(rows: slice) -> None:
        scratch = fourier.lane_scratch(queries.shape[1], sketch.phases.dtype.type)
        fourier.evaluate(queries[rows], sketch, scratch, values[rows], gradients[rows])

    run(fill, feature_chunks(len(queries), sketch.frequencies), threads)
    return values, gradients
