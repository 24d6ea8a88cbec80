"""GeoJSON, GeoPackage, LAS and the maps."""

import json
import re
import sqlite3
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from modeseek.plot._map import draw_map

FIXES = "name,Lat,Lon\na,59.9,10.7\nb,59.90001,10.7\nc,-33.9,151.2\nd,,\n"
GPS = ("--metric", "haversine", "--missing", "skip")


def collection(geometries, **members):
    features = [
        {"type": "Feature", "id": 10 + i, "properties": {"height": 1000.0 * i}, "geometry": shape}
        for i, shape in enumerate(geometries)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def points(*places):
    return [{"type": "Point", "coordinates": place} for place in places]


@pytest.fixture
def geo():
    pytest.importorskip("pyogrio")


@pytest.mark.extra
def test_a_table_goes_on_the_map_longitude_first(run, geo):
    assert run(FIXES, *GPS, "-o", "rows.geojson", "--centers", "stops.gpkg")[0] == 0
    features = json.loads(Path("rows.geojson").read_text())["features"]
    assert [f["geometry"] and f["geometry"]["coordinates"] for f in features] == [
        [10.7, 59.9],
        [10.7, 59.90001],
        [151.2, -33.9],
        None,
    ]
    assert [f["properties"]["cluster"] for f in features] == [0, 0, 1, -1]
    database = sqlite3.connect("stops.gpkg")
    [(name, west, srs)] = database.execute("SELECT table_name, min_x, srs_id FROM gpkg_contents")
    assert (name, west, srs) == ("stops", pytest.approx(10.7), 4326)
    assert database.execute("SELECT size FROM stops").fetchall() == [(2,), (1,)]


@pytest.mark.extra
def test_a_geographic_crs_means_haversine(run, geo):
    table = collection(points([179.999999, 10], [-179.999999, 10], [179, 10]))
    _, rows, _ = run(table, "--save-model", "m.modeseek", name="in.geojson")
    assert rows[0] == ["height", "id", "longitude", "latitude", "cluster"]
    assert [(row[1], row[-1]) for row in rows[1:]] == [("10", "0"), ("11", "0"), ("12", "1")]
    assert run(None, name="m.modeseek", verb=["predict", "in.geojson"])[1] == rows


@pytest.mark.extra
def test_a_projected_crs_is_kept_except_in_geojson(run, geo):
    import pyogrio
    import pyproj

    crs = {"type": "name", "properties": {"name": "EPSG:32633"}}
    places = [500000.123456789, 6e6], [500001, 6e6], [500900, 6e6]
    run(collection(points(*places), crs=crs), "-o", "out.gpkg", name="in.geojson")
    flags = "-o", "out.geojson", "--centers", "c.geojson", "--plot", "map.html"
    assert run(None, *flags, name="out.gpkg")[0] == 0
    assert pyogrio.read_info("out.gpkg")["crs"] == "EPSG:32633"
    for name in "out.geojson", "c.geojson":
        assert pyogrio.read_info(name)["crs"] == "EPSG:4326"
    features = json.loads(Path("out.geojson").read_text())["features"]
    to_metres = pyproj.Transformer.from_crs(4326, 32633, always_xy=True).transform
    written = [to_metres(*feature["geometry"]["coordinates"]) for feature in features]
    np.testing.assert_allclose(written, places, rtol=0, atol=1e-3)
    assert features[2]["properties"] == {"height": 2000, "id": 12, "cluster": 1, "cluster_2": 1}


@pytest.mark.extra
@pytest.mark.parametrize(
    ("table", "name", "flags", "cause"),
    [
        (
            FIXES.replace("Lat", "a"),
            "in.csv",
            ["--missing", "skip", "-o", "o.gpkg"],
            "needs places",
        ),
        (
            FIXES.replace("Lat", "a"),
            "in.csv",
            ["--missing", "skip", "--centers", "o.geojson"],
            "needs places",
        ),
        (FIXES, "in.csv", [*GPS, "-o", "o.laz"], "only the points of a LAS"),
        (
            collection([{"type": "LineString", "coordinates": [[0, 0], [1, 1]]}]),
            "in.geojson",
            [],
            "feature 1 is a LineString",
        ),
        (collection([]), "in.geojson", [], "no rows"),
        ("nonsense", "in.geojson", [], "cannot read"),
        ("nonsense", "in.gpkg", [], "cannot read"),
        ("nonsense", "in.laz", [], "cannot read"),
    ],
)
def test_refusals(run, geo, tmp_path, table, name, flags, cause):
    status, _, error = run(table, *flags, name=name)
    assert (status, error.count("\n")) == (1, 1)
    assert cause in error
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("in.gpkg", []),
        ("in.laz", []),
        ("in.csv", [*GPS, "-o", "o.geojson"]),
        ("in.csv", [*GPS, "--outlines", "o.geojson"]),
    ],
)
def test_without_the_extra(run, monkeypatch, name, flags):
    for library in "pyogrio", "laspy", "shapely":
        monkeypatch.setitem(sys.modules, library, None)
    status, _, error = run(FIXES, *flags, name=name)
    assert (status, error.count("\n")) == (1, 1)
    assert "pip install 'modeseek[geo]'" in error


