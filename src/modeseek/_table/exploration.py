"""``explore``, and what it returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa

from .._adaptive.params import AdaptiveParams
from .._core.findings import Finding, warn
from .._report.tiles import Tiles
from .._storage import model_file
from .._support import checks
from .._support.outputs import Outputs
from .._support.wording import listed
from .._types import Array, State
from . import edits, job
from .formats import frames
from .formats.table import Dialect
from .methods import Explore, Method, Predict
from .model import EXPLORATION, Account, Model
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
    names : list of str
        One for each cluster: from its traits, its keywords or its place, or the user's.
    clusters : pyarrow.Table
        From :func:`describe_clusters`, in the table's own units, with each cluster's ``name``.
    notes : list of str
        Every choice that was made, with the parameter that changes it.

    Notes
    -----
    :meth:`cut`, :meth:`split`, :meth:`merge` and :meth:`rename` return a new Exploration, without a
    refit. They take a cluster by its number or its name. The first three number the clusters anew.

    Examples
    --------
    >>> from modeseek import explore
    >>> found = explore({"price": [1, 1.1, 1.2, 1.3, 9, 9.1, 9.2]})
    >>> found.rename({"high price": "Dear"}).names
    ['low price', 'Dear']
    """

    __module__ = "modeseek"  # Pickles name it.
    _model: Model
    _result: Result | None = None  # A stored one has only its account.
    _stored: tuple[Account, Model]  # as they were loaded, before any further edits
    _frame: Any = None  # the table, if it came from pandas or Polars

    @classmethod
    def _of(cls, result: Result, frame: Any) -> "Exploration":
        found = cls()
        found._model, found._result, found._frame = result.model, result, frame
        return found

    @cached_property
    def _account(self) -> Account:
        assert self._result
        return self._result.account()

    @cached_property
    def labels(self) -> Array:
        return (self._result or self._account).labels

    @cached_property
    def names(self) -> list[str]:
        return list((self._result or self._account).names)

    @cached_property
    def clusters(self) -> pa.Table:
        return self._account.clusters

    @cached_property
    def notes(self) -> list[str]:
        return (
            [own.text() for own in self._result.findings] if self._result else self._account.notes
        )

    def _with_table(self, purpose: str) -> Result:
        if self._result is None:
            raise ValueError(f"a stored Exploration lacks its table; {purpose}")
        return self._result

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    def _repr_html_(self) -> str:
        from .notebook import as_html

        return as_html(self._model, self._result, self._account)

    def cut(self, n_clusters: int) -> "Exploration":
        """The level of the hierarchy with so many clusters, or its finest.

        ``model.levels_`` lists those worth a look. They nest with the clusters of any edit.
        """
        edited = edits.cut(self._model, n_clusters)
        warn(edited.found.findings, parameters=())
        return self._edited(edited)

    def split(self, cluster: int | str) -> "Exploration":
        """With this cluster in two, as the hierarchy has it. One with a single mode is refused."""
        return self._edited(edits.split(self._model, self._number(cluster)))

    def merge(self, *clusters: int | str) -> "Exploration":
        """With these clusters as one. It takes the names that the user gave them."""
        return self._edited(edits.merge(self._model, list(map(self._number, clusters))))

    def rename(self, names: Mapping[int | str, str]) -> "Exploration":
        """With new names, as ``{3: "Bulk buyers"}``. One lasts while its cluster is unchanged."""
        if not isinstance(names, Mapping):
            raise TypeError("rename takes a mapping from clusters to names, as {0: 'Regulars'}")
        numbered = {self._number(cluster): name for cluster, name in names.items()}
        return self._edited(edits.rename(self._model, numbered))

    def _number(self, cluster: int | str) -> int:
        if not isinstance(cluster, str):
            return checks.whole("cluster", cluster, 0, len(self._model.found.sizes) - 1)
        if cluster not in self.names:
            raise ValueError(
                f"no cluster is called {cluster!r}; there are {listed(self.names, 12, '; ')}"
            )
        return self.names.index(cluster)

    def _edited(self, model: Model) -> "Exploration":
        result, is_renamed = self._result, model.found is self._model.found
        on_input = result.on_input if result else list(map(Finding, self._account.notes_on_input))
        n_rows = len(self.labels) or round(model.found.sizes.sum())  # A folder's has no labels.
        findings = job.all_findings(Explore(AdaptiveParams()), model, n_rows, on_input)
        if result:
            findings = result.findings if is_renamed else findings
            return self._of(replace(result, model=model, findings=findings), self._frame)
        notes = self.notes if is_renamed else [finding.text() for finding in findings]
        found = Exploration()
        found._model, found._stored = model, self._stored
        found._account = edits.account_after(*self._stored, model)._replace(notes=notes)
        return found

    def to_frame(self, new: object = None, **reading: Any) -> Any:
        """The table, or a new one, with four more columns.

        ``cluster`` and ``cluster_name`` are the row's cluster. ``confidence``, from 0 to 1, says
        how surely it belongs: it is low on a border and far out. For an outlier, ``unusual`` names
        the columns that make it one, and otherwise it is empty.

        Parameters
        ----------
        new, **reading
            As for :meth:`predict`.

        Returns
        -------
        pandas.DataFrame, polars.DataFrame or pyarrow.Table
            pandas or Polars if the table came so.
        """
        if new is None:
            result, frame = self._with_table("give to_frame one"), self._frame
        else:
            method = _predictor(self._model.with_names(self.names), None, reading)
            result, frame = _run(new, reading, method), frames.as_frame(new)
        return frames.with_columns(frame, result.given.table, result.added_columns())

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
            any renamed columns, as ``{"old": "new"}``; and ``embedding_model``, if it has moved.

        Raises
        ------
        ValueError
            If a clustered column is absent or blank, or has plainly changed its unit.
        """
        return _run(new, reading, _predictor(self._model, n_clusters, reading)).labels

    def save_report(self, path: str | os.PathLike[str], *, tiles: str | None = None) -> None:
        """Write one HTML page: a picture of the rows, a card for each cluster, and a chart of all.

        It holds a sample of the rows, without identifiers or free text unless ``show`` named them.

        Parameters
        ----------
        path : str or path
        tiles : str, optional
            As for :func:`save_map`.
        """
        from .report import report

        result = self._with_table("explore that again for a report")
        provider = None if tiles is None else Tiles.named(tiles)
        with Outputs() as outputs:
            draft = outputs.draft(os.fspath(path), (".html",))
            draft.write_text(report(result, Finding.text, provider), "utf-8")

    def __getstate__(self) -> State:
        return self._model.exploration_state(self._account) | {"_format": model_file.VERSION}

    def __setstate__(self, state: State) -> None:
        model_file.check_version(state["_format"], "this pickle")
        self._model = Model.from_state(EXPLORATION, state)
        names, notes = self._model.names or [], state["notes"]
        clusters, on_input = pa.table(dict(state["clusters"])), state.get("notes_on_input", [])
        self._account = Account(state["labels"], names, clusters, notes, on_input)
        self._stored = self._account, self._model


def _predictor(model: Model, n_clusters: int | None, reading: dict[str, Any]) -> Predict:
    embedding_model = reading.pop("embedding_model", None)
    if unknown := set(reading) - _READING:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return Predict(model, n_clusters, embedding_model)


def explore(
    data: object,
    columns: Sequence[str] | None = None,
    *,
    ignore: Sequence[str] = (),
    outcome: str | Sequence[str] = (),
    show: Sequence[str] = (),
    embedding_model: str | os.PathLike[str] | None = None,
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
    that are unrelated to the rest. Identifiers, text and dates are carried along. A column of free
    text is clustered by its meaning, with the extra ``text``, if ``columns`` names it or there is
    nothing else to cluster.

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
    embedding_model : str or path, optional
        For texts: a sentence model in ONNX form, by its name on the Hugging Face hub or its folder.
        By default all-MiniLM-L6-v2, which knows English. Its weights are fetched once.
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
    options, data = dict(locals()), frames.own_copy(data)
    params = AdaptiveParams.checked(n_clusters=n_clusters, n_jobs=n_jobs)
    result = _run(
        data, options, Explore(params, prepare, embedding_model), checks.flag("verbose", verbose)
    )
    return Exploration._of(result, frames.as_frame(data))


def _run(data: object, options: dict[str, Any], method: Method, verbose: bool = False) -> Result:
    """``options`` are the caller's arguments."""
    parameters = {*options, *_READING, "n_clusters"}
    result = job.run(data, *job.reading(options), method, Targets(), verbose=verbose)
    warn(result.findings, stacklevel=4, parameters=parameters)
    return result
