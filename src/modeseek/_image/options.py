"""The options of ``segment``."""

import math
from typing import NamedTuple, TypedDict, TypeVar

from numpy.typing import ArrayLike

from .._support import checks
from .._support.wording import ParameterError
from .stretch import OUTLYING_PIXELS, Stretch

RANGE_BANDWIDTH = 7.0

Value = TypeVar("Value")


class SegmentOptions(TypedDict, total=False):
    """The options that do not describe the array's layout, and so apply to files too."""

    method: str
    spatial_bandwidth: float | None
    range_bandwidth: float | None
    min_size: int | None
    merging: float | None
    spacing: ArrayLike | None
    value_range: ArrayLike | None
    srgb: bool | None
    n_components: int | None
    learning_rate: float | str | None
    smoothing: float | str | None
    max_iter: int | None
    cube_size: float | None
    n_jobs: int | None
    random_state: object


def or_default(value: Value | None, default: Value) -> Value:
    return default if value is None else value


class JointOptions(NamedTuple):
    """The validated options of ``method="joint"``."""

    radius: float | None
    bandwidth: float
    strength: float
    min_size: int | None

    @classmethod
    def checked(
        cls,
        spatial_bandwidth: float | None,
        range_bandwidth: float | None,
        merging: float | None = None,
        min_size: int | None = None,
    ) -> "JointOptions":
        """From the public parameters, where None is the default."""
        bandwidth = checks.positive("range_bandwidth", or_default(range_bandwidth, RANGE_BANDWIDTH))
        if not 1e-6 <= bandwidth <= 1e6:
            raise ParameterError(
                "range_bandwidth", f"must lie between 1e-6 and 1e6; got {bandwidth!r}"
            )
        radius = spatial_bandwidth
        return cls(
            None if radius is None else checks.positive("spatial_bandwidth", radius),
            bandwidth,
            checks.positive("merging", or_default(merging, 1), or_zero=True),
            None if min_size is None else checks.whole("min_size", min_size, 0),
        )

    def least_size(self, n_pixels: int, stretch: Stretch) -> int:
        """The minimum region size. By default hot pixels and glints never form a region."""
        if self.min_size is not None:
            return self.min_size
        return max(math.ceil(n_pixels / 5000), OUTLYING_PIXELS * stretch.has_outliers)
