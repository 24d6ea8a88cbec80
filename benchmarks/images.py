"""Segmentation: quality on the held-out half of the Berkeley images, speed and memory."""

from functools import partial

import bsds
import cv2
import numpy as np
from common import Data, duration, main, peak_memory, race, ratio, show, warm
from skimage import io, segmentation, transform

from modeseek import segment


def quickshift(image: np.ndarray, **options) -> np.ndarray:
    """At a quarter of the size: whole objects need a wide kernel, whose cost is its square."""
    small = transform.rescale(image, 0.25, channel_axis=-1)
    return transform.resize(segmentation.quickshift(small, **options), image.shape[:2], order=0)


# Each peer's grid; the setting with the best covering on the tuning half is reported.
PEERS = {
    segmentation.felzenszwalb: [
        {"scale": k, "sigma": s, "min_size": m}
        for k in (200, 400, 800)
        for s in (0.5, 1.0)
        for m in (200, 1000)
    ],
    quickshift: [
        {"kernel_size": k, "max_dist": d, "ratio": r}
        for k in (5, 8, 12)
        for d in (15, 20, 30, 45)
        for r in (0.5, 1.0)
    ],
}


def mean_scores(function, photos) -> np.ndarray:
    return np.mean(
        [bsds.scores(function(io.imread(path)), bsds.truths(path)) for path in photos], axis=0
    )


def cells(name: str, function, photos) -> list:
    return [name, *(f"{score:.3f}" for score in mean_scores(function, photos))]


def quality(data: Data) -> None:
    methods = {
        f'`"{method}"`': partial(segment, method=method) for method in ("joint", "color", "rfms")
    }
    methods["one region"] = lambda image: np.zeros(image.shape[:2], int)
    show(["Method", *bsds.NAMES], (cells(*item, data.photos()[1::2]) for item in methods.items()))


def peers(data: Data) -> None:
    def row(peer) -> list:
        # quickshift is slow, so it is tuned on fewer images.
        tuning = data.photos()[:: 4 if peer is quickshift else 2]
        best = max(
            (partial(peer, **options) for options in PEERS[peer]),
            key=lambda function: mean_scores(function, tuning)[0],
        )
        options = ", ".join(f"{name}={value}" for name, value in best.keywords.items())
        return cells(f"`{peer.__name__}({options})`", best, data.photos()[1::2])

    show(["Method", *bsds.NAMES], map(row, PEERS))


def speed(data: Data) -> None:
    cv2.setNumThreads(1)
    methods = {
        method: partial(segment, method=method, n_jobs=1) for method in ("joint", "color", "rfms")
    }
    methods["cv2.pyrMeanShiftFiltering(image, 8, 16)"] = partial(
        cv2.pyrMeanShiftFiltering, sp=8, sr=16
    )
    methods["quickshift"] = segmentation.quickshift
    photos = [io.imread(path) for path in data.photos()[1::6]]
    for method in list(methods.values())[:3]:
        method(photos[0])
    times = np.mean(
        [
            [
                seconds
                for seconds, _ in race(*(partial(f, photo) for f in methods.values()), seconds=0.1)
            ]
            for photo in photos
        ],
        axis=0,
    )
    show(
        ["Method", "Time", "Over OpenCV's", "Over quickshift's"],
        (
            [name, duration(t), f"{t / times[3]:.2f}", f"{t / times[4]:.3f}"]
            for name, t in zip(methods, times, strict=True)
        ),
    )


def large(data: Data) -> None:
    small, photo = (
        io.imread(data.photos()[1]),
        io.imread(data.folder / "formats" / "Landscape_1.jpg"),
    )
    photo = transform.resize(photo.astype(np.float32), (4000, 6000), order=1, preserve_range=True)
    photo = (
        (photo + np.random.default_rng(0).normal(0, 2, photo.shape)).clip(0, 255).astype(np.uint8)
    )

    def row(method: str) -> list:
        run = partial(segment, method=method, n_jobs=1)
        usual, seconds = (warm(partial(run, image), 1)[0] for image in (small, photo))
        memory = peak_memory(partial(run, photo))
        return [
            method,
            duration(seconds),
            ratio(seconds / photo.size / (usual / small.size)),
            f"{memory / 1e9:.2f} GB",
        ]

    show(
        ["Method", "24 megapixels", "Cost per pixel over a small photo's", "Extra memory"],
        map(row, ("joint", "color", "rfms")),
    )


if __name__ == "__main__":
    main(quality, peers, speed, large)
