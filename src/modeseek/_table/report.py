"""What the page says of a table's clusters."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._core.findings import Finding, Severity
from .._report.content import Card, Comparison, HeldRows, PageLevel, Scene
from .._report.page import page
from .._report.tiles import Tiles
from .._types import Array
from ..plot._tables import by_priority
from . import edits, trust
from .layout import in_degrees, picture_of
from .model import EXPLORATION
from .outlines import outline_rings
from .result import Result
from .row_texts import RowTexts, typical_rows
from .timeline import Timeline

MOST_ON_A_MAP, _MOST_ROWS = 30_000, 20_000  # More would make the page slow to draw.
MOST_CARDS = 500
_MOST_COMPARED = 12  # columns of the chart
_FULL_COLOUR = 1.5  # standard deviations from the mean


def report(
    result: Result, worded: Callable[[Finding], str], tiles: Tiles | None, outlines: bool = False
) -> str:
    given, model, found = result.given, result.model, result.model.found
    if not len(found.labels):
        raise ValueError("no row has usable values, so there is nothing for a page to show")
    shown = by_priority(found.labels)[: MOST_ON_A_MAP if given.places else _MOST_ROWS]
    picture, texts = picture_of(result, shown), RowTexts(result)
    results = _at_each_level(result)
    has_trust = model.estimator == EXPLORATION and found.row_leaves is not None
    refits = trust.refits(model, given) if has_trust and len(results[-1].names) > 1 else []
    timeline, current = Timeline.of(given), results.index(result)
    levels = [_level(own, picture, texts, timeline, refits) for own in results]
    if outlines:
        carded = np.array([card.cluster for card in levels[current].cards], int)
        rings = outline_rings(picture, levels[current].centers, found.labels[shown], carded)
        levels[current] = levels[current]._replace(outlines=rings)

    leaves = found.labels if found.row_leaves is None else found.row_leaves
    numbers = np.flatnonzero(given.kept)[shown] + 1
    columns, n_texts = texts.columns(shown), len(given.roles.shown)
    rows = HeldRows(
        picture, leaves[shown], numbers, columns, n_texts, len(given.kept), texts.n_left_out
    )
    headline, *others = result.findings
    return page(
        rows,
        levels,
        current,
        headline=worded(headline),
        cautions=[worded(own) for own in others if own.severity != Severity.NOTE],
        notes=[worded(own) for own in others if own.severity == Severity.NOTE],
        tiles=tiles,
        refits=refits and (len(refits), len(refits[0].rows)),
        is_weak=model.is_weak,
        has_merges=model.edits.has_merges,
        is_weighted=given.weights is not None,
    )


def _at_each_level(result: Result) -> list[Result]:
    """From the coarsest on. The result itself is among them."""
    found = result.model.found
    if found.row_leaves is None:
        return [result]
    models = (edits.at_level(result.model, count) for count in found.predictor.levels().tolist())
    by_count = {len(own.found.sizes): replace(result, model=own) for own in models}
    return [own for _, own in sorted((by_count | {len(found.sizes): result}).items())]


def _level(
    result: Result,
    picture: Scene,
    texts: RowTexts,
    timeline: Timeline | None,
    refits: list[trust.Refit],
) -> PageLevel:
    given, found, extents = result.given, result.model.found, result.extents
    clusters, n_clusters = extents.largest(MOST_CARDS), len(found.sizes)
    scores = np.full(n_clusters, np.nan)
    if refits and n_clusters > 1:
        scores = trust.trust(result.model, refits)
    cards, trends = [], timeline.trends(result.labels, given.all_weights) if timeline else None
    for cluster, traits in result.descriptions(clusters).items():
        if given.roles.metric.is_geographic:
            traits[0] += f", {extents.reach(cluster)}"
        order = texts.defining(result.traits(cluster))
        typical = texts.lines(typical_rows(result, cluster), order)
        share = extents.weights[cluster] / extents.total_weight
        score = None if np.isnan(scores[cluster]) else scores[cluster]
        cards.append(
            Card(cluster, share, traits, typical, order, score, trends[cluster] if trends else None)
        )
    has_leaves, centers = found.row_leaves is not None, None
    leaf_labels = found.predictor.level().leaf_labels if has_leaves else np.arange(n_clusters)
    if picture.kind == "map" and given.places and n_clusters:
        centers = picture.on_map(in_degrees(result.model.centers, given.places))
    chart = [share_column(cards), *_chart(result, clusters)]
    return PageLevel(leaf_labels, result.names, extents.weights, cards, chart, centers)


def share_column(cards: list[Card]) -> Comparison:
    shares = np.array([card.share for card in cards])
    scores = (shares - shares.mean()) / shares.max() if cards else shares
    return Comparison("Share", [f"{share:.1%}" for share in shares], scores)


def _chart(result: Result, clusters: Array) -> list[Comparison]:
    """The outcomes, and the columns in which the clusters differ most."""
    if not len(clusters):
        return []
    columns, profiles, weights = [], result.profiles, result.given.all_weights
    for outcome in result.outcomes:
        figures = outcome.figures(result.labels, weights, clusters)
        offsets = np.nan_to_num(figures - outcome.figure(np.arange(len(weights)), weights))
        title = f"{outcome.name}: {outcome.event}" if outcome.event else outcome.name
        scores = offsets / (np.abs(offsets).max() or 1)
        columns.append(Comparison(title, list(map(outcome.worded, figures)), scores, True))
    for feature in profiles.telling(_MOST_COMPARED):
        texts = [profiles.figure(feature, cluster) for cluster in clusters]
        scores = profiles.scores[clusters, feature] / _FULL_COLOUR
        columns.append(Comparison(profiles.title(feature), texts, scores))
    return columns
