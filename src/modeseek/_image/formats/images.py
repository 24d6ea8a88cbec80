"""Image files: maps through rasterio, other TIFF through tifffile, and the rest through Pillow."""

import importlib.util
import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from ..._types import Array
from ..picture import check_size, is_too_large
from . import tiffs
from .image_file import ImageFile, Voxel, chosen_bands, upright

TIFF_SUFFIXES = (".tif", ".tiff")
LABEL_SUFFIXES = (*TIFF_SUFFIXES, ".png", ".npy")
_NEEDS_RASTERIO = (
    "its CRS, transform, no-data or mask would be lost; to keep them, pip install 'modeseek[geo]'"
)


@contextmanager
def open_image(
    name: str, bands: list[int] | None = None, series: int | None = None
) -> Iterator[ImageFile]:
    if not Path(name).is_file():
        raise ValueError("there is no such file")
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("tifffile", "imagecodecs", "rasterio")):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            is_tiff = Path(name).suffix.lower() in TIFF_SUFFIXES
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            image = _tiff(name, bands, series, stack) if is_tiff else _other(name, bands, stack)
        except (ValueError, MemoryError):
            raise
        except Exception as error:  # Decoders fail in ways of their own.
            raise ValueError(f"cannot read it as an image: {error}") from error
        yield image


def _tiff(name: str, bands: list[int] | None, series: int | None, stack: ExitStack) -> ImageFile:
    is_map = series is None and tiffs.is_map(name)
    if importlib.util.find_spec("rasterio") and (is_map or is_too_large(*tiffs.size_of(name))):
        from .rasters import open_raster

        return open_raster(name, bands, stack)
    if is_map:
        raise ValueError(_NEEDS_RASTERIO)
    return tiffs.read_tiff(name, bands, series)


def _other(name: str, bands: list[int] | None, stack: ExitStack) -> ImageFile:
    suffix = Path(name).suffix.lower()
    is_map = suffix in (".png", ".jpg", ".jpeg") and tiffs.has_sidecar(name)
    if (is_map or suffix in (".jp2", ".j2k")) and importlib.util.find_spec("rasterio"):
        from .rasters import open_raster

        return open_raster(name, bands, stack)
    if is_map:
        raise ValueError(_NEEDS_RASTERIO)
    return _pillow(name, bands, stack)


def _pillow(name: str, wanted_bands: list[int] | None, stack: ExitStack) -> ImageFile:
    from PIL import Image as Pillow

    stack.callback(setattr, Pillow, "MAX_IMAGE_PIXELS", Pillow.MAX_IMAGE_PIXELS)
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
        pixels = upright(np.atleast_3d(pixels), file.getexif().get(0x0112, 1))
    count = pixels.shape[-1]
    bands = chosen_bands(count, [count - 1] * alpha, wanted_bands)
    srgb = bands[: len(bands) - alpha] == [0, 1, 2]
    return ImageFile.of(pixels[..., bands] if wanted_bands else pixels, alpha=alpha, srgb=srgb)


def unmasked(mask: ImageFile, window: tuple) -> Array:
    """The pixels that are neither black nor transparent."""
    pixels, present = mask.read(window)
    shown = pixels[..., : mask.n_channels - mask.alpha].any(axis=-1)
    shown &= pixels[..., -1] != 0 if mask.alpha else True
    return np.asarray(shown if present is None else shown & present)


def write_image(path: Path, pixels: Array, alpha: bool = False, voxel: Voxel | None = None) -> None:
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
        tiffs.write_tiff(path, pixels, alpha, voxel)
