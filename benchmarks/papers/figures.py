"""Figures 2, 3, 4 and 7 of *Random Feature Mean-Shift*."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from common import PICTURES, Data, blobs, warm
from samples import blobs as round_blobs

from modeseek import (
    DensitySketch,
    KernelDensity,
    MeanShift,
    RandomFeatureMeanShift,
    mean_shift_step,
)


def saved(figure, name: str, caption: str) -> str:
    figure.savefig(PICTURES / name, dpi=80)
    plt.close(figure)
    return f"![{caption}](images/{name})"


def scaling(data: Data) -> str:
    sizes, (figure, ax) = (
        [1000, 3000, 10_000, 30_000, 100_000],
        plt.subplots(figsize=(7, 4), layout="constrained"),
    )
    tables, slopes = [blobs(n, 2) for n in sizes], []
    steps = {
        "exact": (lambda x: mean_shift_step(x, x, 0.1, algorithm="exact", n_jobs=1), 1),
        "RFMS, D = 300": (RandomFeatureMeanShift(0.1, n_jobs=1).fit, 100),
        "lattice": (lambda x: mean_shift_step(x, x, 0.1, algorithm="lattice", n_jobs=1), 1),
    }
    for name, (function, count) in steps.items():
        times = [warm(partial(function, x), 0.2)[0] / count for x in tables]
        ax.loglog(sizes, times, "o-", label=name)
        slopes.append(np.polyfit(np.log(sizes[1:]), np.log(times[1:]), 1)[0])
    ax.set(xlabel="Rows", ylabel="Seconds per step")
    ax.legend()
    verdict = (
        f"A step's time grows as n^{slopes[0]:.2f} for all pairs, and as n^{slopes[1]:.2f} for "
        f"RFMS."
    )
    return f"{verdict}\n\n{saved(figure, 'paper-scaling.png', 'Time per step against rows')}"


def kernel_error(data: Data) -> str:
    x = np.random.default_rng(0).normal(size=(60, 2))
    truth = np.exp(-0.5 * np.square(x[:, None] - x).sum(axis=2)).ravel()
    (figure, axes), errors = (
        plt.subplots(1, 2, figsize=(8, 3.8), sharey=True, layout="constrained"),
        [],
    )
    for ax, sampler in zip(axes, ("monte-carlo", "halton"), strict=True):
        features = (
            DensitySketch(1.0, n_components=30, sampler=sampler, random_state=s).fit(x).transform(x)
            for s in range(50)
        )
        estimates = np.array([(phi @ phi.conj().T).real.ravel() for phi in features])
        errors.append(np.sqrt(np.mean((estimates - truth) ** 2)))
        ax.plot(truth, estimates[0], ".", [0, 1], [0, 1], "k", ms=2)
        ax.set(title=f"{sampler}, D = 30", xlabel="Kernel")
    axes[0].set_ylabel("Estimate")
    verdict = (
        f"Over 50 seeds the kernel's RMS error is {errors[0]:.3f} with random frequencies and "
        f"{errors[1]:.3f} with Halton's."
    )
    return (
        f"{verdict}\n\n{saved(figure, 'paper-kernel.png', 'Estimated against true kernel values')}"
    )


def trajectories(data: Data) -> str:
    figure, axes = plt.subplots(
        3, 3, figsize=(8, 7), sharex="row", sharey="row", layout="constrained"
    )
    shapes, distances = (
        [(0.6, [[1, 0], [0, 1]]), (1.3, [[1, 0], [0, 1]]), (1.0, [[1.5, 0.6], [0, 0.6]])],
        [],
    )
    for seed, (row, (spread, shear)) in enumerate(zip(axes, shapes, strict=True)):
        x = round_blobs(900, count=3, spread=spread, apart=7, seed=seed)[0] @ np.array(shear)
        paths = np.array(RandomFeatureMeanShift(1.2, n_components=200).fit(x).trajectories(x))
        modes = MeanShift(1.2).fit(x).cluster_centers_
        distances += list(np.linalg.norm(paths[:, -1, None] - modes, axis=2).min(axis=1) / 1.2)
        for ax, step in zip(row, (0, 30, 100), strict=True):
            ax.plot(*paths[:, step].T, ".", ms=3)
            ax.plot(*modes.T, "r+", ms=10)
            ax.set_title(f"T = {step}", fontsize=10)
    verdict = (
        f"With D = 200 the median point ends {np.median(distances):.2f} bandwidths from a true "
        f"mode (red)."
    )
    return f"{verdict}\n\n{saved(figure, 'paper-paths.png', 'Points after 0, 30 and 100 steps')}"


def surfaces(data: Data) -> str:
    figure, axes = plt.subplots(2, 4, figsize=(11, 5), sharey="row", layout="constrained")
    x, side = round_blobs(600, count=3, apart=5)[0], np.linspace(-10, 10, 120)
    grid, errors = np.stack(np.meshgrid(side, side), axis=-1).reshape(-1, 2), []
    for (line, plane), count in zip(axes.T, (None, 50, 300, 2000), strict=True):
        curve, heights = (
            DensitySketch(1.0, n_components=count).fit(rows).density(at)
            if count
            else np.exp(KernelDensity(1.0).fit(rows).score_samples(at))
            for rows, at in ((x[:, :1], side[:, None]), (x, grid))
        )
        if count is None:
            truth = heights
        else:
            errors.append(f"{np.abs(heights - truth).max() / truth.max():.0%} with D = {count:,}")
        line.plot(side, curve)
        line.set_title(f"D = {count:,}" if count else "Exact")
        plane.pcolormesh(
            side, side, heights.reshape(120, 120), vmin=-0.2 * truth.max(), vmax=truth.max()
        )
    verdict = f"In two columns the worst error, as a share of the peak, is {', '.join(errors)}."
    return f"{verdict}\n\n{saved(figure, 'paper-surfaces.png', 'The density and its sketches')}"
