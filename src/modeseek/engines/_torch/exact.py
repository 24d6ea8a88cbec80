"""Every query against every point, each in the cheapest precision that is accurate enough."""

import copy
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch

from ..._loops.sums import WINDOW
from ..._support.devices import torch_device
from ..._types import Array
from .._contract import Engine, Problem, Sums
from .attention import HALF, SINGLE, Attention, NoFusedKernelError
from .distances import Distances
from .memory import computing, in_chunks, rows_at_a_time, send

# A local centre costs a pass over the points, which this many queries are worth.
_FEWEST_LOCAL_QUERIES, _MOST_MISSES = 256, 8


class TorchExactEngine(Engine):
    """The points go to the device once, and stay there."""

    climbs_on_device = True

    def __init__(self, problem: Problem) -> None:
        self.device, self._problem = torch_device(problem.device), problem
        self._precisions = [HALF, SINGLE] if problem.kernel.separable else []
        self._around_centre: dict[Any, Attention] = {}
        weights = np.ones(len(problem.points)) if problem.weights is None else problem.weights
        self._log_heaviest = math.log(weights.max())
        with computing(self.device):
            self._points = send(problem.points, self.device)
            self._log_weights = send(weights, self.device).log() - self._log_heaviest
            # On the host, as PyTorch's median is not deterministic.
            sample = np.sort(problem.points[:: 1 + len(weights) // 1024], axis=0)
            self._centre = send(sample[(len(sample) - 1) // 2], self.device)
            self._offsets = self._points - self._centre
            self._distances = Distances(self._offsets, problem.kernel.separable)

    def precise(self) -> Engine:
        refiner = copy.copy(self)
        refiner._precisions = []
        return refiner

    def evaluate(self, queries: Array) -> Sums:
        with computing(self.device):
            sums = self.sums(send(queries, self.device)).cpu().numpy()
        logs = sums[:, -2:].T + self._log_heaviest
        return Sums(np.ascontiguousarray(sums[:, :-2]), *np.ascontiguousarray(logs))

    def sums(self, queries: Any) -> Any:
        """On the device: the steps, and then the logs of the weight and the density."""
        result = queries.new_empty((len(queries), queries.shape[1] + 2))
        is_open = torch.ones(len(queries), dtype=torch.bool, device=self.device)
        for attention, rows in self._fused_passes(queries, is_open):
            try:
                steps, logs, accurate = attention.sums(queries[rows])
            except NoFusedKernelError:
                self._precisions = [p for p in self._precisions if p != attention.precision]
                continue
            result[rows] = torch.column_stack([steps, logs, logs])
            is_open[rows] = ~accurate
        # A pair takes a square and, in a flat window, a kernel value.
        size = rows_at_a_time(self.device, 16 * len(self._points))
        radii = torch.linalg.vector_norm(queries - self._centre, dim=1)
        is_near = radii <= self._distances.product_radius
        for group in is_near, ~is_near:  # A far query would slow its whole chunk.
            if len(rows := (is_open & group).nonzero()[:, 0]):
                result[rows] = in_chunks(self._in_float64, queries[rows], size)
        return result

    def _fused_passes(self, queries: Any, is_open: Any) -> Iterator[tuple[Attention, Any]]:
        """Each with the rows that are still open and within its radius."""
        accuracy = self._problem.accuracy

        def within(centre: Any, precision: Any, among: Any) -> Any:
            distances = torch.linalg.vector_norm(queries - centre, dim=1)
            return (among & (distances <= precision.radius(accuracy))).nonzero()[:, 0]

        def around(centre: Any, precision: Any) -> Attention:
            return Attention(self._points, self._log_weights, centre, precision, accuracy)

        untried = is_open.clone()
        for precision in self._precisions:
            if len(rows := within(self._centre, precision, is_open)):
                if precision not in self._around_centre:
                    self._around_centre[precision] = around(self._centre, precision)
                yield self._around_centre[precision], rows
                untried[rows] = False
        misses = 0
        while SINGLE in self._precisions and misses < _MOST_MISSES:
            if len(left := untried.nonzero()[:, 0]) < _FEWEST_LOCAL_QUERIES:
                break
            centre = queries[left[0]]
            rows = within(centre, SINGLE, untried)
            untried[rows] = False
            misses = misses + 1 if len(rows) < _FEWEST_LOCAL_QUERIES else 0
            if not misses:
                yield around(centre, SINGLE), rows

    def _in_float64(self, queries: Any) -> Any:
        is_gaussian, offsets = self._problem.kernel.separable, queries - self._centre
        squares = self._distances.squares(offsets)
        if is_gaussian:
            logits = squares.mul_(-0.5).add_(self._log_weights)
            top = logits.amax(dim=1)
            kernel = logits.sub_(top[:, None]).exp_()
            mass = kernel.sum(dim=1)
            log_weight = log_density = top + mass.log()
        else:
            kernel = squares.clone().le_(WINDOW).mul_(self._log_weights.exp())
            mass, spread = kernel.sum(dim=1), squares.clamp_(max=1).mul_(kernel).sum(dim=1)
            log_weight, log_density = mass.log(), (mass - spread).clamp_(min=0).log()
        means = kernel @ self._offsets / mass[:, None]
        steps = torch.where(mass[:, None] > 0, means - offsets, 0)
        return torch.column_stack([steps, log_weight, log_density])
