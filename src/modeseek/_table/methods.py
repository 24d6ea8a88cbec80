"""The ways to a table's clusters: three kinds of fit, and a model that is fitted already."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from .._adaptive.fit import NO_STRUCTURE, WEAK_STRUCTURE, fit_adaptive
from .._adaptive.model import AdaptiveModel
from .._adaptive.params import AdaptiveParams
from .._core.clustering import Clustering
from .._core.dataset import Dataset
from .._core.findings import Finding, Severity
from .._fixed.bandwidth.fit import fit_with_bandwidth
from .._fixed.finders import mean_shift_finder
from .._fixed.settings import Settings
from .._support import checks
from .._support.wording import counted, listed
from .._texts.embedding import Embedding
from .._types import Progress
from . import drift, edits, outliers
from .describe import telling_columns
from .earlier_roles import roles_like
from .kinds import TypedTable
from .model import EXPLORATION, Model
from .planning import plan
from .prepare import Preparation
from .prepared_fit import ONLY_SLICES, fit_prepared
from .roles import Roles, Selection, assign_roles
from .rows import Input


class Method(ABC):
    missing: ClassVar[str] = "error"  # what a gap leads to, unless the user says

    def plan(self, typed: TypedTable, selection: Selection) -> tuple[Roles, Preparation]:
        roles = assign_roles(typed, selection)
        return roles, Preparation.plain(typed, roles, roles.clustered).remembering(typed, roles)

    @property
    def threads(self) -> int:
        return self.settings.threads  # type: ignore[attr-defined]

    @abstractmethod
    def fit(self, given: Input, progress: Progress, parts: Any = None) -> Model:
        """With ``parts``, which are Dask's partitions, ``given`` is only a sample."""

    @abstractmethod
    def findings(self, model: Model, n_rows: int) -> list[Finding]:
        """The first states the result."""


@dataclass(frozen=True)
class OneBandwidth(Method):
    settings: Settings
    bandwidth: str | float | list[float] = "auto"

    def fit(self, given: Input, progress: Progress, parts: Any = None) -> Model:
        settings = replace(self.settings, metric=given.roles.metric)
        algorithm = settings.algorithm._name if settings.algorithm else "auto"
        parameters = settings.to_state() | {"bandwidth": self.bandwidth, "algorithm": algorithm}
        if parts:
            from .._dask.fit import fit_partitions

            found = fit_partitions(parts, self.bandwidth, settings, progress)
            return Model("distributed.MeanShift", parameters, given.preparation, found)
        data = Dataset(given.rows.astype(float, copy=False), given.weights)
        found = fit_with_bandwidth(self.bandwidth, data, settings, mean_shift_finder, progress)
        return Model("MeanShift", parameters, given.preparation, found)

    def findings(self, model: Model, n_rows: int) -> list[Finding]:
        how = f"bandwidth {in_full(model.found.bandwidth)} and the {model.found.algorithm} engine"
        return [Finding(f"{_counts(model, n_rows)}, with {how}.")]


@dataclass(frozen=True)
class Adaptive(Method):
    """``AdaptiveMeanShift``, on the columns as they are."""

    settings: AdaptiveParams

    def fit(self, given: Input, progress: Progress, parts: Any = None) -> Model:
        params, fit = self._fit_for(given)
        if parts:
            from .._dask.adaptive import fit_partitions

            name, found = (
                "distributed.AdaptiveMeanShift",
                fit_partitions(parts, params, progress, fit),
            )
        else:
            name, found = (
                "AdaptiveMeanShift",
                fit(Dataset(given.rows, given.weights), params, progress),
            )
        return Model(name, params.to_parameters(), given.preparation, found)

    def _fit_for(self, given: Input) -> tuple[AdaptiveParams, Callable[..., Clustering]]:
        return replace(self.settings, metric=given.roles.metric), fit_adaptive

    def findings(self, model: Model, n_rows: int) -> list[Finding]:
        result, predictor = f"{_counts(model, n_rows)}.", model.found.predictor
        if (
            len(model.found.sizes) == 1
            and self.settings.n_clusters is None
            and not model.edits.steps
        ):
            rows = counted(n_rows, "row")
            result = f"No clusters were found: the {rows} split no better than by chance."
        found = [Finding(result)]
        if predictor.space.rescaled:
            why = "" if self.settings.rescale else ", as their units seem to differ"
            option = "prepare" if model.estimator == EXPLORATION else "rescale"
            message = f"The columns were rescaled by their spreads{why}."
            found.append(Finding(message, Severity.NOTE, option, f"`{option}=False` keeps them."))
        if len(levels := predictor.levels()) > 1:
            found.append(Finding(f"Levels worth a look, with `n_clusters`: {listed(levels)}."))
        return found


