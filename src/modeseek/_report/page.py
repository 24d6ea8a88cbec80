"""The report: one HTML page, with a picture of the rows and a card for each cluster."""

from importlib import resources
from typing import NamedTuple

import jinja2
import numpy as np
from bokeh.embed import components
from bokeh.resources import Resources
from matplotlib.colors import to_hex

from ..plot._axes import colours


class Card(NamedTuple):
    cluster: int
    size: float
    share: float
    traits: list[str]
    recovery: float
    typical: list[str]

    @property
    def colour(self) -> str:
        return to_hex(colours(np.array([self.cluster]))[0])

    @property
    def verdict(self) -> str:
        """By Hennig's rules of thumb."""
        return "solid" if self.recovery >= 0.85 else "fair" if self.recovery >= 0.6 else "shaky"


def page(figure: object, **values: object) -> str:
    """``values`` are those that the template names."""
    script, picture = components(figure)
    bokeh = Resources("inline", components=["bokeh"]).render_js()
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    return jinja2.Template(template, autoescape=True).render(
        values, bokeh=bokeh, script=script, picture=picture
    )
