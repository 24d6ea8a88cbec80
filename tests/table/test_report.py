"""The report, as text and in a browser."""

import re
import shutil
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest
from samples import gps_stops, members

from modeseek import explore
from modeseek._cli.main import main

HOSTILE = "</script><img src=x onerror=alert(1)>"
# Where the first drawn row is, from the middle of the figure.
FIRST_ROW = """
const figure = Bokeh.documents[0].get_model_by_name("rows"), view = Bokeh.index.get_one(figure);
const data = figure.renderers[0].data_source.data, box = view.el.getBoundingClientRect();
return [view.el, view.frame.x_scale.compute(data.x[0]) - box.width / 2,
        view.frame.y_scale.compute(data.y[0]) - box.height / 2];
"""
TILE_SWITCH = """
const legend = Bokeh.documents[0]?.get_model_by_name("tiles");
const view = legend && Bokeh.index.find_one(legend);
return view?.el.offsetWidth && [view.el, 0, 0];
"""
TOOLTIPS = """
const within = (root) => [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? within(element.shadowRoot) : [element]);
return within(document).filter((e) => e.style.whiteSpace == "pre-wrap").map((e) => e.textContent);
"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    table = members(400)[0]
    table["remark"] = [f"{HOSTILE} {i}" for i in range(400)]
    path = tmp_path_factory.mktemp("report") / "report.html"
    explore(table.rename(columns={"spend": HOSTILE}), show="remark").save_report(path)
    return path


def test_it_has_the_cards_and_keeps_text_as_text(report):
    page = report.read_text("utf-8")
    assert "<h1>3 clusters in 400 rows.</h1>" in page
    assert len(re.findall(r">Trust (0\.[6-9]\d|1\.00): (solid|fair)<", page)) == 3
    assert "tier gold in 100%" in page
    assert "<img src=x" not in page
    assert "<script src" not in page


def test_with_nothing_to_find_it_says_so_first(tmp_path):
    explore(members(400, kinds=1)[0]).save_report(tmp_path / "report.html")
    assert "<h1>No clusters were found" in (tmp_path / "report.html").read_text("utf-8")


@contextmanager
def opened(page, width=1300):
    """The browser, and a wait on it."""
    webdriver = pytest.importorskip("selenium.webdriver")
    from selenium.webdriver.support.wait import WebDriverWait

    if not (driver := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    for argument in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        f"--window-size={width},900",
    ):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.get(page.as_uri())
        wait = WebDriverWait(browser, 60)
        wait.until(lambda b: b.execute_script("return Bokeh.documents[0]?.is_idle"))
        yield browser, wait


def pointer_at(browser, element, x, y):
    from selenium.webdriver import ActionChains

    return ActionChains(browser).move_to_element_with_offset(element, x, y)


@pytest.mark.extra
@pytest.mark.parametrize("width", [1300, 500])
def test_in_a_browser(report, width):
    with opened(report, width) as (browser, wait):
        pointer_at(browser, *browser.execute_script(FIRST_ROW)).perform()
        assert HOSTILE in wait.until(lambda b: b.execute_script(TOOLTIPS))[0]
        assert browser.execute_script("return document.body.scrollWidth <= innerWidth")
        assert [line for line in browser.get_log("browser") if line["level"] == "SEVERE"] == []


@pytest.fixture
def tile_server():
    """The address of a stand-in for the tile provider, and the paths asked of it."""
    asked = []

    class Tiles(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Tiles) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()  # Also after a skip: on a closed socket the thread would spin.


@pytest.mark.extra
@pytest.mark.parametrize("command", ["explore --report", "cluster --metric haversine --plot"])
def test_map_tiles_wait_for_a_click(command, tmp_path, tile_server):
    (stand_in, asked), page = tile_server, tmp_path / "map.html"
    pd.DataFrame(gps_stops()[0][:500], columns=["lat", "lon"]).to_csv(
        tmp_path / "in.csv", index=False
    )
    assert main([*command.split(), str(page), str(tmp_path / "in.csv")]) == 0
    real, text = "https://a.tile.opentopomap.org", page.read_text("utf-8")
    assert real in text
    page.write_text(text.replace(real, stand_in), "utf-8")
    with opened(page) as (browser, wait):
        switch = wait.until(lambda b: b.execute_script(TILE_SWITCH))
        pointer_at(browser, *switch).pause(1).perform()
        assert asked == []
        pointer_at(browser, *switch).click().perform()
        wait.until(lambda _: asked)
