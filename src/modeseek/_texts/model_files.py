"""An embedding model's files: in a folder, or fetched once from the Hugging Face hub."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from .._support.extras import require

DEFAULT = "Xenova/all-MiniLM-L6-v2"  # 90 MB, English, Apache-2.0
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
PURPOSE = "Clustering texts"
_WEIGHTS = "onnx/model.onnx", "model.onnx"
_OTHERS = (
    "tokenizer.json",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_NEEDED = "tokenizer.json, and model.onnx or onnx/model.onnx"


class ModelFiles(NamedTuple):
    name: str  # on the hub, or the folder's full path
    revision: str | None  # on the hub
    folder: Path
    weights: Path
    was_fetched: bool = False


def find(name: str, revision: str | None = None) -> ModelFiles:
    if (folder := Path(name).expanduser()).is_dir():
        if not (weights := _weights_in(folder := folder.resolve())):
            raise ValueError(f"the embedding model in {name} must have {_NEEDED}")
        return ModelFiles(str(folder), None, folder, weights)
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise ValueError(
            f"there is no folder {name}; `embedding_model` takes one, or a name on the Hugging "
            f"Face hub such as {DEFAULT}"
        )
    hub = require("huggingface_hub", "text", PURPOSE)
    wanted = [f"{own}*" for own in _WEIGHTS] + list(_OTHERS)  # Large weights are in several files.
    options = {"revision": revision, "allow_patterns": wanted}
    with suppress(OSError):  # Once they are here, the hub is not asked again.
        folder = Path(hub.snapshot_download(name, local_files_only=True, **options))
        if weights := _weights_in(folder):
            return ModelFiles(name, folder.name, folder, weights)
    try:
        folder = Path(hub.snapshot_download(name, **options))
    except Exception as error:  # Those of its HTTP client have no common base with its own.
        raise ValueError(
            f"cannot fetch the embedding model {name} ({type(error).__name__}); check its name and "
            f"the connection, or give `embedding_model` a folder with its {_NEEDED}"
        ) from error
    if not (weights := _weights_in(folder)):
        raise ValueError(
            f"the embedding model {name} has no ONNX form; give `embedding_model` one "
            f"with {_NEEDED}"
        )
    return ModelFiles(name, folder.name, folder, weights, was_fetched=True)


def _weights_in(folder: Path) -> Path | None:
    found = [folder / own for own in _WEIGHTS if (folder / own).is_file()]
    return found[0] if found and (folder / "tokenizer.json").is_file() else None
