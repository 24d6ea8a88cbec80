"""TIFF files that are not maps, through tifffile: pictures, stacks and microscopy."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC

from ..._types import Array
from ..picture import check_size
from ..stretch import from_lab
from .image_file import ImageFile, Voxel, both, chosen_bands, numbers_only, upright

_MICROMETRES = {"m": 1e6, "cm": 1e4, "mm": 1e3, "µm": 1.0, "um": 1.0, "nm": 1e-3, "Å": 1e-4}
_MICROMETRES |= {"in": 25_400.0}
# ImageJ spells units as its users type them.
_SPELLINGS = {"micron": "µm", "microns": "µm", "\\u00B5m": "µm", "inch": "in", "inches": "in"}
_COLOURED = (PHOTOMETRIC.RGB, PHOTOMETRIC.PALETTE, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.YCBCR)
_LAB = (PHOTOMETRIC.CIELAB, PHOTOMETRIC.ICCLAB)


def is_map(name: str) -> bool:
    """Whether it is one picture with georeferencing, no-data or a mask, in it or beside it."""
    with tifffile.TiffFile(name) as file:
        page = file.pages.first
        tags = "ModelPixelScaleTag", "ModelTiepointTag", "ModelTransformationTag", "GDAL_NODATA"
        is_marked = page.is_geotiff or any(tag in page.tags for tag in (*tags, "RPCCoefficientTag"))
        others = [other for other in (p.aspage() for p in file.pages[1:20]) if not other.is_reduced]
        has_mask = any(other.is_mask for other in others)
        is_stack = any(not other.is_mask for other in others)
    return (is_marked or has_mask or has_sidecar(name)) and not is_stack


def has_sidecar(name: str) -> bool:
    """A world file, or one of GDAL's own, beside any kind of image."""
    path, letters = Path(name), Path(name).suffix[1:].lower()
    worlds = f".{letters[:1]}{letters[-1:]}w", f".{letters}w", ".wld"
    beside = [path.with_suffix(spelt) for world in worlds for spelt in (world, world.upper())]
    return any(other.exists() for other in (*beside, Path(f"{name}.aux.xml"), Path(f"{name}.msk")))


def size_of(name: str) -> tuple[int, int]:
    """The pixels and the channels of its first page."""
    with tifffile.TiffFile(name) as file:
        page = file.pages.first
        return page.imagelength * page.imagewidth, page.samplesperpixel


