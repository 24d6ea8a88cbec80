"""modeseek.compat against scikit-learn, and GPS stops against mlpack."""

from functools import partial

import mlpack
import numpy as np
from common import Data, blobs, duration, main, race, ratio, show
from samples import gps_stops
from sklearn import cluster

from modeseek import MeanShift, compat


def drop_in(data: Data) -> None:
    x = data.scaled("a3")[0]

    def row(bandwidth: float | None, bin_seeding: bool) -> list:
        options = {"bandwidth": bandwidth, "bin_seeding": bin_seeding}
        (ours, a), (theirs, b) = race(
            *(partial(m.mean_shift, x, **options) for m in (compat, cluster))
        )
        same = np.allclose(a[0], b[0]) and np.array_equal(a[1], b[1])
        name = f"a3, bandwidth={bandwidth}, bin_seeding={bin_seeding}"
        return [name, duration(ours), duration(theirs), ratio(theirs / ours), same]

    def estimate(columns: int) -> list:
        rows = blobs(20_000, columns)
        (ours, a), (theirs, b) = race(
            *(partial(m.estimate_bandwidth, rows) for m in (compat, cluster))
        )
        name = f"estimate_bandwidth, 20,000 × {columns}"
        return [name, duration(ours), duration(theirs), ratio(theirs / ours), np.isclose(a, b)]

    rows = [row(h, bins) for h in (0.21, None) for bins in (False, True)] + [
        estimate(2),
        estimate(16),
    ]
    show(["Call", "modeseek.compat", "scikit-learn", "Ratio", "Same result"], rows)


def gps(data: Data) -> None:
    def row(kilometres: float) -> list:
        degrees, metres, _ = gps_stops(kilometres)
        model = MeanShift(25, metric="haversine", min_cluster_size=50, n_jobs=1)
        (ours, _), (theirs, result) = race(
            partial(model.fit, degrees),
            partial(mlpack.mean_shift, input_=metres, radius=50.0, labels_only=True),
        )
        found = len(model.cluster_centers_), len(result["centroid"])
        return [
            f"{kilometres} km",
            duration(ours),
            found[0],
            duration(theirs),
            found[1],
            ratio(theirs / ours),
        ]

    show(
        ["Side of the area", "modeseek", "Stops", "mlpack", "Centres", "Ratio"],
        map(row, (3, 10, 30)),
    )


if __name__ == "__main__":
    main(drop_in, gps)
