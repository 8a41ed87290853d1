"""M3S's second opinion on a pseudo-label: cluster the nodes, and give each cluster a class."""

import numpy as np
import scipy.sparse as sp
from sklearn.preprocessing import normalize

from skgraph_al.labels import Targets

# The clusters only have to be small and tight, and they are both long before k-means converges.
_KMEANS_STEPS = 10
_ROWS_AT_A_TIME = 4096


def aligned_classes(
    embeddings: np.ndarray, targets: Targets, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the class of each node's cluster, by DeepCluster and the aligning mechanism."""
    points = normalize(embeddings).astype(np.float32, copy=False)
    return align(points, cluster(points, n_clusters, rng), targets)


def cluster(points: np.ndarray, n_clusters: int, rng: np.random.Generator) -> np.ndarray:
    """Return each point's cluster after a few steps of k-means from random points.

    scikit-learn's KMeans sums in an order that depends on its threads, and so is not repeatable.
    """
    centres = points[rng.choice(len(points), min(n_clusters, len(points)), replace=False)]
    for _ in range(_KMEANS_STEPS):
        clusters = _nearest(points, centres)
        means, is_used = _means(points, clusters, len(centres))
        centres = means[is_used]
    return clusters


def align(points: np.ndarray, clusters: np.ndarray, targets: Targets) -> np.ndarray:
    """Return for each node the class whose mean is nearest that of its cluster's unlabelled nodes.

    A soft label counts towards each class's mean by its share. A class with no label is never
    returned, and a cluster with no unlabelled node gets -1.
    """
    shares = targets.distributions * targets.weights[:, None]
    classes = np.flatnonzero(shares.any(axis=0))
    class_means = (shares / np.maximum(shares.sum(axis=0), 1e-300)).T @ points[targets.nodes]
    unlabelled = np.delete(np.arange(len(points)), targets.nodes)
    means, is_used = _means(points[unlabelled], clusters[unlabelled], clusters.max() + 1)
    return np.where(is_used, classes[_nearest(means, class_means[classes])], -1)[clusters]


def _means(points: np.ndarray, groups: np.ndarray, n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each group's mean, and whether it has any point."""
    sizes = np.bincount(groups, minlength=n_groups)
    shares = (1 / sizes[groups]).astype(points.dtype)
    members = sp.csc_array((shares, groups, np.arange(len(groups) + 1)), (n_groups, len(groups)))
    return members @ points, sizes > 0


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    offsets = (centres**2).sum(axis=1) / 2
    parts = np.split(points, range(_ROWS_AT_A_TIME, len(points), _ROWS_AT_A_TIME))
    return np.concatenate([(part @ centres.T - offsets).argmax(axis=1) for part in parts])
