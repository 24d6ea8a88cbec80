"""A sentence model that needs no download: each word has a vector near its subject's."""

import json

import numpy as np
import pandas as pd
import pytest

SUBJECTS = [
    "flight airport luggage gate delay ticket pilot runway passport boarding",
    "oven flour butter recipe dough sugar bake yeast crust knead",
    "loan interest bank credit account deposit mortgage savings fee balance",
    "goal referee league striker penalty match coach stadium keeper corner",
]
COMMON = "the my is please about again and with you to"
WINDOW = 16


def word_vectors(seed=0):
    rng, words = np.random.default_rng(seed), ["[UNK]", *" ".join([*SUBJECTS, COMMON]).split()]
    vectors = 0.6 * rng.normal(size=(len(words), 32))
    vectors[1:41] += np.repeat(rng.normal(size=(4, 32)), 10, axis=0)
    return words, vectors.astype(np.float32)


def write_model(folder, seed=0):
    onnx, tokenizers = pytest.importorskip("onnx"), pytest.importorskip("tokenizers")
    pytest.importorskip("onnxruntime")
    (words, vectors), helper = word_vectors(seed), onnx.helper
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["tokens"])],
        "tiny",
        [helper.make_tensor_value_info("input_ids", onnx.TensorProto.INT64, ["n", "length"])],
        [helper.make_tensor_value_info("tokens", onnx.TensorProto.FLOAT, ["n", "length", 32])],
        [onnx.numpy_helper.from_array(vectors, "table")],
    )
    (folder / "onnx").mkdir(parents=True)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, folder / "onnx" / "model.onnx")
    vocabulary = {word: i for i, word in enumerate(words)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "sentence_bert_config.json").write_text(json.dumps({"max_seq_length": WINDOW}))
    return folder


def tickets(rows=300, subjects=3, seed=0):
    """A table of them, and their subjects."""
    rng, truth = np.random.default_rng(seed), np.arange(rows) % subjects

    def text(subject):
        own = rng.choice(SUBJECTS[subject].split(), rng.integers(4, 9))
        return " ".join(rng.permutation([*own, *rng.choice(COMMON.split(), 3)]))

    return pd.DataFrame({"ticket_id": 900 + np.arange(rows), "text": list(map(text, truth))}), truth
