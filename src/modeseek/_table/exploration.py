"""``explore``, and what it returns."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .._adaptive.params import AdaptiveParams
from .._core.findings import Finding, warn
from .._storage import model_file
from .._support import checks
from .._support.outputs import Outputs
from .._types import Array, State
from . import job
from .formats.table import Dialect
from .methods import Explore, Method, Predict
from .model import EXPLORATION, Model
from .result import Result
from .write import Targets

if TYPE_CHECKING:
    from .._estimators.adaptive import AdaptiveMeanShift

_READING = {"columns", "layer", *Dialect.__dataclass_fields__}


class Exploration:
    """What :func:`explore` returns. :func:`save` keeps all of it but the table.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,)
        Each row's cluster, numbered from the largest down. -1 for a row with nothing to go by.
    clusters : pyarrow.Table
        From :func:`describe_clusters`, in the table's own units.
    notes : list of str
        Every choice that was made, with the parameter that changes it.
    """

    __module__ = "modeseek"  # Pickles name it.
    labels: Array
    clusters: pa.Table
    notes: list[str]
    _model: Model
    _result: Result | None = None

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    @cached_property
    def model(self) -> "AdaptiveMeanShift":
        """The :class:`AdaptiveMeanShift` that was fitted to the prepared rows."""
        from .._estimators.adaptive import AdaptiveMeanShift

        found, model = self._model.found, AdaptiveMeanShift(**self._model.parameters)
        n_columns = found.centers.shape[1]
        model.__dict__.update(found.attributes(), n_features_in_=n_columns, _fitted=found.predictor)
        return model

    def predict(self, new: object, n_clusters: int | None = None, **reading: Any) -> Array:
        """Each row's cluster, after the same preparation, or -1 if it lies far from all.

        It warns of filled gaps, unseen categories, and a large change in the clusters' shares.

        Parameters
        ----------
        new : path, array-like, or a pandas, Polars or Arrow table
            The clustered columns are found by their names.
        n_clusters : int, optional
            Another level, such as one of ``model.levels_``.
        **reading
            Those of :func:`explore` from ``missing`` on; and ``columns``, which maps the names of
            any renamed columns, as ``{"old": "new"}``.

        Raises
        ------
        ValueError
            If a clustered column is absent or blank, or has plainly changed its unit.
        """
        if unknown := set(reading) - _READING:
            raise TypeError(f"predict() got an unexpected keyword argument {min(unknown)!r}")
        return _run(new, reading, Predict(self._model, n_clusters)).labels

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML page: a picture of the rows, and a card for each cluster.

        It holds a sample of the rows, without identifiers or free text unless ``show`` named them.
        """
        from .report import report

        if self._result is None:
            raise ValueError(
                "a stored Exploration lacks its table; explore that again for a report"
            )
        with Outputs() as outputs:
            draft = outputs.draft(os.fspath(path), (".html",))
            draft.write_text(report(self._result, Finding.text), "utf-8")

    def __getstate__(self) -> State:
        state = self._model.exploration_state(self.labels, self.clusters, self.notes)
        return state | {"_format": model_file.VERSION}

    def __setstate__(self, state: State) -> None:
        model_file.check_version(state["_format"], "this pickle")
        self.labels, self.notes = state["labels"], state["notes"]
        self.clusters = pa.table(dict(state["clusters"]))
        self._model = Model.from_state(EXPLORATION, state)


def explore(
    data: object,
    columns: Sequence[str] | None = None,
    *,
    ignore: Sequence[str] = (),
    outcome: str | Sequence[str] = (),
    show: Sequence[str] = (),
    prepare: bool = True,
    n_clusters: int | None = None,
    n_jobs: int | None = None,
    verbose: bool = False,
    weights: str | None = None,
    missing: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    separator: str | None = None,
    skip_rows: int | None = None,
    skip_footer: int = 0,
    header: bool | None = None,
    header_rows: int | None = None,
    sheet: str | None = None,
    layer: str | None = None,
) -> Exploration:
    """Find the clusters in a raw table, and say what was done to it.

    A column of vectors is clustered alone, by cosine, and latitude and longitude by haversine.
    Otherwise measurements, flags, categories and ordered answers are clustered together, less those
    that are unrelated to the rest. Identifiers, text and dates are carried along.

    Parameters
    ----------
    data : path, array-like, or a pandas, Polars or Arrow table
    columns : sequence of str, optional
        Cluster exactly these.
    ignore : sequence of str, optional
        Never cluster these, and keep them out of the report and the model.
    outcome : str or sequence of str, optional
        Columns that make no cluster, but whose rate or median is given for each, such as churn.
    show : sequence of str, optional
        Identifiers or free text that the report may hold, such as a name.
    prepare : bool, default=True
        Find codes for "missing", weigh the columns, and choose their scales.
    n_clusters : int, optional
        So many segments. Where the rows have fewer clusters, the first note says so.
    n_jobs, verbose
        See :class:`AdaptiveMeanShift`.
    weights : str, optional
        A column that says how many times each row counts.
    missing : {"error", "skip"}, optional
        Refuse a row with a gap, or give it -1. By default the gap is filled.
    encoding, decimal, separator, skip_rows, skip_footer, header, header_rows, sheet, layer
        How to read a file, where that is not found by itself: as the flags of the same names, in
        :doc:`/command-line`.

    Returns
    -------
    Exploration

    Warns
    -----
    ClusterWarning
        If the structure is weak or absent.

    Examples
    --------
    >>> from modeseek import explore
    >>> explore({"name": list("abcdef"), "price": [1, 1.1, 1.2, 9, 9.1, 9.2]}).labels
    array([0, 0, 0, 1, 1, 1])
    """
    options = dict(locals())
    params = AdaptiveParams.checked(n_clusters=n_clusters, n_jobs=n_jobs)
    result = _run(data, options, Explore(params, prepare), checks.flag("verbose", verbose))
    found = Exploration()
    found.labels, found.clusters = result.labels, result.clusters()
    found.notes = [finding.text() for finding in result.findings]
    found._model, found._result = result.model, result
    return found


def _run(data: object, options: dict[str, Any], method: Method, verbose: bool = False) -> Result:
    """``options`` are the caller's arguments."""
    parameters = {*options, *_READING, "n_clusters"}
    result = job.run(data, *job.reading(options), method, Targets(), verbose=verbose)
    warn(result.findings, stacklevel=4, parameters=parameters)
    return result
