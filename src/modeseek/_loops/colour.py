"""From sRGB to CIELAB."""

from .._types import Array
from .elementary import maximum
from .jit import inline, loop
from .simd import Vec, horner, if_less, item, load, store

RUN = 16
# Linear sRGB to XYZ, over the D65 white point.
TO_XYZ = (
    (0.412453 / 0.95047, 0.357580 / 0.95047, 0.180423 / 0.95047),
    (0.212671, 0.715160, 0.072169),
    (0.019334 / 1.08883, 0.119193 / 1.08883, 0.950227 / 1.08883),
)
KNEE = 6 / 29


@inline
def _compress(r: Vec, g: Vec, b: Vec, row: tuple[float, float, float]) -> Vec:
    """Lab's cube root, by Halley's method, with its linear toe."""
    t = r * row[0] + g * row[1] + b * row[2]
    x = maximum(t, KNEE**3)
    root = horner(x, (-0.6, 1.35, 0.25))
    for _ in range(2):
        cube = root * root * root
        root = root * (cube + x + x) / (cube + cube + x)
    return if_less(KNEE**3, t, root, t / (3 * KNEE**2) + 4 / 29)


@loop
def to_lab(pixels: Array, first: int, linear: Array, run: Array, planes: Array) -> None:
    """Convert [pixel, 3] into ``planes`` from ``first`` on, by tables of linear intensities."""
    for start in range(0, len(pixels), RUN):
        count = min(RUN, len(pixels) - start)
        for i in range(count):
            for c in range(3):
                run[c, i] = item(linear, c * linear.shape[1] + item(pixels, 3 * (start + i) + c))
        r, g, b = load(run, 0, RUN), load(run, RUN, RUN), load(run, 2 * RUN, RUN)
        x, y = _compress(r, g, b, TO_XYZ[0]), _compress(r, g, b, TO_XYZ[1])
        store(run, 0, y * 116 - 16)
        store(run, RUN, (x - y) * 500)
        store(run, 2 * RUN, (y - _compress(r, g, b, TO_XYZ[2])) * 200)
        for c in range(3):
            for i in range(count):
                planes[c, first + start + i] = run[c, i]
