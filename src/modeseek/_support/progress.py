"""A progress bar on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from .._types import Progress


def silent(share: float) -> None:
    pass


def portion(progress: Progress, start: float, stop: float) -> Progress:
    """The progress of a step that takes the work from ``start`` to ``stop``."""
    return lambda share: progress(start + share * (stop - start))


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Progress]:
    if not shown:
        yield silent
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=1000, bar_format="{l_bar}{bar}| {elapsed}", miniters=0) as bar:
        yield lambda share: bar.update(max(0, int(1000 * share) - bar.n))
