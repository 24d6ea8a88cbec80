"""Points and polygons in the files of a GIS, through pyogrio."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..._support.extras import require
from ..._support.geo import WGS84
from ..._types import Array
from . import columns, numbers
from .cell_types import as_text, plain
from .table import Column, Dialect, Places, Table, distinct_names, unused_name

DRIVERS = {".geojson": "GeoJSON", ".gpkg": "GPKG"}
READ_SUFFIXES = (*DRIVERS, ".shp", ".gpx", ".fgb")
_GPX_LAYERS = ("track_points", "waypoints", "route_points")  # The first that has points is read.
_MOST_FIELDS = 1_990  # in a GeoPackage, with room for those that are added


def library(name: str) -> Any:
    return require(name, "geo", "Geodata")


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
    suffix = Path(name).suffix.lower()
    is_json = suffix == ".geojson"
    # The prefix keeps GDAL from taking the file for another of its formats.
    source = "GeoJSON:" * is_json + str(Path(name).resolve())
    with _gdal() as pyogrio:
        titles = [title for title, kind in pyogrio.list_layers(source) if kind]
        if suffix == ".gpx" and dialect.sheet is None:
            filled = (
                t
                for t in _GPX_LAYERS
                if pyogrio.read_info(source, layer=t, force_feature_count=True)["features"]
            )
            titles = [next(filled, _GPX_LAYERS[0])]
        options = {"DATE_AS_STRING": "YES"} if is_json else {}
        if suffix == ".shp":  # Without a .cpg file, its text is Latin-1.
            options = {"encoding": dialect.encoding or pyogrio.read_info(source)["encoding"]}
        meta, data = pyogrio.read_arrow(
            source,
            layer=_layer(titles, dialect),
            return_fids=True,
            datetime_as_string=True,
            **options,
        )
    ids, *attributes, geometry = data.columns
    id_name, *names, _ = data.column_names
    if suffix == ".gpx":  # It has a field for whatever a device might record.
        used = [j for j, cells in enumerate(attributes) if cells.null_count < len(cells)]
        names, attributes = [names[j] for j in used], [attributes[j] for j in used]
    table = Table(names, attributes)
    first_id = 1 if suffix == ".gpkg" else 0
    if not np.array_equal(ids.to_numpy(), np.arange(len(ids)) + first_id):
        table = table.with_column("id" if is_json else id_name, ids)
    return with_points(table, geometry, meta["crs"])


def with_points(table: Table, wkb: Column, crs: object) -> Table:
    """Add the coordinates of these geometries. Each point of a MultiPoint gets a row."""
    shapely, wkb = library("shapely"), plain(wkb)
    shapes = shapely.from_wkb(wkb.to_numpy(zero_copy_only=False))
    counts = shapely.get_num_coordinates(shapes)
    if (wrong := (counts > 0) & (shapely.get_dimensions(shapes) != 0)).any():
        raise ValueError(
            f"feature {wrong.argmax() + 1} is a {shapes[wrong.argmax()].geom_type}, and only "
            "points can be clustered; take centroids or vertices first"
        )
    has_z = bool(shapely.has_z(shapes[counts > 0]).all() and counts.any())
    features = np.repeat(np.arange(len(shapes)), np.maximum(counts, 1))
    coordinates = np.full((len(features), 2 + has_z), np.nan)
    coordinates[counts[features] > 0] = shapely.get_coordinates(shapes, include_z=has_z)
    if len(features) > len(shapes):
        note = f"Each point of a MultiPoint has a row of its own: {len(features):,} in all."
        cells = [column.take(features) for column in table.columns]
        table = replace(table, columns=cells, notes=[*table.notes, note], metadata=None)
        wkb = _as_wkb(coordinates)
    known = known_crs(crs)
    geographic = known is not None and known.is_geographic
    if geographic and known.axis_info[0].unit_name.lower().startswith("grad"):
        raise ValueError("its CRS is in grads; save it in one with degrees, such as EPSG:4326")
    first = len(table.names)
    axes = ["longitude", "latitude", "z"] if geographic else ["x", "y", "z"]
    for axis, values in zip(axes, coordinates.T, strict=False):
        table = table.with_column(axis, values)
    name = known and (crs if isinstance(crs, str) else known.to_wkt())
    return replace(
        table, places=Places(list(range(first, len(table.names))), name, geographic, wkb)
    )


def known_crs(crs: object) -> Any:
    """As pyproj has it. A GeoPackage calls the lack of one "Undefined geographic SRS"."""
    found = library("pyproj").CRS(crs) if crs else None
    return None if found is None or found.name.lower().startswith("undefined") else found


def is_on_earth(crs: str | None) -> bool:
    """Not so for a local CRS, such as that of a building site."""
    if crs in (None, WGS84):  # These need no extra.
        return crs == WGS84
    return library("pyproj").CRS(crs).geodetic_crs is not None


def reprojected(coordinates: Array, source: str, target: str = WGS84) -> Array:
    """x comes first, on either side, and any z is kept as it is."""
    if source == target:
        return coordinates
    if not (is_on_earth(source) and is_on_earth(target)):
        raise ValueError("points cannot be moved between a local CRS and another")
    transformer = library("pyproj").Transformer.from_crs(source, target, always_xy=True)
    x, y = transformer.transform(coordinates[:, 0].tolist(), coordinates[:, 1].tolist())
    return np.column_stack([x, y, coordinates[:, 2:]])


def with_geometry(table: Table, schema: Any) -> Table:
    """Of a Parquet file. It stays a column, so that the file is GeoParquet when it is written."""
    description = (table.metadata or {}).get(b"geo") or _native_geometry(schema, table)
    if not description:
        return table
    table = replace(table, metadata=(table.metadata or {}) | {b"geo": description})
    try:
        geo = json.loads(description)
        j, about = table.names.index(geo["primary_column"]), geo["columns"][geo["primary_column"]]
        wkb = plain(table.columns[j])
        if about["encoding"] == "point":
            wkb = _as_wkb(np.column_stack([axis.to_numpy() for axis in wkb.flatten()[:3]]))
        elif about["encoding"].upper() != "WKB":
            raise ValueError(f"its encoding is {about['encoding']}")
        placed = with_points(table, wkb, about.get("crs", WGS84))
    except (ValueError, KeyError, ImportError) as error:  # Its attributes can still be clustered.
        return replace(table, warnings=[f"the geometry is not used, as {error}"])
    places = placed.places
    assert places is not None
    if len(placed) > len(table):  # Each point of a MultiPoint has become a row.
        about |= {"encoding": "WKB", "geometry_types": []}
        placed.columns[j] = places.geometry
        placed = replace(placed, metadata={b"geo": json.dumps(geo).encode()})
    return replace(placed, places=replace(places, geometry_column=j))


def _native_geometry(schema: Any, table: Table) -> bytes | None:
    """GeoParquet's description of a column of Parquet's own type GEOMETRY or GEOGRAPHY."""
    for column in map(schema.column, range(len(schema))):
        if column.physical_type != "BYTE_ARRAY":
            continue
        if (logical := json.loads(column.logical_type.to_json()))["Type"] in (
            "Geometry",
            "Geography",
        ):
            about: dict[str, Any] = {"encoding": "WKB", "geometry_types": []}
            if crs := logical.get("crs"):
                stored = (table.metadata or {}).get(crs.removeprefix("projjson:").encode())
                crs = stored.decode() if stored else crs.replace("srid:", "EPSG:")
                about["crs"] = library("pyproj").CRS(crs).to_json_dict()
            geo = {
                "version": "1.1.0",
                "primary_column": column.name,
                "columns": {column.name: about},
            }
            return json.dumps(geo).encode()
    return None


def _as_wkb(coordinates: Array) -> Column:
    shapely = library("shapely")
    points = np.where(np.isfinite(coordinates).all(axis=1), shapely.points(coordinates), None)
    return pa.array(shapely.to_wkb(points, flavor="iso"), pa.binary())


def _layer(titles: list[str], dialect: Dialect) -> str:
    wanted = [
        t for t in titles if dialect.sheet is None or t.casefold() == dialect.sheet.casefold()
    ]
    if not titles:
        raise ValueError("it has no layer of points")
    if len(wanted) != 1:
        raise ValueError(f"it has the layers {', '.join(map(repr, titles))}; choose with `layer`")
    return wanted[0]


def check_fits(table: Table, path: Path) -> None:
    library("pyogrio")
    if table.places is None:
        raise ValueError(
            f"a {path.suffix} file needs places: columns named latitude and longitude, or the "
            "points of a geodata file"
        )
    check_crs(table.places.crs, path)
    if path.suffix == ".gpkg" and len(table.names) > _MOST_FIELDS:
        raise ValueError(f"a GeoPackage holds {_MOST_FIELDS:,} columns; write GeoJSON or Parquet")


def check_crs(crs: str | None, path: Path) -> None:
    if path.suffix == ".geojson" and not is_on_earth(crs):
        raise ValueError(
            "GeoJSON is in WGS 84, and this file's CRS is local or missing; write a .gpkg"
        )


def write_points(table: Table, path: Path) -> None:
    places = table.places
    assert places is not None
    geometry = places.geometry
    if geometry is None:
        coordinates = np.column_stack(columns.values(table, places.columns)) * places.signs
        if places.geographic:  # Longitudes may run to 360.
            coordinates[coordinates[:, 0] > 180, 0] -= 360
        geometry = _as_wkb(coordinates)
    else:
        own = [
            j for j in range(len(table.names)) if j not in (*places.columns, places.geometry_column)
        ]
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
        wkb, crs = _in_wgs84(wkb, crs), crs and WGS84  # as RFC 7946 demands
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


def _in_wgs84(wkb: Column, crs: str | None) -> Column:
    """Without a CRS, as for the regions of a photo, they stay in pixels."""
    if crs is None or library("pyproj").CRS(crs).equals(WGS84, ignore_axis_order=True):
        return wkb
    shapely = library("shapely")
    shapes = shapely.from_wkb(wkb.to_numpy(zero_copy_only=False))
    has_z = bool(shapely.has_z(shapes).any())
    moved = shapely.transform(shapes, lambda places: reprojected(places, crs), include_z=has_z)
    return pa.array(shapely.to_wkb(moved, flavor="iso"), pa.binary())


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
