"""Translate between the user's node ids and row positions."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from skgraph_al.graph._adjacency import from_tensor


class NodeIndex:
    """The ids of a graph's nodes: the values of `node_ids`, or else the positions themselves.

    Examples
    --------
    >>> NodeIndex(3, ["007", "7", "x"]).positions([["x"], ["007"]])
    array([2, 0])
    """

    def __init__(self, n_nodes: int, node_ids: Any = None) -> None:
        self.has_ids = node_ids is not None
        self._ids = pd.RangeIndex(n_nodes)
        if self.has_ids:
            self._ids = pd.Index(_id_column(node_ids, "node_ids"), copy=True)
        if len(self._ids) != n_nodes:
            raise ValueError(f"node_ids has {len(self._ids)} ids for a graph of {n_nodes} nodes.")
        if self._ids.hasnans:
            raise ValueError("node_ids has missing values (None or NaN).")
        if not self._ids.is_unique:
            repeated = self._ids[self._ids.duplicated()].unique()[:5].tolist()
            raise ValueError(f"node_ids has duplicate ids, such as {repeated}.")

    def positions(self, ids: Any) -> np.ndarray:
        """Return the row position of each id, refusing anything that is not a known id."""
        column = _id_column(ids, "X")
        if self.has_ids or column.dtype.kind != "i":
            positions = self._ids.get_indexer(column)
        else:
            positions = np.where(column < len(self._ids), column, -1).astype(np.intp, copy=False)
        if (positions < 0).any():
            known = (
                "Ids must be values of node_ids, with the same type."
                if self.has_ids
                else f"Without node_ids=, ids are positions from 0 to {len(self._ids) - 1}."
            )
            raise ValueError(f"Got unknown node ids: {column[positions < 0][:5].tolist()}. {known}")
        return positions

    def ids(self, positions: np.ndarray) -> np.ndarray:
        """Return the id at each row position."""
        if not self.has_ids:
            return np.array(positions, dtype=np.int64)
        return self._ids[positions].to_numpy(copy=True)


def as_id_array(ids: Any) -> np.ndarray:
    """Return ids as an array. Left to itself, NumPy turns a list of 7 and "x" into text."""
    array = np.asarray(from_tensor(ids))
    is_text_list = array.dtype.kind == "U" and not isinstance(ids, np.ndarray)
    return np.asarray(ids, dtype=object) if is_text_list else array


def _id_column(ids: Any, name: str) -> np.ndarray:
    column = ids if sp.issparse(ids) else as_id_array(ids)
    if sp.issparse(column) or column.ndim == 0 or column.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must be one column of node ids, of shape (n,) or (n, 1), got shape "
            f"{column.shape}. Node features belong in features=."
        )
    column = column.reshape(-1)
    kind = pd.api.types.infer_dtype(column, skipna=False)
    if len(column) and kind in ("floating", "mixed-integer-float", "boolean", "complex"):
        raise ValueError(
            f"{name} must hold integer or text node ids, got {kind} values (NaN and masks are "
            "not ids). A scaler in front of node ids destroys them: pass it as preprocessor=."
        )
    return column
