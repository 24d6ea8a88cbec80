"""Model files and pickles: today's, and those that earlier formats wrote."""

import json
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import duckdb
import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import blobs
from sklearn.base import clone
from stored import MODELS, ROWS, WIDE, answers

import modeseek
from modeseek import MeanShift, load, save
from modeseek._cli.main import main

FORMATS = Path(__file__).parents[1] / "formats"
NAMES = [name for name in MODELS if "dask" not in name]
FIXTURES = [
    pytest.param(
        path, marks=[pytest.mark.extra] * ("dask" in path.stem), id=path.parent.name + path.name
    )
    for folder in sorted(FORMATS.iterdir())
    for path in sorted([*folder.glob("*.pickle"), *folder.glob("*.modeseek")])
]


def assert_same_answers(found, expected, tolerance=0.0):
    assert set(expected) <= set(found)
    for name, value in expected.items():
        if value.dtype.kind in "fc":
            assert_allclose(found[name], value, rtol=tolerance, atol=tolerance, err_msg=name)
        else:
            assert_array_equal(found[name], value, err_msg=name)


@pytest.mark.parametrize("path", FIXTURES)
def test_stored_fixtures_open_whole(path, tmp_path):
    if "dask" in path.stem:
        pytest.importorskip("dask")
    model = load(path) if path.suffix == ".modeseek" else pickle.loads(path.read_bytes())
    with np.load(path.parent / "answers.npz") as stored:
        prefix = path.stem + "."
        expected = {k.removeprefix(prefix): stored[k] for k in stored if k.startswith(prefix)}
    rows = MODELS[path.stem][1]
    assert expected or rows is None
    if "levels_" in expected:  # They are advice, worked out anew from the stored tree.
        assert_allclose(model.levels_, expected.pop("levels_"), rtol=0.1)
    # Other processors round float32 sums differently.
    assert_same_answers(answers(model, rows), expected, 1e-3)
    assert clone(model).get_params().keys() == model.get_params().keys()
    save(model, tmp_path / "again")
    assert_same_answers(answers(load(tmp_path / "again"), rows), answers(model, rows))


def test_answers_are_identical_in_another_process(tmp_path):
    expected = {}
    for name in NAMES:
        make, rows = MODELS[name]
        save(model := make(), tmp_path / name)
        expected[name] = answers(model, rows), repr(model)
    code = """
import pickle, sys, modeseek
from pathlib import Path
from stored import MODELS, answers
folder = Path(sys.argv[1])
models = {path.name: modeseek.load(path) for path in folder.iterdir()}
found = {name: (answers(model, MODELS[name][1]), repr(model)) for name, model in models.items()}
(folder / "found").write_bytes(pickle.dumps(found))
"""
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True, cwd=FORMATS.parent)
    found = pickle.loads((tmp_path / "found").read_bytes())
    for name in NAMES:
        assert_same_answers(found[name][0], expected[name][0])
        assert found[name][1] == expected[name][1]


@pytest.mark.extra
@pytest.mark.parametrize(
    ("rows", "algorithm"),
    [(ROWS, "auto"), (WIDE, "auto"), (WIDE, "exact")],
    ids=["cells", "rows", "partitions"],
)
def test_a_dask_model(rows, algorithm, tmp_path):
    array = pytest.importorskip("dask.array")
    model = modeseek.distributed.MeanShift(1.0, algorithm=algorithm)
    model.fit(array.from_array(rows, chunks=(50, -1)))
    save(model, tmp_path / "model")
    for copy in load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_same_answers(answers(copy, rows), answers(model, rows))


@pytest.mark.parametrize("name", NAMES)
def test_pickles_hold_no_private_class_and_may_be_mapped(name, tmp_path):
    make, rows = MODELS[name]
    joblib.dump(model := make(), tmp_path / "model")
    assert b"modeseek._fixed" not in pickle.dumps(model)
    assert_same_answers(answers(joblib.load(tmp_path / "model", "r"), rows), answers(model, rows))


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_parameters_of_any_kind(make, tmp_path):
    model = MeanShift(pd.Series([1.0, 2.0]), random_state=make(3), min_cluster_size=np.int8(2))
    save(model, tmp_path / "model")
    copy = load(tmp_path / "model")
    assert copy.random_state.random() == model.random_state.random()
    assert_array_equal(copy.fit_predict(ROWS), model.fit_predict(ROWS))


@pytest.fixture
def saved(tmp_path):
    save(MeanShift(1.0).fit(ROWS), tmp_path / "model")
    return tmp_path / "model"


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["model.json"])
    change(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, data)
    return path


