"""A folder for drafts, beside their targets. One that a killed process left is cleared away."""

import os
import secrets
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX = ".modeseek-"


@contextmanager
def draft_folder(parent: Path | None) -> Iterator[Path]:
    """Without a parent, a private one in the temporary folder."""
    if parent is None:
        with tempfile.TemporaryDirectory(prefix="modeseek-") as private:
            yield Path(private)
        return
    for left in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if _is_abandoned(left):
                shutil.rmtree(left)
    # A private folder would pass its access rights on to the files, on Windows.
    (folder := parent / f"{_PREFIX}{secrets.token_hex(6)}").mkdir()
    try:
        with open(folder / (".lock" if sys.platform == "win32" else ".new"), "wb") as lock:
            with suppress(OSError):  # Some network drives have no locks.
                _lock(lock.fileno())
            if sys.platform != "win32":  # Only now may others see it.
                os.rename(folder / ".new", folder / ".lock")
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _lock(descriptor: int) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _is_abandoned(folder: Path) -> bool:
    """It raises OSError while the writer holds the lock or, on Windows, the open file."""
    if not (folder / ".lock").exists():  # It is being made, or is from an earlier release.
        return time.time() - folder.stat().st_mtime > 60
    with open(folder / ".lock", "r+b") as lock:
        _lock(lock.fileno())
    (folder / ".lock").unlink()
    return True
