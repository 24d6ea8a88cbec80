"""Hot spots, against draws from the mixture that the kernels make."""

import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.path import Path
from numpy.testing import assert_allclose

from modeseek import KernelDensity, MeanShift, plot

SHARES = 0.25, 0.5, 0.95


def share_inside(region, points):
    """Each ring that holds a point turns it in or out."""
    rings = [Path(ring) for polygon in region["coordinates"] for ring in polygon]
    return np.mean(sum(ring.contains_points(points) for ring in rings) % 2)


def signed_area(ring):
    x, y = np.transpose(ring)
    return (x[:-1] @ y[1:] - y[:-1] @ x[1:]) / 2


def assert_holds(regions, draws):
    assert [region["mass"] for region in json.loads(json.dumps(regions))] == list(SHARES)
    assert_allclose([share_inside(region, draws) for region in regions], SHARES, atol=0.01)
    assert all(signed_area(own[0]) > 0 for region in regions for own in region["coordinates"])


def test_one_kernel_gives_its_circle():
    (region,) = KernelDensity(2.0).fit([[5, 7]]).contours(0.5)
    ((ring,),) = region["coordinates"]
    radii = np.linalg.norm(np.subtract(ring, (5, 7)), axis=1)
    assert_allclose(radii, 2 * np.sqrt(2 * np.log(2)), rtol=0.01)
    assert_allclose(region["density"], 0.5 / (8 * np.pi), rtol=0.01)


@pytest.mark.parametrize("covariance", [np.diag([0.09, 0.01]), [[0.09, 0.085], [0.085, 0.09]]])
def test_a_weighted_ring_and_a_distant_blob(covariance, rng):
    angles = np.linspace(0, 2 * np.pi, 300)
    rows = np.r_[3 * np.c_[np.cos(angles), np.sin(angles)], rng.normal(1e5, 0.5, (100, 2))]
    weights = rng.uniform(0, 3, 400)
    draws = rows[rng.choice(400, 40_000, p=weights / weights.sum())]
    draws += rng.multivariate_normal([0, 0], covariance, 40_000)
    regions = KernelDensity(covariance).fit(rows, sample_weight=weights).contours(SHARES)
    assert_holds(regions, draws)
    assert max(map(len, regions[-1]["coordinates"])) > 1  # The ring has a hole.


def test_bounds(rng):
    rows = rng.exponential(size=(300, 2))
    draws = np.abs(rng.choice(rows, 40_000) + rng.normal(0, 0.3, (40_000, 2)))
    assert_holds(KernelDensity(0.3, bounds=[(0, None)] * 2).fit(rows).contours(SHARES), draws)


@pytest.mark.parametrize("names", [["lat", "lon"], ["lon", "lat"]])
def test_across_the_date_line(names, rng):
    def wrapped(points):
        return np.c_[(points[:, 0] + 180) % 360 - 180, points[:, 1]]

    rows = np.r_[rng.normal((180, -17), 0.3, (200, 2)), rng.normal((-179.5, 65), 0.2, (100, 2))]
    centres = rng.choice(rows, 40_000)
    offsets = rng.normal(0, np.degrees(15_000 / 6_371_009), (40_000, 2))
    offsets[:, 0] /= np.cos(np.radians(centres[:, 1]))
    frame = pd.DataFrame(wrapped(rows), columns=["lon", "lat"])[names]
    regions = (model := KernelDensity(15_000, metric="haversine").fit(frame)).contours(SHARES)
    assert_holds(regions, wrapped(centres + offsets))
    assert max(np.abs(own[0])[:, 0].max() for own in regions[-1]["coordinates"]) == 180
    assert np.ptp(plot.density(model, frame, ax=Figure().add_subplot()).get_xlim()) < 10


def test_what_has_no_contours(rng):
    with pytest.raises(ValueError, match="two columns"):
        KernelDensity().fit(rng.normal(size=(20, 3))).contours()
    with pytest.raises(ValueError, match="mass must be"):
        KernelDensity().fit(rng.normal(size=(20, 2))).contours([50, 95])
    with pytest.raises(ValueError, match="too many bandwidths"):
        KernelDensity(1.0).fit(np.outer(np.arange(3000), [2, 2])).contours()


def test_the_picture_has_them_and_a_colour_bar(rng):
    rows = rng.normal(size=(100, 2))
    ax = plot.density(KernelDensity().fit(rows), rows, ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.get_legend().texts] == ["50%", "95%"]
    assert ax.figure.axes[1].get_ylabel() == "density"
    assert not plot.density(MeanShift(1).fit(rows), rows, ax=Figure().add_subplot()).get_legend()


@pytest.mark.parametrize("model", [KernelDensity([2, 0.5]), MeanShift([2, 0.5])])
def test_the_colour_bar_reaches_a_narrow_peak(model):
    rows = [[40.0, 17.0]] * 3 + [[9040.0, 17.0]]
    ax = plot.density(model.fit(rows), rows, ax=Figure().add_subplot())
    assert_allclose(ax.figure.axes[1].get_ylim()[1], 0.75 / (2 * np.pi), rtol=0.01)
