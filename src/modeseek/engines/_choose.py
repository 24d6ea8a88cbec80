"""From ``algorithm`` to an engine. ``auto`` takes the cheapest that meets the accuracy."""

import math

from .._support import checks
from .._support.devices import OWN_LOOPS
from .._types import State
from ._contract import Engine, EngineConfig, Plan, Problem
from ._dualtree import DualTree
from ._exact import Exact
from ._fourier import Fourier
from ._grid import Grid
from ._ifgt import IFGT
from ._lattice import Lattice
from ._lsh import LSH
from ._small_table import SmallTableEngine
from ._summary import Summary

# Those whose cost is quickest to estimate come first, so that the later estimates can stop early.
ENGINES = {
    config._name: config
    for config in (Exact(), Lattice(), DualTree(), Summary(), Fourier(), IFGT(), LSH())
}


def check_algorithm(algorithm: object) -> EngineConfig | None:
    """The engine's options, or None for ``auto``."""
    if isinstance(algorithm, EngineConfig):
        return algorithm
    return ENGINES.get(checks.choice("algorithm", algorithm, ["auto", *ENGINES]))


def _refusal(config: EngineConfig, problem: Problem) -> str | None:
    if problem.device != OWN_LOOPS and not config._runs_on_torch:
        return f"it does not run on device={problem.device!r}"
    return config._refusal(problem)


def choose(algorithm: EngineConfig | None, problem: Problem, queries: float) -> Plan:
    """Choose the engine for a problem, given about how many queries it will answer."""
    if algorithm is not None:
        if reason := _refusal(algorithm, problem):
            raise ValueError(f"algorithm={algorithm._name!r} cannot be used here: {reason}")
        return Plan(algorithm, math.nan, lambda: algorithm._prepare(problem))
    best = ENGINES["exact"]._plan(problem, queries, math.inf)
    for config in ENGINES.values():
        if config is not best.config and not _refusal(config, problem):
            plan = config._plan(problem, queries, best.cost)
            best = plan if plan.cost < best.cost else best
    small = small_table_engine(algorithm, best.config, problem)
    return best._replace(prepare=lambda: small) if small else best


def small_table_engine(
    algorithm: EngineConfig | None, chosen: EngineConfig, problem: Problem
) -> Engine | None:
    """What ``auto`` puts in front of the chosen engine on a small table."""
    is_used = algorithm is None and SmallTableEngine.suits(problem)
    return SmallTableEngine(problem, chosen) if is_used else None


def config_to_state(config: EngineConfig) -> State:
    return {"name": config._name, "options": dict(vars(config))}


def config_from_state(state: State) -> EngineConfig:
    kind = Grid if state["name"] == Grid._name else type(ENGINES[state["name"]])
    return kind(**state["options"])
