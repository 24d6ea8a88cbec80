"""Segmenting an image on disk, whole or by tiles."""

import math
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack, cast

import numpy as np

from .._support import checks
from .._support.outputs import PICTURES, Outputs, keep_input
from .._support.progress import portion, progress_bar, silent
from .._support.threads import thread_count
from .._types import Array, Progress
from . import tiles
from .file_outputs import POLYGON_SUFFIXES, Segmented, check_polygons
from .formats import images
from .formats.image_file import ImageFile, Voxel, both
from .options import SegmentOptions
from .picture import check_size, is_too_large, shown_values
from .scene import Read, Scene
from .segment import mean_shift_filter, segment

FilePath = str | os.PathLike[str]
FilteredTiles = Callable[[], Iterator[tuple[tuple, Array]]]

_TILE_SIZE = 1024
_PHOTO_PIXELS = 160_000  # up to which ``segment`` looks at single pixels by itself
_MOST_UNTILED_PIXELS = 2048**2  # of a scene; they take about half a gigabyte
_SUFFIXES = {
    "output": images.LABEL_SUFFIXES,
    "filtered": images.LABEL_SUFFIXES,
    "regions": (".csv", ".tsv", ".parquet", ".xlsx", *POLYGON_SUFFIXES),
    "plot": PICTURES,
}


def segment_file(
    source: FilePath,
    output: FilePath,
    *,
    filtered: FilePath | None = None,
    regions: FilePath | None = None,
    plot: FilePath | None = None,
    mask: FilePath | None = None,
    bands: Sequence[int] | None = None,
    series: int | None = None,
    nodata: float | None = None,
    tile_size: int | None = None,
    verbose: bool = False,
    **options: Unpack[SegmentOptions],
) -> int:
    """Divide the image in a file into regions, as ``modeseek segment`` does.

    A scene that is too large for memory is read and written by tiles. Georeferencing, no-data
    and voxel sizes are honoured and kept. The outputs appear together, or not at all.

    Parameters
    ----------
    source : str or path
        PNG, JPEG, JPEG 2000 or TIFF.
    output : str or path
        For the labels: tif, png or npy.
    filtered : str or path, optional
        For the image, smoothed within its edges.
    regions : str or path, optional
        For a table of the regions, or their polygons: gpkg or geojson.
    plot : str or path, optional
        For a picture of the original, the mean colours and the borders.
    mask : str or path, optional
        An image that is black where nothing is to be segmented.
    bands : sequence of int, optional
        Those to read, counted from 1.
    series : int, optional
        In a TIFF of several images, the one to read, counted from 1.
    nodata : float, optional
        Hide the pixels that have this value in every band, where the file does not declare it. By
        default, a fill value that forms a border is hidden; NaN hides nothing.
    tile_size : int, optional
        Work by tiles of this side. By default only a large image is tiled.
    verbose : bool, default=False
        Show a progress bar.
    **options
        Those of :func:`segment`, apart from ``channel_axis`` and ``alpha``, which the file sets.

    Returns
    -------
    int
        The number of regions.

    Examples
    --------
    >>> from modeseek import segment_file
    >>> segment_file("scene.tif", "labels.tif", regions="fields.gpkg")  # doctest: +SKIP
    """
    check_options(mask, tile_size, options)
    named = {"output": output, "filtered": filtered, "regions": regions, "plot": plot}
    targets = {kind: os.fspath(name) for kind, name in named.items() if name is not None}
    for kept in filter(None, (source, mask)):
        keep_input(os.fspath(kept), *targets.values())
    with ExitStack() as stack:
        shown = stack.enter_context(images.open_image(os.fspath(mask))) if mask else None
        chosen = None if bands is None else list(bands)
        image = stack.enter_context(images.open_image(os.fspath(source), chosen, series))
        if nodata is None and mask is None:
            nodata = image.undeclared_border()
        if nodata is not None:
            image = image.without(nodata)
        progress = stack.enter_context(progress_bar(Path(source).name, verbose))
        count = _segment_image(image, targets, shown, tile_size, options, progress)
        progress(1.0)
    for message in _lost_places(image, targets):
        warnings.warn(message, stacklevel=2)
    return count


def check_options(mask: FilePath | None, tile_size: int | None, options: SegmentOptions) -> None:
    """By a run on no pixels. Options that depend on the image are checked with it."""
    checks.whole("tile_size", _TILE_SIZE if tile_size is None else tile_size, 16)
    general: SegmentOptions = {**options, "spacing": None, "value_range": None, "srgb": None}
    segment(np.zeros((1, 1)), mask=[[False]], **general)
    if mask is not None:
        try:
            with images.open_image(os.fspath(mask)):
                pass
        except ValueError as error:
            raise ValueError(f"`mask` {mask}: {error}") from error


