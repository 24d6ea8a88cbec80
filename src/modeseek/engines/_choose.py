"""From ``algorithm`` to a method. ``auto`` takes the cheapest that meets the accuracy."""

import importlib.util
import math
from typing import Any

from .._support import checks
from ._contract import Method, Problem
from ._dualtree import DualTree
from ._exact import Exact
from ._fourier import Fourier
from ._ifgt import IFGT
from ._lattice import Lattice
from ._lsh import LSH

# In the order of how cheaply they can estimate their cost.
METHODS = {
    method._name: method for method in (Exact(), Lattice(), DualTree(), Fourier(), IFGT(), LSH())
}


def check_algorithm(algorithm: Any) -> Method | None:
    """The method, or None for ``auto``."""
    if isinstance(algorithm, Method):
        return algorithm
    return METHODS.get(checks.choice("algorithm", algorithm, ["auto", *METHODS]))


def check_device(device: Any) -> str:
    if checks.choice("device", device, ("cpu", "cuda")) == "cuda":
        if not importlib.util.find_spec("numba_cuda"):
            raise ValueError(
                "device='cuda' needs numba-cuda: install modeseek with the extra [cuda]"
            )
        from numba import cuda

        if not cuda.is_available():
            raise ValueError("device='cuda' needs an NVIDIA GPU and its driver, and none was found")
    return device


def _refusal(method: Method, problem: Problem) -> str | None:
    if problem.device not in method._devices:
        return f"it does not run on device={problem.device!r}"
    return method._refusal(problem)


def choose(algorithm: Method | None, problem: Problem, queries: float) -> Method:
    """The method for a problem on which about this many queries will be asked."""
    if algorithm is not None:
        if reason := _refusal(algorithm, problem):
            raise ValueError(f"algorithm={algorithm._name!r} cannot be used here: {reason}")
        return algorithm
    least, best = math.inf, METHODS["exact"]
    for method in METHODS.values():
        if (
            not _refusal(method, problem)
            and (cost := method._cost(problem, queries, least)) < least
        ):
            least, best = cost, method
    return best
