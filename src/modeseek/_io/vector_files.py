"""Points and polygons in GeoJSON and GeoPackage files, through pyogrio."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from .._support.extras import require
from . import columns, numbers
from .cell_types import as_text, plain
from .table import Column, Dialect, Places, Table, distinct_names, unused_name

DRIVERS = {".geojson": "GeoJSON", ".gpkg": "GPKG"}
WGS84 = "EPSG:4326"
_MOST_FIELDS = 1_990  # in a GeoPackage, with room for those that are added


def library(name: str) -> Any:
    return require(name, "geo", "GeoJSON or GeoPackage")


@contextmanager
def _gdal() -> Iterator[Any]:
    pyogrio = library("pyogrio")
    try:
        with warnings.catch_warnings(action="ignore"):
            yield pyogrio
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise ValueError(str(error).split(";")[0]) from error


def read_points(name: str, dialect: Dialect) -> Table:
    """The attributes, and then the coordinates as columns."""
    is_json = not name.lower().endswith(".gpkg")
    # The prefix keeps GDAL from taking the file for another of its formats.
    source = "GeoJSON:" * is_json + str(Path(name).resolve())
    with _gdal() as pyogrio:
        layer = _layer([title for title, kind in pyogrio.list_layers(source) if kind], dialect)
        options = {"DATE_AS_STRING": "YES"} if is_json else {}
        meta, data = pyogrio.read_arrow(
            source, layer=layer, return_fids=True, datetime_as_string=False, **options
        )
    ids, *attributes, geometry = data.columns
    id_name, *names, _ = data.column_names
    table = Table(names, attributes)
    first_id = 0 if is_json else 1
    if not np.array_equal(ids.to_numpy(), np.arange(len(ids)) + first_id):
        table = table.with_column("id" if is_json else id_name, ids)
    crs = library("pyproj").CRS(meta["crs"]) if meta["crs"] else None
    geographic = crs is not None and crs.is_geographic
    if crs is not None and geographic and crs.axis_info[0].unit_name.lower().startswith("grad"):
        raise ValueError("its CRS is in grads; save it in one with degrees, such as EPSG:4326")
    coordinates = _coordinates(geometry)
    first = len(table.names)
    axes = ["longitude", "latitude", "z"] if geographic else ["x", "y", "z"]
    for axis, values in zip(axes, coordinates.T, strict=False):
        table = table.with_column(axis, values)
    placed = list(range(first, len(table.names)))
    return replace(table, places=Places(placed, meta["crs"], geographic, geometry))


def _layer(titles: list[str], dialect: Dialect) -> str:
    wanted = [
        t for t in titles if dialect.sheet is None or t.casefold() == dialect.sheet.casefold()
    ]
    if not titles:
        raise ValueError("it has no layer of points")
    if len(wanted) != 1:
        raise ValueError(f"it has the layers {', '.join(map(repr, titles))}; choose with `layer`")
    return wanted[0]


def _coordinates(geometry: Column) -> Any:
    shapely = library("shapely")
    shapes = shapely.from_wkb(plain(geometry).to_numpy(zero_copy_only=False))
    is_point = shapely.get_dimensions(shapes) == 0
    counts = shapely.get_num_coordinates(shapes)
    if (wrong := (counts > 1) | ((counts == 1) & ~is_point)).any():
        raise ValueError(
            f"feature {wrong.argmax() + 1} is a {shapes[wrong.argmax()].geom_type}, and only "
            "single points can be clustered; take centroids or vertices first"
        )
    has_z = bool(shapely.has_z(shapes[counts == 1]).all() and counts.any())
    coordinates = np.full((len(shapes), 2 + has_z), np.nan)
    coordinates[counts == 1] = shapely.get_coordinates(shapes, include_z=has_z)
    return coordinates


def check_fits(table: Table, path: Path) -> None:
    library("pyogrio")
    if table.places is None:
        raise ValueError(
            f"a {path.suffix} file needs places: pass `metric='haversine'` for a table of "
            "latitudes and longitudes, or cluster the coordinates of a file that has them"
        )
    check_crs(table.places.crs, path)
    if path.suffix == ".gpkg" and len(table.names) > _MOST_FIELDS:
        raise ValueError(f"a GeoPackage holds {_MOST_FIELDS:,} columns; write GeoJSON or Parquet")


def check_crs(crs: str | None, path: Path) -> None:
    """GeoJSON that names no CRS is taken for longitudes and latitudes."""
    if path.suffix == ".geojson" and not (crs and library("pyproj").CRS(crs).to_authority()):
        raise ValueError("GeoJSON cannot name this file's CRS, or it has none; write a .gpkg")


def write_points(table: Table, path: Path) -> None:
    places, shapely = table.places, library("shapely")
    assert places is not None
    geometry = places.geometry
    if geometry is None:
        coordinates = np.column_stack(columns.values(table, places.columns))
        if places.geographic:  # Longitudes may run to 360.
            coordinates[coordinates[:, 0] > 180, 0] -= 360
        known = np.isfinite(coordinates).all(axis=1)
        points = np.where(known, shapely.points(coordinates), None)
        geometry = pa.array(shapely.to_wkb(points, flavor="iso"), pa.binary())
    else:
        own = [j for j in range(len(table.names)) if j not in places.columns]
        table = Table([table.names[j] for j in own], [table.columns[j] for j in own])
    kind = "Point Z" if len(places.columns) == 3 else "Point"
    write_features(table, plain(geometry), kind, places.crs, path)


def write_features(table: Table, wkb: Column, kind: str, crs: str | None, path: Path) -> None:
    is_json = path.suffix == ".geojson"
    names = [name or "unnamed" for name in table.names]
    names = distinct_names(names, ignore_case=not is_json)
    geometry_name = unused_name(names, "geom")
    fields = [_as_field(column, is_json) for column in table.columns]
    if is_json:
        crs = crs and ":".join(library("pyproj").CRS(crs).to_authority())
        options = {"SIGNIFICANT_FIGURES": "17", "AUTODETECT_JSON_STRINGS": "NO"}
    else:
        options = {"FID": unused_name(names, "fid"), "GEOMETRY_NAME": geometry_name}
    with _gdal() as pyogrio:
        pyogrio.write_arrow(
            pa.Table.from_arrays([*fields, wkb.cast(pa.binary())], [*names, geometry_name]),
            str(path),
            layer=path.stem,
            driver=DRIVERS[path.suffix],
            geometry_name=geometry_name,
            geometry_type=kind,
            crs=crs,
            layer_options=options,
            # Older programs warn of newer versions, which add nothing that points need.
            dataset_options={} if is_json else {"VERSION": "1.2"},
        )


def _as_field(column: Column, is_json: bool) -> Column:
    """What the format cannot hold exactly goes in as text."""
    if is_json and column.type == pa.json_():
        return column
    column = plain(column)
    kind = column.type
    is_number = numbers.is_typed_number(column) and not pa.types.is_decimal(kind)
    is_time = pa.types.is_timestamp(kind) and kind.unit in ("s", "ms") and kind.tz in (None, "UTC")
    is_list = is_json and pa.types.is_list(kind)
    if kind == pa.uint64() or (is_json and pa.types.is_floating(kind)):
        wider = pa.int64() if kind == pa.uint64() else pa.float64()
        try:
            return column.cast(wider)
        except pa.ArrowInvalid:
            return as_text(column)
    if is_number or is_time or is_list or kind in (pa.bool_(), pa.date32()):
        return column
    return column if kind == pa.binary() and not is_json else as_text(column)