def assert_same_cloud(before, after):
    for name in before.point_format.dimension_names:
        np.testing.assert_array_equal(after[name], before[name], name)
    np.testing.assert_array_equal(after.xyz, before.xyz)
    assert after.header.parse_crs() == before.header.parse_crs() is not None


@pytest.mark.extra
@pytest.mark.parametrize("point_format", [3, 7])
def test_a_point_cloud_comes_back_whole(run, geo, rng, point_format):
    import laspy
    import pyproj

    cloud = laspy.create(point_format=point_format)
    cloud.header.add_crs(pyproj.CRS(2154))
    cloud.add_extra_dim(laspy.ExtraBytesParams("normal", "3f4"))
    cloud.x, cloud.y = rng.normal(900_000, 0.3, (2, 50))
    cloud.z = np.repeat([100.0, 130.0], [30, 20])
    cloud.intensity, cloud.red = rng.integers(0, 60_000, (2, 50))
    cloud.normal = rng.normal(size=(50, 3))
    cloud.write("in.las")
    assert run(None, "-o", "out.laz", name="in.las")[0] == 0
    after = laspy.read("out.laz")
    assert_same_cloud(laspy.read("in.las"), after)
    assert after.header.are_points_compressed
    assert after.cluster.tolist() == [0] * 30 + [1] * 20
    assert "cannot read" in run(Path("in.las").read_bytes()[:-500], name="cut.las")[2]


@pytest.mark.extra
def test_chablais(run, geo, data_folder):
    import laspy

    source = str(data_folder / "places" / "chablais.laz")
    assert run(None, "-o", "out.laz", name=source)[0] == 0
    assert_same_cloud(laspy.read(source), laspy.read("out.laz"))


@pytest.mark.extra
def test_the_web_map_is_whole_and_keeps_text_as_text(run, geo):
    hostile = "</script><img src=x>"
    table = pd.DataFrame({"lat": [1.0] * 6 + [2.0] * 4, "lon": 3.5, "k": [hostile] * 6 + ["b"] * 4})
    assert run(table.to_csv(index=False), *GPS, "--plot", "map.html")[0] == 0
    page = Path("map.html").read_text()
    assert "img src=x" in page
    assert hostile not in page
    assert "6 rows (60.0%)" in page
    assert not re.search("<script[^>]* src=", page)
    # OpenStreetMap's tiles need a Referer, and CARTO's a key.
    assert re.findall(r'"url":"https://([^/]*)/', page) == ["a.tile.opentopomap.org"]


def drawn(rows):
    figure = Figure()
    draw_map(figure, rows, np.zeros(len(rows), int), rows[:1], "title")
    return figure.axes


def test_a_map_has_the_right_aspect_and_a_scale_bar(rng):
    [ax] = drawn(rng.uniform([60, 10], [60.1, 10.2], (200, 2)))
    assert ax.get_aspect() == pytest.approx(2, abs=0.01)
    [bar] = ax.artists
    degrees = bar.size_bar.get_children()[0].get_width()
    assert bar.txt_label.get_text() == "2 km"
    assert degrees * 111.2 * 0.5 == pytest.approx(2, rel=0.01)


def test_a_map_spans_the_date_line(rng):
    rows = rng.uniform([-17, 179.5], [-16, 180.5], (200, 2))
    rows[:, 1] = (rows[:, 1] + 180) % 360 - 180
    [ax] = drawn(rows)
    assert np.ptp(ax.get_xlim()) < 1.2
    assert ax.xaxis.get_major_formatter()(180.25) == "−179.75°"


def test_distant_trips_do_not_squeeze_a_map(rng):
    rows = np.vstack(
        [rng.normal([40, 116], 0.05, (950, 2)), rng.uniform(20, 120, (50, 2)) / [2, 1]]
    )
    main, overview = drawn(rows)
    assert np.ptp(main.get_ylim()) < 1 < 30 < np.ptp(overview.get_ylim())


@pytest.mark.extra
def test_nested_properties_and_a_model_from_a_table(run, geo):
    run(FIXES, *GPS, "--save-model", "m.modeseek")
    table = collection(points([10.7, 59.9])).replace('"height": 0.0', '"o": {"a": 1}, "s": "[1]"')
    Path("in.geojson").write_text(table)
    assert run(None, "-o", "o.geojson", name="m.modeseek", verb=["predict", "in.geojson"])[0] == 0
    [feature] = json.loads(Path("o.geojson").read_text())["features"]
    assert feature["properties"] == {"o": {"a": 1}, "s": "[1]", "id": 10, "cluster": 0}
