"""A vector for each row's text, and what the user should know of how it was made."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._core.findings import Finding, Severity
from .._support.extras import require
from .._support.progress import progress_bar
from .._support.wording import counted
from .._types import Array
from . import cache, model_files
from .encoder import MOST_WINDOWS, Encoded, Encoder
from .keywords import is_english
from .model_files import DEFAULT, MULTILINGUAL, PURPOSE

_PROBE = "The kettle was still warm when the parcel arrived."


class Embedding(NamedTuple):
    """What a saved model keeps, so that it embeds new texts alike."""

    name: str = DEFAULT
    revision: str | None = None
    probe: Array | None = None  # One sentence's vector tells models apart, wherever they lie.


@dataclass(frozen=True)
class Embedded:
    vectors: Array  # NaN for an empty text
    embedding: Embedding
    findings: list[Finding]


def embed(texts: list[str], wanted: Embedding, threads: int, verbose: bool) -> Embedded:
    require("onnxruntime", "text", PURPOSE)  # before anything is fetched
    files = model_files.find(wanted.name, wanted.revision)
    texts = [" ".join(text.split()) for text in texts]
    distinct = [_PROBE, *sorted(set(texts) - {""})]
    path = cache.path_for(files, distinct)
    if not (found := path and cache.read(path)):
        with progress_bar("Embedding", verbose) as progress:
            found = Encoder(files).encode(distinct, threads, progress)
        if path:
            cache.write(path, found)
    probe = found.vectors[0].copy()
    if wanted.probe is not None and (
        len(probe) != len(wanted.probe) or probe @ wanted.probe < 0.98
    ):
        raise ValueError(f"{files.name} is not the embedding model that the topics were found with")
    places = {text: place for place, text in enumerate(distinct)}
    rows = np.array([places.get(text, -1) for text in texts], np.intp)
    vectors = found.vectors[rows]
    vectors[rows < 0] = np.nan
    findings = _findings(files, found, rows[rows >= 0])
    if files.name == DEFAULT and wanted.probe is None and not is_english(distinct[1:]):
        message = "The texts do not look English, which is all that the default model knows."
        advice = f"`embedding_model={MULTILINGUAL!r}` knows fifty languages."
        findings.append(Finding(message, Severity.INPUT, "embedding_model", advice))
    return Embedded(vectors, Embedding(files.name, files.revision, probe), findings)


def _findings(files: model_files.ModelFiles, found: Encoded, rows: Array) -> list[Finding]:
    name = files.name if files.revision else files.folder.name
    message = f"The texts were embedded on this machine, by {name}."
    findings = [
        Finding(message, Severity.NOTE, "embedding_model", "`embedding_model` names another.")
    ]
    if files.was_fetched:
        size = f"{files.weights.stat().st_size / 1e6:.0f} MB"
        findings.append(Finding(f"Its weights ({size}) were fetched, once, from the model hub."))
    if n_long := int(np.sum(found.n_windows[rows] > 1)):
        how = f"cut into windows of {found.window} tokens, whose vectors were averaged"
        findings.append(Finding(f"Being long, {counted(n_long, 'text')} had to be {how}."))
    if n_cut := int(np.sum(found.n_windows[rows] > MOST_WINDOWS)):
        message = f"Of {counted(n_cut, 'text')}, only the first {MOST_WINDOWS} windows were read."
        findings.append(Finding(message, Severity.CAVEAT))
    return findings
