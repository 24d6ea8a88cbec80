"""A progress bar on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

Progress = Callable[[float], None]  # called with the share of the work that is done


def silent(share: float) -> None:
    pass


@contextmanager
def progress_bar(title: str, shown: bool) -> Iterator[Progress]:
    if not shown:
        yield silent
        return
    from tqdm import tqdm

    with tqdm(desc=title, total=1000, bar_format="{l_bar}{bar}| {elapsed}", miniters=0) as bar:
        yield lambda share: bar.update(max(0, int(1000 * share) - bar.n))
