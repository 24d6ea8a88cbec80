"""Geodata and rasters in the forms that a GIS has them. GeoPandas and GDAL are the oracles."""

import pickle
import struct
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from pyarrow import parquet
from samples import blobs
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import AdaptiveMeanShift, KernelDensity, MeanShift, explore, save, segment_file
from modeseek._cli.main import main
from modeseek._image.formats.images import open_image
from modeseek._table.formats.read import read_table
from modeseek._table.formats.table import Dialect

geopandas, shapely = pytest.importorskip("geopandas"), pytest.importorskip("shapely")
rasterio, laspy = pytest.importorskip("rasterio"), pytest.importorskip("laspy")
pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore:Dataset has no geotransform")]
METRES, TRUTH = blobs(300, 2, 5, spread=15, apart=600)
FIELDS = np.arange(4).reshape(2, 2).repeat(20, axis=0).repeat(24, axis=1)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stops(crs=32633, origin=(5e5, 6e6)):
    points = geopandas.points_from_xy(*(METRES + origin).T)
    return geopandas.GeoDataFrame({"speed": np.arange(300) % 7 * 900.0}, geometry=points, crs=crs)


def write(frame, name):
    if name.endswith(".csv"):
        pd.DataFrame({"lon": frame.geometry.x, "lat": frame.geometry.y}).to_csv(name, index=False)
    elif name.endswith(".gpx"):
        frame[["geometry"]].assign(track_fid=0, track_seg_id=0).to_file(name, layer="track_points")
    elif name.endswith(".parquet"):
        frame.to_parquet(name, geometry_encoding="geoarrow" if "native" in name else "WKB")
    else:
        frame.to_file(name)


def metres_between(a, b):
    return a.to_crs(32633).geometry.distance(b.to_crs(32633).geometry, align=False).max()


@pytest.mark.parametrize(
    ("name", "crs"),
    [("in.csv", 4326), ("in.gpx", 4326), ("native.parquet", 4326)]
    + [
        (f"in.{end}", crs) for end in ("shp", "gpkg", "geojson", "parquet") for crs in (4326, 32633)
    ],
)
def test_every_format_gives_the_same_stops(name, crs):
    write(stops().to_crs(crs), name)
    flags = ["--bandwidth", "50", "-o", "out.gpkg", "--centers", "centers.geojson"]
    assert main(["cluster", name, *flags, *["--metric", "haversine"] * ("csv" in name)]) == 0
    rows, centers = geopandas.read_file("out.gpkg"), geopandas.read_file("centers.geojson")
    assert ari(TRUTH, rows["cluster"]) == 1
    assert metres_between(rows, stops()) < 0.01
    expected = geopandas.points_from_xy(
        *(MeanShift(50).fit(METRES).cluster_centers_ + np.array([5e5, 6e6])).T
    )
    assert centers.crs.to_epsg() == 4326
    assert centers.to_crs(32633).distance(shapely.multipoints(expected)).max() < 1


