"""Georeferenced rasters, through rasterio, a window at a time."""

import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import rasterio.features
import rasterio.transform
from rasterio.enums import ColorInterp, MaskFlags
from rasterio.windows import Window

from ..._table.formats import vector_files
from ..._table.formats.table import from_columns
from ..._types import Array
from .image_file import ImageFile, both, chosen_bands, numbers_only

_CACHE_BYTES = 256 << 20  # By default GDAL takes a twentieth of the machine's memory.
_LAYOUT = {
    "driver": "GTiff",
    "tiled": True,
    "compress": "deflate",
    "zlevel": 1,
    "bigtiff": "if_safer",
}
DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".jp2": "JP2OpenJPEG", ".j2k": "JP2OpenJPEG"}
DRIVERS |= {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
_BAND_TAGS = "descriptions", "scales", "offsets", "units"
_RGB = [ColorInterp.red, ColorInterp.green, ColorInterp.blue]


@contextmanager
def _gdal() -> Iterator[None]:
    settings = rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES, GDAL_TIFF_INTERNAL_MASK=True)
    try:
        with warnings.catch_warnings(action="ignore"), settings:
            yield
    except rasterio.errors.RasterioError as error:
        raise ValueError(str(error.__cause__ or error)) from error


def open_raster(name: str, wanted_bands: list[int] | None, stack: ExitStack) -> ImageFile:
    """It can be read, from any thread, until the stack is closed."""
    stack.enter_context(_gdal())
    source = stack.enter_context(
        rasterio.open(Path(name).resolve(), driver=DRIVERS[Path(name).suffix.lower()])
    )
    if source.dtypes[0].startswith("complex"):
        raise ValueError("it holds complex numbers; take their amplitude first")
    kinds, lock, palette = list(source.colorinterp), threading.Lock(), None
    if kinds[0] == ColorInterp.palette:
        entries = source.colormap(1)
        palette = np.array([entries[i][:3] for i in range(len(entries))], np.uint8)
        kinds = _RGB + kinds[1:]
    alphas = [band for band, kind in enumerate(kinds) if kind == ColorInterp.alpha]
    bands = chosen_bands(len(kinds), alphas, wanted_bands)
    masked = [1] if palette is not None else [band + 1 for band in bands if band not in alphas]
    is_masked = any(MaskFlags.all_valid not in flags for flags in source.mask_flag_enums)

    def read(window: tuple) -> tuple[Array, Array | None]:
        part = Window.from_slices(*window) if window else None
        with lock:
            stored = source.read(
                None if palette is not None else [b + 1 for b in bands], window=part
            )
            # The mask of the whole dataset hides a pixel only where every band lacks it.
            present = source.read_masks(masked, window=part).all(axis=0) if is_masked else None
        pixels = np.moveaxis(stored, 0, -1)
        if palette is not None:
            pixels = np.concatenate([palette[pixels[..., 0]], pixels[..., 1:]], axis=-1)[..., bands]
        return pixels, both(present, numbers_only(pixels))

    points, points_crs = source.gcps
    place = {"gcps": points, "crs": points_crs} if points else {"transform": source.transform}
    nodata = source.nodata if palette is None else None
    raster = {"crs": source.crs, "rpcs": source.rpcs, **place, "nodata": nodata}
    is_rgb = [kinds[band] for band in bands[: len(bands) - bool(alphas)]] == _RGB
    tags = _BAND_TAGS if palette is None else ()
    band_tags = {tag: [getattr(source, tag)[band] for band in bands] for tag in tags}
    return ImageFile(
        source.shape, len(bands), read, bool(alphas), is_rgb, raster=raster, band_tags=band_tags
    )


def write_raster(
    path: Path,
    shape: tuple[int, ...],
    tiles: Iterable[tuple[tuple, Array, Array | None]],
    raster: dict[str, Any],
    alpha: bool = False,
    srgb: bool = False,
    band_tags: dict[str, list[Any]] | None = None,
) -> None:
    """From windows, their pixels, and those that hold data if no-data or opacity does not say."""
    with _gdal(), ExitStack() as stack:
        target = None
        for window, pixels, present in tiles:
            count, part = pixels.shape[-1], Window.from_slices(*window)
            if target is None:
                size = {
                    "height": shape[0],
                    "width": shape[1],
                    "count": count,
                    "dtype": pixels.dtype,
                }
                kind = "rgb" if srgb else "minisblack"
                target = rasterio.open(path, "w", photometric=kind, **_LAYOUT, **size, **raster)
                stack.enter_context(target)
                for tag, values in (band_tags or {}).items():
                    setattr(target, tag, values)
                if alpha:
                    target.colorinterp = [*target.colorinterp[:-1], ColorInterp.alpha]
            target.write(np.moveaxis(pixels, -1, 0), window=part)
            if present is not None:
                target.write_mask(present, window=part)
    with _gdal(), rasterio.open(path) as written:  # A full disk shows only when it is read back.
        for _, block in list(written.block_windows(1))[-1:]:
            written.read(window=block)


def write_polygons(path: Path, labels_path: Path, table: dict[str, Array]) -> None:
    """One feature for each row of the table, from a raster of its labels."""
    shapely = vector_files.library("shapely")
    outlines: dict[int, list[Any]] = {}
    with _gdal(), rasterio.open(labels_path) as source:
        band, crs = rasterio.band(source, 1), source.crs and source.crs.to_wkt()
        points, points_crs = source.gcps
        for outline, label in rasterio.features.shapes(band, connectivity=4):
            if label:
                outer, *holes = outline["coordinates"]
                outlines.setdefault(int(label), []).append(shapely.Polygon(outer, holes))
    is_multi = any(len(parts) > 1 for parts in outlines.values())
    parts = (outlines.pop(label) for label in table["label"].tolist())
    shapes = np.array([shapely.MultiPolygon(p) if is_multi else p[0] for p in parts], object)
    if points:  # Without a transform, the outlines are in pixels so far.
        with rasterio.transform.GCPTransformer(points) as placed:
            shapes = shapely.transform(
                shapes, lambda xy: np.column_stack(placed.xy(xy[:, 1], xy[:, 0], offset="ul"))
            )
        crs = points_crs and points_crs.to_wkt()
    wkb = from_columns(["wkb"], [shapely.to_wkb(shapes)]).columns[0]
    kind = "MultiPolygon" if is_multi else "Polygon"
    vector_files.write_features(from_columns(table, table.values()), wkb, kind, crs or None, path)
