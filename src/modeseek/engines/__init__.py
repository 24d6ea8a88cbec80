"""Engines: the algorithms that compute kernel sums.

For a set of queries q, an engine returns Σ w·K and Σ w·K·(x - q), and an error bound if it has one.
Pass one of the classes here as ``algorithm`` to set its options; its name in lower case selects it
with the defaults.
"""

from ._dualtree import DualTree
from ._exact import Exact
from ._fourier import Fourier
from ._ifgt import IFGT
from ._lattice import Lattice
from ._lsh import LSH
from ._summary import Summary

__all__ = ["IFGT", "LSH", "DualTree", "Exact", "Fourier", "Lattice", "Summary"]
