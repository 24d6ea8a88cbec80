"""What a job has to tell its user, as values that each entry words and reports in its own way."""

import warnings
from collections.abc import Collection, Iterable
from enum import Enum, auto
from typing import NamedTuple


class ClusterWarning(UserWarning):
    """No structure was found, or the clusters are doubtful.

    The message says what was seen and what to try.
    """


class BandwidthWarning(ClusterWarning):
    """The bandwidth, or any single bandwidth, does not suit the data.

    The message says what was seen and what to try. :doc:`/how-to/bandwidth` lists the cases.
    """


class Severity(Enum):
    """A note; one that a page puts first; one that joins the statement of the result; or a warning
    about the others."""

    NOTE = auto()
    CAVEAT = auto()
    HEADLINE = auto()
    INPUT = auto()
    CLUSTERS = auto()
    BANDWIDTH = auto()
    CONVERGENCE = auto()


class Finding(NamedTuple):
    message: str
    severity: Severity = Severity.NOTE
    parameter: str | None = None  # the one that changes what was found
    advice: str = ""  # on that parameter

    @property
    def is_warning(self) -> bool:
        return self.severity not in (Severity.NOTE, Severity.CAVEAT, Severity.HEADLINE)

    def text(self, parameters: Collection[str] | None = None) -> str:
        """With the advice, unless the caller's ``parameters`` lack the one that it names."""
        can_follow = parameters is None or self.parameter in parameters
        return f"{self.message} {self.advice * can_follow}".rstrip()


def warn(
    findings: Iterable[Finding], stacklevel: int = 3, parameters: Collection[str] | None = None
) -> None:
    """Give those that are warnings as Python's."""
    for finding in findings:
        if finding.is_warning:
            warnings.warn(finding.text(parameters), _category(finding.severity), stacklevel)


def _category(severity: Severity) -> type[Warning]:
    if severity == Severity.CONVERGENCE:
        from sklearn.exceptions import ConvergenceWarning

        return ConvergenceWarning
    own = {Severity.CLUSTERS: ClusterWarning, Severity.BANDWIDTH: BandwidthWarning}
    return own.get(severity, UserWarning)
