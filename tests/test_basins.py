"""The map of the basins."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from modeseek import MeanShift
from modeseek._pipeline.climb import Climber


@pytest.mark.parametrize("columns", [2, 3])
def test_refining_settles_more_of_the_border_and_rightly(columns, rng):
    # Each half mirrors the other, so the border is the plane x + y = 0.
    half = rng.normal(1.5, 1, (5000, columns))
    half[:, 2:] = 0
    mirrored = np.c_[-half[:, 1::-1], half[:, 2:]]
    estimator = MeanShift(1.0).fit(np.r_[half, mirrored])
    model, rows = estimator._model, rng.uniform(-3, 3, (20_000, columns))
    points = model.space.enter(rows)
    unknown = model._basins.find(points) < 0

    climber = Climber(model.field, model.settings, model._modes)
    model._basins.refine(points[unknown], np.full(unknown.sum(), 1000.0), climber)

    modes = model._basins.find(points)
    assert (modes < 0).sum() < 0.5 * unknown.sum()
    centres = model.space.leave(model._modes.found.positions[modes[modes >= 0]])
    assert_array_equal(centres[:, 0] > 0, rows[modes >= 0, :2].sum(axis=1) > 0)