def test_a_damaged_file_is_refused_or_unharmed(saved, rng):
    whole, expected = saved.read_bytes(), answers(load(saved), ROWS)
    for length in [0, 10, *rng.integers(len(whole), size=20)]:
        saved.write_bytes(whole[:length])
        with pytest.raises(ValueError, match="cut short or damaged"):
            load(saved)
    for place in rng.integers(len(whole), size=150):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x10]) + whole[place + 1 :])
        try:
            model = load(saved)
        except ValueError as error:
            assert "damaged" in str(error)
        else:  # Such as in a time stamp.
            assert_same_answers(answers(model, ROWS), expected)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda d: d.update(version=99), "format version 99.*upgrade"),
        (lambda d: d.update(format="other"), "not a modeseek model"),
        (lambda d: d.update(estimator="os.system"), "this release lacks"),
        (lambda d: d["state"]["_fitted"].pop("modes"), "damaged"),
    ],
)
def test_a_file_from_elsewhere(saved, change, cause):
    with pytest.raises(ValueError, match=cause):
        load(rewritten(saved, change))


def test_a_pickle_is_never_loaded(saved):
    saved.write_bytes(pickle.dumps(MeanShift()))
    with pytest.raises(ValueError, match="not a modeseek model"):
        load(saved)


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    before = saved.read_bytes()

    def full(*arguments, **options):
        raise OSError("No space left on device")

    monkeypatch.setattr(np, "save", full)
    with pytest.raises(OSError, match="No space"):
        save(MeanShift(2.0).fit(ROWS), saved)
    with pytest.raises(TypeError, match="estimators, not dict"):
        save({}, saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize(
    "name",
    [
        "_stages.mode_set\nRememberedRows",
        "_stages.settings\nSettings",
        "_stages.transform\nTransform",
    ],
)
def test_the_classes_in_a_pickled_dask_graph_are_found(name):
    assert pickle.loads(f"cmodeseek.{name}\n.".encode()).__name__ == name.split()[1]


def test_a_pickled_exploration_opens_in_a_new_process():
    code = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).notes[0])"
    arguments = [sys.executable, "-c", code, FORMATS / "explorations" / "5.pickled"]
    assert subprocess.run(arguments, capture_output=True, text=True).stdout.startswith("3 clusters")


class TestPredictCommand:
    @pytest.fixture
    def frame(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        frame = pd.DataFrame(blobs(2500, 3, spread=2, apart=7)[0] * (1, 5, 1), columns=list("abc"))
        frame.to_csv("fit.csv", index=False)
        assert (
            main(
                [
                    "cluster",
                    "fit.csv",
                    "--bandwidth",
                    "auto",
                    "-o",
                    "out.csv",
                    "--save-model",
                    "m.modeseek",
                ]
            )
            == 0
        )
        return frame

    def test_columns_are_found_by_name(self, frame):
        other = frame.assign(extra=np.arange(len(frame)) % 7)[["c", "extra", "a", "b"]]
        other.rename(columns={"a": "A"}).to_csv("new.csv", index=False, sep=";")
        flags = ["-o", "new.parquet", "--centers", "c.csv", "--plot", "p.png"]
        assert main(["predict", "m.modeseek", "new.csv", *flags]) == 0
        labels = duckdb.read_parquet("new.parquet").fetchnumpy()["cluster"]
        assert_array_equal(labels, pd.read_csv("out.csv")["cluster"])
        assert len(pd.read_csv("c.csv")) == labels.max() + 1
        model = load("m.modeseek")
        assert_array_equal(model.predict(pd.read_csv("fit.csv")), labels)

    @pytest.mark.parametrize(
        ("arguments", "cause"),
        [
            (["m.modeseek", "short.csv"], "there is no column 'b'"),
            (["m.modeseek", "fit.csv", "--columns", "a,b"], "takes 3 columns, not 2"),
            (["fit.csv", "fit.csv"], "not a modeseek model"),
            (["none", "fit.csv"], "there is no file none"),
            (["density", "fit.csv"], "holds a KernelDensity"),
        ],
    )
    def test_refusals(self, frame, capsys, arguments, cause):
        frame[["a", "c"]].to_csv("short.csv", index=False)
        save(modeseek.KernelDensity().fit(frame), "density")
        assert main(["predict", *arguments]) == 1
        assert cause in capsys.readouterr().err

    def test_a_model_without_names_takes_the_numbers_in_order(self, frame):
        save(model := MeanShift(3.0).fit(frame.to_numpy()), "bare")
        assert main(["predict", "bare", "fit.csv", "-o", "new.csv"]) == 0
        assert_array_equal(pd.read_csv("new.csv")["cluster"], model.labels_)
