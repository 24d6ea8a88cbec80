"""The judge: two small networks, which ``training/`` fits.

One scores the candidates. The other, the gate, says how likely the rows are to be unimodal.
"""

import functools
from itertools import compress
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from .._support.arrays import product
from .._types import Array

WEIGHTS = Path(__file__).with_name("judge.npz")
_FARTHEST = 4  # A feature counts for at most this many standard deviations.
_TIE = 0.05  # the weight of a candidate's own score, against its expected agreement


class Perceptron(NamedTuple):
    """One hidden layer."""

    names: Array  # of its features
    means: Array
    spreads: Array
    inner: Array  # [feature, unit]
    biases: Array
    outer: Array  # [unit]
    offset: Array

    def standardised(self, features: dict[str, Array]) -> Array:
        values = np.column_stack([features[name] for name in self.names])
        return ((values - self.means) / self.spreads).clip(-_FARTHEST, _FARTHEST).astype(np.float32)

    def __call__(self, features: dict[str, Array]) -> Array:
        hidden = np.maximum(product(self.standardised(features), self.inner) + self.biases, 0)
        return np.einsum("nu,u->n", hidden, self.outer) + self.offset


class Verdict(NamedTuple):
    best: int  # a candidate
    one_hump: float  # a probability
    confidence: float  # the best candidate's expected agreement with the well-scored ones


class Judge(NamedTuple):
    scorer: Perceptron
    gate: Perceptron

    def __call__(self, features: dict[str, Array], agreement: Array) -> Verdict:
        scores = self.scorer(features)
        log_odds = self.gate(summary(features, scores))[0]
        best = favourite(scores, agreement)
        return Verdict(best, float(logistic(log_odds)), float(agreement[best] @ softmax(scores)))

    def save(self, path: Path) -> None:
        parts = self._asdict().items()
        arrays = {f"{p}.{k}": v for p, net in parts for k, v in net._asdict().items()}
        np.savez_compressed(path, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(
                *(Perceptron(*(file[f"{p}.{k}"] for k in Perceptron._fields)) for p in cls._fields)
            )


@functools.cache
def trained_judge() -> Judge:
    return Judge.load(WEIGHTS)


def softmax(scores: Array) -> Array:
    """Along the last axis."""
    shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return shares / shares.sum(axis=-1, keepdims=True)


def logistic(log_odds: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def favourite(scores: Array, agreement: Array) -> int:
    """The candidate that agrees most with the well-scored ones."""
    return int((np.einsum("ij,j->i", agreement, softmax(scores)) + _TIE * scores).argmax())


def summary(features: dict[str, Array], scores: Array) -> dict[str, Array]:
    """What the gate sees: each feature's expected value and, but for contrasts, its highest."""
    values, is_plain = np.array(list(features.values())), [":" not in name for name in features]
    expected, highest = np.einsum("fc,c->f", values, softmax(scores)), values[is_plain].max(axis=1)
    names = [*features, *(f"max {name}" for name in compress(features, is_plain))]
    return dict(zip(names, np.r_[expected, highest][:, None], strict=True))
