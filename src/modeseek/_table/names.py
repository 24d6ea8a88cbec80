"""The clusters' names: made from their traits or keywords, or handed down from other clusters."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from .._support.wording import listed
from .._types import Array
from .traits import Trait


def from_traits(traits: list[Trait]) -> list[str]:
    """Names for one cluster, from the shortest on. Its last trait parts it from the nearest."""
    categories = [trait for trait in traits if trait.is_category]  # They read best.
    leading = list(dict.fromkeys(categories[:1] + traits))[:2]
    few = list(dict.fromkeys(leading + traits[-1:]))
    briefs, exact = [trait.brief for trait in few], [trait.exact for trait in few]
    return [", ".join(words) for words in (briefs[:2], briefs, exact)] if traits else []


def from_keywords(keywords: list[str]) -> list[str]:
    return [", ".join(keywords[:count]) for count in range(3, 7)] if keywords else []


def from_place(latitude: float, longitude: float) -> list[str]:
    north, east = "NS"[int(latitude < 0)], "EW"[int(longitude < 0)]
    return [f"{abs(latitude):.{n}f}°{north} {abs(longitude):.{n}f}°{east}" for n in (2, 3, 4, 5)]


def numbered(cluster: int) -> str:
    return f"Cluster {cluster}"


def distinct(options: Sequence[list[str]], given: dict[int, str]) -> list[str]:
    """For each cluster the user's name, or else the first of its options that no other has."""
    options = [[given[c]] if c in given else own or [numbered(c)] for c, own in enumerate(options)]
    names = [own[0] for own in options]
    for attempt in range(1, max(map(len, options), default=0)):
        counts = Counter(map(_parts, names))
        names = [
            own[min(attempt, len(own) - 1)] if counts[_parts(name)] > 1 else name
            for name, own in zip(names, options, strict=True)
        ]
    counts = Counter(map(_parts, names))
    return [
        name if counts[_parts(name)] == 1 or c in given else f"{name} ({c})"
        for c, name in enumerate(names)
    ]


def _parts(name: str) -> frozenset[str]:
    return frozenset(name.split(", "))


def handed_down(before: Array, names: list[str], after: Array) -> list[list[str]]:
    """Options for clusters whose table is not at hand, from each leaf's old and new cluster."""
    sources: list[list[str]] = [[] for _ in range(after.max() + 1)]
    pairs = np.unique(np.column_stack([after, before])[(after >= 0) & (before >= 0)], axis=0)
    is_divided = np.bincount(pairs[:, 1]) > 1
    for new, old in pairs.tolist():
        if names[old] != numbered(old):
            sources[new].append("part of " * int(is_divided[old]) + names[old])
    return [[listed(own, 3, " + ")] if own else [] for own in sources]
