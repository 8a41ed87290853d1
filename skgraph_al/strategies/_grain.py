"""Diversified influence maximisation (Zhang et al., VLDB 2021)."""

import numpy as np

from skgraph_al._clusters import nearest_distances, squared_distances
from skgraph_al._memory import row_blocks
from skgraph_al._parameters import check_choice, check_number
from skgraph_al._progress import progress
from skgraph_al.strategies._balls import balls, diameter
from skgraph_al.strategies._base import Picks, Strategy
from skgraph_al.strategies._belief import Belief
from skgraph_al.strategies._coverage import Coverage
from skgraph_al.strategies._geometry import Geometry

_SAMPLE_SIZE = 1024


class GRAIN(Strategy):
    """Ask about the nodes whose neighbourhoods cover the most of the graph. It needs no model.

    With S the settled nodes, σ(S) those within two hops of them, and d the distance between rows
    of Â²X over the largest such distance, each pick greedily raises

    - "ball": the number of nodes within `radius` of a node of σ(S), or
    - "nn": the size of σ(S) + `diversity` · Σ_w (1 − min_{u in S} d(w, u)).

    The score is that rise.

    Parameters
    ----------
    variant : {"ball", "nn"}, default="ball"
    radius : float, default=0.05
    diversity : float, default=1

    Notes
    -----
    These are the objectives of the authors' code, which holds every distance. Here X is cut to
    128 directions and the largest distance is estimated. A ball holds at most the 32 nearest
    nodes, from a cell of at most 4096 similar ones. The sum over w is estimated from 1024 nodes.
    Among large hubs the greedy search has a work limit. When all is covered, degree decides.

    Examples
    --------
    >>> from skgraph_al import GCNClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> gcn = GCNClassifier(graph.adjacency, graph.features, classes=graph.classes)
    >>> positions, gains = GRAIN()(gcn, graph.nodes, n_instances=3)
    >>> bool(gains[0] > gains[1] > gains[2])
    True
    """

    def __init__(self, variant: str = "ball", radius: float = 0.05, diversity: float = 1.0) -> None:
        self.variant = variant
        self.radius = radius
        self.diversity = diversity

    def _select(self, belief: Belief, nodes: np.ndarray, n_instances: int) -> Picks:
        check_choice("variant", self.variant, ("ball", "nn"))
        check_number("radius", self.radius)
        check_number("diversity", self.diversity)
        geometry, settled = Geometry.of(belief), np.flatnonzero(~belief.is_open)
        points = geometry.smoothed
        largest = geometry.derived("diameter", lambda: diameter(points)) or 1.0
        if self.variant == "ball":
            radius = self.radius * largest
            near = geometry.derived(("balls", radius), lambda: balls(points, radius))
            coverage = Coverage(geometry.graph, nodes, np.ones(len(points)), near)
        else:
            coverage = _DiverseCoverage(geometry, nodes, largest, self.diversity)
        coverage.cover(settled)
        steps = progress(range(n_instances), desc="Choosing", unit="node")
        chosen, gains = zip(*(coverage.pick() for _ in steps), strict=True)
        return np.array(chosen), np.array(gains)


class _DiverseCoverage(Coverage):
    """Coverage, plus the fall in the distance from all nodes to their nearest covering node."""

    def __init__(
        self, geometry: Geometry, nodes: np.ndarray, largest: float, diversity: float
    ) -> None:
        self._points = points = geometry.smoothed
        super().__init__(geometry.graph, nodes, np.ones(len(points)))
        size = min(_SAMPLE_SIZE, len(points))
        self._sample = points[np.random.default_rng(0).choice(len(points), size, replace=False)]
        self._nearest = np.full(size, largest, dtype=points.dtype)
        self._weight = diversity * len(points) / size / largest
        self._first_falls: np.ndarray | None = None

    def cover(self, nodes: np.ndarray) -> None:
        super().cover(nodes)
        nearest = nearest_distances(self._sample, self._points[nodes])
        self._nearest = np.minimum(self._nearest, nearest)

    def _gains(self, block: np.ndarray) -> np.ndarray:
        return super()._gains(block) + self._falls(self._nodes[block])

    def _upper_bounds(self) -> np.ndarray:
        if self._first_falls is None:
            self._first_falls = self._falls(self._nodes)
        return super()._upper_bounds() + self._first_falls

    def _falls(self, nodes: np.ndarray) -> np.ndarray:
        falls = []
        for rows in row_blocks(len(nodes), 8 * len(self._sample)):
            closer = squared_distances(self._points[nodes[rows]], self._sample)
            np.subtract(self._nearest, np.sqrt(closer, out=closer), out=closer)
            falls.append(np.maximum(closer, 0, out=closer).sum(axis=1))
        return self._weight * np.concatenate(falls)