def read_tiff(name: str, wanted_bands: list[int] | None, wanted_series: int | None) -> ImageFile:
    with tifffile.TiffFile(name) as file:
        number, series = _chosen_series(file, wanted_series)
        page, shape, axes = series[0].keyframe, series[0].shape, series[0].axes
        if len(series) > 1:
            shape, axes = (len(series), *shape), "I" + axes
        channels = [i for i, axis in enumerate(axes) if axis in "CS"]
        sides = [n for i, n in enumerate(shape) if i not in channels]
        if len(sides) > 3:
            raise ValueError(
                f"it has the axes {axes}; only one besides rows, columns and channels is read"
            )
        check_size(math.prod(sides), math.prod(shape) // max(math.prod(sides), 1))
        pixels = np.stack([s.asarray() for s in series]) if len(series) > 1 else series[0].asarray()
        pixels = np.moveaxis(pixels, channels, range(-len(channels), 0)).reshape(*sides, -1)
        orientation = int(page.tags.valueof("Orientation", 1))
        pixels = upright(pixels, orientation)
        voxel = _voxel(file, page, number, "".join(a for a in axes if a not in "CS"))
        present = numbers_only(pixels)
        if (empty := page.tags.valueof("GDAL_NODATA")) is not None:  # in a stack
            stored = [b - 1 for b in wanted_bands or [] if 0 < b <= pixels.shape[-1]] or slice(None)
            with np.errstate(over="ignore"):
                present = both(present, (pixels[..., stored] != float(empty)).all(axis=-1))
        pixels = _as_shown(pixels, page)
    first_extra = pixels.shape[-1] - len(page.extrasamples)
    alphas = [first_extra + i for i, kind in enumerate(page.extrasamples) if kind]
    bands = chosen_bands(pixels.shape[-1], alphas, wanted_bands)
    is_coloured = page.photometric in (*_COLOURED, *_LAB)
    return ImageFile.of(
        pixels if bands == [*range(pixels.shape[-1])] else pixels[..., bands],
        present,
        alpha=bool(alphas),
        srgb=is_coloured and bands[: len(bands) - bool(alphas)] == [0, 1, 2],
        voxel=voxel,
    )


def _chosen_series(file: Any, wanted: int | None) -> tuple[int, list[Any]]:
    """Its number, and the series that make up the image."""
    everything = file.series
    if not everything:
        raise ValueError("it holds no image")
    if wanted is None and not (file.is_ome and len(everything) > 1):
        first = everything[0]
        # Pages that were appended one by one are listed as a series each.
        is_stack = first.axes in ("YX", "YXS") and all(s.shape == first.shape for s in everything)
        if is_stack or len(everything) == 1:
            return 0, everything
    if wanted is None or not 1 <= wanted <= len(everything):
        names = ", ".join(f"{k} ({series.name})" for k, series in enumerate(everything[:12], 1))
        raise ValueError(f"it holds the images {names}; choose one, as with `series=1`")
    return wanted - 1, [everything[wanted - 1]]


def _as_shown(pixels: Array, page: Any) -> Array:
    """Grey or RGB as a viewer shows them, and then any extra channels."""
    kind, n_extra = page.photometric, len(page.extrasamples)
    is_decoded = kind == PHOTOMETRIC.YCBCR and "JPEG" in tifffile.COMPRESSION(page.compression).name
    if kind not in (PHOTOMETRIC.MINISWHITE, *_COLOURED[1:], *_LAB) or is_decoded:
        return pixels
    own, extra = np.split(pixels, [pixels.shape[-1] - n_extra], axis=-1)
    top = 1.0 if own.dtype.kind == "f" else 2.0**page.bitspersample - 1
    if kind == PHOTOMETRIC.PALETTE:
        colours = page.colormap.T
        is_8_bit = np.isin(colours % 256, 0).all() or np.array_equal(colours % 256, colours // 256)
        shown = ((colours // 256).astype(np.uint8) if is_8_bit else colours)[own[..., 0] * 1]
    else:
        shown = top * _fractions_of_white(own, kind, top)
        stored = np.dtype(f"u{own.itemsize}") if kind in _LAB else own.dtype
        shown = (shown if own.dtype.kind == "f" else shown.round()).astype(stored)
    return np.concatenate([shown, extra], axis=-1) if n_extra else shown


def _fractions_of_white(own: Array, kind: Any, top: float) -> Array:
    if kind in _LAB:
        stored = own.view(f"u{own.itemsize}")
        is_signed = kind == PHOTOMETRIC.CIELAB
        chroma = (stored[..., 1:] / (top + 1) + 0.5 * is_signed) % 1 * 256 - 128
        lab = np.concatenate([stored[..., :1] * (100 / top), chroma], axis=-1)
        return from_lab(lab.reshape(-1, 3)).reshape(lab.shape)
    values = own / top
    if kind == PHOTOMETRIC.SEPARATED:
        return (1 - values[..., :3]) * (1 - values[..., 3:4])
    if kind == PHOTOMETRIC.YCBCR:  # ITU-R BT.601, which is TIFF's default
        to_rgb = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])
        centred = values - np.array([0, 0.5, 0.5]) * (top + 1) / top
        return np.clip(np.einsum("...j,kj->...k", centred, to_rgb), 0, 1)
    return 1 - values


def _voxel(file: Any, page: Any, number: int, axes: str) -> Voxel | None:
    if file.is_ome:
        images = tifffile.xml2dict(file.ome_metadata)["OME"]["Image"]
        known = (images[number] if isinstance(images, list) else images)["Pixels"]
        if not all(f"PhysicalSize{axis}" in known for axis in axes):
            return None
        units = [known.get(f"PhysicalSize{axis}Unit", "µm") for axis in axes]
        ratios = [_MICROMETRES.get(unit, 1) / _MICROMETRES.get(units[-1], 1) for unit in units]
        sizes = (float(known[f"PhysicalSize{a}"]) * r for a, r in zip(axes, ratios, strict=True))
        return Voxel(tuple(sizes), units[-1], True)
    known = file.imagej_metadata or {}
    if axes not in ("YX", "ZYX") or not {"unit", "spacing"} & set(known):
        return None
    across, down = (1 / resolution for resolution in page.resolution)
    unit = known.get("unit", "pixel")
    depth = abs(float(known.get("spacing", 1))) * _ratio(known.get("zunit", unit), unit)
    sides = (depth, down * _ratio(known.get("yunit", unit), unit), across)[-len(axes) :]
    return Voxel(sides, unit, False)


def _ratio(unit: str, other: str) -> float:
    """1 if either is not known."""
    first, second = (_MICROMETRES.get(_SPELLINGS.get(name, name)) for name in (unit, other))
    return first / second if first and second else 1.0


def write_tiff(path: Path, pixels: Array, alpha: bool, voxel: Voxel | None) -> None:
    channels = pixels.shape[-1]
    plain = np.ascontiguousarray(pixels[..., 0] if channels == 1 else pixels)
    rgb = channels - alpha == 3
    options: dict[str, Any] = {"photometric": "rgb" if rgb else "minisblack", "compression": "zlib"}
    if channels > 1:
        extra = [0] * (channels - alpha - (3 if rgb else 1)) + [2] * alpha
        options |= {"planarconfig": "contig", "extrasamples": extra or None}
    if voxel:
        axes = "ZYX"[-len(voxel.sizes) :]
        metadata: dict[str, Any] = {"axes": axes + "S" * (channels > 1)}
        # ImageJ's format takes few types, and no channels of this layout.
        if voxel.is_ome or plain.dtype.name not in ("uint8", "uint16", "float32") or channels > 1:
            unit = _SPELLINGS.get(voxel.unit, voxel.unit)
            unit = unit if unit in (*_MICROMETRES, "pixel") else "µm"
            for axis, size in zip(axes, voxel.sizes, strict=True):
                metadata[f"PhysicalSize{axis}"] = size
                metadata[f"PhysicalSize{axis}Unit"] = unit.replace("um", "µm")
            options["ome"] = True
        else:
            metadata |= {"unit": voxel.unit} | ({"spacing": voxel.sizes[0]} if "Z" in axes else {})
            options |= {"imagej": True, "resolution": (1 / voxel.sizes[-1], 1 / voxel.sizes[-2])}
        options["metadata"] = metadata
    tifffile.imwrite(path, plain, **options)
