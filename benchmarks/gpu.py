"""Test the CUDA engines on this machine's GPU, and time the exact one against PyTorch."""

import subprocess
import sys
from functools import partial

import numpy as np
import torch
from common import ROOT, duration, race, ratio, show

from modeseek import mean_shift_step


def torch_step(points: np.ndarray) -> np.ndarray:
    x = torch.as_tensor(points, dtype=torch.float32, device="cuda")
    half = 0.5 * (x * x).sum(dim=1)
    means = [torch.softmax(torch.addmm(-half, chunk, x.T), dim=1) @ x for chunk in x.split(4096)]
    return torch.cat(means).cpu().numpy()


def row(columns: int) -> list:
    x = np.random.default_rng(0).normal(size=(200_000, columns)) * 3 / np.sqrt(columns)
    (ours, step), (theirs, means) = race(
        partial(mean_shift_step, x, x, 1.0, device="cuda"), partial(torch_step, x)
    )
    return [
        columns,
        duration(ours),
        duration(theirs),
        ratio(theirs / ours),
        f"{np.abs(step.means - means).max():.0e}",
    ]


if __name__ == "__main__":
    print(torch.cuda.get_device_name())
    subprocess.run([sys.executable, "-m", "pytest", ROOT / "tests" / "test_cuda.py"], check=True)
    show(["Columns", "modeseek", "PyTorch", "Ratio", "Largest difference"], map(row, (3, 128)))
