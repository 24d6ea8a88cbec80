"""Columns that make no cluster, and are reported for each."""

from typing import NamedTuple, Self

import numpy as np

from .._support.wording import no_formula, shortened
from .._types import Array
from .formats.columns import trusted
from .kinds import TypedColumn, folded
from .quantiles import quantiles

_YES = "yes", "y", "true", "t", "1", "ja", "oui", "si", "sí"


class Outcome(NamedTuple):
    """It is reported by its median, or by the rate of one value."""

    name: str
    values: Array  # 0 or 1 for a rate; NaN where unknown
    is_rate: bool
    event: str = ""  # the category that is counted

    @classmethod
    def of(cls, column: TypedColumn) -> Self:
        """Of categories, the event is the one that says yes, or else the rarest."""
        name = no_formula(column.name)
        if not column.category:
            assert column.numbers
            values = trusted(column.numbers)
            return cls(name, values, bool(np.isin(values[np.isfinite(values)], (0, 1)).all()))
        _, words, codes, _ = column.category
        counts, given = (
            np.bincount(codes, minlength=len(words)),
            np.flatnonzero(list(map(bool, words))),
        )
        event = min(given, key=lambda i: (folded(words[i]) not in _YES, counts[i], words[i]))
        is_known = np.isin(codes, given) | (len(given) == 1)  # A blank is an unticked box.
        return cls(name, np.where(is_known, codes == event, np.nan), True, words[event][:30])

    def figure(self, rows: Array, weights: Array) -> float:
        known = rows[np.isfinite(self.values[rows]) & (weights[rows] > 0)]
        if self.is_rate and len(known):
            return float(np.average(self.values[known], weights=weights[known]))
        return float(quantiles(self.values[known], weights[known], [0.5])[0])

    def figures(self, labels: Array, weights: Array, clusters: Array) -> Array:
        return np.array([self.figure(np.flatnonzero(labels == own), weights) for own in clusters])

    def texts(self, labels: Array, weights: Array, clusters: Array) -> list[str]:
        overall = self.figure(np.arange(len(labels)), weights)
        return [self._text(own, overall) for own in self.figures(labels, weights, clusters)]

    def worded(self, figure: float) -> str:
        if np.isnan(figure):
            return "–"
        return f"{figure:.1%}" if self.is_rate else shortened(figure, abs(figure) / 10 or 1)

    def _text(self, own: float, overall: float) -> str:
        if np.isnan(own):
            return ""
        if self.is_rate:
            digits = 0 if overall >= 0.1 else 1
            return (
                f"{self.name} {self.event}".rstrip()
                + f" in {own:.{digits}%} (overall {overall:.{digits}%})"
            )
        return f"{self.name} median {self.worded(own)} (overall {self.worded(overall)})"
