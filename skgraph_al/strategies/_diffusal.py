"""Diffusion-based active learning (Gilhuber et al., ECML PKDD 2023)."""

import numpy as np

from skgraph_al._clusters import k_means, offsets
from skgraph_al._parameters import check_number
from skgraph_al.strategies._base import Picks, Strategy
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._geometry import Geometry, least_per_group
from skgraph_al.strategies._greedy import greedy
from skgraph_al.strategies._pagerank import diffuse, pagerank
from skgraph_al.strategies._uncertainty import entropy


class DiffusAL(Strategy):
    """Ask about uncertain, important nodes in the clusters that have few labels.

    The score is entropy × importance × (1 − the share of the settled nodes that lie in the node's
    cluster). Importance is the node's total weight in all nodes' personalised PageRank, and the
    n_classes clusters are k-means' on features diffused by it. Before the first label, the first
    picks are the nodes nearest to the clusters' centres.

    Parameters
    ----------
    restart : float in (0, 1), default=0.15
        PageRank's chance of going back to the start at each step.

    Notes
    -----
    The paper comes with its own classifier, an ensemble on the diffused features; here the entropy
    is that of the learner's. PageRank is applied as an operator, and never stored as a matrix. X
    is cut to 128 directions. In a batch, each pick counts as settled for the next.
    """

    def __init__(self, restart: float = 0.15) -> None:
        self.restart = restart

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_number("restart", self.restart, positive=True, below=1)
        geometry, n_clusters = Geometry.of(belief), len(belief.classes)
        clusters, to_centre = geometry.derived(
            ("diffused_clusters", self.restart, n_clusters),
            lambda: self._cluster(geometry, n_clusters),
        )
        settled, clusters = (
            np.bincount(clusters[~belief.is_open], minlength=n_clusters),
            clusters[nodes],
        )
        worth = entropy(belief.probabilities[nodes]) * pagerank(geometry.graph, self.restart)[nodes]
        central = (
            [] if len(belief.targets.nodes) else [*least_per_group(to_centre[nodes], clusters)]
        )

        def rescore(picks: list[int]) -> np.ndarray:
            counts = settled + np.bincount(clusters[picks], minlength=n_clusters)
            return worth * (1 - counts / max(counts.sum(), 1))[clusters]

        return greedy(rescore, n_instances, first=central)

    def _cluster(self, geometry: Geometry, n_clusters: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's cluster, and its distance from the centre."""
        geometry.require_copies(2, "Diffusing")
        points = diffuse(geometry.graph, geometry.components, self.restart)
        clusters, centres = k_means(points, n_clusters)
        return clusters, offsets(points, centres, clusters)
