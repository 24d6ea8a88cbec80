"""A folder for drafts, beside their targets. One that a killed process left is cleared away."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_PREFIX, _N_DIGITS = ".modeseek-", 12


@contextmanager
def draft_folder(parent: Path | None) -> Iterator[Path]:
    """Without a parent, a private one in the temporary folder."""
    if parent is None:
        with tempfile.TemporaryDirectory(prefix="modeseek-") as private:
            yield Path(private)
        return
    for left in parent.glob(_PREFIX + "[0-9a-f]" * _N_DIGITS):
        with suppress(OSError):
            _remove_if_abandoned(left)
    # A private folder would pass its access rights on to the files, on Windows.
    (folder := parent / f"{_PREFIX}{secrets.token_hex(_N_DIGITS // 2)}").mkdir()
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


def _remove_if_abandoned(folder: Path) -> None:
    """It raises OSError if the folder has no lock file, and so may not be ours, and while the
    writer holds the lock or, on Windows, the open file."""
    with open(folder / ".lock", "r+b") as lock:
        _lock(lock.fileno())
    (folder / ".lock").unlink()
    shutil.rmtree(folder)
