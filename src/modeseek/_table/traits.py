"""What sets a cluster apart: from all the other rows, and from the cluster that is most like it."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._support.wording import elided, no_formula, shortened
from .._types import Array
from .formats.table import Kind
from .kinds import TypedColumn, TypedTable
from .quantiles import quantiles

_MOST_MEASURES, _MOST_CATEGORIES = 3, 2  # in a description
_NOTABLE = 0.3  # standard deviations between a cluster's mean and the other rows'
_TYPICAL = 0.6  # the share of a cluster that must have a category, to be described by it
_ENRICHED = 0.25  # and by how much that must exceed the other rows' share
_SAMPLED_CELLS, _OTHER_ROWS = 1 << 21, 20_000


class Trait(NamedTuple):
    column: int
    text: str
    brief: str  # for a name, as "high price"
    exact: str  # for a name that would be another cluster's too, as "price 9.1"
    is_category: bool = False


class _Feature(NamedTuple):
    """A column of numbers or of ordered answers, or one value of a category."""

    column: int
    name: str
    values: Array  # of the sampled rows: numbers, ranks or codes
    code: int | None = None  # of the category's value
    word: str = ""
    answers: dict[float, str] | None = None  # by their ranks


class Profiles:
    """Each cluster's mean of every feature. A large table is sampled, each cluster included.

    ``labels`` and ``weights`` are those of all the table's rows.
    """

    def __init__(
        self, typed: TypedTable, columns: Iterable[int], labels: Array, weights: Array
    ) -> None:
        chosen = {j: typed.columns[j] for j in columns}
        n_rows = np.clip(_SAMPLED_CELLS // max(len(chosen), 1), 2_000, 100_000)
        chances = np.maximum(n_rows / len(labels), 20 / np.bincount(labels + 1).clip(1)).clip(max=1)
        draws = np.random.default_rng(0).random(len(labels))
        rows = np.flatnonzero((draws < chances[labels + 1]) & (weights > 0))
        self._labels, self._weights = labels[rows], weights[rows] / chances[labels[rows] + 1]
        self._others = np.random.default_rng(0).permutation(len(rows))[:_OTHER_ROWS]
        self._n_groups = labels.max() + 2  # The last holds the rows in no cluster.
        groups = self._labels % self._n_groups
        self._sizes = np.bincount(groups, self._weights, self._n_groups)
        self._members = np.split(
            np.argsort(groups, kind="stable"), np.bincount(groups, None, self._n_groups).cumsum()
        )

        self._features: list[_Feature] = []
        blocks = [np.empty((3, self._n_groups, 0))]
        for j, column in chosen.items():
            if features := _features_of(j, column, rows):
                self._features += features
                blocks.append(self._moments(features, groups))
        totals, sums, squares = np.concatenate(blocks, axis=2)
        with np.errstate(all="ignore"):
            self._overall = sums.sum(axis=0) / totals.sum(axis=0)
            self._deviations = np.sqrt(squares.sum(axis=0) / totals.sum(axis=0) - self._overall**2)
            self._means = sums / totals
            self._rests = (sums.sum(axis=0) - sums) / (totals.sum(axis=0) - totals)
        self._columns = np.array([feature.column for feature in self._features], int)
        self._is_share = np.array([feature.code is not None for feature in self._features], bool)

    def _moments(self, features: list[_Feature], groups: Array) -> Array:
        """[power, group, feature]: the weighted sums of one column's features."""
        values, weights, n_groups = features[0].values, self._weights, self._n_groups
        if features[0].code is None:
            known = np.isfinite(values)
            offsets = np.where(known, values - values[known.argmax()], 0)  # It keeps the digits.
            with np.errstate(all="ignore"):
                powers = known, offsets, offsets * offsets
                sums = [np.bincount(groups, weights * own, n_groups) for own in powers]
            return np.array(sums)[..., None]
        codes = [feature.code or 0 for feature in features]
        n_codes = max(values.max(), *codes) + 1
        counts = np.bincount(groups * n_codes + values, weights, n_groups * n_codes)
        counts = counts.reshape(n_groups, n_codes)[:, codes]
        return np.array([np.broadcast_to(self._sizes[:, None], counts.shape), counts, counts])

    def _standardised(self, differences: Array) -> Array:
        with np.errstate(all="ignore"):
            return np.nan_to_num(differences / self._deviations, posinf=0, neginf=0)

    def _strengths(self, differences: Array) -> Array:
        """A category tells of a cluster by being commoner in it, and a measure either way."""
        gaps = self._standardised(differences)
        return np.where(self._is_share, gaps, np.abs(gaps)).round(9)

    @cached_property
    def scores(self) -> Array:
        """[cluster, feature]: standard deviations from the mean of all rows."""
        return self._standardised(self._means[:-1] - self._overall)

    @cached_property
    def _repeats(self) -> Array:
        """Which categories have an earlier one's share in every cluster, and so add nothing."""
        repeats, shares = self._is_share.copy(), np.flatnonzero(self._is_share)
        first = np.unique(np.nan_to_num(self._means[:, shares]), axis=1, return_index=True)[1]
        repeats[shares[first]] = False
        return repeats

    def traits(self, cluster: int, or_faint: bool = True) -> list[Trait]:
        """From the strongest on. ``or_faint`` gives the best two where none is notable."""
        if not self._features or cluster >= self._n_groups - 1:
            return []
        if not 0 < len(self._members[cluster]) < len(self._labels):
            return []
        differences = self._means[cluster] - self._rests[cluster]
        strengths = self._strengths(differences)
        is_typical = (self._means[cluster] >= _TYPICAL) & (differences >= _ENRICHED)
        is_notable = np.where(self._is_share, is_typical, strengths >= _NOTABLE)
        ranked = np.argsort(-strengths, kind="stable")
        notable = ranked[is_notable[ranked]]
        notable = notable[np.argsort(self._repeats[notable], kind="stable")]
        measures, shares = (notable[self._is_share[notable] == kind] for kind in (False, True))
        chosen = ranked[np.isin(ranked, [*measures[:_MOST_MEASURES], *shares[:_MOST_CATEGORIES]])]
        found = [self._trait(f, cluster, None) for f in chosen]
        if (nearest := self._nearest(cluster)) is not None:
            contrasts = self._strengths(self._means[cluster] - self._means[nearest])
            best = int(contrasts.argmax())
            if contrasts[best] >= _NOTABLE and self._columns[best] not in self._columns[chosen]:
                found.append(self._trait(best, cluster, nearest))
        if found or not or_faint:
            return found
        faint = self._one_of_each_column(ranked[strengths[ranked] > 0])[:2]
        return [self._by_quartiles(f, cluster) or self._trait(f, cluster, None) for f in faint]

    def _by_quartiles(self, f: int, cluster: int) -> Trait | None:
        """Where the middles hardly differ, the ranges may, as those of a ring and its core do."""
        feature = self._features[f]
        if feature.code is not None or feature.answers:
            return None
        own, theirs = (
            " to ".join(
                shortened(value, 5 * self._deviations[f])
                for value in quantiles(feature.values[rows], self._weights[rows], [0.25, 0.75])
            )
            for rows in (self._members[cluster], self._rest(cluster))
        )
        brief = f"{feature.name} {own}"
        text = f"{feature.name} quartiles {own} (the rest's {theirs})"
        return None if own == theirs else Trait(feature.column, text, brief, brief)

    def _rest(self, cluster: int) -> Array:
        return self._others[self._labels[self._others] != cluster]

    def _one_of_each_column(self, features: Array) -> Array:
        return features[np.sort(np.unique(self._columns[features], return_index=True)[1])]

    def _nearest(self, cluster: int) -> int | None:
        # In deviations, a rare category would outweigh all else.
        offsets = (self.scores - self.scores[cluster]) * np.where(
            self._is_share, 2 * np.nan_to_num(self._deviations), 1
        )
        distances = np.where(self._sizes[:-1] > 0, np.square(offsets).sum(axis=1), np.inf)
        distances[cluster] = np.inf
        return int(distances.argmin()) if np.isfinite(distances.min()) else None

    def _trait(self, f: int, cluster: int, other: int | None) -> Trait:
        """Against another cluster, or with None against all other rows."""
        feature = self._features[f]
        name, whose = feature.name, "the rest's" if other is None else f"cluster {other}'s"
        if feature.code is not None:
            own = self._means[cluster, f]
            theirs = self._rests[cluster, f] if other is None else self._means[other, f]
            is_plain = other is None and own >= _TYPICAL and own - theirs >= _ENRICHED
            brief = f"{name}: {feature.word}"
            beside = "" if is_plain else f" (above {whose} {theirs:.0%})"
            text = f"{name} {feature.word} in {own:.0%}{beside}"
            return Trait(feature.column, text, brief, f"{brief} in {own:.0%}", True)

        sides = (
            self._members[cluster],
            self._rest(cluster) if other is None else self._members[other],
        )
        # By the medians, as a mean misdescribes a skewed column; but those of counts often tie.
        own, theirs = (self._median(feature, rows) for rows in sides)
        answers, statistic = feature.answers, ""
        if own == theirs or np.isnan(theirs):
            origin = feature.values[np.isfinite(feature.values).argmax()]
            mean = self._rests[cluster, f] if other is None else self._means[other, f]
            own, theirs = origin + self._means[cluster, f], origin + mean
            answers, statistic = None, " mean rank" if answers else " mean"
        scale = 5 * min(self._deviations[f], abs(own - theirs))
        mine, others = (answers[x] if answers else shortened(x, scale) for x in (own, theirs))
        exact, side = f"{name}{statistic} {mine}", "above" if own > theirs else "below"
        # "High" must hold of the mean as well, and against all rows.
        is_clear = self.scores[cluster, f] * np.sign(own - theirs) >= _NOTABLE * (other is not None)
        brief = f"{'high' if own > theirs else 'low'} {name}" if is_clear and not answers else exact
        return Trait(feature.column, f"{exact} ({side} {whose} {others})", brief, exact)

    def _median(self, feature: _Feature, rows: Array) -> float:
        median = float(quantiles(feature.values[rows], self._weights[rows], [0.5])[0])
        if feature.answers and np.isfinite(median):
            return min(feature.answers, key=lambda rank: abs(rank - median))
        return median

    def telling(self, count: int) -> list[int]:
        """The features whose variance the clusters explain best, with at most two of a column."""
        explained = self._sizes[:-1] @ np.square(self.scores)
        ranked = np.argsort(-explained.round(6), kind="stable")
        ranked = ranked[(explained[ranked] > 0) & ~self._repeats[ranked]]
        first = self._one_of_each_column(ranked)
        has_many = np.bincount(self._columns)[self._columns[ranked]] > 2
        second = self._one_of_each_column(ranked[has_many & ~np.isin(ranked, first)])
        return [*first, *second][:count]

    def title(self, f: int) -> str:
        feature = self._features[f]
        return feature.name if feature.code is None else f"{feature.name}: {feature.word}"

    def figure(self, f: int, cluster: int) -> str:
        """The cluster's median, or its share of the category."""
        feature = self._features[f]
        if feature.code is not None:
            return f"{self._means[cluster, f]:.0%}"
        if np.isnan(median := self._median(feature, self._members[cluster])):
            return "–"
        if feature.answers:
            return feature.answers[median]
        return f"{median:,.0f}" if median % 1 == 0 else shortened(median, 5 * self._deviations[f])


def _features_of(j: int, column: TypedColumn, rows: Array) -> list[_Feature]:
    name, category, numbers = _quoted(no_formula(column.name)), column.category, column.numbers
    if category and category.ranks is not None:
        pairs = zip(category.ranks.tolist(), category.values, strict=True)
        answers = {rank: _quoted(word) for rank, word in pairs if word}
        return [_Feature(j, name, category.ranks[category.codes[rows]], answers=answers)]
    if category:
        codes, words = category.codes[rows], category.values
        if sum(map(bool, words)) == 1:  # A blank is an unticked box.
            words = [word or "blank" for word in words]
        return [_Feature(j, name, codes, i, _quoted(word)) for i, word in enumerate(words) if word]
    if not numbers or numbers.problem:
        return []
    if column.kind != Kind.FLAG:
        return [_Feature(j, name, numbers.values[rows])]
    states, codes = np.unique(numbers.values[rows], return_inverse=True)
    known = np.flatnonzero(np.isfinite(states))[::-1]
    return [_Feature(j, name, codes, int(i), f"{states[i]:.10g}") for i in known]


def _quoted(text: str) -> str:
    """Semicolons part the traits of a description."""
    return f'"{elided(text, 200)}"' if ";" in text else elided(text, 200)
