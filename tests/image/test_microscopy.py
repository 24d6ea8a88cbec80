"""Outliers, voxel spacing, touching objects, and TIFF files as instruments write them."""

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from samples import nuclei, object_f1
from scipy import ndimage
from skimage import color
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import mean_shift_filter, segment
from modeseek._cli.main import main
from modeseek._image.formats.images import open_image

RGB = np.uint8([(220, 30, 30), (30, 200, 30), (20, 20, 120)])[
    np.arange(3).repeat(32).reshape(12, 8)
]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def discs(side):
    rows, columns = np.indices((side, side)) % (side // 2) - side // 4
    return np.hypot(rows, columns) < side / 7


@pytest.mark.parametrize("side", [48, 200])
@pytest.mark.parametrize("noise", [0, 10])
@pytest.mark.parametrize(("dtype", "outlier"), [("u2", 65_535), ("f4", 1e30), ("i4", -(10**9))])
def test_one_bright_pixel(rng, side, noise, dtype, outlier):
    image = (100 + 900 * discs(side) + rng.normal(0, noise, (side, side))).astype(dtype)
    expected = segment(image)
    image[2, 3] = outlier
    assert expected.max() == 5
    assert_array_equal(segment(image), expected)
    assert mean_shift_filter(image)[2, 3] == image[2, 3]


@pytest.mark.parametrize("dtype", ["u2", "f4"])
@pytest.mark.parametrize("side", [30, 100])
def test_a_glint_in_three_bands(rng, dtype, side):
    fields = np.arange(9).reshape(3, 3).repeat(side, axis=0).repeat(side, axis=1)
    colours = 600 + 1000 * np.indices((3, 3, 3)).reshape(3, -1).T[[0, 5, 7, 11, 13, 15, 19, 21, 26]]
    image = (colours[fields] + rng.normal(0, 15, (*fields.shape, 3))).astype(dtype)
    image[10:13, 10:13] = 65_535
    assert ari(segment(image).ravel(), fields.ravel()) == 1


def test_a_few_bright_cells_are_not_outliers(rng):
    image = rng.normal(100, 5, (300, 300))
    image[50:57, 50:57] = image[200:207, 100:107] = 20_000
    assert segment(image).max() == 3


def test_a_fixed_range_makes_a_crop_agree_with_its_scene(rng):
    scene = rng.normal(1000, 8, (64, 128))
    scene[:32] += 60
    scene[:, 100:] += 3000
    assert segment(scene)[:, :64].max() == 1 < segment(scene[:, :64]).max()
    assert segment(scene[:, :64], value_range=(1000, 4060)).max() == 1
    for bad in (5, 5), (0, 1, 2), "ab", [(0, 1)] * 2:
        with pytest.raises(ValueError, match="value_range"):
            segment(scene, value_range=bad)


@pytest.mark.parametrize("noise", [4, 10, 20])
def test_a_ball_sampled_coarsely_along_z(rng, noise):
    z, y, x = np.indices((16, 64, 64))
    ball = (4 * z - 32) ** 2 + (y - 32) ** 2 + (x - 32) ** 2 < 20**2
    labels = segment(100 * ball + rng.normal(0, noise, ball.shape), spacing=(4, 1, 1))
    assert ari(labels.ravel(), ball.ravel()) > 0.97


@pytest.mark.parametrize("spacing", [(1, 1), (1, 0, 1), (1, np.nan, 1), "abc"])
def test_bad_spacing(spacing):
    with pytest.raises(ValueError, match="spacing must be 3 positive"):
        segment(np.zeros((5, 6, 7)), spacing=spacing)


@pytest.mark.parametrize("kind", ["ome", "imagej"])
def test_spacing_is_read_and_written_back(kind):
    volume = np.uint16(100 * discs(24) * np.ones((5, 1, 1)))
    if kind == "ome":
        sizes = {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5, "PhysicalSizeZ": 2000}
        options = {"ome": True, "metadata": {"axes": "ZYX", "PhysicalSizeZUnit": "nm", **sizes}}
    else:
        metadata = {"axes": "ZYX", "spacing": 2.0, "unit": "um"}
        options = {"imagej": True, "resolution": (2, 2), "metadata": metadata}
    tifffile.imwrite("v.tif", volume, **options)
    assert main(["segment", "v.tif", "--filtered", "f.tif", "--regions", "r.csv"]) == 0
    for name in "v.tif", "v.labels.tif", "f.tif":
        with open_image(name) as image:
            assert (image.voxel.sizes, image.voxel.is_ome) == ((2, 0.5, 0.5), kind == "ome")
    assert np.loadtxt("r.csv", delimiter=",", skiprows=1)[:, -1].sum() == volume.size / 2


def shown(pixels, **options):
    tifffile.imwrite("a.tif", pixels, **options)
    with open_image("a.tif") as image:
        pixels = image.read(())[0]
        return pixels * (255 / np.iinfo(pixels.dtype).max if pixels.dtype != bool else 255)


@pytest.mark.parametrize("orientation", [1, 6])
def test_colours_are_as_a_viewer_shows_them(orientation):
    expected = RGB if orientation == 1 else np.rot90(RGB, -1)
    tags = {"extratags": [(274, "H", 1, orientation)]}
    lab = color.rgb2lab(RGB)
    palette = np.zeros((3, 65_536), np.uint16)
    palette[:, 300:303] = RGB[::4, 0].T * np.uint16(257)
    indices = np.uint16(300 + np.arange(12)[:, None] // 4 + np.zeros(8))
    stored = {
        "ycbcr": np.array(Image.fromarray(RGB).convert("YCbCr")),
        "separated": np.array(Image.fromarray(RGB).convert("CMYK")),
        "cielab": (np.round(lab * [2.55, 1, 1]) % 256).astype(np.uint8),
    }
    for kind, pixels in stored.items():
        more = {"subsampling": (1, 1)} if kind == "ycbcr" else {}
        assert_allclose(shown(pixels, photometric=kind, **tags, **more), expected, atol=4)
    assert_allclose(shown(indices, photometric="palette", colormap=palette, **tags), expected)
    assert_allclose(shown(255 - RGB[..., 0], photometric="miniswhite", **tags), expected[..., :1])


def test_a_mask_in_which_white_is_zero():
    tifffile.imwrite("a.tif", RGB)
    tifffile.imwrite("m.tif", RGB[..., 0] > 100, photometric="miniswhite")
    assert main(["segment", "a.tif", "--mask", "m.tif"]) == 0
    assert_array_equal(tifffile.imread("a.labels.tif") == 0, RGB[..., 0] > 100)


def test_alpha_followed_by_another_band():
    pixels = np.dstack([RGB, 255 * np.uint8(RGB[..., 0] < 100), RGB[..., 0]])
    tifffile.imwrite("a.tif", pixels, photometric="rgb", extrasamples=[2, 0], planarconfig="contig")
    assert main(["segment", "a.tif"]) == 0
    assert_array_equal(tifffile.imread("a.labels.tif") == 0, RGB[..., 0] > 100)


def test_several_images_in_one_file(capsys):
    with tifffile.TiffWriter("wells.ome.tif") as file:
        for well in range(3):
            file.write(np.uint8(200 * discs(24) * (well == 1)), metadata={"Name": f"A{well}"})
    assert main(["segment", "wells.ome.tif"]) == 1
    assert "3 (A2); choose one, as with --series 1" in capsys.readouterr().err
    assert main(["segment", "wells.ome.tif", "--series", "2", "-o", "l.npy"]) == 0
    assert (np.load("l.npy").shape, np.load("l.npy").max()) == ((24, 24), 5)


def test_touching_objects():
    cases = [nuclei(seed) for seed in range(100, 105)]
    assert np.mean([object_f1(segment(image, method="objects"), y) for image, y in cases]) > 0.85


def test_touching_objects_in_a_coarsely_sampled_volume():
    image, truth = (array[::3] for array in nuclei(100, side=60, axes=3))
    assert object_f1(segment(image, method="objects", spacing=(3, 1, 1)), truth) > 0.8


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (80, 80), (6, 20, 20)])
def test_there_are_no_objects_in_nothing(rng, shape):
    for image in np.zeros(shape), rng.normal(size=shape):
        assert not segment(image, method="objects", channel_axis=None).any()


def test_objects_keep_to_a_mask_and_a_least_size():
    mask = np.indices((100, 100))[0] < 50
    labels = segment(discs(100), method="objects", mask=mask)
    assert (labels.max(), labels[~mask].any()) == (2, False)
    assert not segment(discs(100), method="objects", min_size=2000).any()


def test_public_nuclei(data_folder):
    image, truth = (
        tifffile.imread(data_folder / "microscopy" / f"nuclei{end}.tif") for end in ("", "_truth")
    )
    score = object_f1(segment(image, method="objects"), truth)
    assert score >= 0.78
    for other, other_truth in [
        (np.rot90(image), np.rot90(truth)),
        (ndimage.zoom(image, 2, order=1), truth.repeat(2, axis=0).repeat(2, axis=1)),
        (ndimage.rotate(image, 30, order=1), ndimage.rotate(truth, 30, order=0)),
        (image * 0.013 - 40, truth),
    ]:
        assert abs(object_f1(segment(other, method="objects"), other_truth) - score) <= 0.04
