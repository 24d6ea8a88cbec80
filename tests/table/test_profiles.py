"""What the summary and ``--centers`` say of each cluster."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics.pairwise import haversine_distances


@pytest.mark.parametrize("verb", [["cluster", "--bandwidth", "2"], ["cluster", "--adaptive"]])
def test_share_spread_and_exemplar(run, rng, verb):
    frame = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"]).assign(w=1.0)
    frame.loc[120:, "x"] += 30
    frame.loc[::7, "w"], frame.loc[3, "y"] = 2.5, np.nan
    flags = "--weights", "w", "--missing", "skip", "--centers", "c.csv", "-o", "o.csv"
    assert run(frame.to_csv(index=False), *flags, verb=verb)[0] == 0
    centers, rows = pd.read_csv("c.csv"), pd.read_csv("o.csv")
    assert list(centers)[:4] == ["cluster", "x", "y", "size"]
    assert list(centers)[5:] == ["share", "spread", "exemplar_row"]
    assert len(centers) == 2
    for center in centers.itertuples():
        own = rows[rows.cluster == center.cluster]
        distances = np.hypot(own.x - center.x, own.y - center.y)
        assert center.share == pytest.approx(own.w.sum() / rows.dropna().w.sum())
        assert center.spread == pytest.approx(np.average(distances**2, weights=own.w) ** 0.5)
        assert distances[center.exemplar_row - 1] <= distances.quantile(
            0.3 * ("--adaptive" in verb)
        )


def test_the_radius_of_a_stop_is_in_metres(run, rng):
    fixes = pd.DataFrame(rng.normal([60, 10], 1e-4, (50, 2)), columns=["lat", "lon"])
    flags = "--metric", "haversine", "--bandwidth", "50", "--centers", "c.csv"
    summary = run(fixes.to_csv(index=False), *flags)[2]
    center = pd.read_csv("c.csv")
    angles = haversine_distances(np.radians(fixes), np.radians(center[["lat", "lon"]]))
    assert center.radius_m[0] == pytest.approx(6_371_009 * angles.max())
    assert f"radius {center.radius_m[0]:.1f} m" in summary


def test_the_summary_says_what_sets_clusters_apart(run):
    table = "kind,same,mass\n" + "small,1,100\nsmall,2,101\n" * 3 + "large,1,900\nlarge,2,901\n" * 2
    lines = run(table)[2].splitlines()
    assert lines[-4].startswith("Cluster 0: size 6 (60.0%)")
    assert lines[-3] == "  kind small in 100%; mass 100 (below the rest's 900)"
    assert lines[-1] == "  kind large in 100%; mass 900 (above the rest's 100)"


def test_penguins(run, data_folder):
    name = str(data_folder / "more" / "penguins.csv")
    summary = run(None, "--missing", "skip", name=name, verb=["cluster"])[2]
    assert "being a year: year." in summary
    assert "species Gentoo in" in summary
    flags = "--columns", "bill_length_mm,sex", "--missing", "skip"
    assert "'sex' holds text such as 'male'" in run(None, *flags, name=name)[2]
