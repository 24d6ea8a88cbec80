"""describe_clusters, against pandas."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

from modeseek import describe_clusters


@pytest.fixture
def shop(rng):
    labels = rng.choice([-1, 0, 1, 4], 900, p=[0.1, 0.5, 0.3, 0.1])
    frame = pd.DataFrame(
        {
            "spend": np.exp(rng.normal(size=900) + 4 * (labels == 1)),
            "age": rng.integers(20, 70, 900),
            "plan": np.where(labels == 4, "pro", rng.choice(["basic", "basic", "plus"], 900)),
            "note": [f"order {i}" for i in range(900)],
        }
    )
    frame.loc[::7, "spend"] = np.nan
    return frame, labels


def as_polars(frame):
    return pytest.importorskip("polars").from_pandas(frame)


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.astype({"plan": "category", "age": "Int64"}),
        pa.Table.from_pandas,
        pytest.param(as_polars, marks=pytest.mark.extra),
    ],
)
def test_the_figures_are_those_of_a_group_by(convert, shop):
    frame, labels = shop
    found = describe_clusters(convert(frame), labels).to_pandas().set_index("cluster")
    groups = frame[labels >= 0].groupby(labels[labels >= 0])
    assert found["size"].to_dict() == groups.size().to_dict()
    assert_allclose(found["share"], groups.size() / 900)
    for suffix, share in ("median", 0.5), ("q25", 0.25), ("q75", 0.75):
        for name in "spend", "age":
            assert_allclose(found[f"{name}_{suffix}"], groups[name].quantile(share))
    assert found["plan_commonest"].tolist() == ["basic", "basic", "pro"]
    assert not found.filter(like="note").size
    assert found["description"][1].startswith(f"spend {groups['spend'].median()[1]:.0f} (above")
    assert "plan pro in 100%" in found["description"][4]


def test_an_array_one_cluster_and_none():
    assert describe_clusters([[1, 5], [3, 5]], [0, 0]).to_pylist()[0] == {
        "cluster": 0,
        "size": 2,
        "share": 1,
        **{"column1_median": 2, "column1_q25": 1.5, "column1_q75": 2.5},
        **{"column2_median": 5, "column2_q25": 5, "column2_q75": 5},
        "description": "all rows",
    }
    assert describe_clusters([[1], [3]], [-1, -1]).num_rows == 0


def test_a_cluster_without_values_and_a_table_without_numbers():
    found = describe_clusters({"x": [1.0, None], "size": [3, 4]}, [0, 1])
    assert found["x_median"].to_pylist() == [1, None]
    assert found["size"].to_pylist() == [1, 1]
    found = describe_clusters({"kind": ["a", "a", "b", "b"]}, [0, 0, 1, 1])
    assert found["description"].to_pylist() == ["kind a in 100%", "kind b in 100%"]


@pytest.mark.parametrize("labels", [[0], [0.5, 1], [0, -2]])
def test_bad_labels(labels):
    with pytest.raises(ValueError, match="labels must be 2 whole numbers"):
        describe_clusters([[1], [2]], labels)
