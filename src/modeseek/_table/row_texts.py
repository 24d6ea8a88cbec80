"""The rows that a page shows: which are typical, and which of their cells it may hold."""

import numpy as np

from .._support.arrays import lengths
from .._support.wording import elided, shortened
from .._types import Array
from .formats.cell_types import as_text, plain
from .formats.table import Kind
from .result import Result
from .roles import DESCRIBING
from .traits import Trait

_MOST_COLUMNS, _CELLS_IN_A_LINE = 30, 5
_LONGEST_NAME, _LONGEST_CELL = 100, 300  # characters
_TYPICAL_ROWS, _CANDIDATES = 3, 500
_TELLING = *DESCRIBING, Kind.DATE  # Columns of other kinds could identify a person.


class RowTexts:
    def __init__(self, result: Result) -> None:
        self._given = given = result.given
        typed, roles = given.typed, given.roles
        largest = result.extents.largest(_MOST_COLUMNS).tolist()
        defining = [trait.column for cluster in largest for trait in result.traits(cluster)]
        carried = (j for kind in _TELLING for j in roles.carried if typed.columns[j].kind == kind)
        others = *sorted(roles.clustered), *roles.weights, *roles.unrelated, *carried
        every = dict.fromkeys([*roles.shown, *roles.outcomes, *defining, *others])
        allowed = [j for j in every if typed.columns[j].kind != Kind.VECTOR or j in roles.texts]
        self._held = allowed[: max(_MOST_COLUMNS, len(roles.shown))]
        self._cells = [plain(typed.table.columns[j]) for j in self._held]
        self._rows = np.flatnonzero(given.kept)
        self.n_left_out = len(allowed) - len(self._held)

    def defining(self, traits: list[Trait]) -> list[int]:
        """The places of the columns to show first: any texts, and those of the traits."""
        first = [*self._given.roles.shown, *(trait.column for trait in traits)]
        return [self._held.index(j) for j in dict.fromkeys(first) if j in self._held]

    def columns(self, rows: Array, places: list[int] | None = None) -> list[tuple[str, list[str]]]:
        """The names, with the cells of these of the clustered rows."""
        found, rows = [], self._rows[rows]
        for place in range(len(self._held)) if places is None else places:
            column = self._given.typed.columns[self._held[place]]
            cells = as_text(self._cells[place].take(rows)).to_pylist()
            texts = [elided(cell or "–", _LONGEST_CELL) for cell in cells]
            if column.numbers and column.kind == Kind.MEASUREMENT:
                pairs = zip(texts, column.numbers.values[rows].tolist(), strict=True)
                texts = [text if len(text) < 9 or x != x else self._short(x) for text, x in pairs]
            found.append((elided(column.name, _LONGEST_NAME), texts))
        return found

    def _short(self, number: float) -> str:
        """Coordinates need all their digits."""
        return (
            f"{number:.10g}" if self._given.roles.places else shortened(number, abs(number) / 100)
        )

    def lines(self, rows: Array, first: list[int]) -> list[str]:
        """A short one for each row. Where a text made the clusters, it is enough."""
        roles = self._given.roles
        if len(roles.texts) == len(roles.shown) == 1:
            return self.columns(rows, [0])[0][1]
        places = [*dict.fromkeys([*first, *range(len(self._held))])]
        columns = self.columns(rows, places[: max(_CELLS_IN_A_LINE, len(first))])
        return [
            " · ".join([f"row {number:,}", *(f"{name}: {cells[i]}" for name, cells in columns)])
            for i, number in enumerate(self._rows[rows] + 1)
        ]


def typical_rows(result: Result, cluster: int) -> Array:
    """The row nearest to the cluster's mean, and others of its inner half that are unlike it."""
    given, found = result.given, result.model.found
    counts = True if given.weights is None else given.weights > 0
    members = np.flatnonzero((found.labels == cluster) & counts)
    members = np.random.default_rng(0).permutation(members)[:_CANDIDATES]
    points = found.predictor.transform.transform(given.rows[members].astype(float))
    from_mean = lengths(points - points.mean(axis=0))
    inner = np.argsort(from_mean, kind="stable")[: max(len(members) // 2, _TYPICAL_ROWS)]
    points, chosen = points[inner], [0]
    gaps = lengths(points - points[0])
    while len(chosen) < _TYPICAL_ROWS and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, lengths(points - points[chosen[-1]]))
    return members[inner[chosen]]
