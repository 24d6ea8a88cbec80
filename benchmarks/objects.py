"""``method="objects"`` against a distance watershed, and the search that set its constants."""

from functools import partial

import numpy as np
import tifffile
from common import Data, duration, main, race, show
from samples import nuclei, object_f1
from scipy import ndimage
from skimage import feature, filters, segmentation

from modeseek import segment
from modeseek._image import objects
from modeseek._image.picture import Picture
from modeseek._image.stretch import Stretch

TUNING_SEEDS, UNSEEN_SEEDS = range(24), range(200, 240)


def watershed(image: np.ndarray) -> np.ndarray:
    smooth = filters.gaussian(image.astype(float), 1.5)
    mask = ndimage.binary_fill_holes(smooth > filters.threshold_otsu(smooth))
    depth = ndimage.gaussian_filter(ndimage.distance_transform_edt(mask), 1)
    peaks, seeds = feature.peak_local_max(depth, 7, exclude_border=False), np.zeros(mask.shape, int)
    seeds[tuple(peaks.T)] = 1 + np.arange(len(peaks))
    return segmentation.watershed(-depth, seeds, mask=mask)


def quality(data: Data) -> None:
    image, truth = (
        tifffile.imread(data.folder / "microscopy" / f"nuclei{end}.tif") for end in ("", "_truth")
    )
    methods = partial(segment, method="objects", n_jobs=1), watershed
    cases = {
        "nuclei.tif": [(image, truth)],
        "turned by 90°": [(np.rot90(image), np.rot90(truth))],
        "turned by 30°": [
            (
                ndimage.rotate(image, 30, order=1),
                ndimage.rotate(truth, 30, order=0),
            )
        ],
        "enlarged twofold": [(ndimage.zoom(image, 2, order=1), ndimage.zoom(truth, 2, order=0))],
        "another gain and offset": [(image * 0.013 - 40, truth)],
        "40 unseen generated images": list(map(nuclei, UNSEEN_SEEDS)),
    }
    rows = [
        [name, *(f"{np.mean([object_f1(f(x), y) for x, y in pairs]):.3f}" for f in methods)]
        for name, pairs in cases.items()
    ]
    times = [duration(t) for t, _ in race(*(partial(f, image) for f in methods), seconds=2)]
    show(
        ["F1 at an IoU of 0.5", "modeseek", "Distance watershed"],
        [*rows, ["Time for nuclei.tif", *times]],
    )


def tuning(data: Data) -> None:
    """One constant at a time, on generated images alone."""
    cases = [
        (Picture.of(x[..., None], None, Stretch.of(x.reshape(-1, 1), None, None), 1), y)
        for x, y in map(nuclei, TUNING_SEEDS)
    ]

    def score(**changed: float) -> str:
        constants = objects.CONSTANTS._replace(**changed)
        found = (object_f1(objects.find_objects(x, None, constants) + 1, y) for x, y in cases)
        return f"{np.mean(list(found)):.3f}"

    print(f"As they are: {score()}\n")
    rows = (
        [name, value, *(score(**{name: value * factor}) for factor in (0.67, 1.33))]
        for name, value in objects.CONSTANTS._asdict().items()
    )
    show(["Constant", "Value", "A third less", "A third more"], rows)


if __name__ == "__main__":
    main(quality, tuning)
