"""Random Feature Mean Shift on the encodings alone: equation 14 of the paper."""

from dataclasses import replace

import numpy as np

from ..._loops.fourier import StepParams
from ..._loops.hashing import mix
from ..._support.threads import chunks
from ..._types import Array
from .random_features import SketchAssigner


def climb(encoded: Array, seeds: Array, weights: Array | None, assigner: SketchAssigner) -> Array:
    """The encodings of the end points, by the same steps that ``assigner`` takes in coordinates."""
    frequencies, settings = assigner.frequencies, assigner.settings
    n_features = len(frequencies)
    phasors = encoded * np.sqrt(n_features)  # exp(i ω·x)
    for step in range(settings.max_iter):
        if settings.blurring and step:
            assigner = replace(assigner, sketches=(np.average(phasors, axis=0, weights=weights),))
        waves = assigner.waves(step)
        params = assigner.step_params(waves, step)
        conjugate = waves.amplitudes * np.exp(-2j * np.pi * waves.phases)
        for rows in chunks(len(phasors), 500_000 // n_features):
            shifts = _shifts(phasors[rows] * conjugate, seeds[rows], frequencies, params)
            phasors[rows] *= np.exp(1j * np.einsum("nj,kj->nk", shifts, frequencies))
    return phasors / np.sqrt(n_features)


def _shifts(terms: Array, seeds: Array, frequencies: Array, params: StepParams) -> Array:
    """Equation 6. The real parts of a row's terms add up to the sketch's density there."""
    if len(params.probe):
        directions = _directions(seeds, frequencies.shape[1], params)
        turns = np.expm1(1j * np.einsum("nj,kj->nk", directions * params.probe, frequencies))
        ascent = directions * np.einsum("nk,nk->n", terms, turns).real[:, None]
    else:
        ascent = -np.einsum("nk,kj->nj", terms.imag, frequencies)
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = params.rate * ascent / np.maximum(terms.real.sum(axis=1), params.floor)[:, None]
        shifts *= np.minimum(1, params.cap / np.linalg.norm(shifts, axis=1, keepdims=True))
    return np.where(np.isfinite(shifts), shifts, 0)


def _directions(seeds: Array, columns: int, params: StepParams) -> Array:
    """The random probe directions, identical to those that ``_loops/fourier.py`` draws."""
    state, directions = seeds ^ params.salt, np.empty((len(seeds), columns))
    for j in range(columns):
        state = mix.py_func(state)  # type: ignore[attr-defined]
        directions[:, j] = params.normals[state % np.uint64(len(params.normals))]
    return directions
