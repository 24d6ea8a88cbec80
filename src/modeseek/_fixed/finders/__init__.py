"""The mode-finding algorithms. Importing one registers its assigner, for loading saved models."""

from ..._types import Array
from ..mode_finder import ModeFinder
from ..settings import Settings
from .blurring import BlurringMeanShift
from .grid import GridMeanShift as GridMeanShift
from .random_features import RandomFeatureFinder as RandomFeatureFinder
from .standard import StandardMeanShift


def mean_shift_finder(bandwidth: float | Array, settings: Settings) -> ModeFinder:
    """The finder that the options of ``MeanShift`` select."""
    return (BlurringMeanShift if settings.blurring else StandardMeanShift)(bandwidth, settings)
