"""Mean shift over position and colour together, on the pixel grid. Colours are in bandwidths."""

from typing import NamedTuple

from .._types import Array
from .jit import inline, loop
from .simd import if_less, item, like, load, store, total, zeros

RUN = 16  # pixels of a row at a time
ABSENT = 2.0**50  # the first channel of padding and of masked pixels
_MOST_STEPS = 20
_SETTLED = 0.01  # a squared step, in bandwidths
_SAME = 0.25  # A path that passes a pixel whose colour is this near, squared, shares its mode.


class PixelWindow(NamedTuple):
    """The ball around a pixel, as runs along rows."""

    starts: Array  # [run]: flat offsets in the padded planes
    offsets: Array  # [run, 3]: of each run's first pixel, along depth, row and column
    outside: Array  # [run, RUN]: 0 within the ball, and more than 1 beyond it
    counting: Array  # 0, 1, ... up to RUN
    radius: float


@inline
def _step(
    planes: Array,
    static_n_features: tuple[int, ...],
    at: int,
    window: PixelWindow,
    inside: Array,
    colour: Array,
) -> tuple[float, float, float, float]:
    """Move ``colour`` to the window's mean; return the mean offset and its step squared."""
    channels = len(static_n_features) if len(static_n_features) <= 3 else len(colour)
    plane = planes.size // len(colour)
    count = depth = row = column = zeros(inside, RUN)
    for run in range(len(window.starts)):
        square, start = load(window.outside, run * RUN, RUN), at + item(window.starts, run)
        for c in range(channels):
            offset = load(planes, c * plane + start, RUN) - item(colour, c)
            square += offset * offset
        k = if_less(square, 1.0, like(square, 1.0), 0.0)
        store(inside, run * RUN, k)
        count += k
        depth += k * item(window.offsets, 3 * run)
        row += k * item(window.offsets, 3 * run + 1)
        column += k * item(window.offsets, 3 * run + 2)
    scale, moved = 1 / max(total(count), 1.0), 0.0
    for c in range(channels):
        offsets, own = zeros(inside, RUN), colour[c]
        for run in range(len(window.starts)):
            x = load(planes, c * plane + at + item(window.starts, run), RUN)
            offsets += load(inside, run * RUN, RUN) * (x - own)
        change = total(offsets) * scale
        colour[c], moved = own + change, moved + change * change
    column += count * load(window.counting, 0, RUN)
    return total(depth) * scale, total(row) * scale, total(column) * scale, moved


@loop
def climb(
    planes: Array,
    static_n_features: tuple[int, ...],
    margin: tuple[int, int, int],
    patch: tuple[tuple[int, int], ...],
    window: PixelWindow,
    inside: Array,
    colour: Array,
    trail: Array,
    owners: Array,
    modes: Array,
) -> None:
    """Find the mode of every pixel in a patch: ranges of lines and columns.

    Lines are rows counted through the depth.

    ``planes`` is padded by ``margin``. ``owners`` [depth, row, column] starts as -1 and gets the
    pixel whose path each one shares; ``modes`` [pixel, channel] gets the colour where that path
    ends. Paths are shared only within the patch, so patches can run on separate threads.
    """
    (_, height, length), lines, columns = owners.shape, patch[0], patch[1]
    plane = planes.size // len(colour)
    for line in range(lines[0], lines[1]):
        for start in range(columns[0], columns[1]):
            z, y, x = line // height, line % height, start
            at = (
                ((z + margin[0]) * planes.shape[2] + y + margin[1]) * planes.shape[3]
                + x
                + margin[2]
            )
            if owners[z, y, x] >= 0 or item(planes, at) == ABSENT:
                continue
            for c in range(len(colour)):
                colour[c] = item(planes, c * plane + at)
            owner = trail[0] = line * length + start
            passed = 1
            for _ in range(_MOST_STEPS):
                dz, dy, dx, moved = _step(planes, static_n_features, at, window, inside, colour)
                iz, iy, ix = round(dz), round(dy), round(dx)
                if moved + (iz * iz + iy * iy + ix * ix) / window.radius**2 < _SETTLED:
                    break
                z, y, x = z + iz, y + iy, x + ix
                at += (iz * planes.shape[2] + iy) * planes.shape[3] + ix
                square = 0.0
                for c in range(len(colour)):
                    square += (item(planes, c * plane + at) - colour[c]) ** 2
                is_within = lines[0] <= z * height + y < lines[1] and columns[0] <= x < columns[1]
                if square < _SAME and is_within:
                    if owners[z, y, x] >= 0:
                        owner = owners[z, y, x]
                        break
                    trail[passed], passed = (z * height + y) * length + x, passed + 1
            for c in range(len(colour) if owner == trail[0] else 0):
                modes[owner, c] = colour[c]
            for pixel in trail[:passed]:
                owners.flat[pixel] = owner


def trail_length() -> int:
    return _MOST_STEPS + 1


@loop
def refine(
    fine: Array, coarse: Array, factor: tuple[int, int, int], lines: tuple[int, int], chosen: Array
) -> None:
    """Give each pixel the one of the nearest blocks that is most like it, or -1 if it is absent.

    The candidates are its own block and those towards which it lies.
    """
    channels, _, height, length = fine.shape
    _, depths, rows, columns = coarse.shape
    for line in range(lines[0], lines[1]):
        z, y = line // height, line % height
        z0, y0 = (
            (2 * z + 1 - factor[0]) // (2 * factor[0]),
            (2 * y + 1 - factor[1]) // (2 * factor[1]),
        )
        for x in range(length):
            x0, best, least = (2 * x + 1 - factor[2]) // (2 * factor[2]), -1, 1e25
            for k in range(max(z0, 0), min(z0 + 1 + (factor[0] > 1), depths)):
                for j in range(max(y0, 0), min(y0 + 2, rows)):
                    for i in range(max(x0, 0), min(x0 + 2, columns)):
                        # Position settles it where colours are alike, as they are in texture.
                        square = ((x + 0.5) / factor[2] - i - 0.5) ** 2
                        square += ((y + 0.5) / factor[1] - j - 0.5) ** 2
                        square += ((z + 0.5) / factor[0] - k - 0.5) ** 2
                        block = (k * rows + j) * columns + i
                        for c in range(channels):
                            value = item(fine, c * (fine.size // channels) + line * length + x)
                            square += (
                                value - item(coarse, c * depths * rows * columns + block)
                            ) ** 2
                        best, least = (block, square) if square < least else (best, least)
            chosen[z, y, x] = best if fine[0, z, y, x] != ABSENT else -1
