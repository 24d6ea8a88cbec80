"""A metric is one class and one entry in a list."""

import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score as ari

import modeseek
from modeseek import AdaptiveMeanShift, KernelDensity, MeanShift, load, save
from modeseek._cli.main import main
from modeseek._metrics import METRICS, Cosine


class Correlation(Cosine):
    name = "correlation"

    def embed(self, rows, name="X"):
        return super().embed(rows - rows.mean(axis=1, keepdims=True), name)


@pytest.fixture
def profiles(monkeypatch, rng):
    """Three shapes, at levels and gains that hide them from the other metrics."""
    monkeypatch.setitem(METRICS, "correlation", Correlation())
    truth = np.arange(300) % 3
    shapes = np.eye(6)[truth] + 0.05 * rng.normal(size=(300, 6))
    return shapes * rng.uniform(1, 9, (300, 1)) + rng.normal(0, 100, (300, 1)), truth


@pytest.mark.parametrize("estimator", [MeanShift, AdaptiveMeanShift])
def test_it_serves_the_clusterers_and_their_files(estimator, profiles, tmp_path):
    x, truth = profiles
    save(estimator(metric="correlation").fit(x), tmp_path / "model")
    assert ari(truth, load(tmp_path / "model").predict(2 * x + 5)) == 1


def test_it_serves_the_density_and_the_command_line(profiles, tmp_path):
    x, truth = profiles
    density = KernelDensity(metric="correlation").fit(x)
    np.testing.assert_allclose(density.score_samples(x + 9), density.score_samples(x), atol=0.01)
    np.save(tmp_path / "x.npy", x)
    files = [str(tmp_path / "x.npy"), "-o", str(tmp_path / "out.npy")]
    assert main(["cluster", *files, "--metric", "correlation"]) == 0
    assert ari(truth, np.load(tmp_path / "out.npy")[:, -1]) == 1


def test_no_code_asks_for_a_metric_by_its_name():
    names = "|".join(METRICS)
    comparison = re.compile(rf"""(==|!=|\bin \(?)\s*["']({names})["']""")
    sources = Path(modeseek.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if comparison.search(path.read_text("utf-8"))] == []
