"""Random Feature Mean Shift: Algorithm 1 of the paper of that name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np

from ..._core.clustering import Clustering
from ..._core.dataset import Dataset
from ..._core.remembered import RememberedRows
from ..._core.transform import Transform
from ..._loops import fourier
from ..._loops.fourier import StepParams, Waves
from ..._random_features import features, spectra
from ..._random_features.spectra import SPECTRAL_KERNELS, SpectralKernel
from ..._spatial.cell_index import fingerprints, group_by_cell
from ..._support import checks
from ..._support.tallies import tally
from ..._support.threads import run
from ..._types import Array, Progress, State
from ..mode_finder import ModeFinder
from ..mode_set import ModeAssigner, ModeSet
from ..settings import Settings

# The safeguards: a floor on the density, in standard deviations of the sketch's noise, and a cap on
# the step, in bandwidths.
_FLOOR, _CAP = 1.0, 1.0


@dataclass(frozen=True)
class RFMSParams:
    """The paper's D is ``n_components``, η ``learning_rate`` and μ ``smoothing``; None is auto."""

    n_components: int
    learning_rate: float | None = None
    smoothing: float | None = None
    analytic: bool = False
    sampler: str = "halton"
    kernel: SpectralKernel = spectra.GAUSSIAN
    safeguard: bool = True

    @classmethod
    def checked(
        cls,
        *,
        n_components: object,
        learning_rate: object,
        smoothing: object,
        gradient: object = "zeroth-order",
        sampler: object = "halton",
        kernel: object = "gaussian",
        safeguard: object = True,
    ) -> "RFMSParams":
        """Validate the public parameters."""
        gradient = checks.choice("gradient", gradient, ("zeroth-order", "analytic"))
        return cls(
            checks.whole("n_components", n_components, most=features.MOST),
            checks.positive_or_auto("learning_rate", learning_rate),
            checks.positive_or_auto("smoothing", smoothing),
            gradient == "analytic",
            checks.choice("sampler", sampler, features.SAMPLERS),
            SPECTRAL_KERNELS[checks.choice("kernel", kernel, SPECTRAL_KERNELS)],
            checks.flag("safeguard", safeguard),
        )

    def to_state(self) -> State:
        return {
            "n_components": self.n_components,
            "learning_rate": self.learning_rate or "auto",
            "smoothing": self.smoothing or "auto",
            "gradient": "analytic" if self.analytic else "zeroth-order",
            "sampler": self.sampler,
            "kernel": self.kernel.name,
            "safeguard": self.safeguard,
        }


@cache
def _normal_quantiles() -> Array:
    from scipy.special import ndtri

    return ndtri((np.arange(4096) + 0.5) / 4096)


@dataclass(frozen=True, eq=False)
class RandomFeatureFinder(ModeFinder):
    params: RFMSParams

    def climb(
        self, points: Array, weights: Array | None, transform: Transform, progress: Progress
    ) -> tuple[ModeSet, Array]:
        threads, n_steps = self.settings.threads, self.settings.max_iter
        index, row_points, first = group_by_cell(points, threads=threads)
        point_weights = tally(row_points, weights, len(first))
        ends, assigner = self.move(points.take(first, axis=0), point_weights, transform, progress)
        modes = ModeSet(
            positions=ends,
            scores=features.evaluate(ends, assigner.waves(n_steps), threads)[0],
            weights=point_weights,
            assigner=assigner,
            remembered=RememberedRows(index.keys, np.arange(len(first), dtype=np.int32)),
            algorithm="rfms",
            n_iter=n_steps,
        )
        return modes, row_points

    def describe(self, data: Dataset, clustering: Clustering, row_modes: Array) -> Clustering:
        """Adds ``shifted_points_``. Rows of weight 0 did not move in the fit, so they move here."""
        predictor = clustering.predictor
        ends = predictor.transform.inverse_transform(predictor.modes.positions)[row_modes]
        if data.weights is not None and not data.weights.all():
            ends[data.weights == 0] = predictor.shift(data.rows[data.weights == 0])
        return replace(super().describe(data, clustering, row_modes), shifted_points=ends)

    def move(
        self, points: Array, weights: Array, transform: Transform, progress: Progress
    ) -> tuple[Array, "SketchAssigner"]:
        """Run the algorithm on distinct points. Return their end points, and an assigner for new
        ones."""
        settings, params, total = self.settings, self.params, float(weights.sum())
        frequencies = features.draw_frequencies(
            params.kernel,
            params.sampler,
            params.n_components,
            points.shape[1],
            settings.random_state,
        )
        dtype = features.precision(points)
        assigner = SketchAssigner(
            settings, params, transform.scale, frequencies, (), total, weights.min() / total, dtype
        )
        at, keys = points.copy(), fingerprints(points)
        for step in range(settings.max_iter):
            if step == 0 or settings.blurring:
                sketch = features.encode(at, weights, frequencies, settings.threads, dtype) / total
                assigner = replace(assigner, sketches=(*assigner.sketches, sketch))
            assigner.take_step(at, keys, step)
            progress((step + 1) / settings.max_iter)
        return at, assigner


