"""The public functions for images."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._stages.finders.random_features import RFMSParams
from .._stages.settings import Settings
from .._support import checks
from .._support.tallies import tally, translate
from .._support.threads import chunks, thread_count
from .._types import Array
from . import colours
from .filtering import Filtered, default_radius, filter_picture
from .merging import merged_regions, without_specks
from .picture import Picture, channels_last

_RANGE = {"joint": 7.0, "color": 3.0, "rfms": 5.0}
_RFMS = {
    "n_components": 200,
    "learning_rate": None,
    "smoothing": "auto",
    "max_iter": 30,
    "cube_size": 30.0,
}
_OWN_OPTIONS = {"joint": ("spatial_bandwidth", "merging"), "color": (), "rfms": tuple(_RFMS)}


def segment(
    image: ArrayLike,
    *,
    method: str = "joint",
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    min_size: int | None = None,
    merging: float | None = None,
    channel_axis: int | str | None = "auto",
    alpha: bool | None = None,
    mask: ArrayLike | None = None,
    n_components: int | None = None,
    learning_rate: float | str | None = None,
    smoothing: float | str | None = None,
    max_iter: int | None = None,
    cube_size: float | None = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Array:
    """Divide an image or a volume into regions.

    Parameters
    ----------
    image : array-like
        Grey, RGB, RGBA or multi-band, with two or three other axes, and of any real type.
    method : {"joint", "color", "rfms"}, default="joint"
        "joint" runs mean shift on position and colour together, and merges similar neighbours
        into connected regions. "color" runs it on the colours alone, and "rfms" runs blurring
        Random Feature Mean Shift on them. These two give classes of colours, which are cut into
        connected regions only if ``min_size`` is given.
    spatial_bandwidth : float, optional
        For "joint", the window's radius in pixels: 7, and more in proportion to the side of an
        image of over 160,000 pixels.
    range_bandwidth : float, optional
        In CIELAB units for RGB, and otherwise in hundredths of the image's range. By default 7, 3
        and 5 for the three methods.
    min_size : int, optional
        Smaller regions join a neighbour. For "joint", by default a 5,000th of the image.
    merging : float, optional
        For "joint": above 1 gives fewer regions, below 1 more, and 0 the filter's own.
    channel_axis : int, None or "auto", default="auto"
        "auto" takes the last of four axes, or of three if it has at most 4 entries, or at most 32
        and a third of the others'. None means that there are no channels.
    alpha : bool, optional
        Whether the last channel is opacity; by default, if there are four.
    mask : array-like of bool, optional
        The pixels to segment.
    n_components, learning_rate, smoothing, max_iter : optional
        For "rfms"; see :class:`RandomFeatureMeanShift`. By default 200, 0.32 h², "auto" and 30.
    cube_size : float, optional
        For "rfms", the side of the cubes of colour space that make the classes: 30 by default.
    n_jobs, random_state
        See :class:`MeanShift`.

    Returns
    -------
    ndarray of int32, shaped like the image without its channels
        Labels from 1. Masked and fully transparent pixels get 0.

    Examples
    --------
    >>> from modeseek import segment
    >>> segment([[0, 0, 200, 200], [0, 0, 200, 200]])
    array([[1, 1, 2, 2],
           [1, 1, 2, 2]], dtype=int32)
    """
    given = {name: value for name, value in locals().items() if value is not None}
    checks.choice("method", method, _RANGE)
    for other, names in _OWN_OPTIONS.items():
        if other != method and (stray := [name for name in names if name in given]):
            raise ValueError(f"{stray[0]} is for method={other!r}, not {method!r}")
    settings = Settings.checked(n_jobs=n_jobs, random_state=random_state)
    bandwidth = checks.positive("range_bandwidth", given.get("range_bandwidth", _RANGE[method]))
    least = None if min_size is None else checks.whole("min_size", min_size, 0)
    strength = checks.positive("merging", given.get("merging", 1), or_zero=True)
    picture = Picture.of(image, channel_axis, mask, alpha, settings.threads)
    if picture.present is not None and not picture.present.any():
        return np.zeros(picture.pixels.shape[:-1], np.int32)

    if method == "joint":
        least = math.ceil(picture.planes[0].size / 5000) if least is None else least
        filtered = _filter(picture, spatial_bandwidth, bandwidth, settings.threads)
        labels = merged_regions(picture, filtered, strength, least)
    else:
        if method == "color":
            labels = colours.by_mean_shift(picture, bandwidth, settings)
        else:
            options = {name: given.get(name, default) for name, default in _RFMS.items()}
            options["learning_rate"] = given.get("learning_rate", 0.32 * bandwidth**2)
            params = RFMSParams.checked(
                **options,
                gradient="zeroth-order",
                sampler="halton",
                kernel="gaussian",
                safeguard=True,
            )
            settings = Settings.checked(
                **options, blurring=True, n_jobs=n_jobs, random_state=random_state
            )
            cube = checks.positive("cube_size", options["cube_size"])
            labels = colours.by_random_features(picture, bandwidth, cube, params, settings)
        if least is not None:
            labels = without_specks(labels, picture.planes / np.float32(_RANGE["joint"]), least)
    labels += 1
    return labels.reshape(picture.pixels.shape[:-1])


def _filter(picture: Picture, radius: float | None, bandwidth: float, threads: int) -> Filtered:
    radius = default_radius(picture.planes.shape[1:]) if radius is None else radius
    if not 1e-6 <= bandwidth <= 1e6:
        raise ValueError(f"range_bandwidth must lie between 1e-6 and 1e6; got {bandwidth!r}")
    return filter_picture(picture, checks.positive("spatial_bandwidth", radius), bandwidth, threads)


def mean_shift_filter(
    image: ArrayLike,
    *,
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    channel_axis: int | str | None = "auto",
    alpha: bool | None = None,
    mask: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Array:
    """Smooth an image and keep its edges: each pixel takes the colour of its mode.

    Parameters
    ----------
    image, spatial_bandwidth, range_bandwidth, channel_axis, alpha, mask, n_jobs
        As for :func:`segment` with its default method.

    Returns
    -------
    ndarray of the image's shape and type
        Opacity, and pixels that are masked or transparent, are as they were.

    Examples
    --------
    >>> from modeseek import mean_shift_filter
    >>> mean_shift_filter([[0, 4, 2, 200, 204, 202]])
    array([[  2,   2,   2, 202, 202, 202]])
    """
    threads = thread_count(checks.jobs(n_jobs))
    bandwidth = checks.positive(
        "range_bandwidth", _RANGE["joint"] if range_bandwidth is None else range_bandwidth
    )
    picture = Picture.of(image, channel_axis, mask, alpha, threads)
    filtered = _filter(picture, spatial_bandwidth, bandwidth, threads)
    owners, result = filtered.owners.ravel(), np.array(image)
    if filtered.chosen is not None:
        owners = translate(filtered.chosen.ravel(), np.append(owners, np.int32(-1)))
    palette = np.concatenate(
        [picture.restore(filtered.modes[c] * bandwidth) for c in chunks(len(filtered.modes))]
    )
    sides = picture.pixels.shape[:-1]
    shown, values = (owners >= 0).reshape(*sides, 1), palette[owners].reshape(*sides, -1)
    np.copyto(channels_last(result, channel_axis)[..., : values.shape[-1]], values, where=shown)
    return result


def region_table(
    labels: ArrayLike, image: ArrayLike, *, channel_axis: int | str | None = "auto"
) -> dict[str, Array]:
    """Each region's size, centroid and mean value, as columns that suit ``pandas.DataFrame``.

    Parameters
    ----------
    labels : array-like of int
        As from :func:`segment`. 0 is no region.
    image : array-like
    channel_axis : int, None or "auto", default="auto"
        "auto" goes by the shape of ``labels``.

    Returns
    -------
    dict of ndarray
        ``label``, ``size``, ``centroid_plane`` (for a volume), ``centroid_row``,
        ``centroid_column``, and ``mean``, or ``mean_0``, ``mean_1``, ... for several channels.

    Examples
    --------
    >>> from modeseek import region_table
    >>> region_table([[1, 1, 2]], [[10, 20, 200]])["mean"]
    array([ 15., 200.])
    """
    labels = np.asarray(labels)
    if isinstance(channel_axis, str) and channel_axis == "auto":
        channel_axis = None if np.ndim(image) == labels.ndim else -1
    pixels = channels_last(image, channel_axis)
    if labels.shape != pixels.shape[:-1] or labels.dtype.kind not in "iu" or labels.min() < 0:
        raise ValueError(
            f"labels must be whole numbers from 0 up, in the shape {pixels.shape[:-1]}"
        )
    names, ids = (
        np.arange(int(labels.max()) + 1 if labels.max() <= labels.size else 0),
        labels.ravel(),
    )
    if not len(names):
        names, ids = np.unique(ids, return_inverse=True)
    ids = ids.astype(np.int32)
    sizes = tally(ids, None, len(names))
    found = (sizes > 0) & (names > 0)

    def mean(values: Array) -> Array:
        everywhere = np.array(np.broadcast_to(values, labels.shape), float, order="C").ravel()
        return tally(ids, everywhere, len(names))[found] / sizes[found]

    table = {"label": names[found], "size": sizes[found].astype(np.intp)}
    axes = ("plane", "row", "column")[-labels.ndim :]
    grids: Any = np.indices(labels.shape, sparse=True)
    for axis, places in zip(axes, grids, strict=True):
        table[f"centroid_{axis}"] = mean(places)
    for c in range(pixels.shape[-1]):
        table[f"mean_{c}" if pixels.shape[-1] > 1 else "mean"] = mean(pixels[..., c])
    return table