@pytest.mark.parametrize("seed", range(8))
def test_outputs_lie_where_the_input_lay(seed):
    rng = np.random.default_rng(seed)
    place = (
        f"+lat_0={rng.uniform(-70, 70)} +lon_0={rng.uniform(-170, 170)} +x_0={rng.uniform(0, 1e6)}"
    )
    kind, unit = rng.choice(["tmerc", "laea", "stere"]), rng.choice(["m", "us-ft"])
    frame = stops(f"+proj={kind} {place} +units={unit} +ellps=GRS80", (0, 0))
    source = ["in.gpkg", "in.shp", "in.parquet"][seed % 3]
    write(frame, source)
    output = "out.parquet" if "parquet" in source else ["out.geojson", "out.gpkg"][seed % 2]
    outlines = ["outlines.gpkg", "outlines.geojson"][seed % 2]
    assert main(["cluster", source, "--bandwidth", "50", "-o", output, "--outlines", outlines]) == 0
    rows = (geopandas.read_parquet if "parquet" in output else geopandas.read_file)(output)
    assert rows.to_crs(frame.crs).distance(frame).max() < 0.01
    polygons = geopandas.read_file(outlines).to_crs(frame.crs)
    assert polygons["size"].tolist() == [60] * 5
    assert polygons.geometry[rows["cluster"]].distance(frame, align=False).max() < 0.01
    assert polygons.area.max() < 120**2

    turn = rasterio.Affine.rotation(rng.uniform(0, 360)) * rasterio.Affine.scale(
        *rng.uniform(1, 30, 2)
    )
    write_raster("in.tif", 60 * FIELDS[None].astype("u1"), crs=frame.crs.to_wkt(), transform=turn)
    segment_file("in.tif", "labels.tif", regions="regions.geojson")
    whole = shapely.Polygon([turn * corner for corner in ((0, 0), (48, 0), (48, 40), (0, 40))])
    regions = geopandas.read_file("regions.geojson").to_crs(frame.crs)
    assert regions.union_all().hausdorff_distance(whole) < 0.01
    with rasterio.open("labels.tif") as labels:
        assert labels.transform.almost_equals(turn)
        assert frame.crs.equals(labels.crs.to_wkt())

    source = cloud(version="1.4", point_format=6)
    source.header.add_crs(frame.crs)
    source.change_scaling(10.0 ** rng.integers(-3, 0, 3), rng.uniform(0, 1e5, 3))
    source.write("in.las")
    flags = ["--bandwidth", "50", "-o", "out.laz", "--centers", "centers.gpkg"]
    assert main(["cluster", "in.las", *flags]) == 0
    written, centers = laspy.read("out.laz"), geopandas.read_file("centers.gpkg")
    assert_array_equal(written.xyz, source.xyz)
    assert frame.crs.equals(written.header.parse_crs()) and frame.crs.equals(centers.crs)
    offsets = centers.get_coordinates().to_numpy()[written["cluster"]] - written.xyz[:, :2]
    assert np.abs(offsets).max() < 60


@pytest.mark.parametrize("verb", ["cluster", "explore"])
@pytest.mark.parametrize("output", ["out.laz", "out.gpkg", "out.geojson", "out.npy"])
def test_what_cannot_be_written_is_refused_before_the_fit(verb, output, monkeypatch, capsys):
    def fit(*arguments, **options):
        pytest.fail("the fit began")

    monkeypatch.setattr("modeseek._table.methods.fit_adaptive", fit)
    pd.DataFrame(METRES, columns=["a", "b"]).assign(name="text").to_csv("in.csv", index=False)
    assert main([verb, "in.csv", "-o", output]) == 1
    assert "modeseek: error" in capsys.readouterr().err
    assert not Path(output).exists()


def test_outlines_across_the_date_line_and_of_a_single_row():
    frame = stops("+proj=laea +lat_0=10 +lon_0=180", -METRES[TRUTH == 0].mean(axis=0)).to_crs(4326)
    frame.loc[300] = 0.0, shapely.Point(170, 10)
    write(frame.set_crs(4326), "in.geojson")
    flags = ["--bandwidth", "50", "-o", "o.csv", "--outlines", "o.geojson", "--plot", "map.html"]
    assert main(["cluster", "in.geojson", *flags]) == 0
    polygons = geopandas.read_file("o.geojson").geometry
    assert sorted(shapely.get_num_geometries(polygons)) == [1, 1, 1, 1, 1, 2]
    assert 0 < shapely.area(polygons).min() < shapely.area(polygons).max() < 1e-5
    assert '"outlines"' in Path("map.html").read_text("utf-8")


