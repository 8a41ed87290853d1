"""The relevance of edges and classes under attention, as the AGNN paper defines it."""

import numpy as np
import pandas as pd
import scipy.sparse as sp


def edge_relevance(
    attention: sp.csr_array, uniform: sp.csr_array, self_loops: bool
) -> pd.DataFrame:
    """Return `attention` / `uniform` − 1 for each edge, by position, the most relevant first."""
    edges = attention.tocoo()
    targets, sources = edges.coords
    table = pd.DataFrame(
        {
            "source": sources,
            "target": targets,
            "attention": edges.data,
            "relevance": edges.data / uniform[targets, sources] - 1,
        }
    )
    return table[(sources != targets) | self_loops].sort_values(
        "relevance", ascending=False, kind="stable", ignore_index=True
    )


def class_relevance(edges: pd.DataFrame, codes: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Return the mean relevance of `edges` for each pair of classes; NaN for a pair with none.

    `codes` holds each node's position in `classes`, or -1 to leave it out.
    """
    means = edges["relevance"].groupby([codes[edges["target"]], codes[edges["source"]]]).mean()
    every = pd.MultiIndex.from_product([range(len(classes))] * 2)
    return pd.DataFrame(
        means.reindex(every).to_numpy(float).reshape(len(classes), -1),
        index=pd.Index(classes, name="target"),
        columns=pd.Index(classes, name="source"),
    )
