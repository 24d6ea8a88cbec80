"""A Gaussian step as one call of fused attention: softmax(q·x - x²/2 + log w) applied to x.

PyTorch does not hand back the softmax's denominator, which is the density. So one more key, the
anchor, has a known kernel value at every query, and the density follows from the anchor's share.
``docs/how-to/gpu.md`` lists what is assumed of PyTorch.

|        | d columns | then                   |                |           |
|--------|-----------|------------------------|----------------|-----------|
| query  | q         | 1                      | 1              | q²/2      |
| key    | x         | log w - x²/2, rounded  | its remainder  | 0         |
| value  | x         | 1                      | x²             | 0         |
| anchor | 0         | log of its kernel; 0   | 0              | 1; a mark |
"""

import math
import threading
import warnings
from functools import partial
from typing import Any, NamedTuple

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import pad, scaled_dot_product_attention

from ..._support.threads import chunks
from .memory import in_chunks

# Not MATH, which holds every pair, and not cuDNN, which plans anew for each number of queries.
_FUSED = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]
_BACKEND_LOCK = threading.Lock()  # PyTorch's choice of back ends holds for the whole process.
_ALIGNMENT = 8
_LOG_ANCHOR = -2.0  # against the heaviest point's weight
_MARK = 2.0**14  # The anchor's share can be a millionth, which float16 would lose.
_KEYS_PER_CALL = 1 << 20  # Among more, it would lose that share all the same.
_REACH = 12.0  # bandwidths beyond the queries; no accepted query can feel a point farther out
_FAINTEST = -40.0  # the least log density that is accepted, against the heaviest weight
_WORK_PER_CALL = 4e12  # pairs times columns, so that Ctrl-C is heard


class Precision(NamedTuple):
    dtype: Any
    unit: float  # the relative rounding of its coordinates
    smallest: float  # kernel values below this share of the largest are lost

    def radius(self, accuracy: float) -> float:
        """From the centre, in bandwidths; beyond it no step would meet the accuracy."""
        return min(accuracy / (2 * self.unit), math.sqrt(accuracy / (4 * _LOGIT_UNIT)), 150.0)


HALF = Precision(torch.float16, 2.0**-11, 2.0**-25)
SINGLE = Precision(torch.float32, 2.0**-22, 1e-37)
# Either sums its products in float32, which a recent GPU makes of three TF32 products.
_LOGIT_UNIT = 2.0**-22


class NoFusedKernelError(Exception):
    pass


class Attention:
    """The points that matter to queries within a radius of a centre, as keys and values."""

    def __init__(
        self, points: Any, log_weights: Any, centre: Any, precision: Precision, accuracy: float
    ) -> None:
        """The heaviest point's log weight is 0."""
        self.centre, self.radius = centre, precision.radius(accuracy)
        self.precision, self._accuracy, self._columns = precision, accuracy, points.shape[1]
        self._width = -(-(self._columns + 3) // _ALIGNMENT) * _ALIGNMENT
        offsets = points - centre
        near = torch.linalg.vector_norm(offsets, dim=1) <= self.radius + _REACH
        x = offsets[near].to(precision.dtype)
        # From the rounded points, so that rounding only moves them a little.
        squares = x.double().square().sum(dim=1)
        bias = log_weights[near] - squares / 2
        rounded, zeros = bias.to(x.dtype), torch.zeros_like(bias)
        self._n_keys, self._blocks = len(x), []
        for some in chunks(len(x), _KEYS_PER_CALL) or [slice(0)]:
            biases, none = (rounded[some], bias[some] - rounded[some]), zeros[some]
            keys = self._table(x[some], *biases, none, anchor=(_LOG_ANCHOR, 0, 1))
            values = self._table(x[some], none + 1, squares[some], none, anchor=(0, 0, _MARK))
            self._blocks.append((keys, values))

    def _table(self, x: Any, *more: Any, anchor: tuple[float, ...] = ()) -> Any:
        table = torch.cat([x, torch.stack([column.to(x.dtype) for column in more], dim=1)], dim=1)
        table = pad(table, (0, self._width - table.shape[1], 0, 1 if anchor else 0))
        if anchor:
            table[-1, self._columns : self._columns + 3] = table.new_tensor(anchor)
        return table

    def _attend(self, keys: Any, values: Any, queries: Any) -> Any:
        q, k, v = (table[None, None] for table in (queries, keys, values))
        try:
            with _BACKEND_LOCK, warnings.catch_warnings(action="ignore"), sdpa_kernel(_FUSED):
                return scaled_dot_product_attention(q, k, v, scale=1.0)[0, 0]
        except RuntimeError as error:
            if "No available kernel" in str(error) or "No viable backend" in str(error):
                raise NoFusedKernelError from error
            raise

    def _over_anchor(self, queries: Any) -> tuple[Any, Any]:
        """The blocks' sums over their anchors', added in float64; and each query's least anchor."""
        totals, anchors = 0, []
        for keys, values in self._blocks:
            size = int(_WORK_PER_CALL / keys.numel())
            result = in_chunks(partial(self._attend, keys, values), queries, size).double()
            anchors.append(result[:, self._columns + 2].clone())
            totals += result / anchors[-1][:, None]
        return totals, torch.stack(anchors).amin(dim=0)

    def sums(self, queries: Any) -> tuple[Any, Any, Any]:
        """Each query's step, log Σ w·K, and whether they are as accurate as was asked."""
        d, precision = self._columns, self.precision
        q = (queries - self.centre).to(precision.dtype)
        half_square = q.double().square().sum(dim=1) / 2
        rounded, ones = half_square.to(q.dtype), torch.ones_like(half_square)
        totals, anchor = self._over_anchor(self._table(q, ones, ones, rounded))
        mass, mean_square = totals[:, d : d + 2].T
        means = totals[:, :d] / mass[:, None]
        logs = torch.log(mass * _MARK) + _LOG_ANCHOR + (rounded - half_square)

        # An estimate, not a bound. Rounding moves the points and the query, and the covariance
        # of the points under the kernel, which is the step's derivative, magnifies that.
        variance = (mean_square / mass - means.square().sum(dim=1)).abs()
        distance = torch.linalg.vector_norm(means - q, dim=1) + variance.sqrt()
        extent = (2 * half_square).sqrt() + distance
        error = precision.unit * (extent + 1) * (1 + (variance + distance) / math.sqrt(d))
        error += 2 * _LOGIT_UNIT * (extent.square() - logs.clamp(max=0)) * (1 + variance.sqrt())
        error += 6 * self._n_keys * precision.smallest * torch.exp(-logs)
        is_in_range = (logs > _FAINTEST) & (anchor > 1e3 * precision.smallest)
        return means - q, logs, is_in_range & (error <= self._accuracy)
