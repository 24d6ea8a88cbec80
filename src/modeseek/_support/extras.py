"""Libraries that come with an extra."""

import importlib
from typing import Any


def require(module: str, extra: str, purpose: str) -> Any:
    """Import a module, or say in one line how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"{purpose} needs {error.name or module}: pip install 'modeseek[{extra}]'"
        ) from error
