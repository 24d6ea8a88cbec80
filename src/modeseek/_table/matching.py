"""Cluster numbers that survive a refit."""

import numpy as np
from numpy.typing import ArrayLike

from .._support import checks
from .._types import Array


def match_labels(previous: ArrayLike, labels: ArrayLike) -> Array:
    """Renumber clusters, so that those that continue earlier ones keep their numbers.

    Parameters
    ----------
    previous : array-like of shape (n_samples,)
        The earlier clusters of the same rows, as from ``old_model.predict(new_rows)``.
    labels : array-like of shape (n_samples,)

    Returns
    -------
    ndarray of shape (n_samples,)
        The clusters are paired one to one, so that as many rows as possible keep their number.
        A cluster without a partner gets a number above all of ``previous``. -1 stays.

    Examples
    --------
    >>> from modeseek import match_labels
    >>> match_labels([4, 4, 4, 0, 0, 0], [0, 0, 2, 1, 1, -1])
    array([ 4,  4,  5,  0,  0, -1])
    """
    from scipy.optimize import linear_sum_assignment

    previous = checks.labels("previous", previous)
    labels = checks.labels("labels", labels, len(previous))
    old, of_old = np.unique(previous, return_inverse=True)
    new, of_new = np.unique(labels, return_inverse=True)
    overlaps = np.zeros((len(new), len(old)))
    np.add.at(overlaps, (of_new, of_old), (labels >= 0) & (previous >= 0))
    continued, partners = linear_sum_assignment(overlaps, maximize=True)
    share_rows = overlaps[continued, partners] > 0
    numbers = np.full(len(new), -1, np.intp)
    numbers[continued[share_rows]] = old[partners[share_rows]]
    is_new = (numbers < 0) & (new >= 0)
    numbers[is_new] = previous.max(initial=-1) + 1 + np.arange(np.count_nonzero(is_new))
    return numbers[of_new]
