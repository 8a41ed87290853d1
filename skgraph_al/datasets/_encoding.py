"""Turn text, category and number columns into features, and features into neighbours."""

import re
from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from skgraph_al._memory import row_blocks
from skgraph_al._progress import progress
from skgraph_al._tables import fold
from skgraph_al.datasets._columns import Columns, Nodes, join_columns
from skgraph_al.graph import knn_adjacency, read_features

# Chinese and Japanese put no spaces between words, so each of their characters is a term.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
# The vowel signs of Indian scripts are not letters to `re`, which would cut words at each one.
_INDIC = "\u0900-\u0963\u0966-\u0dff"
# Thai, Lao, Burmese and Khmer put none either, but their letters say little one by one. So every
# three in a row are a term.
_RUN_ON = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_WORD = re.compile(rf"[{_UNSPACED}]|[{_INDIC}]{{2,}}|[^\W{_UNSPACED}{_RUN_ON}]{{2,}}")
_RUN = re.compile(rf"[{_RUN_ON}]{{2,}}")
_MAX_TERMS = 50_000
# The exact search compares every pair of nodes.
_MAX_NODES_WITHOUT_EDGES = 500_000


def encode_features(nodes: Nodes, columns: Columns) -> Any:
    """Return TF-IDF, one-hot and number columns side by side, or "structure" if there are none."""
    blocks = []
    if columns.text:
        parts = zip(*(nodes.fields[name] for name in columns.text), strict=True)
        blocks.append(_encode_text([" ".join(part) for part in parts], columns))
    if columns.category:
        values = [[fold(cell) for cell in nodes.fields[name]] for name in columns.category]
        encoder = OneHotEncoder(dtype=np.float32)
        blocks.append(encoder.fit_transform(np.array(values, dtype=object).T))
    if nodes.numbers.shape[1]:
        numbers = nodes.numbers
        if np.isnan(numbers.sum()):
            numbers = SimpleImputer(strategy="median", keep_empty_features=True).fit_transform(
                numbers
            )
        blocks.append(numbers)
    return join_columns(blocks) if blocks else "structure"


def _terms(text: str) -> list[str]:
    runs = [] if text.isascii() else _RUN.findall(text)
    triples = [run[i : i + 3] for run in runs for i in range(max(len(run) - 2, 1))]
    return _WORD.findall(text) + triples


def _encode_text(texts: list[str], columns: Columns) -> Any:
    # A word that only one node has says nothing about any other.
    vectorizer = TfidfVectorizer(
        tokenizer=_terms,
        token_pattern=None,
        stop_words="english",
        min_df=2,
        max_features=_MAX_TERMS,
    )
    try:
        return vectorizer.fit_transform(progress(texts, desc="Words", unit="node")).astype(
            np.float32
        )
    except ValueError as error:
        raise ValueError(
            f"No two nodes share a word in {list(columns.text)}, so nothing can be learnt from "
            "it. To display a column without learning from it, name it as a column to show."
        ) from error


def nearest_neighbours(features: Any, n_neighbors: int) -> sp.csr_array:
    """Link each node with the nodes most like it, on the scale that the models use."""
    if isinstance(features, str):
        raise ValueError(
            "There are no edges and no features to learn from. Give an edge file, or name text, "
            "category or number columns."
        )
    if features.shape[0] > _MAX_NODES_WITHOUT_EDGES:
        raise ValueError(
            f"Nearest neighbours are found for up to {_MAX_NODES_WITHOUT_EDGES:,} nodes, and there "
            f"are {features.shape[0]:,}. Give an edge file."
        )
    scaled = read_features(features, None).matrix
    n_nodes = scaled.shape[0]
    if not sp.issparse(scaled):
        return knn_adjacency(scaled, min(n_neighbors, n_nodes - 1), metric="euclidean")
    adjacency = knn_adjacency(scaled, min(n_neighbors, n_nodes - 1))
    # A node with few words is as far from everyone, and would get arbitrary neighbours.
    sources, targets = adjacency.nonzero()
    for edges in row_blocks(len(sources), scaled.nnz // n_nodes):
        shared = scaled[sources[edges]].multiply(scaled[targets[edges]])
        adjacency.data[edges] *= shared.sum(axis=1) > 0
    adjacency.eliminate_zeros()
    return adjacency
