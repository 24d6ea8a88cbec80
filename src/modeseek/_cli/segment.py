"""``modeseek segment``"""

import inspect
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._image import tiles
from .._image.picture import check_size, is_too_large, shown_values
from .._image.scene import Read, Scene
from .._image.segment import mean_shift_filter, segment
from .._io import images
from .._io.image_file import ImageFile, Voxel, both
from .._io.outputs import PICTURES, Outputs, keep_input
from .._support import checks
from .._support.progress import portion, silent
from .._support.threads import thread_count
from .._types import Array, Progress
from .console import Console, counted
from .segment_outputs import POLYGON_SUFFIXES, Segmented, check_polygons

_TABLES = (".csv", ".tsv", ".parquet", ".xlsx", *POLYGON_SUFFIXES)
_TILE_SIZE = 1024
_PHOTO_PIXELS = 160_000  # up to which `segment` looks at single pixels by itself
_MOST_UNTILED_PIXELS = 2048**2  # of a scene; they take about half a gigabyte
_OF_THE_IMAGE = ("mask", "spacing", "value_range", "srgb")  # They are checked against each.
# Each flag's formats, and what its files are called in a folder.
_OUTPUTS = {
    "output": (images.LABEL_SUFFIXES, "{}.labels.tif"),
    "filtered": (images.LABEL_SUFFIXES, "{}.filtered.tif"),
    "regions": (_TABLES, "{}.regions.csv"),
    "plot": (PICTURES, "{}.plot.png"),
}


def run(options: dict[str, Any], console: Console) -> int:
    names = options["images"]
    # An empty run checks the flags.
    segment(np.zeros((1, 1)), mask=[[False]], **_accepted(segment, options, *_OF_THE_IMAGE))
    checks.whole("--tile-size", options.get("tile_size", _TILE_SIZE), 16)
    plans = [{flag: _target(options, flag, name) for flag in _OUTPUTS} for name in names]
    _check_targets([*names, options.get("mask", names[0])], plans)
    failures, lines = 0, []
    with ExitStack() as stack:
        try:
            mask = (
                stack.enter_context(images.open_image(options["mask"]))
                if "mask" in options
                else None
            )
        except ValueError as error:
            raise ValueError(f"--mask {options['mask']}: {error}") from error
        progress = stack.enter_context(console.progress("Segmenting"))
        for done, (name, plan) in enumerate(zip(names, plans, strict=True)):
            share = portion(progress, done / len(names), (done + 1) / len(names))
            try:
                with images.open_image(name, options.get("bands"), options.get("series")) as image:
                    found = counted(_one(image, plan, mask, options, share), "region")
                lines.append(f"{name}: {found} in {plan['output']}")
                for warning in image.warnings + _lost_places(image, plan):
                    console.warn(f"{name}: {warning}")
            except (ValueError, OSError, MemoryError) as error:
                failures += 1
                console.error(f"{name}: {str(error) or 'out of memory'}")
            share(1)
    if lines:
        console.summary(*lines)
    return 1 if failures else 0


def _accepted(function: Any, options: dict[str, Any], *but: str) -> dict[str, Any]:
    wanted = set(inspect.signature(function).parameters) - set(but)
    return {name: value for name, value in options.items() if name in wanted}


def _target(options: dict[str, Any], flag: str, image: str) -> str | None:
    given, stem = options.get(flag, "." if flag == "output" else None), Path(image).stem
    if given is None:
        return None
    if Path(given).is_dir() or not Path(given).suffix or given.endswith("/"):
        given = str(Path(given) / _OUTPUTS[flag][1])
    return given.replace("{}", stem)


def _check_targets(names: list[str], plans: list[dict[str, str | None]]) -> None:
    inputs, taken = {Path(name).resolve() for name in names}, set()
    for target in (target for plan in plans for target in plan.values() if target):
        if (place := Path(target).resolve()) in inputs:
            keep_input(place, target)
        if place in taken:
            raise ValueError(
                f"{target} would be written twice; give a folder or a name with {{}} in it, and "
                "images with different names"
            )
        taken.add(place)


