"""Validate, preprocess and scale the features of all nodes."""

from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import clone
from sklearn.utils import check_array

from skgraph_al._memory import require_memory
from skgraph_al._parameters import seed_if_unset
from skgraph_al._threads import threads_for
from skgraph_al.graph._adjacency import from_tensor
from skgraph_al.graph._blocks import check_room, float_blocks
from skgraph_al.graph._cache import Memo, Result, fingerprint, has_results, shared
from skgraph_al.graph._graph import Graph
from skgraph_al.graph._scaling import FeatureScaler
from skgraph_al.graph._structure import structure_features

# Below this share of non-zeros, sparse products beat dense ones.
_SPARSE_DENSITY = 0.25
# Of a sparse matrix and the copies that scaling makes.
_BYTES_PER_VALUE = 40


class NodeFeatures(Memo):
    """Every node's model-ready features, with the fitted steps that made them.

    Attributes
    ----------
    matrix : CSR array or ndarray of float32, shape (n_nodes, n_features)
    n_columns : int
        The number of columns after the preprocessor.
    """

    def __init__(
        self, raw: Any, preprocessor: Any, scaler: FeatureScaler | None, source: Hashable = None
    ) -> None:
        self._source = source
        self.preprocessor = preprocessor
        self.scaler = scaler
        self.matrix = raw if scaler is None else scaler.transform(raw)
        self.n_columns = raw.shape[1]

    def derived_on(self, graph: Graph, key: Hashable, build: Callable[[], Result]) -> Result:
        """Return `build()`, computed once while both these features and `graph` live."""
        by_graph: WeakKeyDictionary[Graph, Result] = self.derived(key, WeakKeyDictionary)
        if graph not in by_graph:
            by_graph[graph] = build()
        return by_graph[graph]

    def transform(self, features: Any) -> "NodeFeatures":
        """Return other nodes' `features`, put through the steps that were fitted on these."""
        if self.scaler is None or isinstance(features, str):
            raise ValueError(
                'features="structure" describes one graph only: fit again on the new graph.'
            )
        features = from_tensor(features)
        if fingerprint(features) == self._source:
            return self
        if self.preprocessor is not None:
            features = self.preprocessor.transform(features)
        raw = _check_features(features)
        if raw.shape[1] != self.n_columns:
            raise ValueError(
                f"The new features have {raw.shape[1]} columns, but the model was fitted on "
                f"{self.n_columns}."
            )
        return NodeFeatures(raw, self.preprocessor, self.scaler)


def read_features(
    features: Any, graph: Graph | None, *, preprocessor: Any = None, scaling: str | None = "auto"
) -> NodeFeatures:
    """Return the `NodeFeatures` for a user's `features`; equal input gives the same object."""
    if isinstance(features, str):
        if features != "structure":
            raise ValueError(f'features must be a matrix or "structure", got {features!r}.')
        if graph is None or preprocessor is not None:
            raise ValueError('features="structure" needs an adjacency and takes no preprocessor.')
        with threads_for(graph.n_nodes):
            return graph.derived(
                features, lambda: NodeFeatures(structure_features(graph), None, None)
            )

    def build() -> NodeFeatures:
        fitted, columns = None, values
        if preprocessor is not None:
            # A fixed seed keeps the result a function of the input, and so safe to share.
            fitted = seed_if_unset(clone(preprocessor), 0)
            columns = fitted.fit_transform(values)
        raw = _check_features(columns)
        return NodeFeatures(raw, fitted, FeatureScaler(scaling, raw), source)

    values = from_tensor(features)
    # Before the hash, which reads everything; but a copy that exists needs no more room.
    if preprocessor is None and not has_results(features):
        check_room(values)
    source = fingerprint(values)
    return shared(features, (NodeFeatures, source, preprocessor, scaling), build)


def _check_no_text(table: pd.DataFrame) -> None:
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        try:
            column.astype(float)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The feature column {name!r} does not hold numbers ({error}). Drop it, or encode "
                "it with preprocessor=, such as a ColumnTransformer with a TfidfVectorizer."
            ) from None


def _check_features(features: Any) -> Any:
    """Return numeric features that are sparse if, and only if, they are mostly zero."""
    # An array of numbers is converted block by block, later.
    is_numeric = isinstance(features, np.ndarray) and features.dtype.kind in "biuf"
    dtype = None if is_numeric else (np.float64, np.float32)
    if isinstance(features, pd.DataFrame):
        _check_no_text(features)
    matrix = check_array(features, accept_sparse="csr", dtype=dtype, input_name="features")
    size = matrix.shape[0] * matrix.shape[1]
    if not sp.issparse(matrix):
        if (n_values := int(np.count_nonzero(matrix))) >= _SPARSE_DENSITY * size:
            return matrix
        require_memory(_BYTES_PER_VALUE * n_values, f"Scaling {n_values:,} feature values")
        return sp.vstack([sp.csr_array(block) for block in float_blocks(matrix)], format="csr")
    matrix = sp.csr_array(matrix)
    if not (matrix.has_canonical_format and matrix.data.all()):
        matrix = matrix.copy()
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
    require_memory(_BYTES_PER_VALUE * matrix.nnz, f"Scaling {matrix.nnz:,} feature values")
    return matrix if matrix.nnz < _SPARSE_DENSITY * size else matrix.toarray()
