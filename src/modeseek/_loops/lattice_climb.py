"""Whole climbs on a lattice, in one call that leaves the interpreter to other threads."""

from .._types import Array
from .jit import loop
from .lattice import Field, interpolate
from .paths import Paths, StepRule, Visits, advance


@loop
def climb(
    field: Field,
    paths: Paths,
    steps: Array,
    density: Array,
    static_n_features: tuple[int, ...],
    n_taken: int,
    most_taken: int,
    rule: StepRule,
    basin_slots: Array,
    basins: Visits,
    visited: Visits,
) -> tuple[int, int]:
    """Advance until no path moves, or one comes where the lattice cannot be trusted.

    ``steps`` and ``density`` are scratch space for the paths that still move. It returns their
    number, and that of the steps taken.
    """
    n_moving, width, none = len(steps), static_n_features, paths.ids[:0]
    while n_moving and n_taken < most_taken:
        if interpolate(paths.positions[:n_moving], width, field, steps, density):
            break
        n_moving = advance(
            paths, steps[:n_moving], width, n_taken, rule, none, basin_slots, basins, visited
        )
        n_taken += 1
    return n_moving, n_taken
