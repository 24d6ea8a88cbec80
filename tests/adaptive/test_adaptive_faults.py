"""AdaptiveMeanShift on input that misleads clustering by neighbours."""

import itertools
import warnings

import faults
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import AdaptiveMeanShift, BandwidthWarning, ClusterWarning
from modeseek._cli.main import main


@pytest.mark.parametrize(
    "draw",
    [
        *[
            lambda rng, seed=seed: np.random.default_rng(seed).normal(size=(1000, 4))
            for seed in range(10)
        ],
        lambda rng: rng.uniform(size=(10_000, 6)),
        lambda rng: rng.exponential(size=(5000, 8)),
        lambda rng: rng.uniform(size=(3000, 2)),
    ],
)
def test_one_hump_is_one_cluster_and_can_be_cut(draw, rng):
    x = draw(rng)
    with pytest.warns(ClusterWarning, match="No structure"):
        model = AdaptiveMeanShift().fit(x)
    assert model.cluster_sizes_.tolist() == [len(x)]
    assert model.cluster_stability_.tolist() == [0]
    assert np.bincount(model.cut(3)).min() > len(x) / 50


def test_humps_of_every_kind():
    samples = (faults.hump(seed, rows=(300, 1500)) for seed in range(40))
    assert sum(AdaptiveMeanShift().fit_predict(x).max() > 0 for x in samples) <= 2


@pytest.mark.parametrize("columns", [2, 6])
def test_clusters_that_chance_made_are_unstable(columns, rng):
    with warnings.catch_warnings(action="error"):
        forced = AdaptiveMeanShift(n_clusters=5).fit(rng.uniform(size=(3000, columns)))
    assert forced.cluster_stability_.max() < 0.1
    x = blobs(3000, columns, 3, apart=12)[0]
    assert AdaptiveMeanShift().fit(x).cluster_stability_.min() > 0.9
    parts = AdaptiveMeanShift(n_clusters=9).fit(x)
    assert parts.cluster_stability_[parts.cluster_sizes_ < 1000].max() < 0.5


def test_the_warnings_share_a_base():
    assert issubclass(BandwidthWarning, ClusterWarning)
    assert issubclass(ClusterWarning, UserWarning)


@pytest.mark.parametrize("columns", [2, 12])
def test_units_rounding_and_seeds_change_nothing(columns, rng):
    x = blobs(3000, columns, 8, apart=3.5)[0]
    first = AdaptiveMeanShift().fit_predict(x)
    assert first.max() > 0
    for changed in x * 2.54, x + 1000, x + 1e-9 * rng.normal(size=x.shape), x[:, ::-1]:
        assert ari(first, AdaptiveMeanShift().fit_predict(changed)) >= 0.95
    assert_array_equal(AdaptiveMeanShift(random_state=1).fit_predict(x), first)


def test_units_of_a_public_table(data_folder, rng):
    x = np.load(data_folder / "labelled/columns/satimage.npz")["X"].astype(float)
    first = AdaptiveMeanShift().fit_predict(x)
    for changed in x * 2.54, x + 1e-9 * rng.normal(size=x.shape):
        assert ari(first, AdaptiveMeanShift().fit_predict(changed)) >= 0.95


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("near_copies", {}),
        ("near_copies", {"columns": 2, "copies": 30, "noise": 1e-4}),
        ("reposts", {}),
        ("reposts", {"posts": 5, "times": 100, "edit": 0.35}),
        ("piles", {}),
        ("piles", {"count": 7, "columns": 8}),
        ("coin_flips", {}),
        ("small_on_a_grid", {}),
        ("small_on_a_grid", {"size": 5}),
        ("faces", {}),
        ("clipped", {}),
        ("clipped", {"columns": 2, "centre": 1.0}),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_true_clusters_are_found(kind, options, seed):
    x, truth = getattr(faults, kind)(seed, **options)
    model = AdaptiveMeanShift(metric="cosine" if x.shape[1] > 100 else "euclidean").fit(x)
    assert len(model.cluster_sizes_) == truth.max() + 1
    assert ari(truth, model.labels_) > 0.99
    assert ari(truth, model.predict(x + 1e-5 * x.std())) > 0.99


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("wild_rows", {}),
        ("wild_rows", {"count": 2, "far": 1e7}),
        ("small_and_far", {}),
        ("small_and_far", {"size": 10, "far": 40, "columns": 12}),
        ("beside_idle_columns", {}),
        ("beside_idle_columns", {"count": 1}),
        ("beside_idle_columns", {"count": 1, "levels": 5}),
        ("cigars", {}),
        ("cigars", {"columns": 25}),
        ("whole_numbers", {}),
        ("whole_numbers", {"columns": 2}),
        ("flags", {}),
        ("linked_rings", {}),
        ("with_an_empty_document", {}),
    ],
)
@pytest.mark.parametrize("seed", range(2))
def test_the_obvious(kind, options, seed):
    x, truth = getattr(faults, kind)(seed, **options)
    labels, truth = AdaptiveMeanShift().fit_predict(x)[truth >= 0], truth[truth >= 0]
    assert ari(truth, labels) > 0.97
    assert len({np.bincount(labels[truth == c]).argmax() for c in set(truth)}) == truth.max() + 1