@dataclass(frozen=True)
class Explore(Adaptive):
    """The default: ``AdaptiveMeanShift`` on prepared columns."""

    prepare: bool = True
    embedding_model: str | os.PathLike[str] | None = None
    missing = "fill"

    def plan(self, typed: TypedTable, selection: Selection) -> tuple[Roles, Preparation]:
        roles = assign_roles(typed, selection, with_categories=True)
        prepare, are_named = checks.flag("prepare", self.prepare), selection.columns is not None
        roles, preparation = plan(typed, roles, self.settings, prepare, are_named)
        preparation = preparation.remembering(typed, roles)
        return roles, _with_embedding(preparation, roles, self.embedding_model)

    def fit(self, given: Input, progress: Progress, parts: Any = None) -> Model:
        model = super().fit(given, progress, parts)
        found = model.found
        if not parts and (names := telling_columns(given.preparation, given.rows, found.labels)):
            note = Finding(f"The clusters differ most in {listed(names)}.")
            found = replace(found, findings=(*found.findings, note))
        is_weak = bool({WEAK_STRUCTURE, NO_STRUCTURE, ONLY_SLICES} & set(found.findings))
        model = replace(model, is_weak=is_weak, has_keywords=bool(given.roles.texts))
        return replace(model, estimator=EXPLORATION, found=found)

    def _fit_for(self, given: Input) -> tuple[AdaptiveParams, Callable[..., Clustering]]:
        rescale = None if given.preparation.divisors is None and self.prepare else False
        params = replace(self.settings, metric=given.roles.metric, rescale=rescale)
        return params, fit_of(given.preparation)


@dataclass(frozen=True)
class Predict(Method):
    model: Model
    n_clusters: int | None = None
    embedding_model: str | os.PathLike[str] | None = None  # where the model's own is now

    @property
    def threads(self) -> int:
        return self.model.found.predictor.threads

    @property
    def missing(self) -> str:  # type: ignore[override]
        return "fill" if self.model.estimator == EXPLORATION else "error"

    def plan(self, typed: TypedTable, selection: Selection) -> tuple[Roles, Preparation]:
        roles = roles_like(preparation := self.model.preparation, typed, selection)
        if preparation.divisors is not None:
            names = [typed.columns[j].name for j in roles.clustered]
            _check_count(len(preparation.all_names), names)
        drift.check_columns(typed, roles, preparation)
        return roles, _with_embedding(preparation, roles, self.embedding_model)

    def fit(self, given: Input, progress: Progress, parts: Any = None) -> Model:
        model, found, rows = self.model, replace(self.model.found, findings=()), given.rows
        _check_count(found.centers.shape[1], given.names)
        has_strengths = found.probabilities is not None and self.model.estimator != EXPLORATION
        if not isinstance(found.predictor, AdaptiveModel):
            if self.n_clusters is not None:
                raise ValueError("`n_clusters` needs a model that was fitted without a bandwidth")
            rows = rows.astype(float, copy=False)
        elif self.n_clusters is not None:
            model = edits.at_level(model, self.n_clusters)
            found = model.found
        labels = found.predictor.predict(rows) if len(rows) else np.empty(0, np.intp)
        strengths = found.predictor.strengths(rows, labels) if has_strengths else None
        if self.model.estimator == EXPLORATION:
            labels = np.where(
                outliers.misfits(self.model.found.predictor, given.preparation, rows), -1, labels
            )
            moved = drift.findings_on_drift(given, found.sizes, labels)
            found = replace(found, findings=(*found.findings, *moved))
        # These were of the rows that the model was fitted to.
        found = replace(found, exemplars=None, row_leaves=None, row_points=None)
        return replace(model, found=replace(found, labels=labels, probabilities=strengths))

    def findings(self, model: Model, n_rows: int) -> list[Finding]:
        members = model.found.labels[model.found.labels >= 0]
        clusters = counted(len(model.found.sizes), "cluster")
        rows, n_used = counted(len(members), "row"), len(np.unique(members))
        return [Finding(f"{rows} in {n_used:,} of the model's {clusters}.")]


def _with_embedding(
    preparation: Preparation, roles: Roles, name: str | os.PathLike[str] | None
) -> Preparation:
    if not roles.embeds:
        if name is not None:
            raise ValueError("`embedding_model` is for texts; name their column in `columns`")
        return preparation
    known = preparation.embedding or Embedding()
    wanted = known if name is None else Embedding(os.fspath(name), None, known.probe)
    return replace(preparation, embedding=wanted)


def fit_of(preparation: Preparation) -> Callable[..., Clustering]:
    """What finds the clusters of rows that were prepared so."""
    if preparation.flag_blurs is None:
        return fit_adaptive
    return partial(fit_prepared, columns=preparation.columns)


def _check_count(n_columns: int, names: list[str]) -> None:
    if len(names) != n_columns:
        raise ValueError(
            f"the model takes {counted(n_columns, 'column')}, not {len(names)} ({listed(names)}); "
            "name them, in its order, with `columns`"
        )


def _counts(model: Model, n_rows: int) -> str:
    return f"{counted(len(model.found.sizes), 'cluster')} in {counted(n_rows, 'row')}"


def in_full(bandwidth: Any) -> str:
    """With all its digits, so that passing it back gives the same clusters."""
    return ",".join(repr(float(value)).removesuffix(".0") for value in np.ravel(bandwidth))
