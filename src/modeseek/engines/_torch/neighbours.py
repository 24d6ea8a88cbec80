"""Each point's nearest others, by comparing every pair."""

import math
from typing import Any

import torch

from ..._spatial.neighbour_search import Neighbours
from ..._support.devices import torch_device
from ..._types import Array, Progress
from .memory import computing, in_chunks, rows_at_a_time, send

_SPARE = 12  # candidates beyond those wanted, whose distances are worked out again exactly


def _product_unit(device: Any) -> float:
    """The rounding of a float32 product, which the user may have let PyTorch make coarser."""
    backend = torch.backends.cuda if device.type == "cuda" else torch.backends.mkldnn
    return 2.0**-23 if backend.matmul.fp32_precision in ("none", "ieee") else 2.0**-8


def nearest_others(points: Array, k: int, device_name: str, progress: Progress) -> Neighbours:
    device, count = torch_device(device_name), len(points)
    n_candidates = min(k + _SPARE, count - 1)

    def search(rows: Any, table: Any, squares: Any) -> tuple[Any, Any, Any]:
        """Neighbours, their distances, and how far the first point passed over lay beyond them."""
        rough = torch.addmm(squares, table[rows], table.T, alpha=-2)
        rough[torch.arange(len(rows), device=device), rows] = math.inf
        ranked, candidates = rough.topk(n_candidates, dim=1, largest=False)
        exact = torch.linalg.vector_norm(x[candidates] - x[rows, None], dim=2)
        distances, best = exact.topk(k, dim=1, largest=False)
        margin = ranked[:, -1] + squares[rows] - distances[:, -1].square()
        return candidates.gather(1, best), distances, margin

    def neighbours_of(rows: Any) -> Any:
        found, distances, margin = search(rows, x, squares)
        reach = squares[rows].sqrt() + distances[:, -1]
        rounding = 2 * _product_unit(device) * x.shape[1] ** 0.5 * reach.square()
        unsure = (margin <= rounding).nonzero()[:, 0]
        if len(unsure) and n_candidates < count - 1:
            wide = x.double()
            found[unsure], distances[unsure], _ = search(rows[unsure], wide, wide.square().sum(1))
        progress(float(rows[-1] + 1) / count)
        return torch.column_stack([found.int(), distances.view(torch.int32)])

    with computing(device):
        x = send(points, device).float()
        squares = x.square().sum(dim=1)
        # A row's float64 products, and its candidates' coordinates and differences.
        size = rows_at_a_time(device, 8 * count + 8 * n_candidates * (x.shape[1] + 8))
        both = in_chunks(neighbours_of, torch.arange(count, device=device), size).cpu().numpy()
    return Neighbours(both[:, :k].copy(), both[:, k:].copy().view("float32"))
