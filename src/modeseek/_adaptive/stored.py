"""The states of adaptive models in earlier file formats."""

import numpy as np

from .._types import State


def up_to_date(state: State) -> State:
    if "voters" not in state and "space" not in state:
        state = _from_version_2(state)
    return state if "space" in state else _from_version_3(state)


def _from_version_3(state: State) -> State:
    """It had only dense rows, and did not keep each row's point."""
    state, voters = dict(state), state["voters"]
    space = {name: state.pop(name) for name in ("transform", "rescaled")}
    return state | {
        "kind": "dense",
        "space": space | {"points": voters["points"]},
        "point_leaves": voters["leaves"],
        "piles": voters["piles"],
        "n_neighbors": voters["n_neighbors"],
    }


def _from_version_2(state: State) -> State:
    """It stored an adaptive model in the form of a fixed-bandwidth one."""
    modes, assigner = state["modes"], state["modes"]["assigner"]
    return {
        "transform": state["transform"],
        "rescaled": bool(np.ptp(state["transform"]["scale"])),
        "voters": {
            "points": assigner["points"],
            "leaves": assigner["point_leaves"],
            "piles": np.empty(0, int),
            "n_neighbors": assigner["n_neighbors"],
        },
        "remembered": {
            "keys": modes["remembered_rows"]["keys"],
            "modes": modes["remembered_modes"],
        },
        "modes": {
            "positions": modes["positions"],
            "log_density": modes["scores"],
            "weights": modes["weights"],
        },
        "hierarchy": {name: v for name, v in assigner["hierarchy"].items() if name != "score"},
        "n_clusters": assigner["n_clusters"],
        "typical": {
            "median": assigner["median_log_bandwidths"],
            "limit": assigner["background_log_bandwidths"],
        },
        "noise": assigner["noise"],
        "n_jobs": state["settings"]["n_jobs"],
    }
