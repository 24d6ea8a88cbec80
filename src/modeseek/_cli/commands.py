"""Each command calls the library with its flags, and prints what that has to say.

The imports are late, so that a command loads only what it needs.
"""

import inspect
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from .._support import checks
from .console import Console

if TYPE_CHECKING:
    from .._files.reading import Selection
    from .._files.results import Targets
    from .._io.table import Dialect

Flags = dict[str, Any]
Value = TypeVar("Value")


def _taken(make: Callable[..., Value], flags: Flags) -> Value:
    """Call it with the flags that it has parameters for, and remove those. A command passes all
    that remain to its last call, so that no flag can go unused."""
    names = [name for name in inspect.signature(make).parameters if name in flags]
    return make(**{name: flags.pop(name) for name in names})


def _of_the_table(flags: Flags) -> tuple[str, "Dialect", "Selection", "Targets"]:
    from .._files.reading import Selection
    from .._files.results import Targets
    from .._io.table import Dialect
    from .._metrics import metric_named

    metric = metric_named(flags["metric"]) if "metric" in flags else None
    dialect = _taken(Dialect, flags)
    selection = Selection(
        flags.pop("columns", None), flags.pop("weights", None), metric, dialect.missing
    )
    return flags.pop("table"), dialect, selection, _taken(Targets, flags)


def cluster(flags: Flags, console: Console) -> None:
    from .._adaptive.params import AdaptiveParams
    from .._files.methods import Adaptive, Method, OneBandwidth
    from .._files.partitions import cluster_files, is_several_files
    from .._files.tables import cluster_file
    from .._stages.settings import Settings

    source, dialect, selection, targets = _of_the_table(flags)
    scheduler, bandwidth = flags.pop("scheduler", None), flags.pop("bandwidth", "auto")
    if flags.pop("adaptive", False):
        method: Method = Adaptive(AdaptiveParams.checked(**flags))
    else:
        method = OneBandwidth(Settings.checked(**flags), bandwidth)
    job = source, dialect, selection, method, targets
    if scheduler or is_several_files(source):
        console.report(cluster_files(*job, scheduler=scheduler, verbose=console.shows_progress))
    else:
        console.report(cluster_file(*job, verbose=console.shows_progress, brief=console.quiet))


def predict(flags: Flags, console: Console) -> None:
    from .._files.tables import predict_file

    model, table, n_jobs = flags.pop("model"), _of_the_table(flags), flags.pop("n_jobs", None)
    console.report(
        predict_file(model, *table, n_jobs=checks.jobs(n_jobs), brief=console.quiet, **flags)
    )


def explore(flags: Flags, console: Console) -> None:
    from .._files.explore import explore_file

    table, verbose = _of_the_table(flags), console.shows_progress
    checks.jobs(flags.get("n_jobs"))
    console.report(explore_file(*table, console.with_flags, verbose=verbose, **flags))


def sweep(flags: Flags, console: Console) -> None:
    from .._files.tables import sweep_file
    from .._stages.settings import Settings

    source, dialect, selection, targets = _of_the_table(flags)
    settings, verbose = Settings.checked(**flags), console.shows_progress
    console.report(sweep_file(source, dialect, selection, settings, targets, verbose=verbose))


def segment(flags: Flags, console: Console) -> int:
    from .segment import segment_each

    return segment_each(flags, console)


def compile(flags: Flags, console: Console) -> None:
    from .._files.warm_up import compile_all

    console.expect_compiling()
    folder = compile_all(verbose=console.shows_progress)
    if not console.quiet:
        print(f"Compiled into {folder}")
