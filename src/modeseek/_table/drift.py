"""How a new table differs from the one that was explored: what is refused, and what is reported."""

import numpy as np

from .._core.findings import Finding, Severity
from .._support.wording import counted, listed
from .._types import Array
from .kinds import TypedTable, folded
from .prepare import Preparation, coded
from .roles import Roles
from .rows import Input, read_values

_FEWEST_ROWS = 5  # Fewer show nothing about a whole column.
_NOTABLE_SHARE = 0.2  # of the rows: that moved between clusters, or that fit none


def check_columns(typed: TypedTable, roles: Roles, preparation: Preparation) -> None:
    """Refuse a column that is blank, has other categories, or has changed its unit."""
    if preparation.donors is None or preparation.crs or len(typed.table) < _FEWEST_ROWS:
        return
    n_measured, gap_rates = len(preparation.names), preparation.gap_rates
    measured, before = read_values(typed, roles.clustered[:n_measured]), preparation.donors
    before = preparation.restored(before)
    for i, j in enumerate(roles.clustered):
        name, problem = typed.columns[j].name, "is blank"
        if i < n_measured:
            codes = preparation.codes[i] if preparation.codes else []
            values = np.where(np.isin(measured[:, i], codes), np.nan, measured[:, i])
            if ratio := _change_of_unit(before[:, i], values):
                raise ValueError(
                    f"column {name!r} seems to have changed its unit: its values are about "
                    f"{ratio:.3g} times those that were explored; convert them, or explore anew"
                )
        else:
            seen, category = preparation.categories[i - n_measured][1], typed.category(j)
            values = coded(category, seen, np.ones((len(seen), 1)))
            if any(category.values):
                given = listed([*filter(None, category.values)], 5)
                problem = f"has other values ({given}) than those explored ({listed(seen, 5)})"
        if _is_blank(np.isfinite(values), 0.0 if gap_rates is None else gap_rates[i]):
            raise ValueError(f"column {name!r} {problem}, and the clusters depend on it")


def _is_blank(known: Array, gap_rate: float) -> bool:
    """Under a tenth as full as it was, in too many rows for that to be chance."""
    return bool(known.mean() < 0.1 * (1 - gap_rate) and gap_rate ** len(known) < 1e-4)


def _change_of_unit(before: Array, now: Array) -> float | None:
    """The factor, if the magnitudes have moved out of their range and kept their shape."""
    old, new = (np.abs(values[np.isfinite(values)]) for values in (before, now))
    old, new = np.log10(old[old > 1e-9 * old.max(initial=0)]), np.log10(new[new > 0])
    if min(len(old), len(new)) < _FEWEST_ROWS:
        return None
    shift = np.median(new) - np.median(old)
    old_width, new_width = (np.ptp(np.quantile(logs, [0.1, 0.9])) for logs in (old, new))
    low, high = np.quantile(old, [0.025, 0.975])
    has_moved = abs(shift) > np.log10(2) and np.mean((new < low) | (new > high)) > 0.5
    # Rows of one rare cluster have moved too, but stay within the extremes.
    is_beyond = np.mean((new < old.min()) | (new > old.max())) > 0.2
    is_decimal = abs(shift) > 1.5 and abs(shift - round(shift)) < 0.1
    is_changed = has_moved and new_width >= old_width / 4 - 1e-9 and (is_beyond or is_decimal)
    return float(10**shift) if is_changed else None


def findings_on_drift(given: Input, sizes: Array, labels: Array) -> list[Finding]:
    """``sizes`` are the fitted clusters', and ``labels`` the new rows'."""
    preparation, typed, found = given.preparation, given.typed, []
    columns = given.roles.clustered[len(preparation.names) :]
    for j, (_, seen) in zip(columns, preparation.categories, strict=False):
        category, known = typed.category(j), {"", *map(folded, seen)}
        unseen = [i for i, value in enumerate(category.values) if folded(value) not in known]
        if n_rows := int(np.isin(category.codes, unseen).sum()):
            values = listed([category.values[i] for i in unseen], 5)
            message = f"In {category.name}, {counted(n_rows, 'row')} had an unseen category"
            found.append(Finding(f"{message}, taken for a gap: {values}.", Severity.INPUT))
    if n_misfits := int(np.count_nonzero(labels < 0)):
        is_many = n_misfits > _NOTABLE_SHARE * len(labels) >= 1
        message = f"Far from every cluster: {counted(n_misfits, 'row')}."
        found.append(Finding(message, Severity.INPUT if is_many else Severity.NOTE))
    weights = None if given.weights is None else given.weights[labels >= 0]
    counts = np.bincount(labels[labels >= 0], weights, len(sizes))
    if len(sizes) > 1 and counts.any():
        before, now = sizes / sizes.sum(), counts / counts.sum()
        changes = np.abs(now - before)
        largest = np.argsort(-changes, kind="stable")[:3]
        moves = "; ".join(f"cluster {c}, {before[c]:.0%} to {now[c]:.0%}" for c in largest)
        by_chance = np.sqrt(before / len(labels)).sum()
        is_large = changes.sum() / 2 > _NOTABLE_SHARE + by_chance
        severity = Severity.INPUT if is_large else Severity.NOTE
        found.append(Finding(f"The shares that moved most: {moves}.", severity))
    return found
