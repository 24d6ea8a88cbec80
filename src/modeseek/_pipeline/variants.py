"""The model that a set of options calls for."""

from .._types import Array
from .ascent import Ascent
from .blurring import Blurring
from .model import Model
from .settings import Settings
from .space import Space


def mean_shift_model(
    rows: Array, weights: Array | None, bandwidth: float | Array, settings: Settings
) -> Model:
    # On a flat map of a region the lattice needs two columns, not three. The flat window's edge
    # is too sharp for any distortion.
    distortion = 0.0 if settings.flat else settings.accuracy / 50
    space = Space.around(rows, weights, bandwidth, settings.metric, settings.kernel, distortion)
    return (Blurring if settings.blurring else Ascent)(space, settings)
