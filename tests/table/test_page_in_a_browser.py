"""The page as a reader uses it, on a desktop and on a phone."""

import base64
import io
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pandas as pd
import pytest
from browser import DESKTOP, PHONE, chromium
from numpy.testing import assert_allclose
from PIL import Image
from samples import gps_stops, members, topics

from modeseek import explore
from modeseek._cli.main import main

pytestmark = [pytest.mark.extra, pytest.mark.xdist_group("browser")]
HOSTILE = "</script><img src=x onerror=alert(1)>"
FADED = 0xD9DEE599
RADIUS = 6_378_137


@pytest.fixture(scope="module", params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def session(request):
    with chromium(request.param) as browser:
        yield browser, request.param


@pytest.fixture
def browser(session):
    browser, size = session
    browser.resize(*size)
    yield browser
    assert browser.errors() == []
    assert [url for url in browser.requests() if "//127.0.0.1:" not in url] == []
    assert browser.run("return document.documentElement.scrollWidth") <= size[0]


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    table, truth = members(400)
    table["left"] = np.where((truth == 0) & (np.arange(400) % 2 == 0), "yes", "no")
    table["remark"] = [f"{HOSTILE} {i}" for i in range(400)]
    table.loc[7, ["spend", "classes", "hours"]] = np.nan
    found, path = explore(table, outcome="left", show="remark"), tmp_path_factory.mktemp("club")
    found.save_report(path / "page.html")
    return table, found, path / "page.html"


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    vectors, truth = topics([15] * 70, 96)
    texts = [f"please help with subject{topic}x number {i}" for i, topic in enumerate(truth)]
    texts[truth.tolist().index(50)] = "I have lost my Café card"
    found = explore({"text": texts, "vector": list(vectors)})
    found.save_report(path := tmp_path_factory.mktemp("requests") / "page.html")
    return found, truth, path


def write_map(folder, degrees, *flags):
    pd.DataFrame(degrees, columns=["lat", "lon"]).to_csv(source := folder / "in.csv", index=False)
    arguments = [source, "-o", folder / "out.csv", "--plot", folder / "map.html", *flags]
    assert main(["cluster", *map(str, arguments)]) == 0
    return folder / "map.html"


def lit_dots(browser):
    x, y, colours = (np.array(browser.drawn("dots", own)) for own in ("x", "y", "colour"))
    return np.column_stack([x, y])[colours != FADED]


def in_view(browser, places):
    low, high = np.transpose(browser.ranges())
    return ((low <= places) & (places <= high)).all(axis=1)


def metres_in_a_pixel(browser):
    pixels = browser.run("return [part('figure').inner_width, part('figure').inner_height]")
    return np.ptp(browser.ranges(), axis=1) / pixels


def test_the_levels_can_be_switched(browser, club):
    _, found, page = club
    counts = list(map(int, browser.open(page).texts("#levels button")))
    assert counts == found.model.levels_.tolist()
    for place in len(counts) - 1, counts.index(3):
        browser.press(f"#levels button:nth-of-type({place + 1})")
        level = found.cut(counts[place])
        assert browser.texts(".card .name") == level.names
        assert len(browser.texts("#chart tbody tr")) == counts[place]
        sizes = np.unique(browser.drawn("dots", "colour"), return_counts=True)[1]
        assert sorted(sizes) == sorted(level.clusters["size"].to_pylist())


def test_a_card_highlights_its_dots_zooms_to_them_and_lists_its_rows(browser, club):
    _, found, page = club
    before, rows = np.ptp(browser.open(page).ranges()[0]), np.flatnonzero(found.labels == 1) + 1
    browser.press('.card[data-cluster="1"] h3 button')
    assert len(dots := lit_dots(browser)) == len(rows)
    assert in_view(browser, dots).all()
    assert np.ptp(browser.ranges()[0]) < 0.7 * before
    assert browser.is_in_sight("#frame")
    browser.press(".listing button")
    listed = browser.texts(".listing li")
    assert [int(line.split()[1]) for line in listed] == rows[:40].tolist()
    assert HOSTILE in listed[0]


def test_a_dot_shows_its_row_and_leads_to_its_card(browser, club):
    table, found, page = club
    browser.open(page).press_at(*browser.place_of(*lit_dots(browser)[5]))
    title, row, *cells = browser.texts("#tip")[0].splitlines()
    row = int(row.split()[1]) - 1
    assert title == f"Cluster {found.labels[row]}: {found.names[found.labels[row]]}"
    assert f"remark: {table['remark'][row]}" in cells
    assert browser.texts(".chosen .name") == [found.names[found.labels[row]]]
    assert browser.is_in_sight(".chosen")
    assert browser.texts(".listing li")[0].startswith(f"row {row + 1} ")


def test_a_search_finds_names_traits_and_texts(browser, requests, club):
    found, truth, page = requests
    browser.open(page)
    for words, topic in ("SUBJECT61X", 61), ("cafe lost", 50):
        browser.search(words)
        cluster = found.labels[truth == topic][0]
        assert browser.texts(".card .name") == [found.names[cluster]]
        assert len(lit_dots(browser)) == np.sum(found.labels == cluster)
    browser.press(".card h3 button")
    assert ["Café" in line for line in browser.texts(".listing li")] == [True]
    browser.search("no such thing")
    assert browser.texts("#matches")[0].startswith("0 of")
    browser.open(club[2]).search("gold 100%")
    assert ["tier gold in 100%" in traits for traits in browser.texts(".traits")] == [True]


def test_more_names_appear_on_zooming_in(browser, requests):
    found, _, page = requests

    def names():
        return {text.replace("\n", " ") for text in browser.drawn("names", "text")}

    browser.open(page)
    at_first = names()
    assert 3 < len(at_first) < len(found.names)
    assert at_first <= {f"{cluster} · {name}" for cluster, name in enumerate(found.names)}
    browser.press("#zoom-in")
    assert names() - at_first


def test_one_chart_compares_all_clusters(browser, club):
    table, found, page = club
    titles = browser.open(page).texts("#chart thead th")
    assert {"left: yes", "spend", "classes"} <= set(titles)
    kept = table[found.labels >= 0].groupby(found.labels[found.labels >= 0])
    rates = kept["left"].agg(lambda own: (own == "yes").mean())

    def column(title):
        return browser.texts(f"#chart td:nth-child({titles.index(title) + 1})")

    assert column("left: yes") == [f"{rate:.1%}" for rate in rates]
    assert_allclose(list(map(float, column("classes"))), kept["classes"].median())
    browser.press(f"#chart thead th:nth-child({titles.index('left: yes') + 1}) button")
    assert column("left: yes")[0] == f"{rates.max():.1%}"
    browser.press("#chart tbody th")
    assert browser.texts(".chosen .name") == [found.names[rates.argmax()]]


def test_warnings_and_weak_structure_come_first(browser, club, tmp_path, rng):
    assert "Skipped 1 row" in browser.open(club[2]).texts("#cautions")[0]
    assert browser.is_in_sight("#cautions")
    assert browser.box("#cautions")["bottom"] < browser.box("#picture")["top"]
    explore(rng.normal(size=(300, 3)), n_clusters=2).save_report(tmp_path / "noise.html")
    assert "by chance" in browser.open(tmp_path / "noise.html").texts("h1")[0]


def test_a_finger_scrolls_the_page_and_two_zoom(browser, club):
    if not browser.is_phone:
        browser.open(club[2]).hover(*browser.place_of(*lit_dots(browser)[0]))
        assert browser.texts("#tip")[0].startswith("Cluster ")
        return
    box, before = browser.open(club[2]).box("#picture"), browser.ranges()
    y = box["y"] + box["height"] / 2
    browser.swipe([(170, y), (80, y)], [(220, y), (310, y)])
    assert np.ptp(browser.ranges()[0]) < 0.9 * np.ptp(before[0])
    browser.swipe([(200, y + 100), (200, y - 100)])
    assert browser.until(lambda: browser.run("return scrollY") > 100)


def test_it_prints_whole(browser, requests):
    pdfium, (found, _, page) = pytest.importorskip("pypdfium2"), requests
    a4 = {"paperWidth": 8.27, "paperHeight": 11.69}
    printed = browser.open(page).driver.execute_cdp_cmd("Page.printToPDF", a4)["data"]
    sheets = pdfium.PdfDocument(base64.b64decode(printed))
    # Above the cards, all that has colour is the picture's dots. They keep their proportions.
    upper = np.asarray(sheets[0].render(scale=2).to_pil().convert("RGB"))[:950]
    y, x = np.nonzero(np.ptp(upper, axis=2) > 60)
    width, height = np.ptp(lit_dots(browser), axis=0)
    assert_allclose(np.ptp(x) / np.ptp(y), width / height, rtol=0.05)
    texts = [sheet.get_textpage().get_text_range() for sheet in sheets]
    # Each card's head and foot are on one sheet.
    assert [text.count("%) · Trust") for text in texts] == [t.count("Typical:") for t in texts]
    assert sum(text.count("Typical:") for text in texts) == len(found.names)


def test_a_map_says_where_it_is_and_keeps_its_proportions(browser, tmp_path):
    degrees = np.r_[gps_stops()[0][:1500], np.tile([[52.0, 13.0]], (20, 1))]
    browser.open(write_map(tmp_path, degrees, "--bandwidth", 300))
    assert browser.run("return visualViewport.scale") == 1
    ticks = browser.run("return [...part('figure').left[0].major_label_overrides]")
    assert len(ticks) >= 2
    for y, text in ticks:
        assert_allclose(np.degrees(np.arctan(np.sinh(y / RADIUS))), float(text.removesuffix("°N")))
    across = np.ptp(browser.ranges()[0]) * np.cos(np.radians(60.04))
    assert_allclose(browser.run("return part('metres').end"), across, rtol=0.01)
    assert np.sum(~in_view(browser, lit_dots(browser))) == 20
    browser.press("#show-all")
    assert in_view(browser, lit_dots(browser)).all()

    browser.press_at(*browser.place_of(*lit_dots(browser)[lit_dots(browser)[:, 1].argmin()]))
    assert "lat: 52" in browser.texts("#tip")[0]
    assert browser.texts(".chosen .name") == ["52.00°N 13.00°E"]
    for button in None, "#main-view":
        browser.press(button) if button else browser.resize(370, 1100)
        browser.until(lambda: browser.run("return part('figure').inner_width") < 370)
        browser.settle()
        assert_allclose(*metres_in_a_pixel(browser), rtol=0.01)


def test_a_cluster_across_the_date_line_is_whole_and_in_its_outline(browser, tmp_path, rng):
    shapely = pytest.importorskip("shapely")
    fiji = rng.normal((-18, 179.5), 1.5, (300, 2))
    world = np.column_stack([np.full(72, 50), np.arange(-178, 180, 5)])  # It leaves no gap to cut.
    degrees = np.r_[fiji, world]
    degrees[:, 1] = (degrees[:, 1] + 180) % 360 - 180
    flags = "--bandwidth", 200_000, "--outlines", tmp_path / "o.gpkg"
    browser.open(write_map(tmp_path, degrees, *flags)).press(".card h3 button")
    dots = lit_dots(browser)
    assert len(dots) > 290
    assert_allclose(np.degrees(dots[:, 0].mean() / RADIUS), 179.5, atol=0.3)
    outline = shapely.Polygon(np.column_stack([browser.drawn("outlines", c)[0] for c in "xy"]))
    assert shapely.contains_xy(outline.buffer(1), *dots.T).all()


def test_a_plan_without_a_place_on_earth_has_true_proportions(browser, tmp_path, rng):
    geopandas = pytest.importorskip("geopandas")
    x, y = rng.normal(size=(2, 200)) + np.arange(200) % 2 * np.array([[80], [0]])
    explore(geopandas.GeoDataFrame(geometry=geopandas.points_from_xy(x, y))).save_report(
        tmp_path / "plan.html"
    )
    assert_allclose(*metres_in_a_pixel(browser.open(tmp_path / "plan.html")), rtol=0.01)


@pytest.fixture
def tile_server():
    """The address of a stand-in for the tile provider, and the paths asked of it."""
    asked, tile = [], io.BytesIO()
    Image.new("RGB", (256, 256), "#00ff00").save(tile, "png")

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.end_headers()
            self.wfile.write(tile.getvalue())

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()  # Also after a skip: on a closed socket the thread would spin.


@pytest.mark.parametrize("is_named", [True, False])
def test_map_tiles_wait_for_a_click_and_reach_a_street(is_named, browser, tmp_path, tile_server):
    stand_in, asked = tile_server
    flags = ["--tiles", stand_in + "/{z}/{x}/{y}.png"] * is_named
    page = write_map(tmp_path, gps_stops()[0][:500], "--bandwidth", 50, *flags)
    text = page.read_text("utf-8").replace("https://a.tile.opentopomap.org", stand_in)
    assert text.count(stand_in) == 1
    page.write_text(text, "utf-8")

    def is_green():
        shot = io.BytesIO(browser.driver.get_screenshot_as_png())
        red, green, _ = np.asarray(Image.open(shot).convert("RGB")).T
        return np.mean((green > 240) & (red < 100)) > 0.15

    browser.open(page).press(".card h3 button")
    assert asked == browser.requests() == []
    browser.press("#tiles")
    browser.until(is_green)
    finest = max(int(path.split("/")[1]) for path in asked)
    assert finest > 15 if is_named else finest == 13
    assert in_view(browser, lit_dots(browser)).all()
    assert np.ptp(browser.ranges()[0]) < 2000
    browser.press("#tiles")
    browser.until(lambda: not is_green())
    time.sleep(1)  # Bokeh fetches the neighbouring tiles late, and the server is about to stop.