def test_multipoints_get_a_row_for_each_point():
    groups = [shapely.multipoints(METRES[i : i + 3]) for i in range(0, 300, 3)]
    write(geopandas.GeoDataFrame({"trip": range(100)}, geometry=groups, crs=32633), "in.gpkg")
    assert main(["cluster", "in.gpkg", "--bandwidth", "50", "-o", "out.gpkg"]) == 0
    rows = geopandas.read_file("out.gpkg")
    assert ari(TRUTH, rows["cluster"]) == 1
    assert_array_equal(rows["trip"], np.arange(300) // 3)


def test_geoparquet_of_polygons_warns(capsys):
    stops().assign(geometry=stops().buffer(1)).to_parquet("in.parquet")
    assert main(["cluster", "in.parquet", "--bandwidth", "50", "-o", "out.csv"]) == 0
    assert "warning: the geometry is not used" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:'crs' was not provided")
@pytest.mark.parametrize("crs", [None, 'LOCAL_CS["site",UNIT["metre",1]]'])
def test_no_crs_is_plain_x_and_y(crs, capsys):
    stops(crs, (0, 0)).to_file("in.gpkg", **({} if crs else {"SRID": "0"}))
    assert main(["cluster", "in.gpkg", "--bandwidth", "50", "-o", "o.csv", "--plot", "m.html"]) == 0
    assert ari(TRUTH, pd.read_csv("o.csv")["cluster"]) == 1
    assert "cartocdn" not in Path("m.html").read_text("utf-8")
    assert main(["cluster", "in.gpkg", "-o", "o.geojson"]) == 1
    assert "write a .gpkg" in capsys.readouterr().err


@pytest.mark.parametrize("make", [lambda: MeanShift(50), AdaptiveMeanShift])
def test_a_geo_data_frame(make):
    projected, degrees = stops(), stops().to_crs(4326)
    for frame, other in (projected, degrees), (degrees, projected):
        model = pickle.loads(pickle.dumps(make().fit(frame)))
        assert ari(TRUTH, model.labels_) == 1
        assert_array_equal(model.predict(other), model.labels_)
        centers = geopandas.GeoSeries.from_xy(
            *model.cluster_centers_[model.labels_].T, crs=frame.crs
        )
        assert metres_between(centers, frame) < 90
        assert ari(TRUTH, explore(frame).labels) == 1
    with pytest.raises(ValueError, match="row 0 of X is not a single point"):
        make().fit(projected.buffer(1))


def test_a_frames_names_say_which_is_the_latitude():
    degrees = stops(32654).to_crs(4326).geometry
    frame = pd.DataFrame({"lon": degrees.x, "lat": degrees.y})
    usual = MeanShift(50, metric="haversine").fit(frame[["lat", "lon"]])
    model = MeanShift(50, metric="haversine").fit(frame)
    assert ari(usual.labels_, model.labels_) == 1
    assert_allclose(
        model.cluster_centers_[model.labels_, ::-1], usual.cluster_centers_[usual.labels_]
    )
    assert_allclose(model.shift(frame), model.cluster_centers_[model.labels_], atol=1e-5)
    (east, north), _ = KernelDensity(50, metric="haversine").fit(frame).grid(5)
    assert 140 < east[0] < 142 and 53 < north[0] < 55
    save(model, "model")
    frame.to_csv("in.csv", index=False)
    assert main(["predict", "model", "in.csv", "-o", "out.csv"]) == 0
    assert_array_equal(pd.read_csv("out.csv")["cluster"], model.labels_)


def cloud(keys=(), version="1.2", point_format=1):
    header = laspy.LasHeader(version=version, point_format=point_format)
    if keys:
        data = struct.pack("<4H", 1, 1, 0, len(keys))
        data += b"".join(struct.pack("<4H", key, 0, 1, value) for key, value in keys)
        header.vlrs.append(laspy.VLR("LASF_Projection", 34735, record_data=data))
    found = laspy.LasData(header)
    found.x, found.y, found.z = *(METRES + 5e5).T, np.zeros(300)
    return found


@pytest.mark.parametrize(
    ("keys", "epsg"),
    [
        ([(1024, 1), (3072, 26910), (3076, 9001)], 26910),
        ([(1024, 1), (3072, 26910), (3076, 9002)], None),
        ([(1024, 1), (2048, 4269), (3072, 32767)], None),
    ],
)
def test_a_las_file_has_its_own_crs_or_none(keys, epsg, capsys):
    cloud(keys).write("in.las")
    assert (
        main(["cluster", "in.las", "--bandwidth", "50", "-o", "o.laz", "--centers", "c.gpkg"]) == 0
    )
    crs = geopandas.read_file("c.gpkg").crs
    assert (crs and crs.to_epsg()) == epsg
    assert ("user-defined" in capsys.readouterr().err) == (epsg is None)
    assert_array_equal(laspy.read("o.laz").xyz, laspy.read("in.las").xyz)


def test_a_files_warning_is_passed_on_by_explore_and_by_its_model(capsys):
    cloud([(1024, 1), (2048, 4269), (3072, 32767)]).write("in.las")
    for command in ["explore", "in.las", "--save-model", "model"], ["predict", "model", "in.las"]:
        assert main([*command, "-o", "out.csv"]) == 0
        assert "user-defined" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["1.0", "copc"])
