"""What ``segment_file`` writes of one image, a window at a time."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .._support.extras import require
from .._support.wording import counted
from .._types import Array
from .formats import images
from .formats.image_file import ImageFile
from .region_sums import RegionSums

POLYGON_SUFFIXES = (".gpkg", ".geojson")
_PLOTTED_SIDE = 1200  # pixels, at least, of an image that is read by tiles


def check_polygons(path: Path, image: ImageFile) -> None:
    from .._table.formats import vector_files

    for library in "rasterio", "pyogrio", "shapely":
        require(library, "geo", f"`regions` in a {path.suffix} file")
    if len(image.shape) > 2:
        raise ValueError("a volume's regions are no polygons; write a table")
    if image.raster and image.raster["crs"]:
        vector_files.check_crs(image.raster["crs"].to_wkt(), path)


@dataclass(frozen=True)
class Segmented:
    image: ImageFile
    windows: list[tuple]  # slices along each axis
    labels: Callable[[tuple], Array]  # in a window
    count: int

    def _gathered(self, tiles: Iterable[tuple[tuple, Array]], step: int = 1) -> Array:
        """One array, of every ``step``-th row and column."""
        whole = None
        for window, values in tiles:
            if len(self.windows) == 1:
                return values
            if whole is None:
                sides = [-(-side // step) for side in self.image.shape]
                whole = np.empty((*sides, *values.shape[2:]), values.dtype)
            target = tuple(slice(-(-span.start // step), -(-span.stop // step)) for span in window)
            whole[target] = values[tuple(slice(-span.start % step, None, step) for span in window)]
        assert whole is not None
        return whole

    def _label_tiles(self, dtype: type) -> Iterable[tuple[tuple, Array]]:
        return ((window, self.labels(window).astype(dtype)[..., None]) for window in self.windows)

    def _write_label_raster(self, path: Path, dtype: type) -> None:
        from .formats.rasters import write_raster

        tiles = ((*tile, None) for tile in self._label_tiles(dtype))
        write_raster(path, self.image.shape, tiles, (self.image.raster or {}) | {"nodata": 0})

    def write_labels(self, path: Path) -> None:
        dtype = np.uint16 if self.count < 2**16 else np.uint32
        if self.image.raster and path.suffix in images.TIFF_SUFFIXES:
            return self._write_label_raster(path, dtype)
        labels = self._gathered(self._label_tiles(dtype))
        return images.write_image(path, labels, voxel=self.image.voxel)

    def write_filtered(self, path: Path, tiles: Iterable[tuple[tuple, Array]]) -> None:
        """The tiles hold the channels other than opacity."""
        image = self.image

        def completed(window: tuple, smooth: Array) -> tuple[tuple, Array, Array | None]:
            pixels, present = image.read(window)
            needs_mask = image.raster and image.raster["nodata"] is None and not image.alpha
            is_masked = needs_mask and present is not None and pixels.dtype.kind != "f"
            smooth = np.concatenate([smooth, pixels[..., -1:]], axis=-1) if image.alpha else smooth
            return window, smooth, present if is_masked else None

        whole = (completed(*tile) for tile in tiles)
        if image.raster and path.suffix in images.TIFF_SUFFIXES:
            from .formats.rasters import write_raster

            return write_raster(
                path, image.shape, whole, image.raster, image.alpha, image.srgb, image.band_tags
            )
        pixels = self._gathered(tile[:2] for tile in whole)
        return images.write_image(path, pixels, image.alpha, image.voxel)

    def write_regions(self, path: Path) -> None:
        from .._table.formats import write
        from .._table.formats.table import from_columns

        image, as_polygons = self.image, path.suffix in POLYGON_SUFFIXES
        sums = RegionSums(self.count + 1, len(image.shape), image.n_channels, spreads=as_polygons)
        for window in self.windows:
            sums.add(self.labels(window), image.read(window)[0], tuple(s.start for s in window))
        table = sums.table(np.arange(self.count + 1))
        transform = (image.raster or {}).get("transform")
        if transform is not None and not transform.is_identity:
            table["area"] = table["size"] * abs(transform.determinant)
        elif image.voxel or as_polygons:
            size = math.prod(image.voxel.sizes) if image.voxel else 1.0
            table["area" if len(image.shape) == 2 else "volume"] = table["size"] * size
        if not as_polygons:
            return write.write(from_columns(table, table.values()), path)
        from .formats.rasters import write_polygons

        self._write_label_raster(labels := path.with_suffix(".tif"), np.int32)
        return write_polygons(path, labels, table)

    def draw(self, path: Path, shows_background: bool) -> None:
        from .. import plot
        from ..plot._axes import new_figure, save

        image, step = self.image, max(1, max(self.image.shape) // _PLOTTED_SIDE)
        labels = self._gathered(((window, self.labels(window)) for window in self.windows), step)
        pixels = self._gathered(((window, image.read(window)[0]) for window in self.windows), step)
        pixels = np.nan_to_num(pixels[..., : image.n_channels - image.alpha])
        height = float(np.clip(4.6 * labels.shape[-2] / labels.shape[-1], 1.5, 6.5))
        figure = new_figure(14, height + 0.5)
        titles = {"original": "Original", "means": "Mean colours"}
        titles["borders"] = counted(self.count, "region")
        for ax, (style, title) in zip(figure.subplots(1, 3), titles.items(), strict=True):
            plot.regions(pixels, labels + shows_background, style=style, ax=ax).set_title(title)
        save(figure, path)
