"""The public functions for images."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from .._fixed.finders.random_features import RFMSParams
from .._fixed.settings import Settings
from .._support import checks
from .._support.threads import thread_count
from .._support.wording import ParameterError
from .._types import Array, State
from . import colours
from .filtering import Scale, filter_picture, smoothed
from .formats.image_file import ImageFile
from .merging import merged_regions, without_specks
from .options import RANGE_BANDWIDTH, JointOptions, or_default
from .picture import Picture, channels_last, counted_values, refuse_bands_first, shown_values
from .region_sums import RegionSums
from .stretch import Stretch

_RANGE = {"joint": RANGE_BANDWIDTH, "color": 3.0, "rfms": 5.0}
_METHODS = (*_RANGE, "objects")
_OWN_OPTIONS = {
    "joint": ("spatial_bandwidth", "merging"),
    "rfms": ("n_components", "learning_rate", "smoothing", "max_iter", "cube_size"),
}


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
    spacing: ArrayLike | None = None,
    value_range: ArrayLike | None = None,
    srgb: bool | None = None,
    n_components: int | None = None,
    learning_rate: float | str | None = None,
    smoothing: float | str | None = None,
    max_iter: int | None = None,
    cube_size: float | None = None,
    n_jobs: int | None = None,
    random_state: object = 0,
) -> Array:
    """Divide an image or a volume into regions.

    Parameters
    ----------
    image : array-like
        Grey, RGB, RGBA or multi-band, with two or three other axes, and of any real type.
    method : {"joint", "color", "rfms", "objects"}, default="joint"
        "joint" runs mean shift on position and colour together, and merges similar neighbours
        into connected regions. "color" runs it on the colours alone, and "rfms" runs blurring
        Random Feature Mean Shift on them. These two give classes of colours, which are cut into
        connected regions only if ``min_size`` is given. "objects" splits touching bright objects on
        a dark ground, such as nuclei, whose size it finds itself; the ground gets 0.
    spatial_bandwidth : float, optional
        For "joint", the window's radius in pixels: 7, and more in proportion to the side of an
        image of over 160,000 pixels.
    range_bandwidth : float, optional
        In CIELAB units for RGB, and otherwise in hundredths of the image's range. By default 7, 3
        and 5 for the three methods.
    min_size : int, optional
        Smaller regions join a neighbour. For "joint", by default a 5,000th of the image. Smaller
        "objects" are dropped; by default, those under an eighth of the usual size.
    merging : float, optional
        For "joint": above 1 gives fewer regions, below 1 more, and 0 the filter's own.
    channel_axis : int, None or "auto", default="auto"
        "auto" takes the last of four axes, or of three if it has at most 4 entries, or at most 32
        and a third of the others'. None means that there are no channels. A short first axis
        may hold bands or a volume's planes, so "auto" refuses it unless ``spacing`` is given.
    alpha : bool, optional
        Whether the last channel is opacity; by default, if it is the fourth and mostly opaque.
    mask : array-like of bool, optional
        The pixels to segment. By default all, apart from a border of a fill value such as -9999.
    spacing : array-like, optional
        A pixel's size along each axis. Only the ratios matter: ``spatial_bandwidth`` stays in
        pixels of the finest axis.
    value_range : (low, high), or one such pair for each band, optional
        The values that make up the range, so that a crop and its scene agree. By default the
        image's own, without outliers.
    srgb : bool, optional
        Whether three channels are red, green and blue, which is the default, or any three bands.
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
    checks.choice("method", method, _METHODS)
    for other, names in _OWN_OPTIONS.items():
        if other != method and (stray := [name for name in names if name in given]):
            raise ParameterError(stray[0], f"is for method={other!r}, not {method!r}")
    settings = Settings.checked(n_jobs=n_jobs, random_state=random_state)
    if method == "objects" and range_bandwidth is not None:
        raise ParameterError("range_bandwidth", "is not for method='objects'")
    joint = None
    if method == "joint":
        joint = JointOptions.checked(spatial_bandwidth, range_bandwidth, merging, min_size)
    least = None if min_size is None else checks.whole("min_size", min_size, 0)
    values, picture = _picture(image, channel_axis, given, settings.threads)
    if picture.present is not None and not picture.present.any():
        return np.zeros(values.shape[:-1], np.int32)

    if joint:
        scale = Scale.of(picture.planes.shape[1:], picture.spacing, joint.radius)
        filtered = filter_picture(picture, scale, joint.bandwidth, settings.threads)
        least = joint.least_size(picture.planes[0].size, picture.stretch)
        labels = merged_regions(picture, filtered, joint.strength, least)
    elif method == "objects":
        from .objects import find_objects

        labels = find_objects(picture, least)
    else:
        bandwidth = checks.positive("range_bandwidth", or_default(range_bandwidth, _RANGE[method]))
        if method == "color":
            labels = colours.by_mean_shift(picture, bandwidth, settings)
        else:
            params = RFMSParams.checked(
                n_components=or_default(n_components, 200),
                learning_rate=or_default(learning_rate, 0.32 * bandwidth**2),
                smoothing=or_default(smoothing, "auto"),
            )
            steps = checks.whole("max_iter", or_default(max_iter, 30))
            settings = replace(settings, blurring=True, max_iter=steps)
            cube = checks.positive("cube_size", or_default(cube_size, 30.0))
            labels = colours.by_random_features(picture, bandwidth, cube, params, settings)
        if least is not None:
            labels = without_specks(labels, picture.planes / np.float32(_RANGE["joint"]), least)
    labels += 1
    return labels.reshape(values.shape[:-1])