def test_las_versions_that_laspy_cannot_write(kind):
    source = cloud(version="1.1") if kind == "1.0" else cloud(version="1.4", point_format=6)
    if kind == "copc":
        source.vlrs.append(laspy.VLR("xopc", 1, record_data=bytes(160)))
    source.write("in.las")
    data = Path("in.las").read_bytes().replace(b"xopc", b"copc")
    Path("in.las").write_bytes(data[:25] + b"\0" + data[26:] if kind == "1.0" else data)
    assert main(["cluster", "in.las", "--bandwidth", "50", "-o", "out.laz"]) == 0
    assert ari(TRUTH, laspy.read("out.laz")["cluster"]) == 1


def write_raster(name, bands, driver="GTiff", then=lambda file: None, **options):
    place = {"crs": "EPSG:32633", "transform": rasterio.Affine(10, 0, 5e5, 0, -10, 6e6)} | options
    with rasterio.open(
        name, "w", driver, *bands.shape[:0:-1], len(bands), dtype=bands.dtype, **place
    ) as file:
        file.write(bands)
        then(file)


def labels_of(name, **options):
    segment_file(name, "out.tif", **options)
    with rasterio.open("out.tif") as result:
        return result.read(1), result.transform


def test_no_data_in_one_band():
    bands = np.array([FIELDS, FIELDS], "f4")
    bands[1, :5] = -9999
    write_raster("in.tif", bands, nodata=-9999)
    for chosen, hidden in ([2], 5), (None, 5), ([1], 0):
        labels = labels_of("in.tif", bands=chosen)[0]
        assert not labels[:hidden].any()
        assert ari(FIELDS[hidden:].ravel(), labels[hidden:].ravel()) == 1


@pytest.mark.parametrize("fill", [-9999, 0])
def test_an_undeclared_border_is_masked(fill):
    write_raster("in.tif", np.pad(1000 + 10 * FIELDS, 6, constant_values=fill)[None].astype("f4"))
    for options in {}, {"nodata": fill}, {"tile_size": 32}:
        labels = labels_of("in.tif", **options)[0]
        assert_array_equal(labels == 0, np.pad(FIELDS + 1, 6) == 0)
        assert ari(np.pad(FIELDS + 1, 6).ravel(), labels.ravel()) == 1
    assert fill or labels_of("in.tif", nodata=np.nan)[0].all()


@pytest.mark.parametrize("world", ["in.wld", "in.tifw", "in.TFW", None])
def test_georeferencing_is_kept(world):
    pixels = (60 * FIELDS + 9).astype("u1")
    if world:
        tifffile.imwrite("in.tif", pixels)
        Path(world).write_text("10\n0\n0\n-10\n500005\n5999995\n")
    else:
        write_raster("in.jp2", pixels[None], "JP2OpenJPEG", reversible="YES", quality=100)
    labels, transform = labels_of("in.tif" if world else "in.jp2")
    assert transform == rasterio.Affine(10, 0, 5e5, 0, -10, 6e6)
    assert ari(FIELDS.ravel(), labels.ravel()) == 1


def test_polygons_of_a_raster_with_control_points():
    corners = (0, 0), (0, 48), (40, 0), (40, 48)
    points = [
        rasterio.control.GroundControlPoint(r, c, 5e5 + 10 * c, 6e6 - 10 * r) for r, c in corners
    ]
    write_raster("in.tif", (60 * FIELDS + 9)[None].astype("u1"), transform=None, gcps=points)
    segment_file("in.tif", "out.tif", regions="regions.gpkg")
    regions = geopandas.read_file("regions.gpkg")
    assert regions.crs.to_epsg() == 32633
    assert_allclose(regions.total_bounds, [5e5, 6e6 - 400, 5e5 + 480, 6e6], atol=0.01, rtol=0)


def test_band_metadata_is_kept():
    def describe(file):
        file.descriptions, file.scales, file.offsets = ("red", "nir"), (0.1, 0.2), (1, 2)

    write_raster("in.tif", np.array([FIELDS, FIELDS], "u2"), then=describe)
    segment_file("in.tif", "out.tif", filtered="smooth.tif", bands=[2, 1])
    with rasterio.open("smooth.tif") as file:
        assert (file.descriptions, file.scales, file.offsets) == (
            ("nir", "red"),
            (0.2, 0.1),
            (2, 1),
        )