def _lost_places(image: ImageFile, targets: dict[str, str]) -> list[str]:
    names = (targets[kind] for kind in ("output", "filtered") if kind in targets)
    plain = [name for name in names if Path(name).suffix.lower() not in images.TIFF_SUFFIXES]
    is_placed = image.raster and image.raster["crs"]
    return [f"{name} cannot hold the CRS and transform; a .tif does" for name in plain if is_placed]


def _segment_image(
    image: ImageFile,
    targets: dict[str, str],
    mask: ImageFile | None,
    tile_size: int | None,
    options: SegmentOptions,
    progress: Progress,
) -> int:
    if mask is not None and mask.shape != image.shape:
        raise ValueError(f"its shape is {image.shape}, but the mask's is {mask.shape}")
    if (spacing := options.get("spacing")) is not None and not image.raster:
        known = image.voxel or Voxel((), "pixel", is_ome=False)
        image = replace(image, voxel=known._replace(sizes=tuple(np.ravel(spacing).tolist())))
    defaults: SegmentOptions = {"srgb": image.srgb, "spacing": image.voxel and image.voxel.sizes}
    n_pixels, is_map = math.prod(image.shape), image.raster and image.raster["crs"]
    # A larger photo shows the same things in more detail, but a larger map shows more things.
    if is_map and options.get("method", "joint") == "joint" and n_pixels > _PHOTO_PIXELS:
        defaults |= {"spatial_bandwidth": 7.0, "min_size": 32}
        tile_size = tile_size or (_TILE_SIZE if n_pixels > _MOST_UNTILED_PIXELS else None)
    options = defaults | cast(SegmentOptions, {k: v for k, v in options.items() if v is not None})

    def read(window: tuple) -> tuple[Array, Array | None]:
        pixels, present = image.read(window)
        shown = both(present, images.unmasked(mask, window) if mask else None)
        return shown_values(pixels, -1, shown, image.alpha)

    with Outputs() as outputs:
        for target in targets.values():
            Path(target).parent.mkdir(exist_ok=True)
        drafts = {kind: outputs.draft(target, _SUFFIXES[kind]) for kind, target in targets.items()}
        if "regions" in drafts and drafts["regions"].suffix in POLYGON_SUFFIXES:
            check_polygons(drafts["regions"], image)
        if tile_size or is_too_large(n_pixels, image.n_channels):
            side = tile_size or _TILE_SIZE
            result, filtered = _by_tiles(
                image, read, side, options, drafts, portion(progress, 0, 0.9)
            )
        else:
            result, filtered = _whole(image, read, options)
        result.write_labels(drafts["output"])
        if "filtered" in drafts:
            result.write_filtered(drafts["filtered"], filtered())
        if "regions" in drafts:
            result.write_regions(drafts["regions"])
        if "plot" in drafts:
            result.draw(drafts["plot"], shows_background=options.get("method") == "objects")
    return result.count


def _whole(
    image: ImageFile, read: Read, options: SegmentOptions
) -> tuple[Segmented, FilteredTiles]:
    everything: Any = tuple(slice(0, side) for side in image.shape)
    values, present = read(everything)
    arguments = {**options, "image": values, "channel_axis": -1, "alpha": False, "mask": present}
    labels = checks.taken(segment, dict(arguments))

    def filtered() -> Iterator[tuple[tuple, Array]]:
        yield everything, checks.taken(mean_shift_filter, arguments)

    return Segmented(image, [everything], lambda _: labels, int(labels.max())), filtered


def _by_tiles(
    image: ImageFile,
    read: Read,
    tile_size: int,
    options: SegmentOptions,
    drafts: dict[str, Path],
    progress: Progress,
) -> tuple[Segmented, FilteredTiles]:
    if options.get("method", "joint") != "joint" or len(image.shape) > 2:
        raise ValueError("only a flat image, with `method='joint'`, can be segmented by tiles")
    suffixes = {drafts[kind].suffix for kind in ("output", "filtered") if kind in drafts}
    if suffixes & {".png", ".npy"}:  # These are written in one piece.
        check_size(math.prod(image.shape), image.n_channels)
    scene = Scene.of(read, image.shape, tile_size, options)
    threads = thread_count(options.get("n_jobs"))
    # Beside the output, since a temporary folder is often held in memory.
    labels = scene.segment(drafts["output"].parent, threads, progress)
    result = Segmented(
        image, scene.windows(), lambda window: labels.read(window) + 1, labels.n_regions
    )
    return result, lambda: tiles.each(scene.smoothed, scene.windows(), threads, silent)
