"""Steps and whole fits on a PyTorch device, against plain PyTorch, KeOps and our own loops."""

import argparse
import importlib.util
from functools import partial

import numpy as np
import torch
from common import duration, oracle, race, ratio, show, timed
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from modeseek import AdaptiveMeanShift, MeanShift, mean_shift_step


def chunked(points: np.ndarray, device: torch.device) -> np.ndarray:
    x = torch.as_tensor(points, dtype=torch.float32, device=device)
    half = 0.5 * (x * x).sum(dim=1)
    means = [torch.softmax(torch.addmm(-half, chunk, x.T), dim=1) @ x for chunk in x.split(4096)]
    return torch.cat(means).cpu().numpy()


def keops(points: np.ndarray, device: torch.device) -> np.ndarray:
    from pykeops.torch import LazyTensor

    x = torch.as_tensor(points, dtype=torch.float32, device=device)
    kernel = (-0.5 * LazyTensor(x[:, None]).sqdist(LazyTensor(x[None]))).exp()
    sums = kernel @ torch.column_stack([x, torch.ones_like(x[:, 0])])
    return (sums[:, :-1] / sums[:, -1:]).cpu().numpy()


def steps(device: torch.device, share: float) -> None:
    """Host to host, with each one's worst error on 1,000 rows, in bandwidths."""
    methods = {
        "modeseek": lambda x, device: mean_shift_step(x, x, 1.0, device=device).means,
        "Chunked PyTorch, float32": chunked,
    }
    if importlib.util.find_spec("pykeops"):
        methods["KeOps"] = keops

    def row(columns: int) -> list:
        x = np.random.default_rng(0).normal(size=(int(200_000 * share), columns)) * 3 / columns**0.5
        truth = x[:1000] + oracle.step(x[:1000], x)[0]
        results = race(*(partial(method, x, device) for method in methods.values()))
        errors = (np.linalg.norm(means[:1000] - truth, axis=1).max() for _, means in results)
        return [
            columns,
            *(f"{duration(t)} ({e:.0e})" for (t, _), e in zip(results, errors, strict=True)),
        ]

    show(["Columns", *methods], map(row, (3, 8, 32, 126)))


def fits(device: torch.device, share: float) -> None:
    def row(rows: int, columns: int, estimator: type, **options) -> list:
        rows, box = int(rows * share), 6 / columns**0.5 if options else 0.6
        x = make_blobs(rows, columns, centers=20, center_box=(-box, box), random_state=0)[0]
        results = []
        for where in device, "cpu":
            model = estimator(device=where, **options)
            model.fit(x[:2000])
            results.append(timed(partial(model.fit_predict, x), 0))
        (ours, labels), (theirs, reference) = results
        agreement = f"{adjusted_rand_score(labels, reference):.4f}"
        name = f"{estimator.__name__}, {rows:,} × {columns}"
        return [
            name,
            labels.max() + 1,
            duration(ours),
            duration(theirs),
            ratio(theirs / ours),
            agreement,
        ]

    header = ["Fit", "Clusters", "Device", "Processor, every core", "Ratio", "ARI between them"]
    cases = [
        partial(row, 100_000, 10, MeanShift, bandwidth=1.0),
        partial(row, 50_000, 64, MeanShift, bandwidth=2.6),
        partial(row, 1_000_000, 384, AdaptiveMeanShift),
    ]
    show(header, (case() for case in cases))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default="cuda")
    parser.add_argument("--share", type=float, default=1, help="of the usual numbers of rows")
    arguments = parser.parse_args()
    is_gpu = arguments.device.type == "cuda"
    print(torch.cuda.get_device_name(arguments.device) if is_gpu else "The processor")
    for section in steps, fits:
        print()
        section(arguments.device, arguments.share)