@dataclass(frozen=True, eq=False)
class SketchAssigner(ModeAssigner):
    settings: Settings
    params: RFMSParams
    bandwidths: Array  # for each column
    frequencies: Array
    sketches: tuple[Array, ...]  # Φ, the mean of the points' features; for each step if blurring
    total_weight: float
    least_share: float  # the lightest point's fraction of the total weight
    dtype: type
    kind = "random features"

    def waves(self, step: int) -> Waves:
        sketch = self.sketches[min(step, len(self.sketches) - 1)]
        if self.params.analytic and self.params.kernel.has_cusps:
            # This kernel's spectrum has no finite mean, so the exact gradient is noise. Smoothing
            # the sketch by the probe gives the expected value of the two-point estimate instead.
            sketch = sketch * np.exp(-0.5 * np.square(self.frequencies * self._probe()).sum(axis=1))
        return features.waves(self.frequencies, sketch, self.dtype)

    def _probe(self) -> Array:
        if self.params.smoothing is not None:
            return self.params.smoothing / self.bandwidths
        return np.full(len(self.bandwidths), self.params.kernel.probe)

    def step_params(self, waves: Waves, step: int) -> StepParams:
        params, columns, probe = self.params, len(self.bandwidths), self._probe()
        if params.learning_rate is None:
            # A full step is η = h². The two-point estimate is stable up to about 2/(d + 2) of that.
            share = 1.0 if params.analytic else 1 / (columns + 2)
            rate = np.full(columns, share * params.kernel.step_share)
        else:
            rate = params.learning_rate / self.bandwidths**2
        floor = max(_FLOOR * features.noise(waves), self.least_share)
        seeds = np.random.SeedSequence([self.settings.random_state, step])
        return StepParams(
            probe=np.empty(0) if params.analytic else probe,
            rate=rate if params.analytic else rate / probe,
            floor=floor if params.safeguard else -np.inf,
            cap=_CAP if params.safeguard else np.inf,
            normals=_normal_quantiles(),
            salt=seeds.generate_state(1, np.uint64)[0],
        )

    def take_step(self, at: Array, keys: Array, step: int) -> None:
        """Move the points in place. ``keys`` are hashes of their starts, and seed their probes."""
        waves = self.waves(step)
        step_params = self.step_params(waves, step)

        def move(rows: slice) -> None:
            scratch = fourier.lane_scratch(at.shape[1], self.dtype)
            fourier.ascend(at[rows], keys[rows], waves, step_params, scratch)

        run(move, features.feature_chunks(len(at), self.frequencies), self.settings.threads)

    def log_density(self, points: Array) -> Array:
        values = features.evaluate(points, self.waves(0), self.settings.threads)[0]
        return np.log(np.maximum(values, self.least_share) * self.total_weight)

    def log_normaliser(self, transform: Transform, settings: Settings) -> float:
        return self.params.kernel.log_integral(len(self.bandwidths)) + np.log(self.bandwidths).sum()

    def iter_steps(self, points: Array) -> Iterator[tuple[Array, Array]]:
        at, keys, everyone = points.copy(), fingerprints(points), np.arange(len(points))
        for step in range(self.settings.max_iter):
            self.take_step(at, keys, step)
            yield everyone, at

    def to_state(self) -> State:
        return {
            "params": self.params.to_state(),
            "frequencies": self.frequencies,
            "sketches": np.array(self.sketches),
            "total_weight": self.total_weight,
            "least_share": self.least_share,
            "single_precision": self.dtype is np.float32,
        }

    @classmethod
    def from_state(cls, state: State, transform: Transform, settings: Settings) -> Self:
        return cls(
            settings,
            RFMSParams.checked(**state["params"]),
            transform.scale,
            state["frequencies"],
            tuple(state["sketches"]),
            state["total_weight"],
            state["least_share"],
            np.float32 if state["single_precision"] else np.float64,
        )
