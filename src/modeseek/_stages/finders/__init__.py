"""The ways of finding modes, one to a file. Importing one lets its saved models be loaded."""

from ..._types import Array
from ..mode_finder import ModeFinder
from ..settings import Settings
from .blurring import BlurringMeanShift
from .grid import GridMeanShift as GridMeanShift
from .random_features import RandomFeatureFinder as RandomFeatureFinder
from .standard import StandardMeanShift


def mean_shift_finder(bandwidth: float | Array, settings: Settings) -> ModeFinder:
    """The one that the options of ``MeanShift`` call for."""
    return (BlurringMeanShift if settings.blurring else StandardMeanShift)(bandwidth, settings)
