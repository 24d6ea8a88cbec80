"""Settings and scores from Tables 1 and 4 to 6 of *Random Feature Mean-Shift*."""

from typing import NamedTuple

import numpy as np


class Entry(NamedTuple):
    bandwidth: float
    learning_rate: float
    n_components: int
    grid: float  # MS++'s bandwidth
    rfms: float  # the rest are NMI
    ms: float
    mspp: float

    def rfms_settings(self):
        return {
            "bandwidth": self.bandwidth,
            "learning_rate": self.learning_rate,
            "n_components": self.n_components,
            "smoothing": 5e-4,
            "max_iter": 100,
        }


PAPER = {
    "a1": Entry(0.1, 1e-3, 300, 0.15, 0.94, 0.96, 0.89),
    "a2": Entry(0.1, 1e-3, 300, 0.15, 0.96, 0.99, 0.87),
    "a3": Entry(0.1, 1e-3, 300, 0.15, 0.96, 1.00, 0.84),
    "unbalance": Entry(0.5, 1e-3, 300, 0.3, 0.98, 1.00, 0.99),
    "s1": Entry(0.2, 3e-3, 300, 0.15, 0.98, 0.99, 0.95),
    "s2": Entry(0.2, 3e-3, 300, 0.15, 0.93, 0.95, 0.84),
    "s3": Entry(0.2, 3e-3, 300, 0.15, 0.75, 0.79, 0.74),
    "s4": Entry(0.2, 3e-3, 300, 0.15, 0.67, 0.72, 0.69),
    "wallrobot": Entry(0.2, 1e-2, 500, 0.2, 0.314, 0.338, 0.335),
    "userknowledge": Entry(0.5, 3e-2, 2000, 0.5, 0.336, 0.343, 0.326),
    "wireless": Entry(0.7, 5e-2, 750, 0.5, 0.711, 0.745, 0.708),
}
PLANAR = list(PAPER)[:8]


def transcription(points, frequencies, learning_rate, smoothing, directions, blurring=False):
    """Algorithm 1, line by line, in complex NumPy. ``directions`` gives each step's u."""

    def phi(x):
        return np.exp(1j * (x @ frequencies.T)) / np.sqrt(len(frequencies))

    x = points.copy()
    sketch = phi(x).mean(axis=0)
    for u in directions:
        here = (phi(x).conj() @ sketch).real
        there = (phi(x + smoothing * u).conj() @ sketch).real
        x = x + learning_rate * ((there - here) / smoothing / here)[:, None] * u
        if blurring:
            sketch = phi(x).mean(axis=0)
    return x
