"""Random Fourier features: drawing frequencies, encoding points and evaluating the sketch.

Points are in bandwidths.
"""

import math
import warnings

import numpy as np

from .._loops import fourier
from .._loops.fourier import Waves
from .._loops.simd import LANES
from .._support.arrays import weights_for_loop
from .._support.threads import chunks, run
from .._types import Array
from .spectra import SpectralKernel

SAMPLERS = ("halton", "sobol", "monte-carlo", "orthogonal")
MOST = 1_000_000  # features
# Bandwidths from the origin within which phases stay accurate.
REACH: dict[type, float] = {np.float32: 1e4, np.float64: 1e12}


def _uniforms(sampler: str, count: int, columns: int, rng: np.random.Generator) -> Array:
    from scipy import stats

    if sampler == "monte-carlo" or (sampler == "orthogonal" and columns == 1):
        return rng.random((count, columns))
    if sampler == "orthogonal":
        blocks = stats.ortho_group.rvs(columns, size=-(-count // columns), random_state=rng)
        lengths = np.sqrt(rng.chisquare(columns, (count, 1)))
        return stats.norm.cdf(blocks.reshape(-1, columns)[:count] * lengths)
    with warnings.catch_warnings(action="ignore"):  # Sobol would like a power of two.
        sequence = stats.qmc.Halton if sampler == "halton" else stats.qmc.Sobol
        return sequence(columns, seed=rng).random(count)


def draw_frequencies(
    kernel: SpectralKernel, sampler: str, count: int, columns: int, seed: int
) -> Array:
    """Frequencies in radians per bandwidth, from the kernel's spectrum: [feature, column]."""
    rng = np.random.default_rng(seed)
    # Orthogonal frequencies have no spare columns for the scales, so those are drawn separately.
    shared = kernel.n_scales if sampler != "orthogonal" else 0
    uniforms = np.clip(_uniforms(sampler, count, columns + shared, rng), 1e-12, 1 - 1e-12)
    scales = uniforms[:, columns:] if shared else rng.random((count, kernel.n_scales))
    return kernel.frequencies(uniforms[:, :columns], scales)


def precision(points: Array) -> type:
    """float32 if the points are near enough to the origin for accurate phases, else float64."""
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
        fourier.encode(points[rows], weights_for_loop(weights, rows), by_column, scratch, sums)
        return sums[0, :count] + 1j * sums[1, :count]

    parts = run(add, feature_chunks(len(points), frequencies), threads)
    return scale * sum(parts, np.zeros(count, complex))


def waves(frequencies: Array, mean: Array, dtype: type) -> Waves:
    """The sketch of the mean kernel value, as a sum of cosines, from the mean of exp(i ω·x)."""
    arrays = frequencies / (2 * np.pi), np.angle(mean) / (2 * np.pi), np.abs(mean) / len(mean)
    return Waves(*(np.ascontiguousarray(array, dtype) for array in arrays))


def noise(sketch: Waves) -> float:
    """The sketch's noise level: the standard deviation of its value if the phases were random."""
    return math.sqrt(np.square(sketch.amplitudes, dtype=float).sum() / 2)


def evaluate(queries: Array, sketch: Waves, threads: int) -> tuple[Array, Array]:
    """The sketch's value and gradient at each query."""
    values, gradients = np.empty(len(queries)), np.empty_like(queries)

    def fill(rows: slice) -> None:
        scratch = fourier.lane_scratch(queries.shape[1], sketch.phases.dtype.type)
        fourier.evaluate(queries[rows], sketch, scratch, values[rows], gradients[rows])

    run(fill, feature_chunks(len(queries), sketch.frequencies), threads)
    return values, gradients
