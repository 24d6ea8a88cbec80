"""Table 7 of *Random Feature Mean-Shift*, and the dual-tree poster's two comparisons."""

from functools import partial

import bsds
import numpy as np
from common import Data, duration, markdown, timed
from skimage import color, io, segmentation
from steps import POSTER_HEADER, luv_cube, poster_rows

from modeseek import MeanShift, MeanShiftPP, engines, segment
from modeseek.engines._contract import Problem


def on_colours(model, stride: int, image: np.ndarray) -> np.ndarray:
    lab = color.rgb2lab(image[::stride, ::stride])
    labels = model.fit_predict(lab.reshape(-1, 3)).reshape(lab.shape[:2])
    return labels.repeat(stride, axis=0).repeat(stride, axis=1)[: image.shape[0], : image.shape[1]]


def table_7(data: Data) -> str:
    rfms, capped = partial(segment, method="rfms", n_jobs=1), {"max_iter": 100, "n_jobs": 1}
    literal = {
        "n_components": 10,
        "smoothing": 0.1,
        "learning_rate": 30,
        "max_iter": 100,
        "cube_size": 100,
    }
    methods = [
        ("RFMS, the paper's settings", partial(rfms, range_bandwidth=25, **literal), (0.54, 0.27)),
        ("RFMS, our defaults", rfms, (0.54, 0.27)),
        ("MS++, h = 30", partial(on_colours, MeanShiftPP(30, **capped), 1), (0.56, 0.27)),
        (
            "MS, h = 25, on 1/36 of the pixels",
            partial(on_colours, MeanShift(25, **capped), 6),
            (0.54, 0.19),
        ),
        (
            "BMS, likewise",
            partial(on_colours, MeanShift(25, blurring=True, **capped), 6),
            (0.54, 0.21),
        ),
        ("MS, h = 3, all pixels", partial(segment, method="color", n_jobs=1), None),
        ("quickshift, max_dist = 20", partial(segmentation.quickshift, max_dist=20), (0.42, 0.25)),
        ("One region", lambda image: np.zeros(image.shape[:2], int), None),
    ]
    photos = [(io.imread(path), bsds.truths(path)) for path in data.photos()[1::4]]

    def row(name: str, function, published) -> list:
        function(photos[0][0])
        runs = [timed(partial(function, image), 0) for image, _ in photos]
        scores = np.mean(
            [bsds.scores(run[1], photo[1])[3:] for run, photo in zip(runs, photos, strict=True)],
            axis=0,
        )
        cells = [
            f"{s:.2f}" + (f" ({published[k]})" if published else "") for k, s in enumerate(scores)
        ]
        return [name, *cells, duration(np.mean([seconds for seconds, _ in runs]))]

    return "\n".join(
        markdown(["Method", "FM", "ARS", "Time per image"], (row(*m) for m in methods))
    )


def speed_up(data: Data) -> str:
    return "\n".join(markdown(POSTER_HEADER, poster_rows(data)))


def stability(data: Data) -> str:
    """Plain steps, without the driver, which would finish the modes and hide the difference."""
    points = luv_cube(data.photos()[0])[::8] / 0.0332
    starts, exact = points[::50].copy(), engines.Exact()._prepare(Problem(points))

    def iterate(engine) -> tuple[np.ndarray, np.ndarray]:
        at, steps, moving = starts.copy(), np.zeros(len(starts)), np.arange(len(starts))
        while len(moving) and steps.max() < 500:
            moves = engine.steps(at[moving])
            at[moving], steps[moving] = at[moving] + moves, steps[moving] + 1
            moving = moving[np.linalg.norm(moves, axis=1) > 1e-3]
        return at, steps

    def row(name: str, method, accuracy: float) -> list:
        engine = method._prepare(Problem(points, accuracy=accuracy))
        error, (ends, steps) = (
            np.linalg.norm(engine.steps(starts) - exact.steps(starts), axis=1),
            iterate(engine),
        )
        off = np.linalg.norm(ends - modes, axis=1)
        return [
            name,
            f"{error.mean():.0e}, {error.max():.0e}",
            f"{np.median(steps):.0f}",
            f"{np.mean(steps >= 500):.1%}",
            f"{np.median(off):.0e}",
            f"{np.mean(off > 0.459):.1%}",
        ]

    modes, cases = iterate(exact)[0], [("Exact", engines.Exact(), 0.01)]
    cases += [(f"DT-MS, τ = {tau}", engines.DualTree(tau), 0.01) for tau in (0.1, 0.01)]
    for name, method in (
        ("DT-MS", engines.DualTree()),
        ("IFGT-MS", engines.IFGT()),
        ("LSH-MS", engines.LSH()),
    ):
        cases += [(f"{name}, accuracy {accuracy}", method, accuracy) for accuracy in (0.1, 0.01)]
    header = [
        "Method",
        "Error of a step: mean, worst",
        "Median steps",
        "Never settle",
        "Median distance from the exact end",
        "At another mode",
    ]
    return "\n".join(markdown(header, (row(*case) for case in cases)))
