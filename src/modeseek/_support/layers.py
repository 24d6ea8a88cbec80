"""The layers or sheets that writing over a file would lose."""

from contextlib import closing
from pathlib import Path

from .wording import listed

SHEET = "Sheet1"  # the one that is written


def other_layers(path: Path, suffix: str) -> str | None:
    """In words. A file that cannot be read in its format has none."""
    if suffix == ".gpkg":
        kind, others = "layers", [name for name in _layers(path) if name != path.stem]
    elif suffix == ".xlsx":
        kind, others = "sheets", [name for name in _sheets(path) if name != SHEET]
    else:
        return None
    return f"other {kind} ({listed(others)})" if others else None


def _layers(path: Path) -> list[str]:
    """From the GeoPackage's own list, which has its rasters and plain tables too."""
    import sqlite3

    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as database:
            return [name for (name,) in database.execute("SELECT table_name FROM gpkg_contents")]
    except sqlite3.DatabaseError:
        return []


def _sheets(path: Path) -> list[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            return CalamineWorkbook.from_filelike(file).sheet_names
    except CalamineError:
        return []
