"""What the command line does to files, from Python."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from modeseek import save_map, segment, segment_file
from modeseek._cli.messages import in_flags


@pytest.fixture
def photo(tmp_path, rng):
    pixels = np.kron(rng.integers(256, size=(3, 4, 3)), np.ones((24, 24, 1))).astype(np.uint8)
    Image.fromarray(pixels).save(tmp_path / "photo.png")
    return tmp_path / "photo.png", pixels


@pytest.mark.parametrize("tile_size", [None, 32])
def test_segment_file_writes_what_segment_gives(photo, tile_size, tmp_path):
    labels, table = tmp_path / "labels.tif", tmp_path / "regions.csv"
    assert segment_file(photo[0], labels, regions=table, tile_size=tile_size, min_size=5) == 12
    assert_array_equal(tifffile.imread(labels), segment(photo[1], min_size=5))
    assert pd.read_csv(table)["size"].tolist() == [24**2] * 12


def test_segment_file_names_parameters_and_writes_nothing(photo, tmp_path):
    with pytest.raises(ValueError, match="`bands` counts from 1"):
        segment_file(photo[0], tmp_path / "labels.tif", bands=[9])
    with pytest.raises(TypeError, match="min_sise"):
        segment_file(photo[0], tmp_path / "labels.tif", min_sise=5)
    with pytest.raises(ValueError, match="is the input"):
        segment_file(photo[0], photo[0])
    assert list(tmp_path.iterdir()) == [photo[0]]


@pytest.mark.extra
def test_save_map_finds_the_columns_by_name(tmp_path):
    pytest.importorskip("bokeh")
    frame = pd.DataFrame({"lon": [179.9, -179.9, 10.0], "kind": list("abc"), "lat": [5, 5, 50.0]})
    save_map(frame, [0, 0, 1], tmp_path / "map.html")
    page = (tmp_path / "map.html").read_text("utf-8")
    assert "at 5.00001, 180.00000" in page
    assert "at 50.00000, 10.00000" in page
    with pytest.raises(ValueError, match="latitude 179"):
        save_map(frame[["lon", "lat"]].to_numpy(), [0, 0, 1], tmp_path / "other.html")


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("pass `skip_rows=2`, or `header=False`", "pass --skip-rows 2, or --no-header"),
        ("pass `columns=['a b', 'c']`", "pass --columns 'a b,c'"),
        ("give `n_jobs`", "give --n-jobs"),
        (
            "column 'n_jobs' holds `code` in n_jobs.csv",
            "column 'n_jobs' holds `code` in n_jobs.csv",
        ),
    ],
)
def test_parameters_become_flags(message, expected):
    assert in_flags(message, {"skip_rows", "header", "columns", "n_jobs"}) == expected
