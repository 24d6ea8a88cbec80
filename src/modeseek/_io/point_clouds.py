"""LAS and LAZ files, through laspy."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .._support.extras import require
from .table import Dialect, Places, Table, from_columns

SUFFIXES = (".las", ".laz")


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
            promised, cloud = reader.header.point_count, reader.read()
        crs = cloud.header.parse_crs()
    except (laspy.LaspyException, RuntimeError) as error:
        raise ValueError(str(error)) from error
    if len(cloud.points) != promised:
        raise ValueError(f"it is cut short, with {len(cloud.points):,} of {promised:,} points")
    dimensions = {name: np.ascontiguousarray(values) for name, values in _dimensions(cloud).items()}
    table = from_columns(dimensions, (v if v.ndim == 1 else list(v) for v in dimensions.values()))
    places = Places([0, 1, 2], crs and crs.to_wkt(), geographic=bool(crs and crs.is_geographic))
    return replace(table, places=places, point_cloud=cloud)


def write_point_cloud(table: Table, path: Path) -> None:
    """The cloud as it was read, with the columns that were added as extra dimensions."""
    laspy, cloud = _laspy(), table.point_cloud
    first = len(_dimensions(cloud))
    for name, column in zip(table.names[first:], table.columns[first:], strict=True):
        values = column.to_numpy()
        kind = np.int32 if values.dtype.kind == "i" else np.float32
        cloud.add_extra_dim(laspy.ExtraBytesParams(name, kind))
        cloud[name] = values
    try:
        cloud.write(path)
    except (laspy.LaspyException, RuntimeError, NotImplementedError) as error:
        raise ValueError(f"cannot write the point cloud: {error}") from error
