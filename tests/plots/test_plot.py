import io

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from samples import blobs

from modeseek import MeanShift, RandomFeatureMeanShift, bandwidth_sweep, plot


@pytest.fixture
def ax():
    axes = Figure().add_subplot()
    yield axes
    axes.figure.savefig(io.BytesIO())


@pytest.mark.parametrize("columns", [1, 2, 7])
def test_every_mode_is_drawn(columns, ax):
    x = blobs(400, columns)[0]
    model = MeanShift(1.5).fit(x)
    assert plot.clusters(x, model.labels_, model.cluster_centers_, ax=ax) is ax
    assert len(ax.collections[-1].get_offsets()) == 4
    if columns == 1:
        assert sum(bar.get_height() for bar in ax.patches) == 400


def test_a_million_rows_are_sampled_but_a_small_cluster_shows(ax, rng):
    x, labels = rng.normal(size=(10**6, 2)), np.zeros(10**6, int)
    x[:5], labels[:5] = 50, 1
    drawn = plot.clusters(x, labels, ax=ax).collections[0].get_offsets()
    assert len(drawn) < 40_000
    assert (drawn[:, 0] == 50).sum() == 5


def test_a_direction_is_drawn_amid_its_cluster(ax, rng):
    x = (np.eye(50)[np.arange(600) % 3] * 7 + rng.normal(size=(600, 50))) * rng.uniform(
        1, 9, (600, 1)
    )
    model = MeanShift(0.3, metric="cosine").fit(x)
    points, modes = (
        dots.get_offsets()
        for dots in plot.clusters(x, model.labels_, model.cluster_centers_, ax=ax).collections
    )
    for mode in modes:
        offsets = points[np.linalg.norm(points - mode, axis=1) < 0.45] - mode
        assert len(offsets) > 190
        assert np.linalg.norm(offsets.mean(axis=0)) < 0.02


def test_names_stay_text(ax):
    frame = pd.DataFrame(blobs(50)[0], columns=[r"$\oops$", "cost in $ or $"])
    assert plot.clusters(frame, np.zeros(50, int), ax=ax).get_xlabel() == r"$\oops$"


@pytest.mark.parametrize(
    "model", [MeanShift(1.0), MeanShift(1e5, metric="haversine"), RandomFeatureMeanShift(1.0)]
)
def test_density(model, ax):
    x = blobs(300)[0]
    assert len(plot.density(model.fit(x), x, n_paths=9, ax=ax).collections[1].get_segments()) == 9
    with pytest.raises(ValueError, match="two columns"):
        plot.density(model, np.ones((3, 3)))


@pytest.mark.parametrize("scale", [1, (1, 1000), 0])
def test_sweep(scale, ax):
    result = bandwidth_sweep(blobs(300)[0] * scale)
    assert list(plot.sweep(result, ax=ax).lines[0].get_ydata()) == list(result.n_clusters)
