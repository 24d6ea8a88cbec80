"""Random Feature Mean Shift: Algorithm 1 of the paper of that name."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from .._loops import fourier
from .._loops.fourier import Pace, Waves
from .._support import checks, features
from .._support.cells import fingerprints, partition, tally
from .._support.threads import run
from .._types import Array, Progress
from .model import Model
from .settings import Settings
from .space import Space

# The safeguards: the floor of the density, in deviations of the sketch's noise, and the cap of a
# step, in bandwidths.
_FLOOR, _CAP = 1.0, 1.0


@dataclass(frozen=True)
class Recipe:
    """The paper's D is ``n_components``, η ``learning_rate`` and μ ``smoothing``; None is auto."""

    n_components: int
    learning_rate: float | None = None
    smoothing: float | None = None
    analytic: bool = False
    sampler: str = "halton"
    kernel: str = "gaussian"
    safeguard: bool = True

    @classmethod
    def checked(cls, **given: Any) -> "Recipe":
        def number_or_auto(name: str) -> float | None:
            value = given[name]
            return (
                None if isinstance(value, str) and value == "auto" else checks.positive(name, value)
            )

        gradient = checks.choice("gradient", given["gradient"], ("zeroth-order", "analytic"))
        return cls(
            checks.whole("n_components", given["n_components"], most=features.MOST),
            number_or_auto("learning_rate"),
            number_or_auto("smoothing"),
            gradient == "analytic",
            checks.choice("sampler", given["sampler"], features.SAMPLERS),
            checks.choice("kernel", given["kernel"], features.KERNELS),
            checks.flag("safeguard", given["safeguard"]),
        )


@cache
def normals() -> Array:
    from scipy.special import ndtri

    return ndtri((np.arange(4096) + 0.5) / 4096)


class RandomFeatures(Model):
    algorithm = "rfms"

    def __init__(self, space: Space, settings: Settings, recipe: Recipe) -> None:
        super().__init__(space, settings)
        self.recipe, self._kernel, self.n_iter = recipe, recipe.kernel, settings.max_iter
        self.frequencies = features.draw_frequencies(
            recipe.kernel, recipe.sampler, recipe.n_components, len(space.scale),
            settings.random_state,
        )  # fmt: skip
        self._means: list[Array] = []  # Φ, for each step if blurring

    def move(self, points: Array, weights: Array, progress: Progress) -> Array:
        """Run the algorithm on distinct points."""
        self._total, self._lightest = weights.sum(), weights.min() / weights.sum()
        self._dtype = features.precision(points)
        at, keys, self._means = points.copy(), fingerprints(points), []
        for step in range(self.n_iter):
            if step == 0 or self.settings.blurring:
                sums = features.encode(
                    at, weights, self.frequencies, self.settings.threads, self._dtype
                )
                self._means.append(sums / self._total)
            self._step(at, keys, step)
            progress((step + 1) / self.n_iter)
        return at

    def _fit(self, points: Array, weights: Array | None, progress: Progress) -> tuple[Array, ...]:
        self._seen, ids, first = partition(points, threads=self.settings.threads)
        self._seen_ends = np.arange(len(first), dtype=np.int32)
        ends = self.move(points.take(first, axis=0), tally(ids, weights, len(first)), progress)
        return (
            ends,
            features.evaluate(ends, self._waves(self.n_iter), self.settings.threads)[0],
            ids,
        )

    def fitted_ends(self, rows: Array) -> Array:
        """``shift`` for the fitted rows, of which only those without weight have yet to move."""
        points = self.space.enter(rows)
        ids = self._seen.find(points)
        ends, idle = self._ends.take(ids, axis=0, mode="clip"), ids >= len(self._ends)
        if idle.any():
            ends[idle] = self._shift(points[idle])
        return self.space.leave(ends)

    def _waves(self, step: int) -> Waves:
        mean = self._means[min(step, len(self._means) - 1)]
        if self.recipe.analytic and self.recipe.kernel == "laplacian":
            # Its frequencies have no mean, so the gradient is noise. This is the sketch smoothed
            # by the probe, whose gradient the two-point estimate has on average.
            mean = mean * np.exp(-0.5 * np.square(self.frequencies * self._probe()).sum(axis=1))
        return features.waves(self.frequencies, mean, self._dtype)

    def _probe(self) -> Array:
        if self.recipe.smoothing is not None:
            return self.recipe.smoothing / self.space.scale
        return np.full(len(self.space.scale), 0.3 if self.recipe.kernel == "laplacian" else 5e-3)

    def _pace(self, waves: Waves, step: int) -> Pace:
        recipe, scale = self.recipe, self.space.scale
        # A full step is η = h². The two-point estimate is stable up to about 2/(d + 2) of that.
        share = 1.0 if recipe.analytic else 1 / (len(scale) + 2)
        share /= 1 if recipe.kernel == "gaussian" else 4  # The others are more sharply peaked.
        rate = np.full(len(scale), share)
        if recipe.learning_rate is not None:
            rate = recipe.learning_rate / scale**2
        probe = self._probe()
        floor = max(_FLOOR * features.noise(waves), self._lightest)
        salt = np.random.SeedSequence([self.settings.random_state, step]).generate_state(
            1, np.uint64
        )
        return Pace(
            np.empty(0) if recipe.analytic else probe,
            rate if recipe.analytic else rate / probe,
            floor if recipe.safeguard else -np.inf,
            _CAP if recipe.safeguard else np.inf,
            normals(),
            salt[0],
        )

    def _step(self, at: Array, keys: Array, step: int) -> None:
        waves = self._waves(step)
        pace = self._pace(waves, step)

        def move(rows: slice) -> None:
            scratch = fourier.lane_scratch(at.shape[1], self._dtype)
            fourier.ascend(at[rows], keys[rows], waves, pace, scratch)

        run(move, features.feature_chunks(len(at), self.frequencies), self.settings.threads)

    def _log_density(self, points: Array) -> Array:
        values = features.evaluate(points, self._waves(0), self.settings.threads)[0]
        return np.log(np.maximum(values, self._lightest) * self._total)

    def _walk(self, points: Array) -> Iterator[tuple[Array, Array]]:
        at, keys, rows = points.copy(), fingerprints(points), np.arange(len(points))
        for step in range(self.n_iter):
            self._step(at, keys, step)
            yield rows, at