def test_doubtful_clusters_are_returned_and_called_weak():
    """Two normals, from too close to tell apart to far enough."""
    seen, truth = set(), np.arange(300) % 2
    for seed, distance in itertools.product(range(4), np.arange(1, 6, 0.25)):
        x = np.random.default_rng(seed).normal(size=(300, 3))
        x[:, 0] += distance * truth
        with warnings.catch_warnings(record=True, action="always") as caught:
            is_split = AdaptiveMeanShift().fit_predict(x).max() > 0
        seen.add((is_split, *(str(warning.message).partition(":")[0] for warning in caught)))
    assert seen == {(False, "No structure was found"), (True, "The structure is weak"), (True,)}


def test_touching_groups_of_customers(data_folder):
    table = pd.read_csv(data_folder / "exports" / "mall.csv").iloc[:, 3:].dropna()
    assert len(AdaptiveMeanShift().fit(table).cluster_sizes_) == 5


@pytest.mark.parametrize("seed", range(3))
def test_skewed_amounts_are_not_background(seed):
    rng = np.random.default_rng(seed)
    x = rng.lognormal(0, 1.5, (3000, 6)) * (rng.random((3000, 6)) < 0.4 + 0.3 * seed)
    x[:3] = 1e5 * np.eye(3, 6)
    is_noise = AdaptiveMeanShift(noise=True).fit_predict(x) == -1
    assert is_noise[:3].all()
    assert is_noise.mean() < 0.06


@pytest.mark.parametrize("columns", [2, 3, 6])
def test_a_clump_in_a_field(columns):
    x, truth = faults.clump_in_a_field(0, columns)
    labels = AdaptiveMeanShift().fit_predict(x)
    assert labels.max() == 1
    assert ari(truth, labels) > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_uneven_weights(seed):
    x, truth = blobs(2000, 4, apart=12, seed=seed)
    weights = np.random.default_rng(seed).lognormal(0, 2, len(x))
    assert ari(truth, AdaptiveMeanShift().fit_predict(x, sample_weight=weights)) == 1


def test_rounded_values_are_not_piles(rng):
    assert AdaptiveMeanShift().fit_predict(rng.normal(0, 2, (5000, 1)).round()).max() == 0


@pytest.mark.parametrize("margin", [3, 20])
def test_background(margin):
    x, truth = faults.in_background(1, margin=margin)
    labels = AdaptiveMeanShift(noise=True).fit_predict(x)
    assert np.mean(labels[truth < 0] == -1) >= 0.85
    assert np.mean(labels[truth >= 0] == -1) <= 0.03


def test_penguins(data_folder):
    table = pd.read_csv(data_folder / "more" / "penguins.csv").filter(regex="_mm$|_g$").dropna()
    assert len(AdaptiveMeanShift().fit(table).cluster_sizes_) in (2, 3)


class TestRescale:
    x, truth = blobs(900, 4, apart=12)
    in_units = x * (1, 1e-3, 1e-2, 1e4)

    def test_the_divisors_are_the_spreads(self):
        model = AdaptiveMeanShift().fit(self.in_units)
        assert_allclose(model.scale_, self.in_units.std(axis=0), rtol=0.02)
        assert_allclose(
            AdaptiveMeanShift(rescale=True).fit(self.x).scale_, self.x.std(0), rtol=0.02
        )
        assert_array_equal(AdaptiveMeanShift().fit(self.x).scale_, np.ones(4))

    def test_it_can_be_switched_off(self):
        model = AdaptiveMeanShift(rescale=False).fit(self.in_units)
        assert_array_equal(model.scale_, np.ones(4))
        assert ari(self.truth, model.labels_) < 0.9

    def test_few_values_count_if_they_tell_of_other_columns(self, rng):
        grades = np.round(self.x / 4).clip(-4, 4)
        table = np.c_[grades, rng.normal(50, 30, 900), 0.01 * rng.integers(2, size=900)]
        scale = AdaptiveMeanShift().fit(table).scale_
        assert_allclose(scale[:5], table[:, :5].std(axis=0), rtol=0.03)
        assert scale[5] >= scale[:5].min()

    def test_wild_rows_set_no_spread(self):
        x = self.in_units.copy()
        x[:30] *= 1e5
        assert_allclose(AdaptiveMeanShift().fit(x).scale_, self.in_units.std(axis=0), rtol=0.03)

    def test_principal_components_keep_their_widths(self, rng):
        scores = rng.normal(size=(1000, 30)) / np.arange(1, 31)
        assert_array_equal(AdaptiveMeanShift().fit(scores).scale_, np.ones(30))

    @pytest.mark.parametrize("options", [{"rescale": "yes"}, {"rescale": True, "metric": "cosine"}])
    def test_refusals(self, options):
        with pytest.raises(ValueError, match="rescale"):
            AdaptiveMeanShift(**options).fit(self.x)

    @pytest.mark.parametrize(("flags", "said"), [([], True), (["--no-rescale"], False)])
    def test_the_command_says_so(self, flags, said, tmp_path, capsys):
        np.save(tmp_path / "x.npy", self.in_units)
        assert main(["cluster", str(tmp_path / "x.npy"), "--adaptive", *flags]) == 0
        assert ("rescaled" in capsys.readouterr().err) == said


@pytest.mark.parametrize(
    ("group", "least"),
    [("tables", 0.54), ("columns", 0.5), ("rna", 0.62), ("cells", 0.8), ("shapes", 0.83)],
)
def test_the_public_sets(group, least, data_folder):
    """A guard, and no measure of quality: the judge was trained on tasks drawn from these sets."""
    files = map(np.load, sorted(data_folder.glob(f"labelled/{group}/*.npz")))
    pairs = ((file["y"], AdaptiveMeanShift().fit_predict(file["X"])) for file in files)
    assert np.mean([ari(truth[truth >= 0], labels[truth >= 0]) for truth, labels in pairs]) >= least
