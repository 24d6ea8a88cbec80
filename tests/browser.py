"""A page in Chromium, as a desktop with a mouse or as a phone with a finger."""

import json
import os
import shutil
import time
from contextlib import contextmanager

import pytest

DESKTOP, PHONE = (1280, 800), (390, 844)
_PART = "const part = (name) => Bokeh.documents[0].get_model_by_name(name);"
_PLACE_OF_DOT = """
const view = Bokeh.index.get_one(part("figure")), box = view.el.getBoundingClientRect();
return [box.left + view.frame.x_scale.compute(arguments[0]),
        box.top + view.frame.y_scale.compute(arguments[1])];
"""
_AFTER_PAINTING = """
const done = arguments[0], view = Bokeh.index.get_one(Bokeh.documents[0].roots()[0]);
let calm = 0;
(function check() {
  calm = view._needs_paint || view._needs_layout ? 0 : calm + 1;
  calm > 3 ? done() : requestAnimationFrame(check);
})();
"""


class Browser:
    def __init__(self, driver, size):
        self.driver, self.is_phone, self._requests = driver, size == PHONE, []
        self.resize(*size)
        driver.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": self.is_phone})

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1 + self.is_phone}
        self.driver.execute_cdp_cmd(
            "Emulation.setDeviceMetricsOverride", metrics | {"mobile": self.is_phone}
        )

    def open(self, path):
        self.driver.get("about:blank")
        self.errors(), self.requests()
        self._requests.clear()
        self.driver.get(path.as_uri())
        self.until(lambda: self.run("return 'ready' in document.body.dataset"))
        self.settle()
        return self

    def until(self, holds):
        deadline = time.monotonic() + 30
        while not (found := holds()):
            assert time.monotonic() < deadline, self.errors()
            time.sleep(0.05)
        return found

    def run(self, script, *arguments):
        return self.driver.execute_script(_PART + script, *arguments)

    def settle(self):
        self.driver.execute_async_script(_AFTER_PAINTING)

    def drawn(self, source, column):
        return self.run(f"return [...part('{source}').data['{column}']]")

    def ranges(self):
        return self.run(
            "return [part('figure').x_range, part('figure').y_range].map((r) => [r.start, r.end])"
        )

    def texts(self, selector):
        """Of the elements that are not hidden."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((own) => own.checkVisibility()).map((own) => own.innerText)",
            selector,
        )

    def box(self, selector):
        return self.run(
            "return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector
        )

    def is_in_sight(self, selector):
        """Whether its top is in the window, with nothing over it."""
        box = self.box(selector)
        return self.run(
            "return document.querySelector(arguments[0])"
            ".contains(document.elementFromPoint(arguments[1], arguments[2]))",
            *(selector, box["x"] + box["width"] / 2, box["y"] + 8),
        )

    def _touch(self, kind, *points):
        places = [{"x": x, "y": y} for x, y in points]
        self.driver.execute_cdp_cmd(
            "Input.dispatchTouchEvent", {"type": kind, "touchPoints": places}
        )

    def _mouse(self, kind, x, y, **others):
        self.driver.execute_cdp_cmd(
            "Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y} | others
        )

    def hover(self, x, y):
        self._mouse("mouseMoved", x, y)
        self.settle()

    def press_at(self, x, y):
        if self.is_phone:
            self._touch("touchStart", (x, y))
            self._touch("touchEnd")
        else:
            for kind in "mousePressed", "mouseReleased":
                self._mouse(kind, x, y, button="left", clickCount=1)
        self.settle()

    def press(self, selector):
        if not self.is_in_sight(selector):
            self.run(
                "document.querySelector(arguments[0]).scrollIntoView({block: 'end'})", selector
            )
            self.settle()
        box = self.box(selector)
        self.press_at(box["x"] + box["width"] / 2, box["y"] + min(box["height"] / 2, 12))

    def swipe(self, *fingers):
        """Each finger is where it starts and where it ends."""
        for step in range(11):
            points = [
                [a + (b - a) * step / 10 for a, b in zip(*own, strict=True)] for own in fingers
            ]
            self._touch("touchMove" if step else "touchStart", *points)
        self._touch("touchEnd")
        self.settle()

    def place_of(self, x, y):
        return self.run(_PLACE_OF_DOT, x, y)

    def search(self, text):
        box = self.driver.find_element("id", "search")
        box.send_keys("\ue009a\ue000\ue003", text)  # Select all, delete, and type.
        self.settle()

    def errors(self):
        return [
            line["message"] for line in self.driver.get_log("browser") if line["level"] == "SEVERE"
        ]

    def requests(self):
        """The addresses on any server that were asked for."""
        for line in self.driver.get_log("performance"):
            event = json.loads(line["message"])["message"]
            if event["method"] == "Network.requestWillBeSent":
                self._requests.append(event["params"]["request"]["url"])
        return [url for url in self._requests if url.startswith("http")]


@contextmanager
def chromium(size):
    webdriver = pytest.importorskip("selenium.webdriver")
    if not (program := shutil.which("chromedriver")):
        pytest.skip("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    flags = ["headless", "disable-dev-shm-usage", "disable-background-networking", "disable-gpu"]
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in flags + ["no-sandbox"] * is_root:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(program)) as driver:
        yield Browser(driver, size)
