"""Read the Planetoid files (Yang, Cohen and Salakhutdinov 2016), which are Python 2 pickles."""

import pickle
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from skgraph_al.datasets._arrays import checked_csr, codes_from_one_hot
from skgraph_al.datasets._dataset import GraphDataset
from skgraph_al.graph import adjacency_from_edges

_N_VALIDATION_NODES = 500

# The files only number their classes. These are the names that the same papers have in the
# gnn-benchmark copies; PubMed has no such copy.
_CLASS_NAMES = {
    "cora": (
        "Theory",
        "Reinforcement_Learning",
        "Genetic_Algorithms",
        "Neural_Networks",
        "Probabilistic_Methods",
        "Case_Based",
        "Rule_Learning",
    ),
    "citeseer": ("AI", "ML", "IR", "DB", "Agents", "HCI"),
}


def read_planetoid(name: str, files: Mapping[str, Path]) -> GraphDataset:
    """Assemble a graph and its public split from `files`, keyed by what follows "ind.NAME."."""
    neighbours = read_pickle(files["graph"])
    n_nodes = len(neighbours)
    edges = [(node, other) for node, others in neighbours.items() for other in others]

    features = sp.vstack([read_pickle(files["allx"]), read_pickle(files["tx"])], format="coo")
    one_hot = np.vstack([read_pickle(files["ally"]), read_pickle(files["ty"])])
    test = np.loadtxt(files["test.index"], dtype=np.int64, ndmin=1)
    # Test rows come last and shuffled. Citeseer has nodes with no row: no features and no label.
    node_of_row = np.r_[np.arange(len(one_hot) - len(test)), test]
    labels = np.full(n_nodes, -1, dtype=np.int64)
    labels[node_of_row] = codes_from_one_hot(one_hot)
    entries = features.data, (node_of_row[features.row].astype(features.col.dtype), features.col)

    n_train = len(read_pickle(files["y"]))
    return GraphDataset(
        name,
        adjacency_from_edges(edges, n_nodes=n_nodes),
        sp.csr_array(entries, shape=(n_nodes, features.shape[1]), dtype=np.float32),
        labels,
        class_names=np.array(_CLASS_NAMES[name]) if name in _CLASS_NAMES else None,
        train=np.arange(n_train),
        validation=np.arange(n_train, n_train + _N_VALIDATION_NODES),
        test=np.sort(test),
    )


def read_pickle(path: Path) -> Any:
    """Return the numeric array, CSR array or dict of lists in a pickle; refuse anything else."""
    with path.open("rb") as file:
        content = _ArrayUnpickler(file, encoding="latin1").load()
    if isinstance(content, _StoredCSR):
        parts = vars(content)
        shape = np.array(parts["_shape"])
        return checked_csr(path.name, parts["data"], parts["indices"], parts["indptr"], shape)
    return dict(content) if isinstance(content, dict) else content


class _StoredCSR:
    """Receives the attributes of a pickled CSR matrix, so that SciPy sees them only checked."""


def _numeric_dtype(code: str, *_flags: Any) -> np.dtype:
    # The old pickles give the flags as integers, which NumPy now warns about.
    dtype = np.dtype(code, copy=True)
    if dtype.kind not in "biuf":
        raise pickle.UnpicklingError(f"Refusing to unpickle an array of dtype {dtype}.")
    return dtype


def _empty_array(*_placeholders: Any) -> np.ndarray:
    # The pickle's next step sets the shape, the dtype and the values.
    return np.empty(0)


_BUILDERS = {
    ("__builtin__", "list"): list,
    ("collections", "defaultdict"): defaultdict,
    ("numpy", "dtype"): _numeric_dtype,
    ("numpy", "ndarray"): _empty_array,
    ("numpy.core.multiarray", "_reconstruct"): _empty_array,
    ("scipy.sparse.csr", "csr_matrix"): _StoredCSR,
}


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _BUILDERS:
            raise pickle.UnpicklingError(f"Refusing to unpickle {module}.{name}: not an array.")
        return _BUILDERS[module, name]
