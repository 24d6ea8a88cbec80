import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import color, data, measure, segmentation
from sklearn.metrics import adjusted_rand_score

from modeseek import MeanShift, mean_shift_filter, region_table, segment
from modeseek._image.picture import Picture
from modeseek._image.stretch import Stretch

every = pytest.mark.parametrize("method", ["joint", "color", "rfms"])
PHOTO = data.astronaut()[::3, ::3]


def halves(shape, high=200, dtype=np.uint8):
    image = np.zeros(shape, dtype)
    image[..., shape[-1] // 2 :] = high
    return image


def assert_connected(labels, least):
    assert measure.label(labels, connectivity=1).max() == labels.max()
    assert np.bincount(labels.ravel())[1:].min() >= least


@every
@pytest.mark.parametrize(
    ("shape", "high"), [((8, 8), 200), ((4, 8, 8), 200), ((16, 16), 255), ((1, 2), 1)]
)
def test_halves(method, shape, high):
    for _ in range(2):
        assert_array_equal(segment(halves(shape, high), method=method), 1 + halves(shape, 1))


@every
def test_minimum_size(method):
    image = np.zeros((8, 8), np.uint8)
    image[3, 4] = 255
    assert segment(image, method=method, min_size=4).max() == 1
    assert segment(image, method=method, min_size=1).max() == 2
    assert segment(image, method=method, min_size=1000).max() == 1


@every
@pytest.mark.parametrize("least", [1, 25, 400])
def test_regions_are_connected_and_large_enough(method, least):
    labels = segment(PHOTO, method=method, min_size=least)
    assert labels.min() == 1 < labels.max()
    assert_connected(labels, least)


@pytest.mark.parametrize("merging", [0, 1])
def test_a_wide_window_keeps_the_borders_sharp(merging, rng):
    rows, columns = np.indices((700, 900))
    truth = (np.hypot(rows - 300, columns - 400) < 201) + 2 * (rows + columns > 1203)
    image = np.array([(200, 40, 40), (40, 180, 60), (30, 60, 220)])[truth] + rng.normal(
        0, 3, (700, 900, 3)
    )
    mask = columns > 10
    labels = segment(
        image.astype(np.uint8), spatial_bandwidth=28, mask=mask, min_size=3000, merging=merging
    )
    assert_array_equal(labels == 0, ~mask)
    assert adjusted_rand_score(truth[mask], labels[mask]) > (0.999 if merging else 0.97)
    assert_connected(labels, 3000)


@every
@pytest.mark.parametrize(
    "image", [PHOTO, PHOTO[..., 1], PHOTO // 8, np.dstack([PHOTO, PHOTO // 2])]
)
def test_bit_depth(method, image):
    expected = segment(image, method=method)
    for same in (
        image.astype(np.uint16) * 257,
        image / 255,
        (image / 255).astype(np.float32),
        image.astype(int),
    ):
        assert_array_equal(segment(same, method=method), expected)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (16, 0), (0.1, 273), (100, -5000)])
def test_defaults_follow_the_range(gain, offset):
    grey = PHOTO[..., 1].astype(float)
    assert adjusted_rand_score(segment(grey).ravel(), segment(grey * gain + offset).ravel()) > 0.9


@every
def test_what_is_hidden_has_no_say(method, rng):
    mask = np.hypot(*(np.indices(PHOTO.shape[:2]) - 80)) < 60
    expected = segment(PHOTO, method=method, mask=mask)
    assert_array_equal(expected == 0, ~mask)
    noise = np.where(mask[..., None], PHOTO, rng.integers(256, size=PHOTO.shape, dtype=np.uint8))
    assert_array_equal(segment(np.dstack([noise, mask * np.uint8(255)]), method=method), expected)
    holes = np.where(mask[..., None], PHOTO / 255, np.nan)
    assert_array_equal(segment(np.ma.masked_invalid(holes), method=method), expected)
    assert not segment(PHOTO, method=method, mask=np.zeros_like(mask)).any()


def test_channel_axis(rng):
    bands = halves((7, 40, 40)) + rng.normal(size=(7, 40, 40))
    expected = 1 + halves((40, 40), 1)
    assert_array_equal(segment(bands, channel_axis=0), expected)
    assert_array_equal(segment(np.moveaxis(bands, 0, -1)), expected)
    with pytest.raises(ValueError, match="channel_axis=0"):
        segment(bands)
    assert_array_equal(segment(bands, channel_axis=None), np.broadcast_to(expected, bands.shape))
    assert_array_equal(
        segment(np.moveaxis(bands[:4], 0, -1).clip(0).round(), alpha=False), expected
    )


@every
def test_bands_in_units_of_their_own(method):
    across = halves((40, 40), 1)
    labels = segment(np.dstack([3000.0 * across, 0.002 * across.T]), method=method)
    assert adjusted_rand_score((across + 2 * across.T).ravel(), labels.ravel()) == 1


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
def test_a_fourth_channel_is_opacity_only_if_it_looks_like_it(dtype):
    across, white = halves((40, 40), 1), {"u1": 255, "u2": 65535, "f4": 1}[dtype]
    grey = [np.full((40, 40), white / 2)] * 3
    for low, high in (0.2, 0.8), (0, 0.5):
        infrared = white * np.where(across, high, low)
        assert_array_equal(segment(np.dstack([*grey, infrared]).astype(dtype)), 1 + across)
    assert_array_equal(segment(np.dstack([*grey, white * 1.0 * across]).astype(dtype)), across)


