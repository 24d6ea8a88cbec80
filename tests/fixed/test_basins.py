"""The map of the basins."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from modeseek import MeanShift
from modeseek._fixed.climbing.climber import Climber


@pytest.mark.extra
@pytest.mark.parametrize("columns", [2, 3])
def test_refining_settles_more_of_the_border_and_rightly(columns, rng):
    pytest.importorskip("dask")
    from modeseek._dask.finer_map import with_finer_level

    # Each half mirrors the other, so the border is the plane x + y = 0.
    half = rng.normal(1.5, 1, (5000, columns))
    half[:, 2:] = 0
    mirrored = np.c_[-half[:, 1::-1], half[:, 2:]]
    estimator = MeanShift(1.0).fit(np.r_[half, mirrored])
    model, rows = estimator._fitted, rng.uniform(-3, 3, (20_000, columns))
    points, assigner = model.transform.transform(rows), model.modes.assigner
    unknown = assigner.basins.look_up(points) < 0

    climber = Climber(assigner.operator, model.settings, assigner.found)
    counts = np.full(unknown.sum(), 1000.0)
    modes = with_finer_level(assigner.basins, points[unknown], counts, climber).look_up(points)

    assert (modes < 0).sum() < 0.5 * unknown.sum()
    centres = model.transform.inverse_transform(climber.modes.positions[modes[modes >= 0]])
    assert_array_equal(centres[:, 0] > 0, rows[modes >= 0, :2].sum(axis=1) > 0)
