"""Read and write the .npz layout of gnn-benchmark (Shchur et al. 2018), never with pickles."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import scipy.sparse as sp

from skgraph_al._memory import require_memory
from skgraph_al.datasets._arrays import CSR_PARTS, checked_csr, encode_labels, is_finite
from skgraph_al.datasets._dataset import GraphDataset
from skgraph_al.graph import check_adjacency

_SPLIT_KEYS = {"train": "idx_train", "validation": "idx_val", "test": "idx_test"}
_NAME_KEYS = ("node_names", "class_names")
_KEYS = (
    *(f"{prefix}_{part}" for prefix in ("adj", "attr", "labels") for part in CSR_PARTS),
    *_SPLIT_KEYS.values(),
    *_NAME_KEYS,
    "attr_matrix",
    "labels",
)


def load_npz(path: str | os.PathLike[str], *, directed: bool = False) -> GraphDataset:
    """Read a labelled graph from an .npz file in the gnn-benchmark layout.

    Parameters
    ----------
    path : str or path
        The file holds a CSR matrix as `adj_data`, `adj_indices`, `adj_indptr` and `adj_shape`,
        and either `labels` or a one-hot CSR matrix `labels_*`. It may hold features (`attr_*` or
        `attr_matrix`), `node_names`, `class_names`, `idx_train`, `idx_val` and `idx_test`.
    directed : bool, default=False
        Keep each edge's direction.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If it is damaged, inconsistent or has no labels.
    MemoryError
        If its arrays cannot fit.

    Examples
    --------
    >>> import tempfile
    >>> from skgraph_al.datasets import make_graph
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_npz(f"{folder}/small.npz", make_graph(100, random_state=0))
    ...     load_npz(f"{folder}/small.npz")
    GraphDataset('small': 100 nodes, 300 edges, 100 features, 4 classes)
    """
    file_path = Path(path).expanduser()
    with file_path.open("rb") as file:
        try:
            return _build_dataset(file_path.stem, stored_arrays(file), directed)
        except ValueError as error:
            raise ValueError(f"Cannot load {file_path}: {error}") from error


def save_npz(path: str | os.PathLike[str], dataset: GraphDataset) -> None:
    """Write `dataset` to exactly `path`, in the layout that `load_npz` reads.

    The file's name becomes the name of the data set; `load_npz` has an example.
    """
    arrays: dict[str, Any] = {"labels": dataset.labels, **_csr_parts("adj", dataset.adjacency)}
    if sp.issparse(dataset.features):
        arrays |= _csr_parts("attr", dataset.features)
    elif not isinstance(dataset.features, str):
        arrays["attr_matrix"] = dataset.features
    optional = {key: getattr(dataset, field) for field, key in _SPLIT_KEYS.items()}
    optional |= {"node_names": dataset.node_ids, "class_names": dataset.class_names}
    arrays |= {key: value for key, value in optional.items() if value is not None}
    arrays = {key: _without_objects(key, value) for key, value in arrays.items()}
    # Given a name instead of a file, NumPy would append ".npz".
    with Path(path).expanduser().open("wb") as file:
        np.savez_compressed(file, **arrays)


def stored_arrays(file: BinaryIO) -> dict[str, np.ndarray]:
    """Return the arrays of the layout that an open file holds."""
    if file.read(2) != b"PK":
        raise ValueError("It is not an .npz file (a zip archive of NumPy arrays).")
    file.seek(0)
    arrays = {}
    try:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            _check_listing(archive.zip)
            _check_size(archive.zip)
            for key in filter(archive.__contains__, _KEYS):
                try:
                    array = np.asarray(archive[key])
                except ValueError as error:
                    if "allow_pickle" not in str(error):
                        raise ValueError(f"{key} is damaged: {error}") from error
                    if key in _NAME_KEYS:
                        continue
                    raise ValueError(
                        f"{key} holds pickled Python objects, which are never loaded. Save it as "
                        "an array of numbers or text."
                    ) from error
                arrays[key] = np.char.decode(array, "utf-8") if array.dtype.kind == "S" else array
    # zipfile reports a damaged header as an unknown method or version, a password or a bad seek.
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        raise ValueError(f"It is truncated or damaged ({error}).") from error
    return arrays


def _check_listing(archive: Any) -> None:
    """Refuse a damaged zip listing, which has no checksum and would just hide optional arrays."""
    for member in archive.infolist():
        archive.open(member).close()  # compares the listed name with the member's own
        if b"PK\x01\x02" in member.comment + member.extra:
            raise zipfile.BadZipFile(f"the entry for {member.filename} runs into the next")


def _check_size(archive: Any) -> None:
    used = (each for each in archive.infolist() if each.filename.removesuffix(".npy") in _KEYS)
    require_memory(sum(each.file_size for each in used), "Reading this .npz file")


def _build_dataset(name: str, arrays: dict[str, np.ndarray], directed: bool) -> GraphDataset:
    adjacency = stored_matrix(arrays, "adj")
    if adjacency is None:
        raise ValueError("It has no graph: expected adj_data, adj_indices, adj_indptr, adj_shape.")
    if adjacency.shape[0] != adjacency.shape[1]:
        raise ValueError(f"The adjacency must be square, but adj_shape is {adjacency.shape}.")
    labels, class_names = stored_labels(arrays)
    parts = {
        field: _read_positions(arrays[key], len(labels))
        for field, key in _SPLIT_KEYS.items()
        if key in arrays
    }
    node_ids = arrays.get("node_names")
    return GraphDataset(
        name,
        check_adjacency(adjacency, directed=directed),
        stored_features(arrays),
        labels,
        class_names,
        None if node_ids is None else node_ids.ravel(),
        **parts,
    )


def stored_matrix(arrays: dict[str, np.ndarray], prefix: str, dense_key: str = "") -> Any:
    """Return the CSR matrix `prefix`_*, or else the array `dense_key`, or else None."""
    keys = [f"{prefix}_{part}" for part in CSR_PARTS]
    missing = [key for key in keys if key not in arrays]
    if missing == keys:
        return arrays.get(dense_key)
    if missing:
        raise ValueError(f"The matrix {prefix}_* lacks {', '.join(missing)}.")
    return checked_csr(f"{prefix}_*", *(arrays[key] for key in keys))


def stored_features(arrays: dict[str, np.ndarray]) -> Any:
    """Return the feature matrix, or "structure" if there is none."""
    features = stored_matrix(arrays, "attr", "attr_matrix")
    if features is None:
        return "structure"
    if features.dtype.kind not in "biuf":
        raise ValueError(f"The features must be real numbers, got dtype {features.dtype}.")
    if not is_finite(features):
        raise ValueError("The features have NaN or infinite values.")
    return "structure" if features.shape[1:] == (0,) else features


def stored_labels(arrays: dict[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the class codes, and the class names if there are any."""
    stored = stored_matrix(arrays, "labels", "labels")
    if stored is None:
        raise ValueError("It has no labels: expected labels, or a one-hot matrix labels_*.")
    names = arrays.get("class_names")
    labels, names = encode_labels(stored, None if names is None else names.ravel().astype(str))
    if (labels == -1).all():
        raise ValueError("It has no labels: every node is unlabelled.")
    return labels, names


def _read_positions(part: np.ndarray, n_nodes: int) -> np.ndarray:
    if part.dtype == bool and part.shape == (n_nodes,):
        return np.flatnonzero(part)
    # An empty list is saved as floats.
    return part.astype(np.int64) if part.dtype.kind in "iu" or part.size == 0 else part


def _csr_parts(prefix: str, matrix: Any) -> dict[str, Any]:
    rows = matrix.tocsr()
    return {f"{prefix}_{part}": getattr(rows, part) for part in CSR_PARTS}


def _without_objects(key: str, value: Any) -> np.ndarray:
    """Return an array that NumPy saves without a pickle; pandas holds text as objects."""
    array = np.asarray(value)
    array = np.array(array.tolist()) if array.dtype.hasobject else array
    if array.dtype.hasobject:
        raise ValueError(f"Cannot save {key}: it must hold only numbers or text.")
    return array
