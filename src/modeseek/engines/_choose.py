"""From ``algorithm`` to a method. ``auto`` takes the cheapest that meets the accuracy."""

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
METHODS = {method._name: method for method in (Exact(), Lattice(), DualTree(), Fourier(), IFGT(), LSH())}


def check_algorithm(algorithm: Any) -> Method | None:
    """The method, or None for ``auto``."""
    if isinstance(algorithm, Method):
        return algorithm
    return METHODS.get(checks.choice("algorithm", algorithm, ["auto", *METHODS]))


def choose(algorithm: Method | None, problem: Problem, queries: float) -> Method:
    """The method for a problem on which about this many queries will be asked."""
    if algorithm is not None:
        if reason := algorithm._refusal(problem):
            raise ValueError(f"algorithm={algorithm._name!r} cannot be used here: {reason}")
        return algorithm
    least, best = math.inf, METHODS["exact"]
    for method in METHODS.values():
        if not method._refusal(problem) and (cost := method._cost(problem, queries, least)) < least:
            least, best = cost, method
    return best
