"""A batch of paths that stays on a PyTorch device until its last one has stopped.

Only for a vote, after a few of the steps, are their positions copied back.
"""

import torch
from torch import Tensor

from ..._loops import paths
from ..._types import Array, Progress
from ...engines._torch.exact import TorchExactEngine
from ...engines._torch.memory import computing, send
from ..operator import MeanShiftOperator
from ..settings import Settings
from .stepping import Batch
from .votes import MOST_VOTERS, WAYPOINT_STEPS, VotingPaths


def advance_paths(
    operator: MeanShiftOperator,
    settings: Settings,
    starts: Array,
    voters: VotingPaths | None,
    progress: Progress,
) -> Batch:
    engine, tol = operator.engine, settings.stall_length(starts)
    assert isinstance(engine, TorchExactEngine)
    state, device = paths.start(starts), engine.device
    if not settings.kernel.differentiable:  # A start outside every window goes to the nearest row.
        starts = starts + operator.steps(starts)
    with computing(device):
        positions, ids = send(starts, device), torch.arange(len(starts), device=device)
        last_steps, ends = torch.zeros_like(positions), torch.empty_like(positions)
        outcomes, waypoints = send(state.outcomes, device), []
        for n_steps in range(1, settings.max_iter + 1):
            steps = _steps(engine, positions, operator.radius)
            positions = positions + settings.step_size * steps
            stalled = torch.linalg.vector_norm(steps, dim=1) <= tol
            # A path reverses only because of the engine's error.
            if settings.kernel.differentiable:
                stalled |= (steps * last_steps).sum(dim=1) < 0
            outcome = torch.where(stalled, paths.STALLED, paths.MOVING).int()
            if voters and n_steps in WAYPOINT_STEPS:
                voted = send(
                    voters.modes(n_steps, positions.cpu().numpy(), settings.threads), device
                )
                outcome = torch.where(voted >= 0, voted, outcome).int()
            outcomes[ids], ends[ids] = outcome, positions
            moving = (outcome == paths.MOVING).nonzero()[:, 0]
            positions, last_steps, ids = positions[moving], steps[moving], ids[moving]
            if voters and (n_steps in WAYPOINT_STEPS or not len(ids)):
                waypoints.append(ends[:MOST_VOTERS].cpu().numpy().copy())
            progress(1 - len(ids) / len(starts))
            if not len(ids):
                break
        state.outcomes[:], state.ends[:] = outcomes.cpu().numpy(), ends.cpu().numpy()
        state.positions[: len(ids)] = positions.cpu().numpy()
        state.ids[: len(ids)] = ids.cpu().numpy()
        return Batch(state, len(ids), n_steps, waypoints)


def _steps(engine: TorchExactEngine, positions: Tensor, radius: float | None) -> Tensor:
    if radius is None:
        return engine.sums(positions)[:, :-2]
    on_sphere = radius * torch.nn.functional.normalize(positions, dim=1)
    means = on_sphere + engine.sums(on_sphere)[:, :-2]
    length = torch.linalg.vector_norm(means, dim=1, keepdim=True)
    return torch.where(length < 1e-6 * radius, on_sphere, means * (radius / length)) - positions
