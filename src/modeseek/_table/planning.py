"""Choosing a table's preparation: which columns count, in what units, and on what scale."""

from dataclasses import replace

import numpy as np

from .._adaptive.fit import confidence
from .._adaptive.params import AdaptiveParams
from .._adaptive.spaces.units import choose_transform
from .._core.dataset import Dataset
from .._metrics import EUCLIDEAN
from .._spatial.cell_index import fingerprints
from .._types import Array
from .discrete import FEW_VALUES, blurred, sample_of
from .formats.table import Kind
from .kinds import Category, TypedTable, folded
from .missing_codes import missing_codes
from .prepare import Preparation, by_name, coded
from .relevance import column_weights
from .roles import CATEGORIES, Roles, of_texts
from .rows import ends_in_totals, read_values
from .texts import prose_columns

_SAMPLE, _JUDGED, _DONORS = 5_000, 3_000, 500  # rows
_ENOUGH = 200  # rows, to see a relation between columns
_SKEWED = 1.0  # skewness
_FLAG_BLUR = 0.5  # Two categories lie 2 apart, which a blur of 0.5 just leaves apart.
_QUIET = 1 / 3  # At this scale, a category no longer divides a cluster of measurements.


def plan(
    typed: TypedTable, roles: Roles, params: AdaptiveParams, prepare: bool, are_named: bool
) -> tuple[Roles, Preparation]:
    """The roles lose the columns that make no cluster, unless the user has named them.

    Where only unrelated categories and ratings stand beside a column of prose, that is clustered.
    """
    if roles.embeds:
        return roles, Preparation(roles.metric.name, [typed.columns[j].name for j in roles.texts])
    if roles.metric.is_spherical or typed.columns[roles.clustered[0]].kind == Kind.VECTOR:
        return roles, Preparation.plain(typed, roles, roles.clustered)
    measured = [j for j in roles.clustered if typed.columns[j].kind not in CATEGORIES]
    n_measured, plain = len(measured), Preparation.plain(typed, roles, measured)
    categories = [_in_order(typed.category(j)) for j in roles.clustered[n_measured:]]
    # Coordinates share their unit, and no value of theirs is a code.
    prepare &= not (roles.places and set(roles.places.columns[:2]) <= set(measured))
    table, codes = _with_gaps(typed, measured, categories, prepare)
    # The sample depends on the order of neither the rows nor the columns.
    in_order = table.take(by_name([typed.columns[j].name for j in roles.clustered]), axis=1)
    order = np.argsort(fingerprints(np.nan_to_num(in_order, copy=False)), kind="stable")
    rows = np.random.default_rng(0).permutation(order[:: 1 + len(order) // _SAMPLE])
    sample, stains = table[rows], typed.table.cofactors

    is_category = np.array([False] * n_measured + [c.ranks is None for c in categories])
    cofactors, weights = np.zeros(len(is_category)), np.ones(len(is_category))
    if prepare:
        for i, j in enumerate(measured):
            cofactors[i] = stains.get(j, 0.0) if stains else _cofactor(sample[:, i])
        weights = column_weights(list(_arcsinh(sample, cofactors).T), is_category)
    is_discrete = [len(np.unique(own)) <= FEW_VALUES + 1 for own in sample.T[:n_measured]]
    has_nothing = all(is_discrete) and (not weights.any() or len(weights) == 1) and not are_named
    if has_nothing and (prose := prose_columns(typed, roles.carried + roles.clustered)):
        return plan(typed, of_texts(roles, prose[:1]), params, prepare, are_named)
    are_independent = not weights.any() and len(sample) >= _ENOUGH
    weights = weights if weights.any() else _left_to_the_judge(sample, is_category)
    weights[(weights == 0) & are_named] = 1
    kept = np.flatnonzero(weights)
    numbers = kept[kept < n_measured]
    categories = [categories[i - n_measured] for i in kept[len(numbers) :]]
    base = replace(
        plain,
        names=[plain.names[i] for i in numbers],
        categories=[(category.name, _levels(category)) for category in categories],
        codings=list(map(_coding, categories)),
        codes=[codes[i] for i in numbers],
        weights=weights[kept],
        are_independent=are_independent,
        gap_rates=np.isnan(table[:, kept]).mean(axis=0),
    )
    blocks = (coded(c, _levels(c), _coding(c))[rows] for c in categories)
    encoded = np.hstack([sample[:, numbers], *blocks])
    clustered = [roles.clustered[i] for i in kept]
    is_flag = is_category[kept] | [typed.columns[j].kind == Kind.FLAG for j in clustered]
    options = _options(base, encoded, is_flag, cofactors[numbers], bool(stains), prepare)
    # Segments of a long tail as it is would leave most rows in one.
    if params.n_clusters is not None and cofactors[numbers].any():
        options = [own for own in options if own.cofactors is not None and own.cofactors.any()]
    best = options[0]
    if len(options) > 1 and not are_independent:
        best = max(options, key=lambda option: _confidence(option, encoded, params))
    unrelated = sorted(set(roles.clustered) - set(clustered))
    return replace(roles, clustered=clustered, unrelated=unrelated), best


def _with_gaps(
    typed: TypedTable, measured: list[int], categories: list[Category], finds_codes: bool
) -> tuple[Array, list[list[float]]]:
    """A number or NaN for every cell, without a row of totals; and each measurement's codes."""
    values = read_values(typed, measured)
    table = np.column_stack([values, *map(_numbers_of, categories)])
    table = np.where(np.isfinite(table), table, np.nan)[: -ends_in_totals(typed, values) or None]
    codes = [missing_codes(column) if finds_codes else [] for column in table.T[: len(measured)]]
    for j, own in enumerate(codes):
        table[np.isin(table[:, j], own), j] = np.nan
    return table, codes


def _in_order(category: Category) -> Category:
    """With its values sorted, so that the order of the rows changes nothing."""
    order = np.argsort([folded(value) for value in category.values])
    ranks = None if category.ranks is None else category.ranks[order]
    values = [category.values[i] for i in order]
    return Category(category.name, values, np.argsort(order)[category.codes], ranks)


def _levels(category: Category) -> list[str]:
    """A blank is a gap, unless it is the other state of a box that can be ticked."""
    given = list(filter(None, category.values))
    return given if len(given) > 1 else category.values


def _numbers_of(category: Category) -> Array:
    """Each row's rank, or else its code."""
    levels = set(_levels(category))
    places = [i if value in levels else np.nan for i, value in enumerate(category.values)]
    return (np.array(places, float) if category.ranks is None else category.ranks)[category.codes]


def _coding(category: Category) -> Array:
    """[value, column]: a rank, one flag for two values, or a flag for each of more."""
    is_given = np.isin(category.values, _levels(category))
    if category.ranks is not None:
        return category.ranks[is_given, None]
    return np.eye(is_given.sum())[:, int(is_given.sum() == 2) :]


def _without_wild(values: Array) -> Array:
    if not len(values := values[np.isfinite(values)]):
        return values
    low, high = np.quantile(values, [0.05, 0.95])
    reach = 100 * (high - low) or np.inf
    return values[(values >= low - reach) & (values <= high + reach)]


def _skewness(values: Array) -> float:
    offsets = (values - values.mean()) / max(values.std(), 1e-300)
    return float(np.mean(offsets * offsets * offsets))


def _cofactor(values: Array) -> float:
    """For an amount with a long tail, the size from which it is taken logarithmically."""
    if np.mean(values < 0) > 0.01 or len(np.unique(values := _without_wild(values))) <= FEW_VALUES:
        return 0.0
    cofactor = float(np.quantile(values[values > 0], 0.05))
    before, after = _skewness(values), _skewness(np.arcsinh(values / cofactor))
    return cofactor if len(values) >= 20 and before > _SKEWED and abs(after) < 0.6 * before else 0.0


def _arcsinh(values: Array, cofactors: Array) -> Array:
    return np.where(
        cofactors > 0, np.arcsinh(values / np.where(cofactors > 0, cofactors, 1)), values
    )


def _left_to_the_judge(sample: Array, is_category: Array) -> Array:
    """The weights where no column counts: continuous ones may yet hold groups that overlap."""
    n_values = np.array([len(np.unique(column[np.isfinite(column)])) for column in sample.T])
    is_continuous = ~is_category & (n_values > FEW_VALUES)
    is_small = len(sample) < 2 * FEW_VALUES  # So few rows repeat no value.
    return 1.0 * (is_continuous | is_small | ~is_continuous.any())


def _options(
    base: Preparation,
    encoded: Array,
    is_flag: Array,
    cofactors: Array,
    are_stains: bool,
    prepare: bool,
) -> list[Preparation]:
    """Skewed columns transformed or not; a minority of categories in full or quiet."""
    assert base.weights is not None
    owners, n_columns = base.owners, encoded.shape[1]
    flags, of_columns = is_flag[owners], base.weights[owners]
    cofactors = np.pad(cofactors, (0, n_columns - len(cofactors)))
    rng, complete = np.random.default_rng(0), encoded.copy()
    for column in complete.T:
        if (gaps := np.isnan(column)).any():
            column[gaps] = rng.choice(column[~gaps], gaps.sum()) if not gaps.all() else 0

    def option(own_cofactors: Array, rescale: bool | None, flag_scale: float = 1) -> Preparation:
        weights = np.sqrt(of_columns) * np.where(flags, flag_scale, 1)
        divisors, values = np.ones(n_columns), _arcsinh(complete, own_cofactors)
        if prepare:
            # Two categories lie 2 apart, as do values one deviation either side of a mean.
            is_alone = np.bincount(owners)[owners] == 1
            steps = np.ptp(values, axis=0)
            divisors = np.where(is_alone, np.where(steps, steps, 1) / 2, 0.5**0.5)
            if not flags.all():
                stains = (own_cofactors > 0)[~flags] if are_stains else None
                divisors[~flags] = _units(values[:, ~flags], rescale, stains)
            divisors /= weights
        is_indicator = flags & (owners >= len(base.names))
        fills = np.where(is_indicator, complete.mean(axis=0), np.nan) / divisors
        fullest = np.argsort(np.isnan(encoded).sum(axis=1), kind="stable")[:_DONORS]
        return replace(
            base,
            cofactors=own_cofactors[: len(base.names)],
            divisors=divisors,
            fills=fills,
            donors=np.where(np.isnan(encoded), np.nan, values / divisors)[fullest],
            flag_blurs=_FLAG_BLUR * weights * flags if prepare else None,
        )

    if not prepare or are_stains or flags.all():
        return [option(cofactors, None)]
    # Beside categories, units mean nothing.
    rescale = True if flags.any() else None
    transforms = [cofactors, 0 * cofactors] if cofactors.any() else [cofactors]
    n_continuous = sum(len(np.unique(column)) > FEW_VALUES for column in complete.T[:200])
    flag_scales = (1, _QUIET) if 0 < is_flag.sum() < n_continuous else (1,)
    return [option(own, rescale, scale) for own in transforms for scale in flag_scales]


def _units(values: Array, rescale: bool | None, stains: Array | None) -> Array:
    """They give the columns a mean variance of 1. A cytometer's stains keep one scale."""
    spreads = choose_transform(values, EUCLIDEAN, True)[0].scale
    units = spreads if rescale else choose_transform(values, EUCLIDEAN, None)[0].scale
    if stains is not None and stains.any():
        units = np.where(stains, 1, spreads)
    return units * np.sqrt(np.mean(np.square(spreads / units)))


def _confidence(preparation: Preparation, encoded: Array, params: AdaptiveParams) -> float:
    params = AdaptiveParams(rescale=False, n_jobs=params.n_jobs)
    columns, rows = preparation.columns, preparation.prepared(encoded[:_JUDGED])
    sample = sample_of(Dataset(rows.take(columns.order, axis=1)), params)
    view = blurred(sample, columns)
    return confidence(Dataset(view.rows if view else sample), params)
