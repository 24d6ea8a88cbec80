"""The exact and Fourier sums on a GPU. Points go to the device once, and stay there."""

from functools import cached_property
from typing import Any

import numpy as np
from numba import cuda

from .._loops import cuda as kernels
from .._support import features
from .._support.threads import chunks
from .._types import Array
from . import _groups
from ._contract import Problem, Sums
from ._precision import TwoPrecisions
from ._sketched import FourierEngine

_BLOCKS = 1024  # that fill a large card
_CUT = 1024  # the fewest points worth a block of their own
_PAIRS = 2e11  # times columns in one launch, so that Ctrl-C is heard
_SINGLE_REACH = 1e8  # bandwidths that two float32 values hold to a millionth


def _launch(kernel: Any, rows: Array, sharers: int, fixed: tuple[Any, ...], width: int) -> Array:
    """The results for each cut of the fixed points: [cut, row, value]."""
    blocks = -(-len(rows) * sharers // kernels.THREADS)
    cuts = max(1, min(_BLOCKS // blocks, fixed[0].shape[0] // _CUT))
    results = cuda.device_array((cuts, len(rows), width))
    kernel[(blocks, cuts), kernels.THREADS](cuda.to_device(rows), *fixed, results)
    return results.copy_to_host()


def _batches(rows: Array, fixed: Any) -> list[slice]:
    return chunks(len(rows), int(np.clip(_PAIRS / fixed.size, 128, (1 << 24) // rows.shape[-1])))


class CudaExactEngine(TwoPrecisions):
    def __init__(self, problem: Problem) -> None:
        if problem.columns > kernels.MOST_COLUMNS:
            raise ValueError(f"device='cuda' takes up to {kernels.MOST_COLUMNS:,} columns")
        self._problem, (self._weights, self._scale) = problem, _groups.unit_weights(problem)
        self._on_device: dict[type, tuple[Any, Any]] = {}
        self._wide = np.abs(problem.points).max() > _SINGLE_REACH

    def _split(self, rows: Array, dtype: type) -> Array:
        sharers, own = kernels.layout(rows.shape[1])
        parts: Array = np.zeros((len(rows), 2, sharers * own), dtype)
        parts[:, 0, : rows.shape[1]] = rows
        parts[:, 1, : rows.shape[1]] = rows - parts[:, 0, : rows.shape[1]]
        return parts

    def _sum(self, queries: Array, dtype: type) -> Sums:
        problem, columns = self._problem, self._problem.columns
        dtype = np.float64 if self._wide or np.abs(queries).max() > 2 * _SINGLE_REACH else dtype
        if dtype not in self._on_device:
            points = self._split(problem.points, dtype)
            self._on_device[dtype] = (
                cuda.to_device(points),
                cuda.to_device(self._weights.astype(dtype)),
            )
        fixed, rows = self._on_device[dtype], self._split(queries, dtype)
        kernel, sharers = (
            kernels.pair_sums(columns, dtype, problem.kernel.profile),
            kernels.layout(columns)[0],
        )
        sums, exponents = np.empty((len(rows), rows.shape[2] + 2)), np.empty(len(rows))
        for some in _batches(rows, fixed[0]):
            cuts = _launch(kernel, rows[some], sharers, fixed, rows.shape[2] + 3)
            exponents[some] = cuts[..., -1].max(axis=0)
            sums[some] = (cuts[..., :-1] * np.exp(cuts[..., -1] - exponents[some])[..., None]).sum(
                axis=0
            )
        mass = sums[:, -2]
        with np.errstate(divide="ignore"):
            logs = np.log([mass, np.maximum(mass - sums[:, -1], 0)])
        steps = sums[:, :columns] / np.where(mass > 0, mass, 1)[:, None]
        return Sums(steps, *(logs + exponents + np.log(self._scale)))


class CudaFourierEngine(FourierEngine):
    _reference = CudaExactEngine

    def _waves_at(self, rows: Array, fixed: Any) -> Array:
        kernel, rows = (
            kernels.wave_sums(rows.shape[1], self._dtype),
            np.clip(rows, -1e30, 1e30).astype(self._dtype),
        )
        width = rows.shape[1] + 2
        return np.concatenate(
            [
                _launch(kernel, rows[c], 1, (fixed,), width).sum(axis=0)
                for c in _batches(rows, fixed)
            ]
        )

    def _encode(self, frequencies: Array) -> Array:
        weights, scale = _groups.unit_weights(self._problem)
        points = np.column_stack([self._problem.points, weights, np.zeros(len(weights))])
        sums = self._waves_at(frequencies, cuda.to_device(points.astype(self._dtype)))
        return scale * (sums[:, -2] + 1j * sums[:, -1])

    @cached_property
    def _on_device(self) -> Any:
        waves: features.Waves = self._waves
        table = np.column_stack(
            [2 * np.pi * waves.frequencies, waves.amplitudes, 2 * np.pi * waves.phases]
        )
        return cuda.to_device(table.astype(self._dtype))

    def _sketch(self, queries: Array) -> tuple[Array, Array]:
        sums = self._waves_at(queries, self._on_device)
        return sums[:, -2], sums[:, :-2]
