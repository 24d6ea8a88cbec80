"""Georeferenced rasters, tiles and polygons."""

import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import measure
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import segment
from modeseek._cli.main import main
from modeseek._image import tiles

rasterio = pytest.importorskip("rasterio")
pytestmark = [pytest.mark.extra, pytest.mark.filterwarnings("ignore:Dataset has no geotransform")]
Affine, Colour = rasterio.Affine, rasterio.enums.ColorInterp
TURNED = Affine.translation(5e5, 6e6) * Affine.rotation(30) * Affine.scale(10, -20)
FIELDS = np.arange(4).reshape(2, 2).repeat(20, axis=0).repeat(24, axis=1)
HOLE = np.zeros(FIELDS.shape, bool)
HOLE[:7, 30:] = True


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(bands, then=lambda file: None, **options):
    count, height, width = bands.shape
    place = {"crs": "EPSG:32633", "transform": TURNED} | options
    with rasterio.open(
        "in.tif", "w", "GTiff", width, height, count, dtype=bands.dtype, **place
    ) as f:
        then(f)
        f.write(bands)


def labels_of(*flags, name="in.tif"):
    assert main(["segment", str(name), "-o", "out.tif", "-q", *flags]) == 0
    with rasterio.open(name) as source, rasterio.open("out.tif") as result:
        assert (result.crs, result.transform) == (source.crs, source.transform)
        assert (result.nodata, result.profile["tiled"]) == (0, True)
        assert result.compression is not None
        return result.read(1)


def assert_fields(labels):
    assert_array_equal(labels == 0, HOLE)
    assert ari(labels[~HOLE], FIELDS[~HOLE]) == 1


@pytest.mark.parametrize("flags", [[], ["--tile-size", "16"]])
@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [
        ("float32", -3.4028234663852886e38),
        ("float32", np.nan),
        ("int16", 32767),
        ("int16", -9999.0),
    ],
)
def test_only_no_data_is_hidden(dtype, nodata, flags):
    save(np.where(HOLE, nodata, 300 * FIELDS).astype(dtype)[None], nodata=nodata)
    assert_fields(labels_of("--filtered", "f.tif", *flags))
    with rasterio.open("f.tif") as filtered:
        assert filtered.transform == TURNED
        assert_array_equal(filtered.dataset_mask() == 0, HOLE)
        assert_allclose(filtered.read(1)[~HOLE], 300 * FIELDS[~HOLE], atol=1)


def test_an_internal_mask():
    save(np.uint8([60 * FIELDS] * 3), lambda file: file.write_mask(~HOLE))
    assert_fields(labels_of("--filtered", "f.tif"))
    assert_array_equal(rasterio.open("f.tif").dataset_mask() == 0, HOLE)


def test_a_palette_with_no_data():
    colours = {0: (0, 0, 0), 1: (255, 0, 0), 2: (0, 0, 255), 3: (0, 255, 0), 9: (0, 0, 0)}
    save(np.uint8([np.where(HOLE, 9, FIELDS)]), lambda f: f.write_colormap(1, colours), nodata=9)
    assert_fields(labels_of())


@pytest.mark.parametrize("place", [1, 2])
def test_an_alpha_band_anywhere(place):
    kinds, bands = [Colour.gray, Colour.undefined], [60 * FIELDS, 50 * (FIELDS % 2)]
    kinds.insert(place, Colour.alpha)
    bands.insert(place, 255 * ~HOLE)
    save(np.uint8(bands), lambda f: setattr(f, "colorinterp", kinds), photometric="minisblack")
    assert_fields(labels_of("--filtered", "f.tif"))
    assert rasterio.open("f.tif").colorinterp[-1] == Colour.alpha


