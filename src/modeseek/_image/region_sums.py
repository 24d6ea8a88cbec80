"""Each region's size, centroid and values, added up over any number of windows."""

from collections.abc import Iterable

import numpy as np

from .._support.tallies import tally
from .._types import Array


class RegionSums:
    def __init__(self, count: int, n_axes: int, n_bands: int, spreads: bool = False) -> None:
        """For regions numbered below ``count``."""
        self.sizes, self._places = np.zeros(count), np.zeros((n_axes, count))
        self._values, self._origins = np.zeros((2, n_bands, count))
        self._squares = np.zeros((n_bands, count)) if spreads else None

    def add(self, labels: Array, pixels: Array, corner: tuple[int, ...] = (0, 0, 0)) -> None:
        """``corner`` is where the window starts."""
        ids = labels.astype(np.int32).ravel()
        # A window may hold only a few of the regions.
        present = np.flatnonzero(tally(ids, None, len(self.sizes)))
        local = np.zeros(len(self.sizes), np.int32)
        local[present] = np.arange(len(present))
        ids = local.take(ids)

        def total(values: Array) -> Array:
            everywhere = np.array(np.broadcast_to(values, labels.shape), float, order="C").ravel()
            return tally(ids, everywhere, len(present))

        sizes = tally(ids, None, len(present))
        grids: Iterable[Array] = np.indices(labels.shape, sparse=True)
        is_new = self.sizes[present] == 0
        self.sizes[present] += sizes
        for sums, places, start in zip(self._places, grids, corner, strict=False):
            sums[present] += total(places) + start * sizes
        with np.errstate(all="ignore"):  # Hidden pixels may hold anything.
            for band in range(pixels.shape[-1]):
                sums = total(pixels[..., band])
                self._values[band, present] += sums
                if self._squares is not None:  # Centred on a first mean, to avoid cancellation.
                    self._origins[band, present[is_new]] = (sums / sizes)[is_new]
                    origins = self._origins[band, present].take(ids).reshape(labels.shape)
                    self._squares[band, present] += total((pixels[..., band] - origins) ** 2)

    def table(self, names: Array) -> dict[str, Array]:
        """The table of the regions that have pixels and whose label in ``names`` is not 0."""
        found = (self.sizes > 0) & (names > 0)
        sizes, means = self.sizes[found], self._values[:, found] / self.sizes[found]
        table = {"label": names[found], "size": sizes.astype(np.intp)}
        axes = ("plane", "row", "column")[-len(self._places) :]
        table |= {
            f"centroid_{a}": s[found] / sizes for a, s in zip(axes, self._places, strict=True)
        }
        statistics = {"mean": means}
        if self._squares is not None:
            variances = self._squares[:, found] / sizes - (means - self._origins[:, found]) ** 2
            statistics["std"] = np.sqrt(np.maximum(variances, 0))
        for name, bands in statistics.items():
            table |= {f"{name}_{c}" if len(bands) > 1 else name: v for c, v in enumerate(bands)}
        return table
