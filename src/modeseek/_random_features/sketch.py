"""A kernel density estimate in random Fourier features, with derivatives and error bounds."""

import math
from typing import NamedTuple

import numpy as np

from .._support.threads import chunks
from .._types import Array
from . import features, guarantees


class Sketch(NamedTuple):
    """Its methods take and return the user's coordinates."""

    frequencies: Array  # ω, [feature, column]
    mean: Array  # of exp(iω·x) over the rows
    bandwidths: Array  # for each column
    log_integral: float  # of the kernel

    @property
    def _peak(self) -> float:
        """The height of one normalised kernel."""
        return math.exp(-self.log_integral)

    @property
    def _waves(self) -> features.Waves:
        return features.waves(self.frequencies, self.mean * self._peak, np.float64)

    def density_and_gradient(self, rows: Array, threads: int) -> tuple[Array, Array]:
        return features.evaluate(rows, self._waves, threads)

    def hessian(self, rows: Array) -> Array:
        waves, omega = self._waves, self.frequencies
        result = np.empty((*rows.shape, rows.shape[1]))
        for some in chunks(len(rows), 1_000_000 // len(omega)):
            angles = np.einsum("nj,kj->nk", rows[some], omega) - 2 * np.pi * waves.phases
            curvatures = -waves.amplitudes * np.cos(angles)
            result[some] = np.einsum("nk,ki,kj->nij", curvatures, omega, omega)
        return result

    def error_bound(self, delta: float, diameter: float) -> float:
        terms = delta, len(self.bandwidths), diameter / self.bandwidths.min()
        return guarantees.density_bound(len(self.frequencies), *terms) * self._peak

    def features_needed(self, error: float, delta: float, diameter: float) -> int:
        terms = delta, len(self.bandwidths), diameter / self.bandwidths.min()
        return guarantees.features_needed(error * math.exp(self.log_integral), *terms)

    def mode_radius(self, modes: Array, rows: Array, weights: Array, threads: int) -> Array:
        """By Kantorovich's theorem, from the errors against the exact Gaussian estimate."""
        scale, heights = self.bandwidths, weights * (self._peak / weights.sum())
        gradients, hessians = guarantees.gaussian_derivatives(modes / scale, rows / scale, heights)
        sketched = self.density_and_gradient(modes, threads)[1] * scale
        # The exact gradient is not zero at an inexact mode, so it adds to the residual.
        residual = np.linalg.norm(sketched - gradients, axis=1) + np.linalg.norm(gradients, axis=1)
        error = np.linalg.norm(self.hessian(modes) * np.outer(scale, scale) - hessians, axis=(1, 2))
        cubes = np.linalg.norm(self.frequencies * scale, axis=1) ** 3
        lipschitz = np.sum(self._waves.amplitudes * cubes)
        return guarantees.kantorovich_radius(residual, hessians, error, lipschitz) * scale.max()