def test_a_border_of_no_data_is_masked():
    fields = halves((40, 40), 1)
    labels = segment(np.pad(1000 + 10.0 * fields, 6, constant_values=-9999))
    assert_array_equal(labels, np.pad(1 + fields, 6))


def test_a_noisy_volume(rng):
    ball = np.linalg.norm(np.indices((40, 50, 60)) - 20, axis=0) < 12
    assert_array_equal(segment(100 * ball + rng.normal(0, 4, ball.shape)), 1 + ball)


def test_merging_sets_the_number_of_regions():
    counts = [segment(PHOTO, merging=factor).max() for factor in (0, 0.2, 1, 5)]
    assert counts == sorted(set(counts), reverse=True)


@every
def test_threads_change_nothing(method):
    assert_array_equal(*(segment(data.astronaut(), method=method, n_jobs=n) for n in (1, 3)))


def test_lab():
    planes = Picture.of(PHOTO, None, Stretch.of(PHOTO.reshape(-1, 3), None, None), 1).planes[:, 0]
    assert_allclose(np.moveaxis(planes, 0, -1), color.rgb2lab(PHOTO), atol=0.02)


def test_color_is_mean_shift_on_lab():
    expected = MeanShift(3.0).fit_predict(color.rgb2lab(PHOTO).reshape(-1, 3))
    assert adjusted_rand_score(expected, segment(PHOTO, method="color").ravel()) > 0.99


def test_the_papers_settings_can_be_passed():
    options = {
        "n_components": 10,
        "smoothing": 0.1,
        "learning_rate": 30,
        "max_iter": 100,
        "cube_size": 100,
    }
    assert 1 <= segment(PHOTO, method="rfms", range_bandwidth=25, **options).max() <= 27


def test_filter_agrees_with_plain_joint_mean_shift():
    image = PHOTO[20:70, 50:100]
    joint = np.c_[np.argwhere(np.ones((50, 50))), color.rgb2lab(image).reshape(-1, 3)] / 7
    ends = joint[::5].copy()
    for _ in range(25):
        near = np.square(ends[:, None] - joint).sum(axis=2) <= 1
        ends = near @ joint / near.sum(axis=1, keepdims=True)
    ours = color.rgb2lab(mean_shift_filter(image)).reshape(-1, 3)[::5] / 7
    error, unfiltered = (
        np.linalg.norm(x - ends[:, 2:], axis=1).mean() for x in (ours, joint[::5, 2:])
    )
    assert error < 0.6 * unfiltered


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [(), (3,), (4,), (6,)])
def test_filter_smooths_within_edges(dtype, channels, rng):
    top, shape = {np.uint8: 255, np.uint16: 65535, np.float32: 1}[dtype], (40, 40, *channels)
    clean = (0.3 + halves((40, 40), 0.5, float)).reshape(40, 40, *(1,) * len(channels)) * np.ones(
        shape
    )
    image = (top * (clean + rng.normal(0, 0.005, shape))).astype(dtype)
    smooth = mean_shift_filter(image, alpha=channels == (4,))
    assert (smooth.dtype, smooth.shape) == (image.dtype, image.shape)
    if channels == (4,):
        assert_array_equal(smooth[..., 3], image[..., 3])
        smooth, clean = smooth[..., :3], clean[..., :3]
    assert np.std(smooth / top - clean) < 0.003
    assert np.abs(smooth / top - clean).max() < 0.03


def test_table_and_conventions_agree_with_scikit_image():
    labels = segment(PHOTO, mask=PHOTO[..., 0] > 5)
    ours = region_table(labels, PHOTO)
    theirs = measure.regionprops_table(
        labels, PHOTO, ["label", "area", "centroid", "intensity_mean"]
    )
    assert_allclose(list(ours.values()), list(theirs.values()))
    assert segmentation.mark_boundaries(PHOTO, labels).shape == PHOTO.shape


@pytest.mark.parametrize(
    ("image", "options", "cause"),
    [
        (np.zeros(5), {}, "two or three axes"),
        (np.zeros((0, 5)), {}, "empty"),
        (np.full((5, 5), np.nan), {}, "NaN"),
        (np.full((5, 5), "a"), {}, "real numbers"),
        (np.broadcast_to(np.uint8(0), (30_000, 30_000)), {}, "limit"),
        (PHOTO, {"mask": np.ones((2, 2))}, "mask"),
        (PHOTO, {"method": "other"}, "method"),
        (PHOTO, {"range_bandwidth": 0}, "range_bandwidth"),
        (PHOTO, {"spatial_bandwidth": -1}, "spatial_bandwidth"),
        (PHOTO, {"min_size": 2.5}, "min_size"),
        (PHOTO, {"channel_axis": 3}, "channel_axis"),
        (PHOTO, {"cube_size": 10}, "cube_size is for method='rfms'"),
    ],
)
def test_bad_input(image, options, cause):
    with pytest.raises(ValueError, match=cause):
        segment(image, **options)
