"""Check the arrays that files hold, and turn them into matrices and class codes."""

from typing import Any

import numpy as np
import scipy.sparse as sp

CSR_PARTS = ("data", "indices", "indptr", "shape")


def is_finite(matrix: Any) -> bool:
    """Whether a matrix has no NaN and no infinity. It makes no array of the matrix's size."""
    values = matrix.data if sp.issparse(matrix) else matrix
    return bool(np.isfinite([values.min(initial=0), values.max(initial=0)]).all())


def checked_csr(name: str, data: Any, indices: Any, indptr: Any, shape: Any) -> sp.csr_array:
    """Build a CSR array from stored parts. SciPy would trust a bad index and read past the end."""
    try:
        # SciPy rounds float indices and drops surplus entries without a word.
        if any(part.size and part.dtype.kind not in "iu" for part in (indices, indptr, shape)):
            raise ValueError("indices, indptr and shape must be integers")
        if shape.shape != (2,):
            raise ValueError(f"shape must be two numbers, got {shape}")
        matrix = sp.csr_array((data, indices, indptr), shape=tuple(shape.tolist()))
        matrix.check_format(full_check=True)
        if matrix.nnz != len(data) or (np.diff(matrix.indptr) < 0).any():
            raise ValueError(f"indptr must rise from 0 to the number of entries, {len(data)}")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} is not a valid CSR matrix: {error}.") from error
    matrix.sum_duplicates()
    return matrix


def encode_labels(labels: Any, names: np.ndarray | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Return int64 codes and the class names, for numbers, text or one-hot rows.

    Examples
    --------
    >>> encode_labels(np.array(["dog", "", "cat"]), None)
    (array([ 1, -1,  0]), array(['cat', 'dog'], dtype='<U3'))
    """
    if labels.dtype.kind not in "biufU":
        raise ValueError(f"The labels must be numbers or text, got dtype {labels.dtype}.")
    if labels.ndim == 2 and labels.shape[1] == 1 and not sp.issparse(labels):
        labels = labels[:, 0]
    if labels.ndim == 2 and labels.dtype.kind != "U":
        return codes_from_one_hot(labels), names
    if labels.ndim != 1:
        raise ValueError(f"The labels must be one per node, got shape {labels.shape}.")
    if labels.dtype.kind == "U":
        return _codes_from_text(labels, names)
    if labels.dtype.kind == "f":
        labels = np.where(np.isnan(labels), -1, labels)
        if len(odd := labels[np.isinf(labels) | (labels != labels.round())]):
            raise ValueError(f"The labels must be whole numbers or text, got {odd[0]}.")
    return labels.astype(np.int64), names


def codes_from_one_hot(rows: Any) -> np.ndarray:
    """Return the column of the one in each row, or -1 for a row of zeros."""
    nodes, columns = rows.nonzero()
    if len(repeats := np.flatnonzero(np.bincount(nodes) > 1)):
        raise ValueError(f"Node {repeats[0]} has several labels, but a node has one class at most.")
    if not np.isin(rows.data if sp.issparse(rows) else rows, (0, 1)).all():
        raise ValueError("Labels with a column per class must hold only zeros and ones.")
    codes = np.full(rows.shape[0], -1, dtype=np.int64)
    codes[nodes] = columns
    return codes


def _codes_from_text(labels: np.ndarray, names: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    texts, text_of_node = np.unique(labels, return_inverse=True)
    # NumPy turns the -1 and the NaN of a list with text in it into text.
    code_of = dict.fromkeys(["", "-1", "nan"], -1)
    if names is None:
        names = texts[~np.isin(texts, list(code_of))]
    code_of |= {name: code for code, name in enumerate(names.tolist())}
    if unknown := [text for text in texts.tolist() if text not in code_of]:
        raise ValueError(f"The labels {unknown[:5]} are not in class_names.")
    return np.array([code_of[text] for text in texts], dtype=np.int64)[text_of_node], names
