"""The options of ``method="joint"``, checked."""

import math
from typing import Any, NamedTuple

from .._support import checks
from .stretch import OUTLYING_PIXELS, Stretch

RANGE_BANDWIDTH = 7.0


class JointOptions(NamedTuple):
    radius: float | None
    bandwidth: float
    strength: float
    min_size: int | None

    @classmethod
    def checked(cls, **given: Any) -> "JointOptions":
        """From public parameters, where None is the default; other keys are ignored."""
        given = {name: value for name, value in given.items() if value is not None}
        bandwidth = checks.positive(
            "range_bandwidth", given.get("range_bandwidth", RANGE_BANDWIDTH)
        )
        if not 1e-6 <= bandwidth <= 1e6:
            raise ValueError(f"range_bandwidth must lie between 1e-6 and 1e6; got {bandwidth!r}")
        radius, least = given.get("spatial_bandwidth"), given.get("min_size")
        return cls(
            None if radius is None else checks.positive("spatial_bandwidth", radius),
            bandwidth,
            checks.positive("merging", given.get("merging", 1), or_zero=True),
            None if least is None else checks.whole("min_size", least, 0),
        )

    def least_size(self, n_pixels: int, stretch: Stretch) -> int:
        """By default a hot pixel or a glint is no region, however small the image."""
        if self.min_size is not None:
            return self.min_size
        return max(math.ceil(n_pixels / 5000), OUTLYING_PIXELS * stretch.has_outliers)
