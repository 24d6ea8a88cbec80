"""Elementary functions of vectors; Numba's own are scalar calls, some fifty times slower."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .._types import Array
from .jit import inline
from .simd import (
    AVX512,
    Vec,
    above_floor,
    by_precision,
    horner,
    if_less,
    low_bits_to_exponent,
    nearest_integer,
    scaled,
)


def _fit(f: Callable[[Array], Array], degree: int, low: float, high: float) -> tuple[float, ...]:
    series = Chebyshev.interpolate(f, degree, domain=[low, high])
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


def _sine_ratio(square: Array) -> Array:
    return 2 * np.pi * np.sinc(2 * np.sqrt(square))


def _cosine(square: Array) -> Array:
    return np.cos(2 * np.pi * np.sqrt(square))


def _exp2_series() -> tuple[float, ...]:
    """For [0, 1], and right at both ends, so that the pieces join. It is off by up to 4e-6."""
    x = np.linspace(0.01, 0.99, 99)
    bow = x * (x - 1)
    rest = Polynomial.fit(x, (2**x - 1 - x) / bow, 2, w=(-bow) ** 0.75 / 2**x).convert()
    return tuple((Polynomial([1, 1]) + Polynomial([0, -1, 1]) * rest).coef[::-1].tolist())


# The other degrees leave an error of a few units in the last place.
_SERIES_SINGLE = _exp2_series() if AVX512 else _fit(np.exp2, 5, -0.5, 0.5)
_SERIES_DOUBLE = [math.log(2) ** k / math.factorial(k) for k in range(15 if AVX512 else 12, -1, -1)]
# With its leading coefficient taken out, a series needs one multiplication less.
EXP2_FACTOR = _SERIES_SINGLE[0]
_EXP2_SINGLE = tuple(c / EXP2_FACTOR for c in _SERIES_SINGLE)
_EXP2_DOUBLE = tuple(c / EXP2_FACTOR for c in _SERIES_DOUBLE)
_SINE_SINGLE, _SINE_DOUBLE = (_fit(_sine_ratio, degree, 0, 0.25) for degree in (5, 10))
_COSINE_SINGLE, _COSINE_DOUBLE = (_fit(_cosine, degree, 0, 0.25) for degree in (5, 10))
# Adding one of these rounds to an integer, and leaves it, with its bias, in the lowest bits.
_ROUNDER_SINGLE = 1.5 * 2.0**23 + 127
_ROUNDER_DOUBLE = 1.5 * 2.0**52 + 1023


@inline
def minimum(a: Vec, b: Vec) -> Vec:
    return if_less(a, b, a, b)


@inline
def maximum(a: Vec, b: Vec) -> Vec:
    return if_less(b, a, a, b)


@inline
def _power_anywhere(x: Vec) -> Vec:
    rounder = by_precision(x, _ROUNDER_SINGLE, _ROUNDER_DOUBLE)
    whole = x + rounder
    fraction = horner(x - (whole - rounder), by_precision(x, _EXP2_SINGLE, _EXP2_DOUBLE))
    return fraction * low_bits_to_exponent(whole)


@inline
def _power_by_avx512(x: Vec) -> Vec:
    return scaled(horner(above_floor(x), by_precision(x, _EXP2_SINGLE, _EXP2_DOUBLE)), x)


_power = _power_by_avx512 if AVX512 else _power_anywhere


@inline
def exp2_over_factor(x: Vec) -> Vec:
    """2ˣ / EXP2_FACTOR, for x below 100. It gives 0 well before the slow subnormal numbers."""
    return if_less(by_precision(x, -80.0, -900.0), x, _power(x), 0.0)


@inline
def sine_and_cosine(turns: Vec) -> tuple[Vec, Vec]:
    """Of an angle in whole turns. The sine keeps its relative accuracy near zero."""
    x = turns - nearest_integer(turns)
    square = x * x
    sine = x * horner(square, by_precision(x, _SINE_SINGLE, _SINE_DOUBLE))
    return sine, horner(square, by_precision(x, _COSINE_SINGLE, _COSINE_DOUBLE))
