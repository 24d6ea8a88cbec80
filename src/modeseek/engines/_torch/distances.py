"""Squared distances in float64, by matrix products wherever those keep enough digits."""

from functools import cached_property
from typing import Any

import torch

# Within these distances of the centre, plain products give distances well enough: for a Gaussian's
# weights, and for telling the side of a flat window's edge.
_PLAIN_RADIUS = {True: 1e3, False: 30.0}
# Within these, products about local centres do.
_LOCAL_RADIUS = {True: 2.0**22, False: 2.0**18}
_GRID_STEPS = 2.0**25  # in that radius. Products of so many steps are exact in float64.


class Distances:
    """From queries to fixed points. Both are relative to one centre."""

    def __init__(self, points: Any, is_gaussian: bool) -> None:
        self._points, self._squares = points, points.square().sum(dim=1)
        self._plain_radius = _PLAIN_RADIUS[is_gaussian]
        self.product_radius = _LOCAL_RADIUS[is_gaussian]

    def squares(self, queries: Any) -> Any:
        """[query, point]. It is slow if a query lies beyond ``product_radius``."""
        own_squares = queries.square().sum(dim=1, keepdim=True)
        farthest = own_squares.max().sqrt()
        if farthest <= self._plain_radius:
            return torch.addmm(self._squares, queries, self._points.T, alpha=-2).add_(own_squares)
        if farthest <= self.product_radius:
            return self._about_local_centres(queries)
        mode = "donot_use_mm_for_euclid_dist"
        return torch.cdist(queries, self._points, compute_mode=mode).square_()

    def _split(self, rows: Any) -> tuple[Any, Any, Any, Any]:
        """Each row's nearest node of a grid, its offset from that, the node's square, and the rest
        of the row's."""
        step = self.product_radius / _GRID_STEPS
        nodes = (rows / step).round() * step
        offsets = rows - nodes
        return nodes, offsets, nodes.square().sum(dim=1), (offsets * (rows + nodes)).sum(dim=1)

    @cached_property
    def _split_points(self) -> tuple[Any, Any, Any, Any]:
        return self._split(self._points)

    def _about_local_centres(self, queries: Any) -> Any:
        """The large terms, between nodes, cancel exactly. Only the small ones are rounded."""
        nodes, offsets, node_squares, rest = self._split(queries)
        point_nodes, point_offsets, point_node_squares, point_rest = self._split_points
        squares = torch.addmm(point_node_squares, nodes, point_nodes.T, alpha=-2)
        squares.add_(node_squares[:, None]).add_(rest[:, None]).add_(point_rest)
        squares.addmm_(nodes, point_offsets.T, alpha=-2)
        return squares.addmm_(offsets, self._points.T, alpha=-2)
