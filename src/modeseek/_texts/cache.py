"""The vectors of the latest tables, so that a second run need not embed again. It holds no text."""

import hashlib
import os
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from .._support.extras import require
from .encoder import Encoded
from .model_files import PURPOSE, ModelFiles

_MOST_BYTES = 1 << 30
_VERSION = 1  # of how the vectors are made


def path_for(files: ModelFiles, texts: list[str]) -> Path | None:
    """None if the user has turned the cache off."""
    if (folder := os.environ.get("MODESEEK_CACHE")) is None:
        folder = require("platformdirs", "text", PURPOSE).user_cache_dir("modeseek", False)
    weights = files.weights.stat()
    digest = hashlib.sha256(
        f"{_VERSION} {files.weights} {weights.st_size} {weights.st_mtime}".encode()
    )
    for text in texts:
        digest.update(f"{len(text)} {text}".encode())
    return Path(folder, f"{digest.hexdigest()}.vectors") if folder else None


def read(path: Path) -> Encoded | None:
    with (
        suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        np.load(path) as held,
    ):
        found = Encoded(held["vectors"], held["n_windows"], int(held["window"]))
        path.touch()
        return found
    return None


def write(path: Path, found: Encoded) -> None:
    """Those used longest ago make room. Where nothing can be written, the run does without."""
    with suppress(OSError):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            np.savez(draft := Path(folder, "draft.npz"), **found._asdict())
            draft.chmod(0o600)
            draft.replace(path)
        every = sorted(path.parent.glob("[0-9a-f]" * 64 + ".vectors"), key=os.path.getmtime)[::-1]
        totals = np.cumsum([own.stat().st_size for own in every])
        for own, total in zip(every, totals, strict=True):
            if total > _MOST_BYTES and own != path:
                own.unlink()
