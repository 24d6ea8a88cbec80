"""A sentence model in ONNX form, run on the processor."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._support.arrays import with_length
from .._support.extras import require
from .._support.threads import chunks, run
from .._types import Array, Progress
from .model_files import PURPOSE, ModelFiles

MOST_WINDOWS = 8  # of one text. The rest is not read.
_WINDOW = 256  # tokens, unless the model says. Sentence models are seldom trained on more.
_LONGEST_TOKEN = 20  # characters, on average at most
_TEXTS_AT_A_TIME, _TOKENS_IN_A_BATCH = 8192, 512


class Encoded(NamedTuple):
    vectors: Array  # of length 1
    n_windows: Array  # of each text; MOST_WINDOWS + 1 if it has more
    window: int  # tokens


class Encoder:
    def __init__(self, files: ModelFiles) -> None:
        onnxruntime, tokenizers = (
            require(own, "text", PURPOSE) for own in ("onnxruntime", "tokenizers")
        )
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Threads share out the batches, which is quicker.
        options.log_severity_level = 4  # Its errors are raised as well.
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(files.folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                files.weights, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # Neither library has a base class for its errors.
            raise ValueError(
                f"cannot load the embedding model in {files.folder}: {error}"
            ) from None
        own = _settings(files.folder / "sentence_bert_config.json").get("max_seq_length", _WINDOW)
        most = _settings(files.folder / "tokenizer_config.json").get("model_max_length", own)
        self._window = int(min(own, most, 2 * _WINDOW))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(self._window)
        pooling = _settings(files.folder / "1_Pooling" / "config.json")
        self._takes_first_token = pooling.get("pooling_mode_cls_token", False)

    def encode(self, texts: list[str], threads: int, progress: Progress) -> Encoded:
        """A long text gets the mean of its windows. A vector does not depend on the other texts, as
        a batch holds only windows of one length, and so needs no padding."""
        most = MOST_WINDOWS * self._window * _LONGEST_TOKEN
        sizes = np.array([min(len(text), most) for text in texts])
        order, done = np.argsort(sizes, kind="stable"), 0
        vectors, n_windows = np.empty((0, 0), np.float32), np.empty(len(texts), np.int8)
        for some in (order[own] for own in chunks(len(texts), _TEXTS_AT_A_TIME)):
            by_length = defaultdict(list)
            for i in some.tolist():
                first = self._tokenizer.encode(texts[i][:most])
                windows = [first, *first.overflowing]
                n_windows[i] = min(len(windows), MOST_WINDOWS + 1)
                for window in windows[:MOST_WINDOWS]:
                    by_length[len(window)].append((i, np.array(window.ids, np.int32)))
            batches = [
                own[part]
                for length, own in sorted(by_length.items())
                for part in chunks(len(own), max(_TOKENS_IN_A_BATCH // length, 1))
            ]
            for several in (batches[own] for own in chunks(len(batches), 8 * threads)):
                for batch, sums in zip(several, run(self._sums, several, threads), strict=True):
                    if not len(vectors):
                        vectors = np.zeros((len(texts), sums.shape[1]), np.float32)
                    np.add.at(vectors, owners := [i for i, _ in batch], sums)
                    done += np.sum(sizes[owners] / n_windows[owners].clip(max=MOST_WINDOWS))
                progress(done / sizes.sum())
        return Encoded(with_length(vectors, 1.0), n_windows, self._window)

    def _sums(self, batch: list[tuple[int, Array]]) -> Array:
        """Each window's vector, times its number of tokens."""
        ids = np.array([own for _, own in batch], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        names = [own.name for own in self._session.get_inputs()]
        if unknown := set(names) - set(known):
            raise ValueError(
                f"the embedding model is no sentence encoder: it asks for {min(unknown)}"
            )
        tokens = self._session.run(None, {name: known[name] for name in names})[0]
        if tokens.ndim == 2:  # It has pooled them itself.
            return tokens * ids.shape[1]
        return tokens[:, 0] * ids.shape[1] if self._takes_first_token else tokens.sum(axis=1)


def _settings(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text("utf-8")) if path.is_file() else {}
