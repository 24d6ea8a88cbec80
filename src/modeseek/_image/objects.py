"""Splitting touching bright objects on a dark background, by mode seeking.

Each foreground pixel climbs a smoothed height: its distance from the background plus a multiple of
its brightness. Modes that rise little above the saddle between them are merged (Paris and Durand,
2007). Every length is relative to the objects' radius, which is estimated first.
"""

import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from .._support.tallies import final_leaders
from .._types import Array
from .merging import in_order_of_appearance
from .picture import Picture


class Constants(NamedTuple):
    """Set on the generated images of benchmarks/objects.py. Lengths are in radii."""

    denoising: float = 0.12
    background_reach: float = 5.0
    edge_level: float = 0.42  # of the brightest value nearby, where an object ends
    edge_reach: float = 0.6
    floor: float = 0.15  # of the usual object's brightness; nothing dimmer is foreground
    smoothing: float = 0.15
    brightness_weight: float = 0.6
    persistence: float = 0.06  # in the height's units, where an object rises by about 1
    least_size: float = 0.12  # of the usual object's


CONSTANTS = Constants()
_CLEAR_OF_NOISE = 5.0  # standard deviations


def find_objects(picture: Picture, min_size: int | None, constants: Constants = CONSTANTS) -> Array:
    """Objects from 0, and -1 for the background."""
    shape = picture.planes.shape[1:]
    grey = picture.planes[0] if picture.stretch.lab else picture.planes.mean(axis=0)
    present = np.ones(shape, bool) if picture.present is None else picture.present
    kept_axes = [axis for axis, side in enumerate(shape) if side > 1] or [2]
    spacing = np.array(picture.spacing)[kept_axes]
    grey, present = (array.reshape([shape[a] for a in kept_axes]) for array in (grey, present))
    present = present & ~_padding(grey) if grey.ndim == 2 else present
    grey = np.where(present, grey, np.quantile(grey[present], 0.25))

    if (radius := _usual_radius(grey, present, spacing)) is None:
        return np.full(shape, -1, np.int32)
    lengths = radius / spacing  # one radius, in pixels along each axis
    brightness, foreground = _foreground(grey, present, lengths, constants)
    foreground &= present
    depth = _depth(foreground, spacing) / radius
    height = ndimage.gaussian_filter(
        depth + constants.brightness_weight * brightness, constants.smoothing * lengths
    )
    basins, peaks = _climb(height, foreground, spacing)
    labels = _merge_by_persistence(basins, peaks, height, constants.persistence).take(basins)

    ball = math.pi ** (grey.ndim / 2) / math.gamma(grey.ndim / 2 + 1) * lengths.prod()
    least = constants.least_size * ball if min_size is None else min_size
    labels[np.bincount(labels.ravel() + 1)[labels + 1] < least] = -1
    found = labels >= 0
    dense = np.unique(labels[found], return_inverse=True)[1]
    labels[found] = in_order_of_appearance(dense)[:-1]
    return labels.reshape(shape).astype(np.int32)


def _padding(grey: Array) -> Array:
    """A mask of the constant corners that rotating or registering an image leaves."""
    pieces, _ = ndimage.label(grey == grey[0, 0])
    corners = pieces[[0, 0, -1, -1], [0, -1, 0, -1]]
    padding = np.isin(pieces, corners[corners > 0])
    # With padding, unlike a flat background, the rest is one component that spans the image.
    rest, count = ndimage.label(~padding, np.ones((3, 3)))
    spans = count == 1 and all(
        span.stop - span.start >= 0.98 * side
        for span, side in zip(ndimage.find_objects(rest)[0], grey.shape, strict=True)
    )
    return padding & (spans and padding.mean() < 0.6)


