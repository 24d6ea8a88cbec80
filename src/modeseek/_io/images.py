"""Image files: TIFF through tifffile, and the rest through Pillow."""

import logging
import math
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .._image.picture import check_size
from .._types import Array

LABEL_SUFFIXES = (".tif", ".tiff", ".png", ".npy")
# How EXIF's orientations 2 to 8 are undone: whether to transpose, and then which axes to reverse.
_TURNS = {
    2: (0, [1]),
    3: (0, [0, 1]),
    4: (0, [0]),
    5: (1, []),
    6: (1, [1]),
    7: (1, [0, 1]),
    8: (1, [0]),
}


class Image(NamedTuple):
    pixels: Array  # the right way up, with an axis of channels at the end
    alpha: bool  # whether the last channel is opacity
    mask: Array | None  # the pixels that hold data


def read_image(name: str) -> Image:
    if not Path(name).is_file():
        raise ValueError("there is no such file")
    for library in "tifffile", "imagecodecs":
        logging.getLogger(library).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            return (_tiff if Path(name).suffix.lower() in (".tif", ".tiff") else _pillow)(name)
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # Decoders fail in ways of their own.
        raise ValueError(f"cannot read it as an image: {error}") from error


def read_mask(name: str) -> Array:
    """The pixels that are neither black nor transparent."""
    try:
        pixels, alpha, present = read_image(name)
    except ValueError as error:
        raise ValueError(f"--mask {name}: {error}") from error
    shown = pixels[..., :-1].any(axis=-1) & (pixels[..., -1] != 0) if alpha else pixels.any(axis=-1)
    return np.asarray(shown if present is None else shown & present)


def _upright(pixels: Array, orientation: int) -> Array:
    transpose, flips = _TURNS.get(orientation, (0, []))
    return np.flip(
        pixels.swapaxes(-3, -2) if transpose else pixels, tuple(axis - 3 for axis in flips)
    )


def _pillow(name: str) -> Image:
    from PIL import Image as Pillow

    Pillow.MAX_IMAGE_PIXELS = None  # Ours is checked instead.
    with Pillow.open(name) as file:
        check_size(file.width * file.height, 1)
        if file.format == "PNG":  # Pillow would cut 16-bit colour to 8.
            import imagecodecs

            pixels = imagecodecs.png_decode(Path(name).read_bytes())
            alpha = pixels.ndim == 3 and pixels.shape[2] in (2, 4)
        else:
            alpha, plain = file.has_transparency_data, file.mode in ("L", "I", "F", "I;16")
            pixels = np.asarray(file.convert("RGBA" if alpha else file.mode if plain else "RGB"))
        return Image(_upright(np.atleast_3d(pixels), file.getexif().get(0x0112, 1)), alpha, None)


def _tiff(name: str) -> Image:
    import tifffile

    with tifffile.TiffFile(name) as file:
        if not file.series:
            raise ValueError("it holds no image")
        series = file.series[0]
        page, shape, axes = series.keyframe, series.shape, series.axes
        # Pages that were appended one by one are listed as a series each.
        pages = (
            len(file.series)
            if axes in ("YX", "YXS") and all(s.shape == shape for s in file.series)
            else 1
        )
        if pages > 1:
            shape, axes = (pages, *shape), "I" + axes
        bands = [i for i, axis in enumerate(axes) if axis in "CS"]
        sides = [n for i, n in enumerate(shape) if i not in bands]
        if len(sides) > 3:
            raise ValueError(
                f"it has the axes {axes}; only one besides rows, columns and channels is read"
            )
        check_size(math.prod(sides), math.prod(shape) // max(math.prod(sides), 1))
        if (
            page.photometric in (tifffile.PHOTOMETRIC.PALETTE, tifffile.PHOTOMETRIC.SEPARATED)
            and len(sides) == 2
        ):
            return _pillow(name)
        pixels = np.stack([s.asarray() for s in file.series]) if pages > 1 else series.asarray()
        pixels = np.moveaxis(pixels, bands, range(-len(bands), 0)).reshape(*sides, -1)
        pixels = _upright(pixels, int(page.tags.valueof("Orientation", 1)))
        alpha = bool(page.extrasamples) and page.extrasamples[-1] != 0
        empty = page.tags.valueof("GDAL_NODATA")
    absent = np.isnan(pixels).any(axis=-1) if pixels.dtype.kind == "f" else False
    if empty is not None:
        absent = absent | (pixels == page.nodata).all(axis=-1)
    return Image(pixels, alpha, ~np.asarray(absent) if np.any(absent) else None)


def write_image(path: Path, pixels: Array, alpha: bool = False) -> None:
    """Write pixels, with their axis of channels, without loss."""
    channels = pixels.shape[-1]
    plain = np.ascontiguousarray(pixels[..., 0] if channels == 1 else pixels)
    if path.suffix == ".npy":
        np.save(path, plain)
    elif path.suffix == ".png":
        import imagecodecs

        if (
            pixels.ndim > 3
            or pixels.dtype not in (np.uint8, np.uint16)
            or channels - alpha not in (1, 3)
        ):
            raise ValueError(
                "PNG holds one grey or RGB picture with values up to 65,535; write a .tif instead"
            )
        path.write_bytes(imagecodecs.png_encode(plain))
    else:
        import tifffile

        rgb = channels - alpha == 3
        extra = [0] * (channels - alpha - (3 if rgb else 1)) + [2] * alpha
        tifffile.imwrite(
            path, plain, photometric="rgb" if rgb else "minisblack", extrasamples=extra or None,
            planarconfig="contig" if channels > 1 else None, compression="zlib",
        )  # fmt: skip


def write_labels(path: Path, labels: Array) -> None:
    write_image(path, labels.astype(np.uint16 if labels.max() < 2**16 else np.uint32)[..., None])
