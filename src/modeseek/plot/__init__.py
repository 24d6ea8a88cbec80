"""Matplotlib helpers. Each draws on the Axes it is given, or on the current one, and returns it."""

from ._density import density
from ._hierarchy import hierarchy
from ._images import regions
from ._tables import clusters, sweep

__all__ = ["clusters", "density", "hierarchy", "regions", "sweep"]
