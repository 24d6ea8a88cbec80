"""Cutting, splitting, merging and renaming an exploration's clusters, without a refit.

An edit rearranges the hierarchy so that the new clusters are one of its levels. All that reads a
level then follows it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from .._adaptive.model import AdaptiveModel
from .._core.dataset import labels_of_modes
from .._core.findings import Finding, Severity
from .._support import checks
from .._support.wording import listed
from .._types import Array
from .model import Account, Model
from .prepared_fit import ONLY_SLICES


def at_level(model: Model, n_clusters: int) -> Model:
    predictor = model.found.predictor
    return _with_clusters(
        model, replace(predictor, n_clusters=checks.whole("n_clusters", n_clusters))
    )


def cut(model: Model, n_clusters: int) -> Model:
    edited = at_level(model, n_clusters)
    return _noted(edited, f"cut into {len(edited.found.sizes)}")


def split(model: Model, cluster: int) -> Model:
    predictor: AdaptiveModel = model.found.predictor
    tree, leaf = predictor.hierarchy, predictor.level().peaks[cluster]
    groups = tree.clusters(predictor.n_clusters)
    half = tree.first_half(tree.level(predictor.n_clusters)[leaf])
    groups[half] = groups.max() + 1
    edited = _regrouped(model, groups) if len(half) else model
    if len(edited.found.sizes) == len(model.found.sizes):
        raise ValueError(f"cluster {cluster} has a single mode, and cannot be split")
    return _noted(edited, f"split cluster {cluster}")


def merge(model: Model, clusters: Sequence[int]) -> Model:
    if len(clusters := sorted(set(clusters))) < 2:
        raise ValueError("merge takes two or more different clusters")
    predictor: AdaptiveModel = model.found.predictor
    level, groups = predictor.level(), predictor.hierarchy.clusters(predictor.n_clusters)
    joined = np.isin(level.leaf_labels, clusters)
    groups[joined] = groups[joined].min()
    given = model.given_names()
    edited = _regrouped(replace(model, edits=model.edits._replace(has_merges=True)), groups)
    if theirs := [given[cluster] for cluster in clusters if cluster in given]:
        union = int(edited.found.predictor.level().leaf_labels[joined][0])
        edited = rename(edited, {union: " + ".join(theirs)})
    return _noted(edited, f"merged clusters {listed(clusters)}")


def rename(model: Model, names: Mapping[int, str]) -> Model:
    for name in names.values():
        if not isinstance(name, str) or not name.strip():
            raise ValueError(f"a name must be text that is not blank; got {name!r}")
    given = model.given_names() | dict(names)
    for name in names.values():
        if len(holders := sorted(c for c in given if given[c] == name)) > 1:
            raise ValueError(
                f"clusters {listed(holders)} would share the name {name!r}; merge them"
            )
    leaf_labels = model.found.predictor.level().leaf_labels
    added = [(np.flatnonzero(leaf_labels == cluster), name) for cluster, name in names.items()]
    # A cluster that this level lacks gives up the name, or both could later have it.
    earlier = [own for own in model.edits.names if own[1] not in names.values()]
    return replace(model, edits=model.edits._replace(names=(*earlier, *added)))


def account_after(account: Account, before: Model, after: Model) -> Account:
    """Of a stored exploration. Without its table, a changed cluster has only a name and a size."""
    old, new = (model.found.predictor.level() for model in (before, after))
    labels, names = account.labels.copy(), after.names or []
    if len(labels):
        labels[labels >= 0] = after.found.labels[before.found.labels >= 0]
    sources = old.leaf_labels[new.peaks]
    is_changed = [
        not np.array_equal(old.leaf_labels == source, new.leaf_labels == cluster)
        for cluster, source in enumerate(sources)
    ]
    rows = account.clusters.take(pa.array(sources, mask=np.array(is_changed)))
    known = {"cluster": np.arange(len(names)), "name": names, "size": new.sizes}
    if "share" in rows.column_names:
        known["share"] = new.sizes / round(new.sizes.sum() / np.sum(account.clusters["share"]), 6)
    others = {name: rows[name] for name in rows.column_names if name not in known}
    return account._replace(labels=labels, names=names, clusters=pa.table(known | others))


def _regrouped(model: Model, leaf_groups: Array) -> Model:
    predictor = model.found.predictor
    tree = predictor.hierarchy.regrouped(leaf_groups)
    return _with_clusters(model, replace(predictor, hierarchy=tree, n_clusters=tree.n_chosen))


def _with_clusters(model: Model, predictor: AdaptiveModel) -> Model:
    old, leaf_labels = model.found, predictor.level().leaf_labels
    found = predictor.clustering(predictor.n_clusters)
    if old.labels is not None and old.row_leaves is not None:
        labels = labels_of_modes(old.row_leaves, leaf_labels)
        found = replace(found, labels=labels, row_leaves=old.row_leaves, row_points=old.row_points)
    return replace(model, found=found)


def _noted(model: Model, step: str) -> Model:
    steps, found = (*model.edits.steps, step), model.found
    findings = [*found.findings, Finding(f"Edited: {'; then '.join(steps)}.", Severity.NOTE)]
    findings += [ONLY_SLICES] if model.is_weak and len(found.sizes) > 1 else []
    found = replace(found, findings=tuple(findings))
    return replace(model, found=found, edits=model.edits._replace(steps=steps))
