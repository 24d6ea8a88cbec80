"""The kernels of random features, which are given by their Fourier transforms."""

import math
from abc import ABC, abstractmethod

import numpy as np

from .. import _kernels
from .._types import Array


class SpectralKernel(ABC):
    name: str
    n_scales = 0  # uniform draws per frequency, in addition to one for each column
    # The fraction of the full step h² to take. All of it is stable only for a Gaussian's peak.
    step_share = 0.25
    probe = 5e-3  # bandwidths, for the two-point estimate of the gradient
    has_cusps = False

    @abstractmethod
    def frequencies(self, uniforms: Array, scales: Array) -> Array:
        """Turn uniform draws into draws from the spectral density, in radians per bandwidth."""

    @abstractmethod
    def log_integral(self, columns: int) -> float:
        """The normaliser, for a kernel that is 1 at distance 0."""


class SquaredExponential(SpectralKernel):
    name = "gaussian"
    step_share = 1.0

    def frequencies(self, uniforms: Array, scales: Array) -> Array:
        from scipy.special import ndtri

        return ndtri(uniforms)

    def log_integral(self, columns: int) -> float:
        return _kernels.GAUSSIAN.log_integral(columns)


class Laplacian(SpectralKernel):
    name = "laplacian"
    probe = 0.3
    has_cusps = True

    def frequencies(self, uniforms: Array, scales: Array) -> Array:
        return np.tan(np.pi * (uniforms - 0.5))

    def log_integral(self, columns: int) -> float:
        return columns * math.log(2)


class Cauchy(SpectralKernel):
    name = "cauchy"

    def frequencies(self, uniforms: Array, scales: Array) -> Array:
        return -np.sign(uniforms - 0.5) * np.log1p(-2 * np.abs(uniforms - 0.5))

    def log_integral(self, columns: int) -> float:
        return columns * math.log(math.pi)


class Matern(SpectralKernel):
    n_scales = 1  # A frequency is a normal one times a random scale.

    def __init__(self, name: str, smoothness: float) -> None:
        self.name, self._nu = name, smoothness

    def frequencies(self, uniforms: Array, scales: Array) -> Array:
        from scipy.special import gammaincinv, ndtri

        return ndtri(uniforms) * np.sqrt(self._nu / gammaincinv(self._nu, scales))

    def log_integral(self, columns: int) -> float:
        nu, half = self._nu, columns / 2
        return half * math.log(2 * math.pi / nu) + math.lgamma(nu + half) - math.lgamma(nu)


GAUSSIAN = SquaredExponential()
SPECTRAL_KERNELS = {
    kernel.name: kernel
    for kernel in (
        GAUSSIAN,
        Laplacian(),
        Cauchy(),
        Matern("matern32", 1.5),
        Matern("matern52", 2.5),
    )
}
