"""A graph that needs no download."""

import numpy as np
from sklearn.datasets import load_digits

from skgraph_al._parameters import check_count
from skgraph_al.datasets._dataset import GraphDataset
from skgraph_al.graph import knn_adjacency


def load_digits_graph(n_neighbors: int = 10) -> GraphDataset:
    """Return scikit-learn's 1,797 handwritten digits, each linked with the most similar ones.

    Parameters
    ----------
    n_neighbors : int, default=10
        The number of nearest images, by cosine, that each image is linked with.

    Examples
    --------
    >>> digits = load_digits_graph()
    >>> digits.features.shape, len(digits.classes)
    ((1797, 64), 10)
    """
    check_count("n_neighbors", n_neighbors)
    pixels, labels = load_digits(return_X_y=True)
    if n_neighbors >= len(labels):
        raise ValueError(f"n_neighbors must be below {len(labels)}, got {n_neighbors}.")
    adjacency = knn_adjacency(pixels, n_neighbors)
    return GraphDataset("digits", adjacency, pixels.astype(np.float32), labels.astype(np.int64))
