"""The ``device`` argument, and tensors as input. Nothing here imports PyTorch unless it is used."""

import re
import sys
from typing import Any

from .extras import require
from .wording import ParameterError

OWN_LOOPS = "cpu"
TORCH_CPU = "torch:cpu"  # ``torch.device("cpu")``, as text that a model file can hold


def is_torch(value: Any, kind: str) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, getattr(torch, kind, ()))


def device_name(device: Any) -> Any:
    """Text for a ``torch.device``, and anything else as it is."""
    if not is_torch(device, "device"):
        return device
    return TORCH_CPU if device.type == "cpu" else str(device)


def check_device(device: Any) -> str:
    name = device_name(device)
    if not (isinstance(name, str) and re.fullmatch(rf"cpu|cuda(:\d+)?|{TORCH_CPU}", name)):
        raise ParameterError(
            "device",
            f"must be 'cpu', 'cuda', 'cuda:N', or a torch.device of either type; got {device!r}",
        )
    if name != OWN_LOOPS:
        torch_device(name)
    return name


def torch_device(name: str) -> Any:
    try:
        torch = require("torch", "cuda", f"device={name!r}")
    except ImportError as error:
        raise ValueError(str(error)) from error
    device = torch.device("cpu" if name == TORCH_CPU else name)
    # GPUs can be counted that the driver cannot run.
    count = torch.cuda.device_count() if device.type == "cuda" and torch.cuda.is_available() else 0
    if device.type == "cuda" and (device.index or 0) >= count:
        if count:
            raise ValueError(f"device={name!r} does not exist; the last GPU is 'cuda:{count - 1}'")
        lack = (
            "none that works was found"
            if torch.version.cuda
            else "this PyTorch is built without CUDA"
        )
        raise ValueError(f"device={name!r} needs an NVIDIA GPU and its driver, and {lack}")
    return device


def on_host(values: Any) -> Any:
    """A tensor as a NumPy array, and anything else as it is."""
    if not is_torch(values, "Tensor"):
        return values
    if values.layout != sys.modules["torch"].strided:
        raise TypeError("the tensor is sparse; use .to_dense()")
    is_narrow = values.is_floating_point() and values.element_size() < 4
    return (values.float() if is_narrow else values).numpy(force=True)
