"""The neighbour search against FAISS, USearch and nearest-neighbour descent: 20 of every row."""

import os

os.environ["NUMBA_NUM_THREADS"] = "1"  # PyNNDescent reads it when it is imported.

from functools import partial

import faiss
import numpy as np
from common import Data, duration, main, show, timed
from pynndescent import NNDescent
from sklearn.neighbors import NearestNeighbors
from usearch.index import Index

from modeseek._spatial.neighbour_search import build_index

K = 20


def ours(x: np.ndarray) -> np.ndarray:
    index = build_index(x)
    found = np.empty((len(x), K), int)
    found[index.order] = index.order[index.query_own(K).indices]
    return found


def by_faiss(x: np.ndarray) -> np.ndarray:
    faiss.omp_set_num_threads(1)
    index = faiss.IndexHNSWFlat(x.shape[1], 16)
    index.hnsw.efSearch = 32
    index.add(x)
    return index.search(x, K + 1)[1]


def by_usearch(x: np.ndarray) -> np.ndarray:
    index = Index(
        ndim=x.shape[1], metric="l2sq", dtype="f32", expansion_add=40, expansion_search=32
    )
    index.add(np.arange(len(x)), x, threads=1)
    return index.search(x, K + 1, threads=1).keys


def by_descent(x: np.ndarray) -> np.ndarray:
    return NNDescent(x, n_neighbors=K + 1, random_state=0).neighbor_graph[0]


def table(data: Data) -> None:
    def row(name: str) -> list[str]:
        x = np.load(data.folder / "labelled" / f"{name}.npz")["X"].astype(np.float32)
        x, cells = np.random.default_rng(0).permutation(x), [name]
        truth = NearestNeighbors(n_neighbors=K + 1).fit(x).kneighbors(x[:500])[1][:, 1:]
        for method in ours, by_faiss, by_usearch, by_descent:
            method(x[:1000])
            seconds, found = timed(partial(method, x), 0)
            recall = (truth[:, :, None] == found[:500, None]).any(axis=2).mean()
            cells.append(f"{duration(seconds)}, {recall:.3f}")
        return cells

    header = ["Time, recall", "modeseek", "FAISS (HNSW)", "USearch", "PyNNDescent"]
    show(header, map(row, ["text/stackoverflow", "cells/hipc_w2_1", "mnist70k"]))


if __name__ == "__main__":
    main(table)
