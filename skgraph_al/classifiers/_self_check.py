"""M3S's second opinion on a pseudo-label: cluster the nodes, and give each cluster a class."""

import numpy as np
from sklearn.preprocessing import normalize

from skgraph_al._clusters import group_means, k_means, nearest
from skgraph_al.labels import Targets

# The clusters only have to be small and tight, and they are both long before k-means converges.
_KMEANS_STEPS = 10


def aligned_classes(
    embeddings: np.ndarray, targets: Targets, n_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Return the class of each node's cluster, by DeepCluster and the aligning mechanism."""
    points = normalize(embeddings.astype(np.float32, copy=False))
    clusters = k_means(points, n_clusters, int(rng.integers(2**31)), _KMEANS_STEPS, "random")[0]
    return align(points, clusters, targets)


def align(points: np.ndarray, clusters: np.ndarray, targets: Targets) -> np.ndarray:
    """Return for each node the class whose mean is nearest that of its cluster's unlabelled nodes.

    A soft label counts towards each class's mean by its share. A class with no label is never
    returned, and a cluster with no unlabelled node gets -1.
    """
    shares = targets.distributions * targets.weights[:, None]
    classes = np.flatnonzero(shares.any(axis=0))
    class_means = (shares / np.maximum(shares.sum(axis=0), 1e-300)).T @ points[targets.nodes]
    # The labelled nodes go to a spare cluster, which saves a copy of all the others.
    groups, spare = clusters.copy(), clusters.max() + 1
    groups[targets.nodes] = spare
    means = group_means(points, groups, np.zeros((spare + 1, points.shape[1])))
    is_used = np.bincount(groups, minlength=spare + 1) > 0
    return np.where(is_used, classes[nearest(means, class_means[classes])], -1)[clusters]