def _lost_places(image: ImageFile, plan: dict[str, str | None]) -> list[str]:
    names = filter(None, (plan["output"], plan["filtered"]))
    plain = [name for name in names if Path(name).suffix.lower() not in images.TIFF_SUFFIXES]
    is_placed = image.raster and image.raster["crs"]
    return [f"{name} cannot hold the CRS and transform; a .tif does" for name in plain if is_placed]


def _scene_defaults(n_pixels: int) -> dict[str, Any]:
    """A larger photo shows the same things in more detail, but a larger map shows more things."""
    if n_pixels <= _PHOTO_PIXELS:
        return {}
    tiled = {"tile_size": _TILE_SIZE} if n_pixels > _MOST_UNTILED_PIXELS else {}
    return {"spatial_bandwidth": 7.0, "min_size": 32, **tiled}


def _one(
    image: ImageFile,
    plan: dict[str, str | None],
    mask: ImageFile | None,
    options: dict[str, Any],
    progress: Progress,
) -> int:
    if mask is not None and mask.shape != image.shape:
        raise ValueError(f"its shape is {image.shape}, but the mask's is {mask.shape}")
    if "spacing" in options and not image.raster:
        known = image.voxel or Voxel((), "pixel", is_ome=False)
        image = replace(image, voxel=known._replace(sizes=tuple(options["spacing"])))
    defaults = {"srgb": image.srgb, "spacing": image.voxel and image.voxel.sizes}
    n_pixels = math.prod(image.shape)
    if image.raster and image.raster["crs"] and options.get("method", "joint") == "joint":
        defaults |= _scene_defaults(n_pixels)
    options = defaults | options | {"channel_axis": -1, "alpha": False}

    def read(window: tuple) -> tuple[Array, Array | None]:
        pixels, present = image.read(window)
        shown = both(present, images.unmasked(mask, window) if mask else None)
        return shown_values(pixels, -1, shown, image.alpha)

    with Outputs() as outputs:
        for target in filter(None, plan.values()):
            Path(target).parent.mkdir(exist_ok=True)
        drafts = {
            flag: outputs.draft(target, _OUTPUTS[flag][0])
            for flag, target in plan.items()
            if target
        }
        if "regions" in drafts and drafts["regions"].suffix in POLYGON_SUFFIXES:
            check_polygons(drafts["regions"], image)
        if "tile_size" in options or is_too_large(n_pixels, image.n_channels):
            result, filtered = _by_tiles(image, read, options, drafts, portion(progress, 0, 0.9))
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


FilteredTiles = Callable[[], Iterator[tuple[tuple, Array]]]


def _whole(
    image: ImageFile, read: Read, options: dict[str, Any]
) -> tuple[Segmented, FilteredTiles]:
    everything: Any = tuple(slice(0, side) for side in image.shape)
    values, present = read(everything)
    options = options | {"mask": present}
    labels = segment(values, **_accepted(segment, options))

    def filtered() -> Iterator[tuple[tuple, Array]]:
        yield everything, mean_shift_filter(values, **_accepted(mean_shift_filter, options))

    return Segmented(image, [everything], lambda _: labels, int(labels.max())), filtered


def _by_tiles(
    image: ImageFile,
    read: Read,
    options: dict[str, Any],
    drafts: dict[str, Path],
    progress: Progress,
) -> tuple[Segmented, FilteredTiles]:
    if options.get("method", "joint") != "joint" or len(image.shape) > 2:
        raise ValueError("only a flat image, with --method joint, can be segmented by tiles")
    if {drafts[flag].suffix for flag in ("output", "filtered") if flag in drafts} & {
        ".png",
        ".npy",
    }:
        check_size(math.prod(image.shape), image.n_channels)
    scene = Scene.of(read, image.shape, options.get("tile_size", _TILE_SIZE), options)
    threads = thread_count(options.get("n_jobs"))
    # Beside the output, since a temporary folder is often held in memory.
    labels = scene.segment(drafts["output"].parent, threads, progress)
    result = Segmented(
        image, scene.windows(), lambda window: labels.read(window) + 1, labels.n_regions
    )
    return result, lambda: tiles.each(scene.smoothed, scene.windows(), threads, silent)
