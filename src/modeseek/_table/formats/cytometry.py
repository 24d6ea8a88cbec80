"""FCS files of flow and mass cytometry, through FlowIO."""

import struct
from dataclasses import replace

import numpy as np

from ..._support.extras import require
from .table import Dialect, Table, distinct_names, from_columns

# The usual ones for the arcsinh transform.
_FLOW_COFACTOR, _MASS_COFACTOR = 150.0, 5.0


def read_fcs(name: str, dialect: Dialect) -> Table:
    flowio = require("flowio", "fcs", "An FCS file")
    try:
        data = flowio.FlowData(name)
        events = data.as_array(preprocess=True)
    except (flowio.exceptions.FlowIOException, LookupError, ValueError, struct.error) as error:
        raise ValueError(f"it is a damaged FCS file ({error})") from error
    names = [
        marker or channel for marker, channel in zip(data.pns_labels, data.pnn_labels, strict=True)
    ]
    is_mass = any(word in data.text.get("cyt", "").lower() for word in ("cytof", "dvs", "helios"))
    cofactors = dict.fromkeys(data.fluoro_indices, _MASS_COFACTOR if is_mass else _FLOW_COFACTOR)
    notes = ["The FCS file's values are read as they are stored, without compensation."]
    is_compensable = {"spill", "spillover"} & set(data.text)
    table = from_columns(distinct_names(names), np.asarray(events).T)
    return replace(table, cofactors=cofactors, notes=notes if is_compensable else [])
