"""FCS files of flow and mass cytometry, through FlowIO and FlowUtils."""

import re
import struct
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from ..._support.extras import require
from ..._types import Array
from .table import Dialect, Kind, Table, distinct_names, from_columns

_MASS_COFACTOR = 5.0  # the usual one
_SCATTER = re.compile(r"(FSC|SSC|FS|SS|BSC)\d?\b", re.IGNORECASE)
_OF_THE_RUN = re.compile(
    r"HDR-.*|.*[- _]W(idth)?|event_?(length|number| ?#)|cell_length|width|center|offset|residual",
    re.IGNORECASE,
)
_READING = re.compile(r"[- _](A|H|Area|Height|Lin|Log)$", re.IGNORECASE)  # of a detector


def read_fcs(name: str, dialect: Dialect) -> Table:
    flowio = require("flowio", "fcs", "An FCS file")
    try:
        with warnings.catch_warnings(action="ignore"):  # Many cytometers' offsets are off by one.
            data, *later = flowio.read_multiple_data_sets(name, ignore_offset_error=True)
        events, notes = _compensated(data)
    except (flowio.exceptions.FlowIOException, LookupError, ValueError, struct.error) as error:
        raise ValueError(f"it is a damaged FCS file ({error})") from error
    if any(other.event_count != data.event_count for other in later):
        raise ValueError(f"it holds {len(later) + 1} samples; export each to a file of its own")
    if later:
        notes.append("The file holds its events more than once, and the first version is read.")
    channels, markers = data.pnn_labels, [marker.strip() for marker in data.pns_labels]
    declared = _unmeasured(channels, markers)
    is_mass = any(word in data.text.get("cyt", "").lower() for word in ("cytof", "dvs", "helios"))
    cofactors = {
        j: _MASS_COFACTOR if is_mass else _cofactor(events[:, j])
        for j, channel in enumerate(channels)
        if j not in declared and not _SCATTER.match(channel)
    }
    names = [marker or channel for marker, channel in zip(markers, channels, strict=True)]
    table = from_columns(distinct_names(names), events.T)
    return replace(table, cofactors=cofactors, declared=declared, notes=notes)


def _compensated(data: Any) -> tuple[Array, list[str]]:
    events = data.as_array(preprocess=True)
    if not (text := data.text.get("spillover") or data.text.get("spill")):
        return events, []
    compensate = require("flowutils", "fcs", "An FCS file").compensate
    matrix, channels = compensate.get_spill(text)
    if np.array_equal(matrix, np.eye(len(matrix))):
        return events, []
    labels = data.pnn_labels
    chosen = [labels.index(own) if own in labels else int(own) - 1 for own in channels]
    note = "The stains were compensated by the file's spillover matrix."
    return compensate.compensate(events, matrix, chosen), [note]


def _unmeasured(channels: list[str], markers: list[str]) -> dict[int, Kind]:
    """Time, records of the run, and all but one reading of each detector: the one that names a
    marker, or else the area or the logarithm."""
    found, detectors = {}, set()

    def preference(j: int) -> tuple[bool, bool]:
        return bool(markers[j]), channels[j].lower().endswith(("a", "log"))

    for j in sorted(range(len(channels)), key=preference, reverse=True):
        detector = _READING.sub("", channels[j])
        if channels[j].lower().startswith("time"):
            found[j] = Kind.DATE
        elif _OF_THE_RUN.fullmatch(channels[j]) or detector in detectors:
            found[j] = Kind.INSTRUMENT
        else:
            detectors.add(detector)
    return found


def _cofactor(values: Array) -> float:
    """For the arcsinh, which should be linear across the unstained cells and no further."""
    if np.mean(values < 0) > 0.02:  # Their spread shows below zero.
        return 3 * float(-np.median(values[values < 0]))
    return float(np.quantile(values[values > 0], 0.1)) if (values > 0).any() else 1.0
