"""Mean shift on the colours alone."""

import numpy as np

from .._core.dataset import Dataset
from .._fixed.finders import mean_shift_finder
from .._fixed.finders.random_features import RandomFeatureFinder, RFMSParams
from .._fixed.fit import fit
from .._fixed.settings import Settings
from .._spatial.cell_index import CellIndex, group_by_cell
from .._support.progress import silent
from .._support.tallies import tally, translate
from .._support.threads import chunks
from .._types import Array
from .picture import Picture

# Up to this many pixels every colour is kept. Beyond, and for random features, whose own error is
# larger, colours within a small part of a bandwidth count as one.
_EXACT_PIXELS, _CELLS_PER_BANDWIDTH = 2_000_000, 10


def _palette(picture: Picture, scale: float) -> tuple[Array, Array, Array]:
    """The distinct colours, their pixel counts, and each pixel's index into them. Masked pixels get
    the index after the last."""
    planes = picture.planes.reshape(len(picture.planes), -1)
    index, ids, colours = CellIndex(scale), np.empty(planes.shape[1], np.int32), []
    for pixels in chunks(len(ids)):
        rows = np.ascontiguousarray(planes[:, pixels].T, float)
        ids[pixels], new = index.add(rows)
        colours.append(rows[new])
    # Masked pixels carry a placeholder colour, which must not count.
    if picture.present is not None:
        ids[~picture.present.ravel()] = index.count
    counts = tally(ids, None, index.count + 1)[:-1]
    return np.concatenate(colours), counts, ids


def _paint(picture: Picture, ids: Array, classes: Array) -> Array:
    return translate(ids, np.append(classes, -1).astype(np.int32), out=ids).reshape(
        picture.planes.shape[1:]
    )


def by_mean_shift(picture: Picture, bandwidth: float, settings: Settings) -> Array:
    """Each pixel's colour cluster, or -1."""
    exact = picture.planes[0].size <= _EXACT_PIXELS
    colours, counts, ids = _palette(picture, 0 if exact else _CELLS_PER_BANDWIDTH / bandwidth)
    clustering = fit(Dataset(colours, counts), mean_shift_finder(bandwidth, settings))
    return _paint(picture, ids, clustering.labels)


def by_random_features(
    picture: Picture, bandwidth: float, cube: float, params: RFMSParams, settings: Settings
) -> Array:
    """Each pixel's cube of colour space after blurring, or -1."""
    colours, counts, ids = _palette(picture, _CELLS_PER_BANDWIDTH / bandwidth)
    finder = RandomFeatureFinder(bandwidth, settings, params)
    transform = finder.make_transform(Dataset(colours, counts))
    moved, _ = finder.move(transform.transform(colours), counts, transform, silent)
    ends = transform.inverse_transform(moved)
    # Greys have a and b near 0. Centring a cube there keeps them from being split.
    offset = np.array([0, 0.5, 0.5]) if picture.stretch.lab else 0.5
    _, cubes, first = group_by_cell(ends / cube + offset, 1.0)
    rank = np.argsort(np.argsort(-tally(cubes, counts, len(first)), kind="stable"))
    return _paint(picture, ids, rank[cubes])