def _picture(
    image: ArrayLike, channel_axis: int | str | None, given: State, threads: int
) -> tuple[Array, Picture]:
    """The image's channels other than opacity, as a view, and their planes."""
    mask, spacing, srgb = map(given.get, ("mask", "spacing", "srgb"))
    values, present = shown_values(image, channel_axis, mask, given.get("alpha"))
    if isinstance(channel_axis, str) and spacing is None:
        refuse_bands_first(np.shape(image), values.shape)
    image_file = ImageFile.of(values, present)
    if mask is None and (fill := image_file.undeclared_border()) is not None:
        present = image_file.without(fill).read(())[1]
    srgb = None if srgb is None else checks.flag("srgb", srgb)
    stretch = Stretch.of(counted_values(values, present), given.get("value_range"), srgb)
    return values, Picture.of(values, present, stretch, threads, spacing)


def mean_shift_filter(
    image: ArrayLike,
    *,
    spatial_bandwidth: float | None = None,
    range_bandwidth: float | None = None,
    channel_axis: int | str | None = "auto",
    alpha: bool | None = None,
    mask: ArrayLike | None = None,
    spacing: ArrayLike | None = None,
    value_range: ArrayLike | None = None,
    srgb: bool | None = None,
    n_jobs: int | None = None,
) -> Array:
    """Smooth an image and keep its edges: each pixel takes the colour of its mode.

    Parameters
    ----------
    image, spatial_bandwidth, range_bandwidth, channel_axis, alpha, mask
        As for :func:`segment` with its default method.
    spacing, value_range, srgb, n_jobs
        Likewise.

    Returns
    -------
    ndarray of the image's shape and type
        Opacity, and pixels that are masked, transparent or outliers, are as they were.

    Examples
    --------
    >>> from modeseek import mean_shift_filter
    >>> mean_shift_filter([[0, 4, 2, 200, 204, 202]])
    array([[  2,   2,   2, 202, 202, 202]])
    """
    options = JointOptions.checked(spatial_bandwidth, range_bandwidth)
    threads = thread_count(checks.jobs(n_jobs))
    values, picture = _picture(image, channel_axis, locals(), threads)
    scale = Scale.of(picture.planes.shape[1:], picture.spacing, options.radius)
    result = np.array(image)
    bands = channels_last(result, channel_axis)[..., : values.shape[-1]]
    smoothed(bands, picture, scale, options.bandwidth, threads)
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
    if labels.max() <= labels.size:
        names, ids = np.arange(int(labels.max()) + 1), labels
    else:
        names, ids = np.unique(labels, return_inverse=True)
    sums = RegionSums(len(names), labels.ndim, pixels.shape[-1])
    sums.add(ids.reshape(labels.shape), pixels)
    return sums.table(names)
