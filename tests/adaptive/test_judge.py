"""The judge's weights, its features' documentation, and its training."""

import re
from pathlib import Path

import generated
import learning
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score as ari

from examples import example, marks
from modeseek._adaptive.judge import Judge, favourite, trained_judge


@pytest.fixture(scope="module")
def examples():
    tasks = ((kind, generated.task(kind, 10**6 + i)) for kind, i in generated.numbered(0.01))
    found = (example(kind, task) for kind, task in tasks if len(task.rows) < 1000)
    return [each for each in found if each]


def regret(judge, examples):
    """The mean ARI by which its choices fall short of the best candidates."""
    return np.mean(
        [e.scores.max() - e.scores[judge(e.features, e.agreement).best] for e in examples]
    )


def test_every_feature_is_used_and_has_its_sentence(examples):
    computed, judge = set(examples[0].features), trained_judge()
    assert computed == {*judge.scorer.names, *(n.removeprefix("max ") for n in judge.gate.names)}
    page = (Path(__file__).parents[2] / "docs" / "adaptive-method.md").read_text("utf-8")
    documented = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert {name.partition(":")[0] for name in computed} == set(documented)


def test_the_weights_suit_the_features_as_they_are_computed(examples):
    """On tasks that they were not trained on."""
    assert regret(trained_judge(), [e for e in examples if not e.is_one_hump]) < 0.08


def test_training_learns_and_is_repeatable(examples, monkeypatch, tmp_path):
    monkeypatch.setattr(learning, "STEPS", 60)
    monkeypatch.setattr(learning, "MEMBERS", 2)
    learning.fit_judge(examples[::2]).save(tmp_path / "judge.npz")
    judge, unseen = Judge.load(tmp_path / "judge.npz"), examples[1::2]
    assert regret(judge, unseen) < 0.5 * np.mean([e.scores.max() - e.scores.mean() for e in unseen])
    assert_array_equal(learning.fit_judge(examples[::2]).gate.inner, judge.gate.inner)


def test_the_favourite_agrees_with_the_well_scored():
    agreement = np.array([[1, 0, 0], [0, 1, 0.9], [0, 0.9, 1]])
    assert favourite(np.log([4, 3, 3.1]), agreement) == 2
    assert favourite(np.log([9, 3, 3.1]), agreement) == 0


def test_the_marks_match_scikit_learn(rng):
    truth = rng.integers(4, size=300)
    labels = np.where(rng.random(300) < 0.2, rng.integers(6, size=300), truth.clip(0, 2))
    jaccard = [
        max(
            np.sum((truth == t) & (labels == c)) / np.sum((truth == t) | (labels == c))
            for c in range(6)
        )
        for t in range(4)
    ]
    assert_allclose(marks(truth, labels), [ari(truth, labels), min(jaccard)])
