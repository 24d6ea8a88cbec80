"""Tables as people have them: amounts, codes, answers, headers, and odd frames."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score as ari

from modeseek import ClusterWarning, explore
from modeseek._table.formats.frames import as_table
from modeseek._table.formats.table import Kind
from modeseek._table.kinds import type_columns

AGREEMENT = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def typed(name, cells):
    return type_columns(as_table({name: cells})).columns[0]


def said(found):
    return "\n".join(found.notes)


@pytest.fixture
def shoppers(rng):
    truth = rng.permutation(450) % 3
    means = np.array([[2100, 30, 4], [5200, 52, 9], [8900, 41, 15]])[truth]
    values = rng.normal(means, [220, 2, 0.8]).round(2)
    return pd.DataFrame(values, columns=["spend", "age", "visits"]), truth


@pytest.fixture
def answers(rng):
    truth = rng.permutation(450) % 3
    usual = rng.permuted(np.tile([1.2, 3, 4.8], (9, 1)), axis=1).T
    values = rng.normal(usual[truth], 0.6).round().clip(1, 5).astype(int)
    return pd.DataFrame(values).add_prefix("Q"), truth


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$1,234.50", "$20.00", "-$3.25", "($4.75)"], [1234.5, 20, -3.25, -4.75]),
        (["1.234,50 €", "20,00 €", "3,25 €"], [1234.5, 20, 3.25]),
        (["USD 12.50", "USD 7.25", "USD 1,000.00"], [12.5, 7.25, 1000]),
        (["12.5%", "7%", "100%"], [12.5, 7, 100]),
        (["39 mm", "41.5 mm", "", "40 mm"], [39, 41.5, np.nan, 40]),
        (["21.5 °C", "-3.5 °C", "7 °C"], [21.5, -3.5, 7]),
        (["4.5 e", "6.1", "7.2 p", ": ", "8.5*"], [4.5, 6.1, 7.2, np.nan, 8.5]),
    ],
)
def test_amounts_are_numbers(cells, values):
    column = typed("amount", cells)
    assert column.kind == Kind.MEASUREMENT
    assert column.numbers.problem is None
    assert_allclose(column.numbers.values, values)


def test_amounts_are_clustered_and_two_units_refused(shoppers):
    table, _ = shoppers
    written = table.assign(spend=table["spend"].map("${:,.2f}".format))
    assert_array_equal(explore(written).labels, explore(table).labels)
    written.loc[::2, "spend"] = written["spend"].str.replace("$", "£")
    with pytest.raises(ValueError, match="'spend' mixes units"):
        explore(written)


@pytest.mark.parametrize(
    ("name", "centre", "kind"),
    [
        *((name, 45_000, Kind.MEASUREMENT) for name in ["amount_paid", "no_of_visits", "salary"]),
        ("weight", 2000, Kind.MEASUREMENT),
        ("birth_year", 2000, Kind.YEAR),
        ("customerID", 45_000, Kind.ID),
    ],
)
def test_a_name_and_its_values_decide_together(rng, name, centre, kind):
    values = np.sort(rng.normal(centre, centre / 50, 60).round())
    assert typed(name, values).kind == kind


def test_codes_make_no_clusters(shoppers, rng):
    table, truth = shoppers
    table = table.assign(
        postcode=rng.choice([1010, 1020, 5020, 8010, 9500], 450),
        Region=rng.integers(1, 4, 450),
        grade=pd.Categorical(rng.choice([10, 500, 9000], 450)),
        month=pd.PeriodIndex.from_ordinals(rng.integers(600, 640, 450), freq="M"),
    )
    found = explore(table.set_index(pd.Index(rng.choice([5, 900], 450), name="shop")))
    assert ari(truth, found.labels) > 0.99
    assert "without groups: postcode, Region, grade." in said(found)


def test_answers_in_words_keep_their_order(answers):
    table, truth = answers
    in_words = explore(table.map(lambda answer: AGREEMENT[answer - 1]))
    assert ari(truth, in_words.labels) > 0.95
    assert ari(explore(table).labels, in_words.labels) > 0.99
    assert_array_equal(typed("Q", AGREEMENT[[3, 0, 4, 2, 1] * 3]).category.ranks, [4, 1, 5, 3, 2])


@pytest.mark.filterwarnings("ignore::modeseek.ClusterWarning")
def test_the_order_of_the_columns_changes_no_cluster(answers, rng):
    table = answers[0].mask(rng.random((450, 9)) < 0.5, rng.integers(1, 6, (450, 9)))
    assert ari(explore(table).labels, explore(table[table.columns[::-1]]).labels) == 1


def test_categories_alone_and_flags_beside_a_number(rng):
    truth = np.arange(450) % 3
    is_usual = rng.random((450, 8)) < 0.8
    choices = np.where(is_usual, truth[:, None], rng.integers(4, size=(450, 8)))
    words = pd.DataFrame(np.array(["oak", "elm", "ash", "fir"])[choices]).add_prefix("tree")
    assert ari(truth, explore(words).labels) > 0.95
    flags = pd.get_dummies(words).assign(age=rng.integers(18, 80, 450))
    assert ari(truth, explore(flags).labels) > 0.95


def test_unrelated_categories_are_one_cluster(rng):
    table = pd.DataFrame(np.array(["oak", "elm", "ash"])[rng.integers(3, size=(450, 5))])
    with pytest.warns(ClusterWarning):
        assert not explore(table.add_prefix("tree")).labels.any()


@pytest.mark.parametrize("kind", ["coin", "rating", "noise", "rare"])
def test_an_unrelated_column_slices_nothing(shoppers, rng, kind):
    table, _ = shoppers
    other = {
        "coin": rng.choice(["heads", "tails"], 450),
        "rating": rng.integers(1, 6, 450),
        "noise": rng.normal(0, 1e6, 450),
        "rare": rng.poisson(0.2, 450),
    }[kind]
    found = explore(table.assign(other=other))
    assert ari(explore(table).labels, found.labels) == 1
    assert "without groups: other." in said(found)
    assert "without groups" not in said(explore(table.assign(other=other), [*table, "other"]))


def test_columns_that_say_the_same_count_once(shoppers):
    table, truth = shoppers
    found = explore(table.assign(months=12 * table["age"], days=365 * table["age"]))
    assert ari(truth, found.labels) > 0.99
    assert "say the same thing: age, months, days." in said(found)


@pytest.mark.parametrize("code", [9999, -99, 99])
def test_codes_for_missing_are_gaps(answers, rng, code):
    table, _ = answers
    unknown = rng.random(table.shape) < 0.05
    found = explore(table.mask(unknown, code))
    assert_array_equal(found.labels, explore(table.mask(unknown)).labels)
    assert f"In Q0, {code} is taken for a missing value." in said(found)
    masked = np.ma.array(table.mask(unknown, 1234).to_numpy(), mask=unknown)
    assert_array_equal(explore(masked).labels, found.labels)


def test_a_word_for_missing_is_no_category():
    assert typed("sex", ["male", "NA", "female", "?"] * 5).category.values == ["male", "", "female"]
    assert typed("market", ["EU", "NA", "APAC"] * 5).category.values == ["EU", "NA", "APAC"]


def test_one_wild_cell_flattens_nothing(shoppers):
    table, truth = shoppers
    table.loc[0, "spend"] = 8.7e11
    assert ari(truth[1:], explore(table[["spend", "age"]]).labels[1:]) > 0.99


@pytest.mark.parametrize("n_columns", [20, 21, 40])
def test_skewed_columns_are_transformed_however_many(rng, n_columns):
    truth = np.arange(450) % 3
    profiles = rng.normal(0, 0.6, (3, n_columns))[truth]
    values = np.exp(profiles + rng.normal(0, 0.9, (450, 1)) + rng.normal(0, 0.1, profiles.shape))
    found = explore(values)
    assert ari(truth, found.labels) > 0.9
    assert "(arcsinh): column1, column2" in said(found)


def test_a_labelled_row_of_totals(shoppers):
    table = shoppers[0].assign(name=[f"shop {i}" for i in range(450)])
    table.loc[450] = [table["spend"].sum(), table["age"].mean(), np.nan, "Total"]
    assert_array_equal(explore(table).labels, [*explore(table[:-1]).labels, -1])


def test_hemispheres_are_applied(rng):
    truth = np.arange(200) % 2
    table = {"lat": rng.normal(33, 0.01, 200), "lon": rng.normal(18, 0.01, 200)}
    assert ari(truth, explore(table | {"N/S": np.array(["N", "S"])[truth]}).labels) == 1


def test_years_as_a_header(shoppers, tmp_path):
    table, truth = shoppers
    table = table.set_axis(["2019", "2020", "2021"], axis=1).set_index("L" + table.index.map(str))
    table.to_csv(path := tmp_path / "years.csv", index_label="Country")
    found = explore(path)
    assert ari(truth, found.labels) > 0.99
    assert "2019, 2020, 2021." in said(found)


def test_a_header_above_row_numbers_and_words(tmp_path):
    pd.DataFrame({"tree": ["oak", "elm"] * 100}).to_csv(path := tmp_path / "trees.csv")
    assert ari([0, 1] * 100, explore(path).labels) == 1


def test_a_survey_with_its_questions_and_locations(answers, rng, tmp_path):
    table, truth = answers
    table = table.assign(
        LocationLatitude=rng.normal(48, 2, 450), LocationLongitude=rng.normal(9, 2, 450)
    )
    below = [[f"What of {name}?" for name in table], [json.dumps({"ImportId": n}) for n in table]]
    whole = pd.concat([pd.DataFrame(below, columns=table.columns), table.astype(object)])
    whole.to_csv(path := tmp_path / "survey.csv", index=False)
    assert ari(truth, explore(path).labels) > 0.95


def test_odd_columns_of_pandas_and_arrow(shoppers, tmp_path):
    table, truth = shoppers
    odd = table.assign(
        mixed=[1, "a", 2.5] * 150,
        band=pd.cut(table["age"], 3),
        visits=pd.arrays.SparseArray(table["visits"]),
    )
    assert ari(truth, explore(odd).labels) > 0.99
    nested = {"tags": [["a"], []] * 225, "address": [{"town": "Graz"}] * 450}
    arrow = pa.table({**table, **nested, "blob": [b"\xff\x00"] * 450})
    explore(arrow, show=["tags", "address", "blob"]).save_report(page := tmp_path / "a.html")
    assert "Graz" in page.read_text("utf-8")


@pytest.mark.extra
def test_categories_of_polars(shoppers):
    polars = pytest.importorskip("polars")
    table, truth = shoppers
    words = np.array(["oak", "elm", "ash"])[truth].tolist()
    kinds = {"plain": polars.Categorical, "listed": polars.Enum(["oak", "elm", "ash"])}
    frame = polars.DataFrame({name: table[name].to_numpy() for name in table}).with_columns(
        polars.Series(name, words, kind) for name, kind in kinds.items()
    )
    found = explore(frame)
    assert ari(truth, found.labels) > 0.99
    assert "the categories plain, listed." in said(found)


def test_a_nul_byte_and_a_huge_cell(run):
    rows = "".join(f"row {i},{i % 2 * 9}.{i}\n" for i in range(30))
    status, written, _ = run("name,x\nAnn\0,1.5\n" + rows)
    assert (status, len(written), written[1][:2]) == (0, 32, ["Ann\0", "1.5"])
    status, _, error = run(f"name,x\n{'a' * 3_000_000},1.5\n" + rows, "-o", "out.parquet")
    assert status == 0, error


def _cells(path, events, channels, markers=None, **keywords):
    flowio = pytest.importorskip("flowio")
    with path.open("wb") as file:
        flowio.create_fcs(file, events.ravel().tolist(), channels, markers, keywords)
    return explore(path)


@pytest.mark.extra
@pytest.mark.parametrize("noise", [5, 2000])
def test_cytometry_ignores_the_run_and_finds_its_cofactors(rng, tmp_path, noise):
    truth = rng.permutation(1500) % 3
    stains = np.eye(3)[truth] * rng.lognormal(3, 0.3, (1500, 3)) + rng.normal(size=(1500, 3))
    run = np.column_stack([np.arange(1500) + 5000 * (np.arange(1500) > 700), np.arange(1500) % 2])
    channels = ["FITC-A", "PE-A", "APC-A", "Time", "FSC-W"]
    markers = ["CD3", " ", "CD19", "Time (10 ms)", ""]
    found = _cells(tmp_path / "a.fcs", np.hstack([noise * stains, run]), channels, markers)
    assert ari(truth, found.labels) > 0.97
    assert "the measurements CD3, PE-A, CD19." in said(found)


@pytest.mark.extra
def test_spillover_is_undone(rng, tmp_path):
    true = rng.normal(np.array([[900.0, 100], [100, 700]])[np.arange(600) % 2], 10)
    observed = true @ [[1, 0.3], [0.1, 1]]
    found = _cells(tmp_path / "a.fcs", observed, ["A", "B"], spillover="2,A,B,1,0.3,0.1,1")
    assert_allclose(sorted(found.clusters["B_median"].to_pylist()), [100, 700], atol=3)


@pytest.mark.extra
@pytest.mark.parametrize(
    "name",
    [
        "fcs/facscalibur.fcs",
        "fcs/macsquant.fcs",
        "fcs/coulter.lmd",
        "exports/eurostat.tsv",
        "exports/world_bank.csv",
        "exports/wholesale.csv",
    ],
)
@pytest.mark.filterwarnings("ignore::modeseek.ClusterWarning")
def test_public_files(data_folder, name):
    pytest.importorskip("flowio")
    found = explore(data_folder / name)
    measurements = found.notes[[n.startswith("Clustered on") for n in found.notes].index(True)]
    measurements = measurements.split("Clustered on the categories")[0]
    assert measurements.count(",") >= 3
    assert not any(word in measurements for word in ("Time", "TIME", "Region"))
    assert np.mean(found.labels >= 0) > 0.8