def _two_classes(values: Array) -> float:
    """Li's threshold, of least cross entropy, which a few bright objects do not pull up."""
    values = values.ravel()[:: 1 + values.size // 500_000]
    lowest = np.quantile(values, 0.001)
    values = np.maximum(values - lowest, 0).astype(float)
    threshold = values.max() / 4
    for _ in range(50):
        above = values > threshold
        if above.all() or not above.any():
            break
        dark, bright = max(values[~above].mean(), 1e-3 * threshold), values[above].mean()
        threshold = (bright - dark) / math.log(bright / dark)
    return lowest + threshold


def _depth(foreground: Array, spacing: Array) -> Array:
    """The distance from the background. An object may go on beyond the image's edge."""
    if foreground.all():
        return np.zeros(foreground.shape, np.float32)
    return ndimage.distance_transform_edt(foreground, spacing).astype(np.float32)


def _usual_radius(grey: Array, present: Array, spacing: Array) -> float | None:
    """The objects' typical radius, from the peaks of the distance transform, which change little
    when objects touch."""
    radius = 5.0
    for _ in range(3):  # Smoothing in proportion to the last estimate takes out noise and texture.
        smooth = ndimage.gaussian_filter(grey, 0.2 * radius / spacing)
        smooth -= _background(smooth, 8 * max(radius, 5) / spacing)
        depth = _depth(smooth > _two_classes(smooth[present]), spacing)
        if not depth.any():
            return None
        window = 2 * np.ceil(0.5 * radius / spacing).astype(int) + 1
        ridges = np.sort(depth[(depth > 0) & (depth == ndimage.maximum_filter(depth, window))])
        # The median is weighted by area, so that specks of noise do not affect it.
        weights = np.cumsum(ridges.astype(float) ** 2)
        radius = max(float(ridges[np.searchsorted(weights, weights[-1] / 2)]), 1.5)
    return radius


def _background(smooth: Array, reach: Array) -> Array:
    window = 2 * np.ceil(reach).astype(int) + 1
    return ndimage.uniform_filter(ndimage.grey_opening(smooth, window), window)


def _noise_after_smoothing(grey: Array, widths: Array) -> float:
    """The noise's standard deviation after smoothing, if it is independent from pixel to pixel."""
    deviation = np.median(np.abs(np.diff(grey))) / (0.6745 * math.sqrt(2))
    return float(deviation / np.sqrt(np.maximum(2 * math.sqrt(math.pi) * widths, 1).prod()))


def _foreground(
    grey: Array, present: Array, lengths: Array, constants: Constants
) -> tuple[Array, Array]:
    """The brightness as a share of the brightest nearby, and the pixels that belong to objects."""
    smooth = ndimage.gaussian_filter(grey, constants.denoising * lengths)
    smooth -= _background(smooth, constants.background_reach * lengths)
    is_bright = smooth > _two_classes(smooth[present])
    if is_bright[present].all() or not is_bright.any():
        return smooth, np.zeros(smooth.shape, bool)
    smooth -= np.median(smooth[present & ~is_bright])
    noise = _noise_after_smoothing(grey[present], constants.denoising * lengths)
    floor = max(constants.floor * np.median(smooth[is_bright]), _CLEAR_OF_NOISE * noise)
    reach = constants.edge_reach * lengths
    nearby = ndimage.maximum_filter(smooth, 2 * np.round(reach).astype(int) + 1)
    nearby = np.maximum(ndimage.gaussian_filter(nearby, reach / 3), floor / constants.edge_level)
    brightness = smooth / nearby
    foreground = brightness > constants.edge_level
    # Fill dim holes, such as nucleoli. Darker ones are the background between objects.
    holes, _ = ndimage.label(ndimage.binary_fill_holes(foreground) & ~foreground)
    darkest = np.full(holes.max() + 1, np.inf)
    np.minimum.at(darkest, holes[holes > 0], brightness[holes > 0])
    return brightness, foreground | ((holes > 0) & (darkest[holes] > constants.edge_level / 2))


def _neighbour_pairs(shape: tuple[int, ...]) -> Iterator[tuple[tuple, tuple, Array]]:
    """Slices that pair each pixel with a neighbour, and the offset between them."""
    for offset in itertools.product((-1, 0, 1), repeat=len(shape)):
        if any(offset):
            spans = list(zip(offset, shape, strict=True))
            here = tuple(slice(max(-step, 0), side - max(step, 0)) for step, side in spans)
            there = tuple(slice(max(step, 0), side + min(step, 0)) for step, side in spans)
            yield here, there, np.array(offset)


def _climb(height: Array, foreground: Array, spacing: Array) -> tuple[Array, Array]:
    """Each pixel's basin by steepest ascent, or -1; and the basins' highest values."""
    pixels = np.full(height.shape, -1, np.int32)
    pixels[foreground] = np.arange(np.count_nonzero(foreground))
    uphill, steepest = pixels.copy(), np.zeros(height.shape, np.float32)
    for here, there, offset in _neighbour_pairs(height.shape):
        slope = (height[there] - height[here]) / np.float32(np.linalg.norm(offset * spacing))
        steeper = (slope > steepest[here]) & foreground[there]
        np.copyto(steepest[here], slope, where=steeper)
        np.copyto(uphill[here], pixels[there], where=steeper)
    modes, basins = np.unique(final_leaders(uphill[foreground]), return_inverse=True)
    pixels[foreground] = basins
    return pixels, height[foreground][modes]


def _merge_by_persistence(basins: Array, peaks: Array, height: Array, least: float) -> Array:
    """A table from basin to object, with a final -1 for the background."""
    pairs, saddles = [], []
    for here, there, _ in _neighbour_pairs(basins.shape):
        border = (basins[here] < basins[there]) & (basins[here] >= 0)
        pairs.append(basins[here][border].astype(np.int64) * len(peaks) + basins[there][border])
        saddles.append(np.minimum(height[here][border], height[there][border]))
    levels = np.concatenate(saddles)
    order = np.argsort(-levels, kind="stable")
    keys, highest = np.unique(np.concatenate(pairs)[order], return_index=True)
    parents = np.arange(len(peaks))
    for k in np.argsort(highest):
        a, b = divmod(keys[k], len(peaks))
        while parents[a] != a or parents[b] != b:
            a, b = parents[a], parents[b]
        lower, higher = (a, b) if peaks[a] < peaks[b] else (b, a)
        if peaks[lower] - levels[order[highest[k]]] < least:
            parents[lower] = higher
    return np.append(final_leaders(parents), -1)
