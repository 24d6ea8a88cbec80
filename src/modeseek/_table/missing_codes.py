"""Numbers that stand for "missing"."""

import re

import numpy as np

from .._types import Array

_CODE = re.compile(r"-?9+[789]?(\.9+)?|-[1-8]|-?(66+|77+|88+)")


def missing_codes(values: Array) -> list[float]:
    """Values such as 9999 or -1 that lie well beyond all the others, in a minority of the rows."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    found: list[float] = []
    for side in slice(None), slice(None, None, -1):
        ends = distinct[side][:4]
        n_like = int(np.argmin([*(bool(_CODE.fullmatch(f"{v:.15g}")) for v in ends), False]))
        for n_codes in range(min(n_like, len(distinct) - 2), 0, -1):
            own, rest = distinct[side][:n_codes], distinct[side][n_codes:]
            gap, span, count = abs(rest[0] - own[-1]), np.ptp(rest), counts[side][:n_codes].sum()
            is_out_of_kind = own.max() < 0 <= rest.min() or (count >= 3 and abs(own[-1]) >= 97)
            is_apart = gap > max(
                span * (0.1 if is_out_of_kind else 0.7), 1.5 * np.diff(distinct).min()
            )
            is_rare = count <= counts.sum() / 4 or (gap > 10 * span and abs(own[-1]) >= 99)
            if is_apart and is_rare and (own.min() > 0 or is_out_of_kind or own.max() <= -97):
                found += own.tolist()
                break
    return found
