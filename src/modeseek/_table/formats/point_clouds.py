"""LAS and LAZ files, through laspy."""

import copy
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..._support.extras import require
from .table import Dialect, Places, Table, from_columns

SUFFIXES = (".las", ".laz")
_MODEL_TYPE, _PROJECTED_CRS, _LINEAR_UNIT = 1024, 3072, 3076  # GeoTIFF keys
_PROJECTED = 1


def _laspy() -> Any:
    os.environ.setdefault("RAYON_NUM_THREADS", str(pa.cpu_count()))  # lazrs's threads
    for library in "lazrs", "pyproj":
        require(library, "geo", "LAS or LAZ")
    return require("laspy", "geo", "LAS or LAZ")


def _dimensions(cloud: Any) -> dict[str, Any]:
    """With coordinates in the CRS's units, in place of the stored integers X, Y and Z."""
    names = ["x", "y", "z", *list(cloud.point_format.dimension_names)[3:]]
    return {name: cloud[name] for name in names}


def read_point_cloud(name: str, dialect: Dialect) -> Table:
    laspy = _laspy()
    try:
        with laspy.open(name) as reader:
            promised, cloud = reader.header.point_count, _as_plain(reader.read())
        crs = cloud.header.parse_crs()
    except (laspy.LaspyException, RuntimeError) as error:
        raise ValueError(str(error)) from error
    if len(cloud.points) != promised:
        raise ValueError(f"it is cut short, with {len(cloud.points):,} of {promised:,} points")
    dimensions = {name: np.ascontiguousarray(values) for name, values in _dimensions(cloud).items()}
    table = from_columns(dimensions, (v if v.ndim == 1 else list(v) for v in dimensions.values()))
    warnings = []
    if _contradicts_its_keys(cloud.header, crs):
        crs = None
        warnings = ["its projection or unit is user-defined, so other formats get no CRS"]
    places = Places([0, 1, 2], crs and crs.to_wkt(), geographic=bool(crs and crs.is_geographic))
    return replace(table, places=places, point_cloud=cloud, warnings=warnings)


def _contradicts_its_keys(header: Any, crs: Any) -> bool:
    """Of GeoTIFF keys, laspy reads only the codes of whole CRSs."""
    records = [*header.vlrs, *(header.evlrs or [])]
    if any(getattr(record, "string", "") for record in records):  # WKT says it all.
        return False
    keys = {key.id: key.value_offset for r in records for key in getattr(r, "geo_keys", [])}
    if keys.get(_MODEL_TYPE) != _PROJECTED and _PROJECTED_CRS not in keys:
        return False
    if crs is None or not crs.is_projected:
        return True
    return _LINEAR_UNIT in keys and crs.axis_info[0].unit_code != str(keys[_LINEAR_UNIT])


def _as_plain(cloud: Any) -> Any:
    """laspy writes neither COPC's index, which new points would outdate, nor version 1.0."""
    header = cloud.header
    for records in header.vlrs, header.evlrs or []:
        records[:] = [record for record in records if record.user_id != "copc"]
    if str(header.version) == "1.0":
        header.version = _laspy().header.Version(1, 1)
    return cloud


def check_fits(table: Table, path: Path) -> None:
    """By writing none of its points."""
    if table.point_cloud is None:
        raise ValueError("only the points of a LAS or LAZ file can be written as one")
    laspy, header = _laspy(), copy.deepcopy(table.point_cloud.header)
    _write(laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(0, header=header)), path)


def write_point_cloud(table: Table, path: Path) -> None:
    """The cloud as it was read, with the columns that were added as extra dimensions."""
    laspy, cloud = _laspy(), table.point_cloud
    first = len(_dimensions(cloud))
    for name, column in zip(table.names[first:], table.columns[first:], strict=True):
        values = column.to_numpy()
        kind = np.int32 if values.dtype.kind == "i" else np.float32
        cloud.add_extra_dim(laspy.ExtraBytesParams(name, kind))
        cloud[name] = values
    _write(cloud, path)


def _write(cloud: Any, path: Path) -> None:
    laspy = _laspy()
    try:
        cloud.write(path)
    except (laspy.LaspyException, RuntimeError, NotImplementedError) as error:
        raise ValueError(f"cannot write the point cloud: {error}") from error
