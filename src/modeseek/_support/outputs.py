"""Files that appear whole and together, or not at all."""

import os
import shutil
import sys
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

from .drafts import draft_folder
from .layers import other_layers

PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")


class Outputs(ExitStack):
    """Hands out drafts, and moves them into place if its block ends without an error."""

    def __enter__(self) -> Self:
        self._drafts: dict[Path | None, Path] = {}
        return self

    def draft(self, name: str | Path | None, suffixes: Collection[str] | None) -> Path:
        """Where to write in place of ``name``; None or "-" is standard output, in the first format.

        With ``suffixes`` None, any name will do.

        Ask before the work starts, so that a name that cannot be written costs nothing.
        """
        target = None if name in (None, "-") else Path(os.path.realpath(str(name)))
        suffix = Path(str(name)).suffix.lower() if target else next(iter(suffixes or [""]))
        if suffixes is not None and suffix not in suffixes:
            raise ValueError(f"cannot write {name}: its name must end in {', '.join(suffixes)}")
        if target in self._drafts:
            raise ValueError(f"{name} is named for two outputs")
        if target and target.parent in self._drafts:
            raise ValueError(f"cannot write {name}: that folder is for the rows alone")
        if target and target.is_dir():
            raise ValueError(f"cannot write {name}: it is a folder")
        if target and target.is_file() and (others := other_layers(target, suffix)):
            raise ValueError(f"cannot write {name}: that would lose its {others}; name a new file")
        return self._reserve(name, target, suffix)

    def folder(self, name: str) -> Path:
        """An empty folder to fill in place of ``name``."""
        target = Path(os.path.realpath(name))
        if target.exists() and not (target.is_dir() and not any(target.iterdir())):
            raise ValueError(f"{name} exists already; remove it, or name a new folder")
        draft = self._reserve(name, target, "")
        draft.mkdir()
        return draft

    def _reserve(self, name: str | Path | None, target: Path | None, suffix: str) -> Path:
        if target and not target.parent.is_dir():
            raise ValueError(f"cannot write {name}: there is no folder {Path(str(name)).parent}")
        try:
            folder = self.enter_context(draft_folder(target.parent if target else None))
        except OSError as error:
            raise ValueError(f"cannot write {name}: {error.strerror}") from error
        # Some formats record the file's name, as the name of a layer.
        stem = target.stem if target else "draft"
        self._drafts[target] = folder / f"{stem}{suffix}"
        return self._drafts[target]

    def optional(self, name: str | None, suffixes: Collection[str] | None) -> Path | None:
        return None if name is None else self.draft(name, suffixes)

    def __exit__(self, kind: Any, *details: Any) -> None:
        try:
            for target, draft in self._drafts.items() if kind is None else ():
                if target is None:
                    with draft.open("rb") as source:
                        shutil.copyfileobj(source, sys.stdout.buffer)
                    sys.stdout.flush()
                else:
                    if target.exists():
                        shutil.copymode(target, draft)
                    draft.replace(target)
        finally:
            super().__exit__(None, None, None)


def keep_input(source: str | Path, *targets: str | Path | None) -> None:
    """Refuse outputs that would replace the input with something else."""
    for target in filter(None, targets):
        with suppress(OSError):  # Either may not exist.
            given = os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
            if os.path.samestat(given, os.stat(target)):
                raise ValueError(f"{target} is the input; writing there would lose it")
