"""The sketch in random Fourier features, in float64, which no TF32 setting touches."""

from functools import cached_property
from typing import Any

import numpy as np
import torch

from ..._support.devices import torch_device
from ..._types import Array
from .._sketched import FourierEngine
from .exact import TorchExactEngine
from .memory import computing, in_chunks, rows_at_a_time, send


class TorchFourierEngine(FourierEngine):
    _reference = TorchExactEngine

    @cached_property
    def _device(self) -> Any:
        return torch_device(self._problem.device)

    def _encode(self, frequencies: Array) -> Array:
        problem, device = self._problem, self._device

        def encode(some: Any) -> Any:
            phases = some @ points.T
            return torch.column_stack([phases.cos() @ weights, phases.sin() @ weights])

        with computing(device):
            points = send(problem.points, device)
            ones = np.ones(len(points))
            weights = send(ones if problem.weights is None else problem.weights, device)
            size = rows_at_a_time(device, 16 * len(points))  # A phase and its sine.
            real, imaginary = in_chunks(encode, send(frequencies, device), size).cpu().numpy().T
        return real + 1j * imaginary

    @cached_property
    def _waves_on_device(self) -> list[Any]:
        waves = self._waves
        arrays = 2 * np.pi * waves.frequencies, 2 * np.pi * waves.phases, waves.amplitudes
        return [send(array, self._device).double() for array in arrays]

    def _sketch(self, queries: Array) -> tuple[Array, Array]:
        def evaluate(some: Any) -> Any:
            angles = (some @ frequencies.T).sub_(phases)
            gradients = angles.sin().mul_(-amplitudes) @ frequencies
            return torch.column_stack([gradients, angles.cos() @ amplitudes])

        with computing(self._device):
            frequencies, phases, amplitudes = self._waves_on_device
            size = rows_at_a_time(self._device, 16 * len(phases))
            sums = in_chunks(evaluate, send(queries, self._device), size).cpu().numpy()
        return sums[:, -1], sums[:, :-1]
