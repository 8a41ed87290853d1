"""The graphs that are timed: the citation graphs, and generated ones of the size of larger ones."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from _common import CITATION_GRAPHS, TITLES, load

from skgraph_al.datasets import GraphDataset, make_graph
from skgraph_al.graph import adjacency_from_edges

LABELS_PER_CLASS = 20
# With a generated graph's own labels, the default learner is almost always right.
RANDOM_LABELS = 0.15


class Recipe(NamedTuple):
    """A generated graph. Homophily and signal leave a GCN far from both chance and perfection."""

    title: str
    n_nodes: int
    n_edges: int
    n_features: int
    n_classes: int
    homophily: float = 0.8
    signal: float = 0.15

    @property
    def n_bytes(self) -> int:
        """The size of the adjacency and of dense features."""
        return 16 * self.n_edges + 4 * self.n_nodes * self.n_features


RECIPES = {
    "tenth": Recipe("A tenth of arxiv size", 16_934, 116_624, 128, 40, 0.65, 0.08),
    "denser": Recipe("That with ten times the edges", 16_934, 1_166_243, 128, 40, 0.65, 0.08),
    "arxiv": Recipe("arxiv size", 169_343, 1_166_243, 128, 40, 0.65, 0.08),
    "reddit": Recipe("Reddit size", 232_965, 11_606_919, 602, 41, 0.5, 0.009),
    "millions": Recipe("2.4M nodes", 2_400_000, 60_000_000, 100, 47, 0.5, 0.04),
    "star": Recipe("Star", 1_000_001, 1_000_000, 16, 4, signal=0.3),
    "titles": Recipe("100,000 titles", 100_000, 300_000, 5000, 10),
}
GRAPH_TITLES = TITLES | {name: recipe.title for name, recipe in RECIPES.items()}


@dataclass(frozen=True)
class Graphs:
    """Finds graphs by name. Generated ones are kept in `folder`, and shrunk by `scale`."""

    folder: Path
    scale: float = 1.0

    def load(self, name: str) -> GraphDataset:
        if name in CITATION_GRAPHS:
            return load(name)
        parts = {path.stem: np.load(path) for path in self.store(name).glob("*.npy")}
        features = _from_parts("features", parts) if "features_data" in parts else parts["features"]
        adjacency = _from_parts("adjacency", parts)
        labels, rng = parts["labels"], np.random.default_rng(0)
        is_random = rng.random(len(labels)) < RANDOM_LABELS
        labels[is_random] = rng.permutation(labels[is_random])
        return with_split(GraphDataset(name, adjacency, features, labels))

    def store(self, name: str) -> Path:
        """Generate a graph unless it is there, and return its folder."""
        folder = self.folder / name
        if name not in CITATION_GRAPHS and not folder.exists():
            data, draft = generate(name, self.scale), folder.with_suffix(".part")
            draft.mkdir(parents=True, exist_ok=True)
            for key in ("adjacency", "features", "labels"):
                for part, array in to_parts(key, getattr(data, key)).items():
                    np.save(draft / part, array)
            draft.rename(folder)
        return folder


def generate(name: str, scale: float = 1.0) -> GraphDataset:
    recipe = RECIPES[name]
    # Enough for 20 labels per class, and for the edges inside a class.
    n_nodes = max(round(scale * recipe.n_nodes), 80 * recipe.n_classes)
    data = make_graph(
        n_nodes,
        recipe.n_classes,
        n_features=recipe.n_features,
        mean_degree=2 * recipe.n_edges / recipe.n_nodes,
        homophily=recipe.homophily,
        feature_signal=recipe.signal,
        degree_exponent=None if name == "titles" else 2.5,
        sparse_features=name == "titles",
        random_state=0,
    )
    if name == "star":
        leaves = np.arange(1, n_nodes)
        return replace(data, adjacency=adjacency_from_edges(np.c_[0 * leaves, leaves]))
    return data


def with_split(data: GraphDataset, per_class: int = LABELS_PER_CLASS) -> GraphDataset:
    """Train on the first nodes of each class, a star's hub among them, and test on the last."""
    train = np.concatenate([np.flatnonzero(data.labels == k)[:per_class] for k in data.classes])
    test = np.setdiff1d(data.nodes[-min(len(data.labels) // 4, 5000) :], train)
    return replace(data, train=np.sort(train), test=test)


@cache
def toy() -> GraphDataset:
    """Return a graph on which work is tried first, so that loading code is not timed."""
    return with_split(make_graph(120, 3, n_features=20, sparse_features=True, random_state=0), 5)


def to_parts(key: str, array: np.ndarray | sp.csr_array) -> dict[str, np.ndarray]:
    if not sp.issparse(array):
        return {key: array}
    return {
        f"{key}_{part}": getattr(array, part) for part in ("data", "indices", "indptr", "shape")
    }


def _from_parts(key: str, parts: dict[str, np.ndarray]) -> sp.csr_array:
    arrays = tuple(parts[f"{key}_{part}"] for part in ("data", "indices", "indptr"))
    return sp.csr_array(arrays, shape=tuple(parts[f"{key}_shape"]))
