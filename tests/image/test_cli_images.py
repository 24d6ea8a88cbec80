"""``modeseek segment``."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps
from sklearn.metrics import adjusted_rand_score

from modeseek._cli.main import main

TRUTH = np.ones((32, 48), int)
TRUTH[:16, 32:], TRUTH[16:, :16] = 2, 3
RGB = np.uint8([(0, 0, 0), (220, 30, 30), (30, 200, 30), (20, 20, 120)])[TRUTH]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def labels_of(name, *flags):
    assert main(["segment", str(name), "-o", "out.npy", "-q", *flags]) == 0
    return np.load("out.npy")


@pytest.mark.parametrize(
    ("mode", "name"),
    [
        ("RGB", "a.png"),
        ("P", "a.png"),
        ("L", "a.PNG"),
        ("LA", "a.png"),
        ("CMYK", "a.jpg"),
        ("CMYK", "a.tif"),
        ("P", "a.tif"),
        ("RGB", "a.bmp"),
    ],
)
def test_modes(mode, name):
    options = {"quality": 100} if "jpg" in name else {}
    Image.fromarray(RGB).convert(mode, dither=0).save(name, **options)
    assert_array_equal(labels_of(name), TRUTH)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientation(name, orientation):
    exif, truth = Image.Exif(), Image.fromarray(TRUTH.astype(np.uint8))
    exif[0x0112] = truth.getexif()[0x0112] = orientation
    Image.fromarray(RGB).save(
        name, exif=exif, **({"quality": 100, "subsampling": 0} if "jpg" in name else {})
    )
    expected, labels = np.array(ImageOps.exif_transpose(truth)), labels_of(name)
    assert labels.shape == expected.shape
    assert adjusted_rand_score(expected.ravel(), labels.ravel()) == 1


def test_sixteen_bits_are_kept():
    Path("a.png").write_bytes(imagecodecs.png_encode(RGB.astype(np.uint16)))
    assert_array_equal(labels_of("a.png", "--filtered", "f.png"), TRUTH)
    assert_array_equal(imagecodecs.png_decode(Path("f.png").read_bytes()), RGB)


def test_tiff_bands_stacks_and_holes():
    bands = np.moveaxis(np.dstack([RGB, RGB[..., :1] * 0]), -1, 0).astype(np.float32)
    bands[:, 0, 0] = np.nan
    tifffile.imwrite(
        "bands.tif", bands, photometric="minisblack", planarconfig="separate", compression="lzw"
    )
    assert_array_equal(
        labels_of("bands.tif", "--filtered", "f.tif").ravel(), [0, *TRUTH.ravel()[1:]]
    )
    assert tifffile.imread("f.tif").shape == (32, 48, 4)
    for _ in range(3):
        tifffile.imwrite("stack.tif", (100 * TRUTH).astype(np.uint16), append=True)
    assert main(["segment", "stack.tif", "--plot", "p.png", "--regions", "r.csv"]) == 0
    assert_array_equal(tifffile.imread("stack.labels.tif"), [TRUTH] * 3)
    assert Path("r.csv").read_text().splitlines()[2] == "2,768,1.0,7.5,39.5,200.0"


@pytest.mark.parametrize(
    ("hidden", "shown"), [(0, 1), ((0, 0, 0), (0, 255, 0)), ((9, 9, 9, 0), (9, 9, 9, 255))]
)
def test_a_mask(hidden, shown):
    Image.fromarray(RGB).save("a.png")
    Image.fromarray(np.uint8([hidden, shown, shown, hidden])[TRUTH]).save("m.png")
    assert_array_equal(labels_of("a.png", "--mask", "m.png"), TRUTH % 3)
    assert main(["segment", "a.png", "--mask", "m.png", "-o", "m.png"]) == 1


def test_a_folder_named_after_the_image():
    Image.fromarray(RGB).save("a.png")
    assert main(["segment", "a.png", "-o", "{}"]) == 0
    assert_array_equal(tifffile.imread("a/a.labels.tif"), TRUTH)


def test_more_labels_than_sixteen_bits_hold(capsys):
    Image.fromarray(np.indices((300, 300)).sum(axis=0) % 2 == 0).save("a.png")
    flags = ["segment", "a.png", "--merging", "0", "--min-size", "1", "-o"]
    assert main([*flags, "l.png"]) == 1
    assert ".tif" in capsys.readouterr().err
    assert not Path("l.png").exists()
    assert main([*flags, "l.tif"]) == 0
    assert_array_equal(tifffile.imread("l.tif").ravel(), np.arange(1, 90_001))


def test_bad_files_are_reported_and_the_rest_finished(capsys):
    Image.fromarray(RGB).save("good.png")
    whole = Path("good.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 50_000, 50_000) + whole[24:29]
    Path("huge.png").write_bytes(
        whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]
    )
    Path("cut.png").write_bytes(whole[:60])
    Path("text.tif").write_text("no image")
    assert (
        main(["segment", "huge.png", "cut.png", "text.tif", "gone.jpg", "good.png", "-o", "out"])
        == 1
    )
    errors = [line for line in capsys.readouterr().err.splitlines() if "error:" in line]
    assert [line.split()[2] for line in errors] == [
        "huge.png:",
        "cut.png:",
        "text.tif:",
        "gone.jpg:",
    ]
    assert "limit" in errors[0]
    assert [path.name for path in Path("out").iterdir()] == ["good.labels.tif"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "one.tif"], "twice"),
        (["-o", "{}.png"], "is the input"),
        (["--mask", "m.png"], "--mask m.png"),
        (["--method", "x"], "method"),
        (["--min-size", "-1"], "--min-size"),
    ],
)
def test_bad_flags(flags, cause, capsys):
    for name in "a.png", "b.png":
        Image.fromarray(RGB).save(name)
    assert main(["segment", "a.png", "b.png", *flags]) == 1
    assert cause in (error := capsys.readouterr().err)
    assert error.count("\n") == 1
    assert len(list(Path().iterdir())) == 2


def test_public_files(data_folder):
    maps = "RGB.byte.tif", "RGBA.uint16.tif"  # They need the extra, and are in test_rasters.py.
    paths = (path for path in (data_folder / "formats").glob("*.*") if path.name not in maps)
    labels = {path.name: labels_of(path) for path in paths}
    assert all(found.max() >= 1 for found in labels.values())
    upright, turned = (labels[f"Landscape_{k}.jpg"] for k in (1, 6))
    assert upright.shape == turned.shape == (1200, 1800)
    assert adjusted_rand_score(upright[::9, ::9].ravel(), turned[::9, ::9].ravel()) > 0.7
    assert labels["shapes_hyper.tif"].shape == (72, 128)
