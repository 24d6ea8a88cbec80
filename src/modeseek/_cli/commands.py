"""Each command calls the library with its flags, and prints what that has to say.

The imports are late, so that a command loads only what it needs.
"""

from typing import Any

from .._support import checks
from .console import Console

Flags = dict[str, Any]


def _of_the_table(flags: Flags) -> tuple[tuple[str, Any, Any], Any]:
    """The source with how to read it, and the targets."""
    from .._table import job
    from .._table.formats.read import limit_threads
    from .._table.write import Targets

    limit_threads(checks.jobs(flags.get("n_jobs")))
    flags.setdefault("output", "-")
    return (flags.pop("table"), *job.reading(flags)), checks.taken(Targets, flags)


def _run(console: Console, *arguments: Any) -> None:
    from .._table import job

    result = job.run(*arguments, verbose=console.shows_progress, worded=console.worded)
    console.report(result.findings if console.quiet else result.summary())


def cluster(flags: Flags, console: Console) -> None:
    from .._adaptive.params import AdaptiveParams
    from .._fixed.settings import Settings
    from .._table import folders
    from .._table.methods import Adaptive, Explore, OneBandwidth

    (table, targets), scheduler = _of_the_table(flags), flags.pop("scheduler", None)
    method: Adaptive | OneBandwidth
    if (bandwidth := flags.pop("bandwidth", None)) is not None:
        method = OneBandwidth(Settings.checked(**flags), bandwidth)
    elif flags.pop("adaptive", False):
        method = Adaptive(AdaptiveParams.checked(**flags))
    else:
        own = flags.pop("prepare", True), flags.pop("embedding_model", None)
        method = Explore(AdaptiveParams.checked(**flags), *own)
    if scheduler or folders.is_several_files(table[0]):
        verbose = console.shows_progress
        console.report(folders.run(*table, method, targets, scheduler=scheduler, verbose=verbose))
    else:
        _run(console, *table, method, targets)


explore = cluster  # It has fewer flags for the method, and one for the report.


def predict(flags: Flags, console: Console) -> None:
    from .._support.outputs import keep_input
    from .._table.methods import Predict
    from .._table.model import Model

    path, (table, targets) = flags.pop("model"), _of_the_table(flags)
    keep_input(path, *targets.files)
    _run(console, *table, Predict(Model.load(path, flags.pop("n_jobs", None)), **flags), targets)


def sweep(flags: Flags, console: Console) -> None:
    from .._fixed.settings import Settings
    from .._table import job
    from .._table.methods import OneBandwidth

    table, targets = _of_the_table(flags)
    method = OneBandwidth(Settings.checked(**flags))
    console.report(job.sweep(*table, method, targets, verbose=console.shows_progress))


def segment(flags: Flags, console: Console) -> int:
    from .segment import segment_each

    return segment_each(flags, console)


def compile(flags: Flags, console: Console) -> None:
    from .._warm_up import compile_all

    console.expect_compiling()
    folder = compile_all(verbose=console.shows_progress)
    if not console.quiet:
        print(f"Compiled into {folder}")
