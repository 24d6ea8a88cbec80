"""The kernels of mean shift: each one's profile, and the optimisations that are valid for it.

Lengths are in bandwidths, and a kernel is 1 at distance 0. To add one, subclass ``RadialKernel``
and list it in ``KERNELS``. A new profile also needs its own branch in ``_loops/sums.py``, and the
dual tree's pruning rules and the PyTorch engine assume a Gaussian or a flat window. The kernels of
Random Feature Mean Shift are separate, in ``_random_features/spectra.py``.
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from ._loops import sums
from ._support.arrays import with_length
from ._types import Array

SHORTCUTS = frozenset(
    ["cell_corners", "shared_paths", "extrapolation", "votes", "independent_parts"]
)


class Kernel(ABC):
    name: str
    profile: int  # selects its branch in ``_loops/sums.py``
    support: float  # the distance beyond which it is zero
    # Whether the step is a smooth function of the position. Then Newton's method can refine a
    # mode, nearby points may be replaced by their mean, and rounding to float32 does little harm.
    differentiable: bool
    # Whether it is the Gaussian, which the lattice and the series expansions require because it
    # factorises over the axes.
    separable: bool
    pruning_reach: float  # beyond about this distance, the dual tree leaves points out
    shortcuts: frozenset[str]  # the shortcuts that are safe with this kernel
    basin_cell_side: float  # side of the coarsest cells that ``cell_corners`` labels
    basin_cell_min_rows: int  # with fewer rows, a cell is not worth the climbs from its corners
    # Paths (and points, in blurring) are merged in cells this many times finer than the accuracy.
    path_resolution: float
    blurring_resolution: float
    map_distortion: float  # how far a map projection may stretch lengths, relative to the accuracy

    @abstractmethod
    def log_integral(self, columns: int) -> float:
        """The normaliser: the log of the density profile's integral over all space."""


class RadialKernel(Kernel):
    """A kernel that depends only on the distance, as spherical metrics and densities require."""

    @abstractmethod
    def log_profile(self, squares: Array) -> Array:
        """The log of the density profile at these squared distances."""

    @abstractmethod
    def width_for_unit_variance(self, dimensions: float) -> float:
        """The bandwidth at which it smooths as much as a Gaussian of bandwidth 1."""

    @abstractmethod
    def chord(self, angle: float) -> float:
        """Convert a bandwidth from an angle to a straight-line distance on the unit sphere."""

    @abstractmethod
    def draw(self, normals: Array, rng: np.random.Generator) -> Array:
        """Turn standard normal draws into draws from the density profile."""


class Gaussian(RadialKernel):
    name = "gaussian"
    profile = sums.GAUSSIAN
    support = math.inf
    differentiable = True
    separable = True
    pruning_reach = 5.0
    shortcuts = SHORTCUTS
    basin_cell_side = 0.5
    basin_cell_min_rows = 3
    path_resolution = 1
    blurring_resolution = 2
    map_distortion = 1 / 50

    def log_integral(self, columns: int) -> float:
        return columns * math.log(math.sqrt(2 * math.pi))

    def log_profile(self, squares: Array) -> Array:
        return -0.5 * squares

    def width_for_unit_variance(self, dimensions: float) -> float:
        return 1.0

    def chord(self, angle: float) -> float:
        return angle  # This makes it the von Mises–Fisher kernel.

    def draw(self, normals: Array, rng: np.random.Generator) -> Array:
        return normals


class Window(Kernel):
    """A flat kernel: a step goes to the plain mean of the points inside a window.

    The step jumps whenever a point crosses the edge. So the basins are ragged unless the window
    holds thousands of points, and two paths must nearly coincide to be sure of the same mode.
    """

    profile = sums.FLAT
    differentiable = False
    separable = False
    pruning_reach = 1.5
    shortcuts = frozenset(["cell_corners", "shared_paths", "independent_parts"])
    basin_cell_side = 0.25
    basin_cell_min_rows = 32
    path_resolution = 100
    blurring_resolution = 1000
    map_distortion = 0.0


class Epanechnikov(Window, RadialKernel):
    """The density profile 1 - d². Mean shift on it uses a flat, round window of radius 1."""

    name = "epanechnikov"
    support = 1.0

    def log_integral(self, columns: int) -> float:
        return columns / 2 * math.log(math.pi) - math.lgamma(columns / 2 + 2)

    def log_profile(self, squares: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(np.maximum(1 - squares, 0))

    def width_for_unit_variance(self, dimensions: float) -> float:
        return math.sqrt(dimensions + 4)

    def chord(self, angle: float) -> float:
        return 2 * math.sin(min(angle, math.pi) / 2)

    def draw(self, normals: Array, rng: np.random.Generator) -> Array:
        count, columns = normals.shape
        return with_length(normals, 1) * np.sqrt(rng.beta(columns / 2, 2, (count, 1)))


class AdjacentCells(Window):
    """The window of MeanShift++: a query's own cell of a grid, and those on either side."""

    name = "adjacent-cells"
    support = 2.0  # along each axis

    def log_integral(self, columns: int) -> float:
        return columns * math.log(3)


GAUSSIAN = Gaussian()
ADJACENT_CELLS = AdjacentCells()
# The values of the ``kernel`` parameter.
KERNELS: dict[str, RadialKernel] = {kernel.name: kernel for kernel in (GAUSSIAN, Epanechnikov())}


def kernel_named(name: str) -> Kernel:
    return ADJACENT_CELLS if name == ADJACENT_CELLS.name else KERNELS[name]


def radial(kernel: Kernel) -> RadialKernel:
    assert isinstance(kernel, RadialKernel)
    return kernel
