"""A model file: a zip archive of ``model.json`` and the arrays that it names, as ``.npy`` files.

In the JSON, a value that JSON lacks is an object with the single key ``"$kind"``.
"""

import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .._support.devices import device_name
from .._support.outputs import Outputs
from .._types import Array, State
from ..engines._choose import config_from_state, config_to_state
from ..engines._contract import EngineConfig

# Version 2 only added keys, and a state without them gets their defaults. Versions 3 and 4
# changed the state of an adaptive model, which ``_adaptive/stored.py`` migrates. Version 5 lets
# its points be compact. Version 6 has the summary engine, and no radii around the modes.
# Version 7 adds the CRS of a table's coordinates, 8 the codings of its categories, 9 an
# exploration's names and edits, and 10 the model that embeds its texts.
VERSION = 10
_GENERATOR_NAMES = "MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"
_BIT_GENERATORS = {name: getattr(np.random, name) for name in _GENERATOR_NAMES}
# What the readers of zip, JSON and npy raise, and what a state with parts missing leads to.
_UNREADABLE = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError
_INCOMPLETE = ValueError, LookupError, TypeError, AttributeError


def write(path: str | os.PathLike[str], estimator: str, state: State) -> None:
    arrays: dict[str, Array] = {}
    header = {"format": "modeseek", "version": VERSION, "estimator": estimator}
    text = json.dumps(header | {"state": _encode(state, arrays)}, indent=1, allow_nan=False)
    with Outputs() as outputs:
        draft = outputs.draft(Path(path).absolute(), suffixes=None)
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(zipfile.ZipInfo("model.json"), text)
            for name, array in arrays.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


def read(path: str | os.PathLike[str]) -> tuple[str, State]:
    """The estimator's name, and its state."""
    with open(path, "rb") as file:
        with reading(path):
            archive = zipfile.ZipFile(file)
            document = json.loads(archive.read("model.json"))
            if document["format"] != "modeseek":
                raise ValueError("another format")
            version = int(document["version"])
        check_version(version, str(path))
        with reading(path):
            state = _decode(document["state"], archive)
            return str(document["estimator"]), dict(state)


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turn any sign of a bad file into one error."""
    try:
        yield
    except (*_UNREADABLE, *_INCOMPLETE) as error:
        raise ValueError(f"{path} is not a modeseek model, or is cut short or damaged") from error


def check_version(version: int, source: str) -> None:
    if version > VERSION:
        raise ValueError(
            f"{source} has format version {version}, and this release reads up to {VERSION}; "
            "upgrade modeseek"
        )


def _encode(value: Any, arrays: dict[str, Array]) -> Any:
    """The value as JSON. Its arrays are put into ``arrays``."""
    if hasattr(value, "__dask_graph__"):
        value = value.compute()
    value = device_name(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": repr(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, dict):
        return {name: _encode(item, arrays) for name, item in value.items()}
    if isinstance(value, list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"$tuple": _encode(list(value), arrays)}
    if isinstance(value, EngineConfig):
        return {"$engine": _encode(config_to_state(value), arrays)}
    if isinstance(value, np.random.Generator):
        return {"$generator": _encode(value.bit_generator.state, arrays)}
    if isinstance(value, np.random.RandomState):
        return {"$random_state": _encode(value.get_state(legacy=False), arrays)}
    if hasattr(value, "indptr"):
        parts = [value.data, value.indices, value.indptr, list(value.shape)]
        return {"$csr": _encode(parts, arrays)}
    if not hasattr(value, "__array__"):
        raise TypeError(f"a model file cannot hold a {type(value).__name__}")
    array = np.asarray(value)
    if array.dtype == object:
        return {"$objects": _encode(array.tolist(), arrays)}
    name = f"{len(arrays)}.npy"
    arrays[name] = array
    return {"$array": name}


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return [_decode(item, archive) for item in value]
    if not isinstance(value, dict):
        return value
    decoded = {name: _decode(item, archive) for name, item in value.items()}
    match decoded:
        case {"$array": name}:
            with archive.open(name) as member:
                try:
                    array = np.lib.format.read_array(member, allow_pickle=False)
                except MemoryError as error:
                    if archive.getinfo(name).file_size < 1 << 28:
                        raise ValueError("an array declares more values than it has") from error
                    raise
                member.read()  # The checksum is compared at the end of the member.
            return array
        case {"$csr": [data, indices, edges, shape]}:
            from scipy.sparse import csr_array

            matrix = csr_array((data, indices, edges), tuple(shape))
            matrix.check_format()
            return matrix
        case {"$float": text}:
            return float(text)
        case {"$tuple": items}:
            return tuple(items)
        case {"$objects": items}:
            return np.array(items, object)
        case {"$engine": state}:
            return config_from_state(state)
        case {"$generator": state}:
            generator = np.random.Generator(_BIT_GENERATORS[state["bit_generator"]]())
            generator.bit_generator.state = state
            return generator
        case {"$random_state": state}:
            legacy = np.random.RandomState(_BIT_GENERATORS[state["bit_generator"]]())
            legacy.set_state(state)
            return legacy
    return decoded
