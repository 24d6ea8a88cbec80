"""MeanShift++: blurring, with a window of adjacent cells in a grid."""

from dataclasses import replace

import numpy as np

from ..._core.dataset import Dataset
from ..._core.transform import Transform
from ..._kernels import ADJACENT_CELLS
from ..._metrics import EUCLIDEAN
from ..._types import Array
from ...engines._grid import Grid
from ..settings import Settings
from .blurring import BlurringMeanShift


class GridMeanShift(BlurringMeanShift):
    def __init__(self, cell_side: float | Array, settings: Settings) -> None:
        super().__init__(cell_side, replace(settings, kernel=ADJACENT_CELLS, algorithm=Grid()))

    def make_transform(self, data: Dataset) -> Transform:
        """The method puts a corner of the grid at the origin, so the rows are not shifted."""
        columns = data.rows.shape[1]
        return Transform(EUCLIDEAN, np.zeros(columns), np.full(columns, self.bandwidth), None)
