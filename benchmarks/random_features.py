"""Random Feature Mean Shift and the Fourier engine, against the paper and exact mean shift."""

import numpy as np
from common import PAPER, Data, blobs, duration, main, peak_memory, ratio, show, timed, warm
from paper import PLANAR, transcription
from sklearn.metrics import normalized_mutual_info_score as nmi

from modeseek import MeanShift, RandomFeatureMeanShift


def quality(data: Data) -> None:
    def row(name: str) -> list:
        (x, truth), entry = data.scaled(name), PAPER[name]
        models = [RandomFeatureMeanShift(**entry.rfms_settings(), random_state=s) for s in range(5)]
        score = np.mean([nmi(truth, model.fit_predict(x)) for model in models])
        cells = [name, entry.rfms, f"{score:.3f}"]
        for algorithm in "exact", "fourier":
            labels = MeanShift(entry.bandwidth, algorithm=algorithm).fit_predict(x)
            cells.append(f"{nmi(truth, labels):.3f} ({labels.max() + 1})")
        return cells

    header = ["Table", "Paper's NMI", "Ours", "Exact: NMI (clusters)", "Fourier engine"]
    show(header, map(row, PLANAR))


def speed(data: Data) -> None:
    (x, truth), settings = data.scaled("s1"), PAPER["s1"].rfms_settings()
    ours, labels = warm(lambda: RandomFeatureMeanShift(**settings, n_jobs=1).fit_predict(x))
    rng = np.random.default_rng(0)
    frequencies, directions = rng.normal(size=(300, 2)) / 0.2, rng.normal(size=(100, *x.shape))
    peer = timed(lambda: transcription(x, frequencies, 3e-3, 5e-4, directions), 0)[0]
    row = [duration(ours), duration(peer), ratio(peer / ours), f"{nmi(truth, labels):.3f}"]
    show(["modeseek", "NumPy transcription", "Ratio", "NMI"], [row])


def scaling(data: Data) -> None:
    def row(rows: int) -> list:
        x, model = blobs(rows, 2), RandomFeatureMeanShift(**PAPER["a3"].rfms_settings(), n_jobs=1)
        seconds = timed(lambda: model.fit(x), 4)[0]
        return [f"{rows:,}", duration(seconds), f"{peak_memory(lambda: model.fit(x)) / 1e6:.0f} MB"]

    show(["Rows", "Time", "Extra memory"], map(row, (10_000, 100_000, 1_000_000)))


if __name__ == "__main__":
    main(quality, speed, scaling)
