"""Elementary functions of vectors; Numba's own are scalar calls, some fifty times slower."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from .jit import Array, inline
from .simd import Vec, by_precision, horner, if_less, low_bits_to_exponent, nearest_integer


def _fit(f: Callable[[Array], Array], degree: int, low: float, high: float) -> tuple[float, ...]:
    series = Chebyshev.interpolate(f, degree, domain=[low, high])
    return tuple(series.convert(kind=Polynomial).coef[::-1].tolist())


def _sine_ratio(square: Array) -> Array:
    return 2 * np.pi * np.sinc(2 * np.sqrt(square))


def _cosine(square: Array) -> Array:
    return np.cos(2 * np.pi * np.sqrt(square))


# The degrees leave an error of a few units in the last place.
_EXP2_SINGLE = _fit(np.exp2, 5, -0.5, 0.5)
_EXP2_DOUBLE = tuple(math.log(2) ** k / math.factorial(k) for k in range(12, -1, -1))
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
def exp2(x: Vec) -> Vec:
    """2ˣ for x below 100. It gives 0 well before the subnormal numbers, which are slow."""
    rounder = by_precision(x, _ROUNDER_SINGLE, _ROUNDER_DOUBLE)
    whole = x + rounder
    fraction = horner(x - (whole - rounder), by_precision(x, _EXP2_SINGLE, _EXP2_DOUBLE))
    lowest = by_precision(x, -80.0, -900.0)
    return if_less(lowest, x, fraction * low_bits_to_exponent(whole), 0.0)


@inline
def sine_and_cosine(turns: Vec) -> tuple[Vec, Vec]:
    """Of an angle in whole turns. The sine keeps its relative accuracy near zero."""
    x = turns - nearest_integer(turns)
    square = x * x
    sine = x * horner(square, by_precision(x, _SINE_SINGLE, _SINE_DOUBLE))
    return sine, horner(square, by_precision(x, _COSINE_SINGLE, _COSINE_DOUBLE))
