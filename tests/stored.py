"""Small fitted estimators, and their answers, for the fixtures of what users have stored.

``python tests/stored.py FOLDER`` writes them with the installed modeseek: pickles and, if it has
``save``, model files. Fixtures are written once, by the commit that they are named after.
"""

import pickle
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from scipy.spatial.distance import cdist

import modeseek

# Not random, so that NumPy's generators are free to change.
_TURNS = np.arange(120.0)[:, None] * [2.4, 1.7, 0.9, 3.3]
WIDE = np.sin(_TURNS) + 6.0 * (np.arange(120) % 3)[:, None] * [1, -1, 0.5, 0] + 1
ROWS, WEIGHTS = WIDE[:, :2].copy(), np.arange(120.0) % 4
CROWD = np.sin(np.arange(2400.0)[:, None] * [2.4, 1.7]) + 6.0 * (np.arange(2400) % 2)[:, None]
PLACES = (60, 25) + ROWS / 1000
UNITS = WIDE[:, [0, 3]] * (1, 1000)
_WAVES = np.sin(np.arange(300.0)[:, None] ** 2 * np.sqrt(np.arange(2, 14) + 0.5))
MANY = _WAVES + 2.0 * np.eye(12)[np.arange(300) % 5]  # Five clusters that touch.
EMBEDDED = MANY @ np.sin(np.arange(12 * 64.0) ** 2).reshape(12, 64)


def _dask(model, rows):
    import dask.array

    model.fit(dask.array.from_array(rows, chunks=(50, -1)))
    model.labels_ = model.labels_.compute()  # A pickled Dask graph ties a fixture to one Dask.
    return model


def _thinned(rows):
    with mock.patch("modeseek._dask.thinning.MOST_VALUES", rows.size // 2):
        return _dask(modeseek.distributed.MeanShift(1.5), rows)


def _compact(rows):
    """As if they were many."""
    with mock.patch("modeseek._adaptive.spaces.compaction.FEWEST_POINTS", 0):
        return modeseek.AdaptiveMeanShift().fit(rows)


# Each gives a fitted estimator, and is paired with the rows near which it is asked.
MODELS = {
    "frame": (lambda: modeseek.MeanShift().fit(pd.DataFrame(ROWS, columns=["a", "b"])), ROWS),
    "basins": (lambda: modeseek.MeanShift(1.0).fit(CROWD), CROWD[:120]),
    "weights": (
        lambda: modeseek.MeanShift(
            [1, 2, 1, 1], algorithm=modeseek.engines.DualTree(0.001), min_cluster_size=2
        ).fit(WIDE, sample_weight=WEIGHTS),
        WIDE,
    ),
    "summary": (lambda: modeseek.MeanShift(1.0, algorithm="summary").fit(MANY), MANY),
    "dask_thinned": (lambda: _thinned(MANY), MANY),
    "flat": (lambda: modeseek.MeanShift(2.5, kernel="epanechnikov").fit(ROWS), ROWS),
    "cosine": (lambda: modeseek.MeanShift(0.2, metric="cosine").fit(WIDE), WIDE),
    "haversine": (lambda: modeseek.MeanShift(100, metric="haversine").fit(PLACES), PLACES),
    "blurring": (lambda: modeseek.MeanShift(1.0, blurring=True).fit(ROWS), ROWS),
    "grid": (lambda: modeseek.MeanShiftPP(1.0).fit(ROWS), ROWS),
    "rfms": (
        lambda: modeseek.RandomFeatureMeanShift(
            1.5, n_components=100, max_iter=20, blurring=True, gradient="analytic"
        ).fit(ROWS),
        ROWS,
    ),
    "adaptive": (lambda: modeseek.AdaptiveMeanShift(noise=True).fit(WIDE), WIDE),
    "adaptive_few": (lambda: modeseek.AdaptiveMeanShift().fit(UNITS, None, WEIGHTS), UNITS),
    "adaptive_many": (lambda: modeseek.AdaptiveMeanShift().fit(MANY), MANY),
    "adaptive_cosine": (
        lambda: modeseek.AdaptiveMeanShift(8, metric="cosine", n_clusters=4, noise=True).fit(MANY),
        MANY,
    ),
    "adaptive_compact": (lambda: _compact(EMBEDDED), EMBEDDED),
    "adaptive_places": (lambda: modeseek.AdaptiveMeanShift(metric="haversine").fit(PLACES), PLACES),
    "adaptive_sparse": (
        lambda: modeseek.AdaptiveMeanShift(metric="cosine").fit(csr_array(MANY.clip(0))),
        MANY.clip(0),
    ),
    "adaptive_graph": (
        lambda: modeseek.AdaptiveMeanShift(metric="precomputed").fit(cdist(ROWS, ROWS)),
        cdist(ROWS, ROWS),
    ),
    "matrix": (lambda: modeseek.MeanShift([[1, 0.5], [0.5, 2]], min_density=20).fit(ROWS), ROWS),
    "bounds": (lambda: modeseek.KernelDensity("cv", bounds=[(0, None), None]).fit(ROWS), ROWS),
    "density": (lambda: modeseek.KernelDensity().fit(ROWS, sample_weight=WEIGHTS), ROWS),
    "sketch": (lambda: modeseek.DensitySketch(1.0, n_components=50).fit(ROWS), ROWS),
    "compat": (lambda: modeseek.compat.MeanShift(bandwidth=3).fit(ROWS), ROWS),
    "unfitted": (lambda: modeseek.MeanShift(2.0, tol=0.01), None),
    "dask": (lambda: _dask(modeseek.distributed.MeanShift(1.0), ROWS), ROWS),
}


def answers(model, rows):
    """Its fitted attributes, and what each method says of some rows and of places near them."""
    found = {
        name: np.asarray(
            value.toarray() if issparse(value) else value,
            str if name == "feature_names_in_" else None,
        )
        for name, value in vars(model).items()
        if name.endswith("_") and name[0] != "_" and value is not None
    }
    if rows is None:
        return found
    queries = np.concatenate([rows[:10], rows[10:30] + 0.01 * rows.std(axis=0)])
    if hasattr(model, "feature_names_in_"):
        queries = pd.DataFrame(queries, columns=model.feature_names_in_)
    if type(model).__module__ == "modeseek.distributed":
        import dask.array

        queries = dask.array.from_array(queries, chunks=(20, -1))
    if hasattr(model, "cut"):
        found["cut"] = model.cut(2)
    if hasattr(model, "levels_"):
        found |= {name: getattr(model, name) for name in ("levels_", "linkage_", "leaf_labels_")}
    for method in "predict", "predict_proba", "shift", "score_samples", "density":
        if hasattr(model, method):
            found[method] = np.asarray(getattr(model, method)(queries))
    return found


if __name__ == "__main__":
    folder, expected = Path(sys.argv[1]), {}
    for name in sys.argv[2:] or MODELS:
        make, rows = MODELS[name]
        model = make()
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        if hasattr(modeseek, "save"):
            modeseek.save(model, folder / f"{name}.modeseek")
        expected |= {f"{name}.{key}": value for key, value in answers(model, rows).items()}
    np.savez_compressed(folder / "answers.npz", **expected)
