"""The page, as text. ``test_page_in_a_browser.py`` uses it as a reader does."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from samples import blobs, gps_stops, members

from modeseek import explore, save, save_map
from modeseek._cli.main import main

HOSTILE = "</script><img src=x onerror=alert(1)>"


def page_of(found, folder):
    found.save_report(folder / "report.html")
    return (folder / "report.html").read_text("utf-8")


def held(page, part="rows"):
    return json.loads(re.search(f'id="{part}">(.*?)</script>', page)[1])


def cards(page):
    """Of the level that it opens at."""
    opening = page.split("<template")[0]
    return re.findall('<section class="card".*?</section>', opening, re.DOTALL)


def items(card):
    return [html.unescape(item) for item in re.findall("<li>(.*?)</li>", card, re.DOTALL)]


def test_it_has_the_cards_and_keeps_text_as_text(tmp_path):
    table = members(400)[0].rename(columns={"spend": HOSTILE})
    table["remark"] = [f"{HOSTILE} {i}" for i in range(400)]
    page = page_of(explore(table, show="remark").rename({0: HOSTILE}), tmp_path)
    assert "<h1>3 clusters in 400 rows.</h1>" in page
    assert all(re.search(r">Trust (0\.[6-9]\d|1\.00): (solid|fair)<", own) for own in cards(page))
    assert len(cards(page)) == 3
    assert "tier gold in 100%" in page
    assert "<img src=x" not in page
    assert "<script src" not in page


def test_with_nothing_to_find_it_says_so_first(tmp_path):
    assert "<h1>No clusters were found" in page_of(explore(members(400, kinds=1)[0]), tmp_path)


def test_slices_of_noise_are_never_called_fair(tmp_path, rng):
    noise = rng.normal(size=(400, 3))
    for found in explore(noise, n_clusters=2), explore(noise).cut(2):
        page = page_of(found, tmp_path)
        assert "by chance" in re.search("<h1>.*</h1>", page)[0]
        assert all("the structure is weak" in card for card in cards(page))


def test_the_page_follows_edits_and_trusts_a_union_of_solid_clusters(tmp_path):
    found = explore(blobs(600, 3, count=5, apart=14)[0]).merge(0, 4).rename({0: "Both"})
    page = page_of(found, tmp_path)
    assert len(cards(page)) == 4
    assert re.search(r">Both<.*240 rows.*Trust 1\.00", cards(page)[0], re.DOTALL)
    rows, settings = held(page), held(page, "settings")
    labels = np.take(settings["levels"][settings["current"]]["leafLabels"], rows["leaves"])
    assert labels.tolist() == found.labels[np.subtract(rows["numbers"], 1)].tolist()


def test_typical_rows_are_central_and_varied(tmp_path, rng):
    x, truth = blobs(400, 2, count=2, apart=20)
    x[:10] = (
        x[truth == truth[0]].mean(axis=0) + 1.5 + rng.normal(0, 1e-3, (10, 2))
    )  # a dense corner
    found = explore(x)
    for cluster, card in enumerate(cards(page_of(found, tmp_path))):
        typical = x[[int(number) - 1 for number in re.findall(r"<li>row (\d+)", card)]]
        offsets = np.linalg.norm(typical - x[found.labels == cluster].mean(axis=0), axis=1)
        assert offsets[0] < 0.3
        assert offsets.max() < 1.4
        assert np.linalg.norm(typical - np.roll(typical, 1, axis=0), axis=1).min() > 0.7


def test_rows_without_weight_lie_among_their_neighbours_and_are_not_typical(tmp_path):
    table = pd.DataFrame(blobs(300, 3, count=3)[0]).add_prefix("x").assign(w=np.arange(300) % 3)
    page = page_of(explore(table, weights="w"), tmp_path)
    places, has_weight = np.transpose(held(page)["places"]), np.mod(held(page)["numbers"], 3) != 1
    assert {*map(tuple, places[~has_weight])} <= {*map(tuple, places[has_weight])}
    assert "w: 0" not in "".join(cards(page))


def test_the_defining_columns_come_first_and_nothing_is_ambiguous(tmp_path, rng):
    kinds, stem = np.arange(300) % 2, "How satisfied were you with the service of our staff in "
    table = pd.DataFrame(rng.normal(size=(300, 12))).add_prefix("x")
    table[f"{stem}May"] = 9.0 * kinds + rng.normal(size=300)
    table[f"{stem}June"] = np.where(kinds, "tea; coffee", "neither")
    found = explore(table)
    page = page_of(found, tmp_path)
    assert len(held(page)["columns"]) == 14
    card = cards(page)[found.labels[1]]
    assert f'{stem}June "tea; coffee" in 100%' in items(card)
    first = {cell.split(": ")[0] for cell in items(card)[-1].split(" · ")[1:3]}
    assert first == {f"{stem}May", f"{stem}June"}


def test_a_page_that_would_be_too_large_holds_fewer_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("modeseek._report.page._MOST_BYTES", 2_450_000)
    labels = np.r_[np.zeros(49_997, int), 1, 1, 1]
    save_map(gps_stops()[0], labels, path := tmp_path / "map.html")
    assert path.stat().st_size < 2_451_000
    leaves = held(page := path.read_text("utf-8"))["leaves"]
    assert f"The page holds {len(leaves):,} of the 50,000 rows" in page
    assert leaves.count(1) == 3


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_every_command_writes_the_page(columns, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame(blobs(200, columns, count=3)[0]).add_prefix("x")
    frame.to_csv("in.csv", index=False)
    save(explore(frame).rename({1: "Second"}), "model")
    for command in "cluster --bandwidth 2 --plot", "predict model --report":
        assert main([*command.split(), "page.html", "in.csv"]) == 0
        assert len(cards(page := (tmp_path / "page.html").read_text("utf-8"))) == 3
    assert ">Second<" in cards(page)[1]


def test_the_base_map_can_be_named(tmp_path):
    def hosts(**options):
        save_map([[60, 25], [61, 25]], [0, 1], tmp_path / "map.html", **options)
        return re.findall(r'"url":"https://([^/]*)/', (tmp_path / "map.html").read_text("utf-8"))

    assert hosts() == ["a.tile.opentopomap.org"]
    assert hosts(tiles="esri.worldstreetmap") == ["server.arcgisonline.com"]
    assert hosts(tiles="https://tiles.example/{z}/{x}/{y}.png") == ["tiles.example"]
    for wrong in "Atlantis", "javascript:alert('{x}{y}{z}')", "Thunderforest.Outdoors":
        with pytest.raises(ValueError, match="tiles must be a provider that needs no key"):
            hosts(tiles=wrong)


def test_a_notebook_shows_a_picture_and_the_clusters(tmp_path):
    import pickle

    found = explore(members(300)[0]).rename({0: HOSTILE})
    degrees = pd.DataFrame(gps_stops()[0][:300], columns=["lat", "lon"])
    for shown in found, pickle.loads(pickle.dumps(found)), explore(degrees).rename({0: HOSTILE}):
        text = shown._repr_html_()
        assert 'src="data:image/png;base64,iVBOR' in text
        assert text.count("<tr>") == 1 + min(len(shown.names), 30)
        assert HOSTILE in html.unescape(text)
        assert "<img src=x" not in text


def test_typical_rows_lead_with_the_main_intent(data_folder, tmp_path):
    table = pd.read_parquet(data_folder / "more" / "clinc150.parquet")
    found, intents = explore(table), dict(zip(table["text"], table["intent"], strict=True))
    n_misleading = 0
    for cluster, card in enumerate(cards(page_of(found, tmp_path))):
        counts = table["intent"][found.labels == cluster].value_counts()
        n_misleading += counts[intents[items(card.split("Typical:")[1])[0]]] < counts.max() / 2
    assert n_misleading <= 3
