"""Type names that every layer uses."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
State = dict[str, Any]  # plain values and arrays, under the names of the saved format
Progress = Callable[[float], None]  # called with the share of the work that is done
