"""scikit-learn's conventions, and the docstrings' examples."""

import doctest
import importlib.util
import pickle
import pkgutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from samples import blobs
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import modeseek
from modeseek import KernelDensity, MeanShift, MeanShiftPP, RandomFeatureMeanShift, engines

CLUSTERERS = [MeanShift, MeanShiftPP, RandomFeatureMeanShift]
HAS_DASK = importlib.util.find_spec("dask") is not None


@parametrize_with_checks(
    [
        *(make() for make in CLUSTERERS),
        MeanShift(0.6, blurring=True),
        KernelDensity(),
        modeseek.DensitySketch(1.0),
        modeseek.AdaptiveMeanShift(),
    ],
    expected_failed_checks=lambda estimator: dict.fromkeys(
        ["check_estimator_sparse_array", "check_estimator_sparse_matrix"]
        if hasattr(estimator, "predict_proba")
        else [],
        "They take whatever has predict_proba for a classifier. test_graphs.py tests sparse rows.",
    ),
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "model",
    [*(make(0.3) for make in CLUSTERERS), MeanShift(0.3, algorithm=engines.DualTree(0.001))],
    ids=repr,
)
def test_pipeline_frames_clone_and_pickle(model):
    x, truth = blobs(5000)
    frame = pd.DataFrame(x, columns=["a", "b"])
    pipeline = clone(make_pipeline(StandardScaler(), model).set_output(transform="pandas"))
    labels = pipeline.fit_predict(frame)
    assert adjusted_rand_score(truth, labels) > 0.99
    assert list(pipeline[-1].feature_names_in_) == ["a", "b"]
    copy = pickle.loads(pickle.dumps(pipeline))
    assert_array_equal(copy.predict(frame), labels)
    assert_array_equal(copy.predict(frame * 1.5), pipeline.predict(frame * 1.5))


@pytest.mark.parametrize(
    "model",
    [MeanShift(1.0), KernelDensity(), modeseek.DensitySketch(1.0), modeseek.compat.MeanShift()],
    ids=repr,
)
def test_a_failed_refit_changes_nothing(model):
    x = pd.DataFrame(blobs(100)[0], columns=["a", "b"])
    before = pickle.dumps(model.fit(x))
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((5, 3), np.nan))
    assert pickle.dumps(model) == before


def test_a_fit_keeps_nothing_that_the_caller_can_change():
    x, weights = blobs()[0], np.ones(600)
    model, before = MeanShift(1.0).fit(x, sample_weight=weights), x.copy()
    assert_array_equal(x, before)
    x[:], weights[:] = 0, 0
    assert_array_equal(model.predict(before + 0.01), model.labels_)


@pytest.mark.parametrize(
    ("make", "name", "value"),
    [
        *(
            (MeanShift, "bandwidth", v)
            for v in (0, -1, np.nan, np.inf, "wide", None, True, [1, 2, 3], [1, 0])
        ),
        (MeanShift, "bandwidth", 1e-300),
        *((MeanShift, n, "other") for n in ("kernel", "metric", "algorithm", "device", "blurring")),
        *(
            (MeanShift, n, 0)
            for n in ("accuracy", "step_size", "min_cluster_size", "max_iter", "n_jobs")
        ),
        (MeanShift, "tol", -1),
        (MeanShift, "max_iter", 2.5),
        (MeanShift, "random_state", "seed"),
        *(
            (RandomFeatureMeanShift, n, "other")
            for n in ("kernel", "gradient", "sampler", "smoothing")
        ),
        *((RandomFeatureMeanShift, n, 0) for n in ("n_components", "learning_rate", "smoothing")),
        (RandomFeatureMeanShift, "n_components", 10**12),
        (KernelDensity, "rtol", -1),
        (KernelDensity, "kernel", "tophat"),
    ],
)
def test_a_bad_parameter_is_named(make, name, value):
    with pytest.raises(ValueError, match=name):
        make(**{name: value}).fit(blobs(20)[0])


@pytest.mark.parametrize(
    ("metric", "x", "bandwidth", "cause"),
    [
        ("haversine", [[120, 30]], 1, "latitude 120"),
        ("haversine", [[1, 2, 3]], 1, "two columns"),
        ("haversine", [[1, 2]], [1, 2], "one number"),
        ("cosine", [[1, 2], [0, 0]], "auto", "row 1 of X is all zeros"),
    ],
)
def test_bad_places_and_directions(metric, x, bandwidth, cause):
    with pytest.raises(ValueError, match=cause):
        MeanShift(bandwidth, metric=metric).fit(x)


@pytest.mark.extra
def test_docstring_examples():
    attempted = 0
    for module in pkgutil.walk_packages(modeseek.__path__, "modeseek."):
        # Only modules with examples are imported: the others may need an extra.
        source = Path(importlib.util.find_spec(module.name).origin).read_text("utf-8")
        if ">>>" not in source or (module.name == "modeseek.distributed" and not HAS_DASK):
            continue
        result = doctest.testmod(importlib.import_module(module.name))
        assert not result.failed, module.name
        attempted += result.attempted
    assert attempted > 20
