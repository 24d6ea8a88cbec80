"""Mean shift in plain float64 NumPy, sharing nothing with the package."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def step(queries, points, bandwidth=1.0, weights=None, kernel="gaussian"):
    """Each query's step, in the data's units, and the log of its unnormalised density."""
    origin = points[len(points) // 2]
    queries, points = (queries - origin) / bandwidth, (points - origin) / bandwidth
    weights = np.ones(len(points)) if weights is None else np.asarray(weights, float)
    steps, logs = np.zeros(queries.shape), np.empty(len(queries))
    size = max(1, 1_000_000 // len(points))
    for start in range(0, len(queries), size):
        rows = slice(start, start + size)
        squares = cdist(queries[rows], points, "sqeuclidean")
        with np.errstate(divide="ignore"):
            if kernel == "gaussian":
                nearest = squares[:, weights > 0].min(axis=1, keepdims=True)
                k = weights * np.exp(np.clip(0.5 * (nearest - squares), -700, 0))
                logs[rows] = np.log(k.sum(axis=1)) - 0.5 * nearest[:, 0]
            else:
                k = weights * (squares <= 1)
                logs[rows] = np.log((k * (1 - squares)).sum(axis=1))
        mass = k.sum(axis=1, keepdims=True)
        steps[rows] = np.where(mass > 0, k @ points / np.maximum(mass, 1e-300) - queries[rows], 0)
    return steps * bandwidth, logs


def climb(
    starts,
    points,
    bandwidth=1.0,
    weights=None,
    kernel="gaussian",
    tol=1e-5,
    steps=20_000,
    radius=None,
):
    """Where each start ends; on the sphere of this radius, if there is one."""
    ends, moving = np.array(starts, float), np.arange(len(starts))
    for _ in range(steps):
        moves = step(ends[moving], points, bandwidth, weights, kernel)[0]
        if radius:
            means = ends[moving] + moves
            moves = means * radius / np.linalg.norm(means, axis=1, keepdims=True) - ends[moving]
        ends[moving] += moves
        moving = moving[np.linalg.norm(moves / bandwidth, axis=1) > tol]
        if not len(moving):
            break
    return ends


def join(ends, bandwidth=1.0):
    """Components of the graph of end points whose Gaussian kernel value is above 0.9."""
    near = np.exp(-0.5 * cdist(ends / bandwidth, ends / bandwidth, "sqeuclidean")) > 0.9
    return connected_components(near)[1]


def cluster(points, bandwidth=1.0, weights=None, kernel="gaussian", starts=None):
    starts = points if starts is None else starts
    return join(climb(starts, points, bandwidth, weights, kernel), bandwidth)