def test_bands_are_chosen_and_need_not_be_colours(capsys):
    save(np.uint16([9000 * (FIELDS % 2), 30 * (FIELDS // 2), 0 * FIELDS, FIELDS]))
    assert ari(labels_of("--bands", "2").ravel(), FIELDS.ravel() // 2) == 1
    assert labels_of("--bands", "1,2,3").max() == 4
    assert labels_of("--bands", "1,2,3", "--srgb").max() == 2  # The second is then all but black.
    assert main(["segment", "in.tif", "--bands", "5"]) == 1
    assert "it has 4 bands" in capsys.readouterr().err


def test_a_format_without_georeferencing_is_warned_of(capsys):
    save(np.uint8([60 * FIELDS]))
    assert main(["segment", "in.tif", "-o", "out.png"]) == 0
    assert "out.png cannot hold the CRS" in capsys.readouterr().err


def test_without_the_extra(monkeypatch, capsys):
    save(np.int16([np.where(HOLE, -9999, 300 * FIELDS)]), nodata=-9999)
    monkeypatch.setitem(sys.modules, "rasterio", None)
    assert main(["segment", "in.tif", "-q"]) == 1
    assert "pip install 'modeseek[geo]'" in capsys.readouterr().err
    assert not Path("in.labels.tif").exists()


def scene(rng, shape=(300, 420)):
    seeds = np.zeros(shape, int)
    seeds[tuple(rng.integers(shape, size=(40, 2)).T)] = np.arange(1, 41)
    fields = seeds[tuple(ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1])]
    bands = rng.uniform(500, 4000, (4, 41))[:, fields] + rng.normal(0, 70, (4, *shape))
    bands[:, 100:140, 120:260] = 0
    return bands.astype(np.uint16)


@pytest.mark.parametrize("most_pieces", [10**6, 2000])
@pytest.mark.parametrize("flags", [[], ["--merging", "0"], ["--spatial-bandwidth", "21"]])
def test_tiles_agree_with_the_whole(rng, monkeypatch, flags, most_pieces):
    monkeypatch.setattr(tiles, "_MOST_PIECES", most_pieces)
    save(scene(rng), nodata=0)
    whole = labels_of(*flags, "--filtered", "whole.tif")
    tiled = labels_of(*flags, "--tile-size", "128", "--filtered", "tiled.tif", "--plot", "p.png")
    assert ari(whole.ravel(), tiled.ravel()) >= 0.99
    assert_array_equal(tiled == 0, whole == 0)
    assert measure.label(tiled, connectivity=1).max() == tiled.max()
    assert np.bincount(tiled.ravel()).min() >= tiled.size / 5000
    difference = tifffile.imread("whole.tif") * 1.0 - tifffile.imread("tiled.tif")
    assert np.abs(difference).mean() < 15
    assert_array_equal(labels_of(*flags, "--tile-size", "128", "--n-jobs", "1"), tiled)


def test_tiles_come_into_use_by_themselves(rng, monkeypatch):
    save(scene(rng, (200, 1200)), nodata=0)
    whole = labels_of()
    assert whole.max() >= 38
    monkeypatch.setattr("modeseek._image.picture.MOST_PIXELS", 230_000)
    monkeypatch.setattr("modeseek._image.segment_file._TILE_SIZE", 256)
    with pytest.raises(ValueError, match="limit"):
        segment(whole)
    assert ari(whole.ravel(), labels_of().ravel()) >= 0.99


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("r.gpkg", ["--merging", "0", "--min-size", "2"]),
        ("r.geojson", ["--tile-size", "128"]),
        ("r.gpkg", ["--method", "color"]),
    ],
)
def test_polygons_give_the_labels_back(rng, name, flags):
    import pyogrio
    import pyproj
    import rasterio.features
    import shapely

    save(bands := scene(rng, (150, 270)), nodata=0)
    labels = labels_of("--regions", name, *flags)
    meta, table = pyogrio.read_arrow(name)
    shapes, table = shapely.from_wkb(table[-1].to_numpy()), table.to_pydict()
    crs = "EPSG:4326" if name.endswith("json") else "EPSG:32633"
    assert (meta["crs"], len(shapes)) == (crs, labels.max())
    to_scene = pyproj.Transformer.from_crs(crs, 32633, always_xy=True).transform
    shapes = shapely.transform(shapes, lambda xy: np.column_stack(to_scene(*xy.T)))
    assert shapely.is_valid(shapes).all()
    pairs = zip(shapes, table["label"], strict=True)
    assert_array_equal(rasterio.features.rasterize(pairs, labels.shape, transform=TURNED), labels)
    assert_allclose(table["area"], shapely.area(shapes))
    assert_allclose(table["mean_2"], ndimage.mean(bands[2], labels, table["label"]))
    spreads = ndimage.standard_deviation(bands[2], labels, table["label"])
    assert_allclose(table["std_2"], spreads, atol=1e-6)


@pytest.mark.parametrize(
    "name", ["rasters/L7_ETMs", "rasters/goes", "formats/RGB.byte", "formats/RGBA.uint16"]
)
def test_public_rasters(data_folder, name):
    path = data_folder / f"{name}.tif"
    lacks_a_band = (rasterio.open(path).read_masks() == 0).any(axis=0)
    assert_array_equal(labels_of(name=path) == 0, lacks_a_band)


def test_landsat_by_tiles(data_folder):
    name = data_folder / "rasters" / "L7_ETMs.tif"
    whole, tiled = (
        labels_of("--merging", "0", *f, name=name) for f in ([], ["--tile-size", "128"])
    )
    assert ari(whole.ravel(), tiled.ravel()) >= 0.99
