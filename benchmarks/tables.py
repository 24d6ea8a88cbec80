"""Reading and writing tables, against pandas."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import Data, duration, main, race, ratio, show

from modeseek._fixed.settings import Settings
from modeseek._table import job
from modeseek._table.formats.read import limit_threads, read_table
from modeseek._table.formats.table import Dialect
from modeseek._table.formats.write import write
from modeseek._table.kinds import type_columns
from modeseek._table.methods import OneBandwidth
from modeseek._table.roles import Selection
from modeseek._table.rows import Input


def read(path: Path) -> Input:
    limit_threads(1)
    typed = type_columns(read_table(str(path), Dialect()))
    return job.prepare(typed, Dialect(), Selection(), OneBandwidth(Settings()))


def wide(data: Data) -> None:
    def row(columns: int, path: Path) -> list[str]:
        values = np.random.default_rng(0).normal(size=(300, columns))
        pd.DataFrame(values).add_prefix("e").to_csv(path, index=False)
        (ours, given), (theirs, _) = race(lambda: read(path), lambda: pd.read_csv(path))
        same = np.array_equal(given.rows, values)
        return [f"300 × {columns:,}", duration(ours), duration(theirs), ratio(ours / theirs), same]

    with tempfile.TemporaryDirectory() as folder:
        rows = (row(columns, Path(folder) / "wide.csv") for columns in (154, 1536, 15_360))
        show(["CSV", "modeseek", "pandas", "Ours over theirs", "Values exact"], rows)


def long(data: Data) -> None:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(10**6, 2)).round(6), columns=["x", "y"])
    frame.insert(0, "name", [f"p{i}" for i in range(len(frame))])

    def row(kind: str, folder: Path) -> list[str]:
        source, target = folder / f"in.{kind}", folder / f"out.{kind}"
        getattr(frame, f"to_{kind}")(source, index=False)

        def with_pandas() -> None:
            getattr(getattr(pd, f"read_{kind}")(source), f"to_{kind}")(target, index=False)

        (ours, _), (theirs, _) = race(lambda: write(read(source).table, target), with_pandas)
        return [kind, duration(ours), duration(theirs), ratio(ours / theirs)]

    with tempfile.TemporaryDirectory() as folder:
        rows = (row(kind, Path(folder)) for kind in ("csv", "parquet"))
        show(["1,000,000 × 3, read and written", "modeseek", "pandas", "Ours over theirs"], rows)


if __name__ == "__main__":
    main(wide, long)