@pytest.mark.parametrize(
    ("unit", "zunit", "depth"), [("micron", "nm", 0.5), ("inch", "mm", 500 / 25.4)]
)
def test_imagej_units(unit, zunit, depth):
    metadata = {"axes": "ZYX", "unit": unit, "zunit": zunit, "spacing": 500}
    tifffile.imwrite(
        "in.tif", np.zeros((5, 8, 8), "u1"), imagej=True, resolution=(4, 4), metadata=metadata
    )
    with open_image("in.tif") as image:
        assert_allclose(image.voxel.sizes, [depth, 0.25, 0.25])


def _spots(**attributes):
    x = np.repeat([15.0, 16.0], 3) + np.arange(6) / 1000
    return geopandas.GeoDataFrame(
        attributes, geometry=geopandas.points_from_xy(x, x + 30), crs=4326
    )


def test_local_times_and_offsets_are_kept(tmp_path):
    times = [f"2024-10-27T02:{m}:00+0{offset}:00" for offset in (2, 1) for m in (10, 30, 50)]
    points = "".join(
        f'<trkpt lat="47.0{i}" lon="15.4"><time>{time}</time></trkpt>'
        for i, time in enumerate(times)
    )
    (tmp_path / "a.gpx").write_text(
        f'<gpx version="1.1"><trk><trkseg>{points}</trkseg></trk></gpx>'
    )
    local = pd.date_range("2024-05-01 09:30", periods=6, freq="h")
    _spots(time=local).to_file(tmp_path / "a.gpkg")
    for source, expected in ("a.gpx", times), ("a.gpkg", local):
        for target in "o.csv", "o.gpkg":
            arguments = [str(tmp_path / source), "--bandwidth", "5", "-o", str(tmp_path / target)]
            assert main(["cluster", *arguments]) == 0
            written = read_table(str(tmp_path / target), Dialect())
            found = written.columns[written.names.index("time")].to_pylist()
            assert list(map(pd.Timestamp, found)) == list(map(pd.Timestamp, expected))


def test_a_shapefile_in_latin_1(tmp_path):
    _spots(town=["Mürzzuschlag"] * 6).to_file(tmp_path / "a.shp", encoding="latin1")
    (tmp_path / "a.cpg").unlink()
    assert main(["explore", str(tmp_path / "a.shp"), "-o", str(tmp_path / "o.csv")]) == 0
    assert set(pd.read_csv(tmp_path / "o.csv")["town"]) == {"Mürzzuschlag"}


def test_multipoints_stay_geoparquet(tmp_path):
    spots = _spots(pair=[0, 0, 1, 1, 2, 2])
    spots.dissolve("pair").reset_index().to_parquet(tmp_path / "a.parquet")
    assert main(["explore", str(tmp_path / "a.parquet"), "-o", str(tmp_path / "o.parquet")]) == 0
    written = geopandas.read_parquet(tmp_path / "o.parquet")
    assert written.crs.to_epsg() == 4326
    assert written.geometry.x.tolist() == spots.geometry.x.tolist()


class _Wkb(pa.ExtensionType):
    """Arrow writes a column of this name as Parquet's GEOMETRY."""

    def __init__(self):
        super().__init__(pa.binary(), "geoarrow.wkb")

    def __arrow_ext_serialize__(self):
        return b'{"crs": "OGC:CRS84"}'

    @classmethod
    def __arrow_ext_deserialize__(cls, storage, serialized):
        return cls()


def test_parquets_own_geometry(tmp_path, capsys):
    wkb = pa.ExtensionArray.from_storage(_Wkb(), pa.array(_spots().geometry.to_wkb().tolist()))
    table = pa.table({"height": [1.0, 90, 2, 91, 3, 92], "shape": wkb})
    parquet.write_table(table, tmp_path / "a.parquet", store_schema=False)
    arguments = [str(tmp_path / "a.parquet"), "--bandwidth", "5000", "-o", str(tmp_path / "o.csv")]
    assert main(["cluster", *arguments]) == 0
    assert "by haversine" in capsys.readouterr().err
    assert pd.read_csv(tmp_path / "o.csv")["cluster"].tolist() in (
        [0] * 3 + [1] * 3,
        [1] * 3 + [0] * 3,
    )
