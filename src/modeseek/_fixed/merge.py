"""Merging modes that lie close together."""

import math

import numpy as np

from .._loops.components import link
from .._spatial.cell_index import group_by_cell
from .._types import Array

JOIN_RADIUS = math.sqrt(-2 * math.log(0.9))  # where the Gaussian kernel is 0.9


def join_nearby(ends: Array) -> Array:
    """Number the connected components of points closer than ``JOIN_RADIUS``, from 0."""
    points = ends / JOIN_RADIUS
    # Points in one of these cells are all connected.
    _, cells, first = group_by_cell(points, math.sqrt(points.shape[1]) * (1 + 1e-9))
    sample = np.sort(points[first[:: max(1, len(first) // 256)]], axis=0)
    axis = int(np.minimum(np.diff(sample, axis=0), 1).sum(axis=0).argmax())
    # Sweep along the axis that is least crowded, with each cell's points kept together.
    lowest = np.full(len(first), np.inf)
    np.minimum.at(lowest, cells, points[:, axis])
    rank = np.empty(len(first), np.intp)
    rank[np.argsort(lowest, kind="stable")] = np.arange(len(first))
    cells = rank[cells]
    points = points.take(np.argsort(cells), axis=0)
    edges = np.concatenate([[0], np.cumsum(np.bincount(cells))])
    low, high = np.minimum.reduceat(points, edges[:-1]), np.maximum.reduceat(points, edges[:-1])
    parents, done = np.arange(len(first)), 0
    while done < len(first):
        done = link(points, edges, low, high, axis, done, parents)
    is_root = parents == np.arange(len(first))
    component_of_root = np.cumsum(is_root) - 1
    return component_of_root[parents][cells]
