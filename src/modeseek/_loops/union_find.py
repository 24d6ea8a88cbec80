"""Disjoint sets, as an array of parents."""

from .._types import Array
from .jit import inline


@inline
def root(parents: Array, i: int) -> int:
    """The representative of a set. The way to it is halved for the next call."""
    while parents[i] != i:
        parents[i] = parents[parents[i]]
        i = parents[i]
    return i
