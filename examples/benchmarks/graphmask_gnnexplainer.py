"""Explain 100 Cora nodes with GraphMask and with PyTorch Geometric's GNNExplainer.

Both explain the same GCN, on one thread, timed in CPU seconds in one run.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from _common import load, print_table
from _pyg import _tensor
from scipy.special import rel_entr
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import GCNConv
from torch_geometric.utils import k_hop_subgraph

from skgraph_al import GCNClassifier
from skgraph_al.datasets import GraphDataset
from skgraph_al.explain import Explanation, GraphMask, MaskedGraph
from skgraph_al.graph import read_features

SEEDS = range(3)
N_NODES = 100


class Twin(torch.nn.Module):
    """A fitted `GCNClassifier` in PyG's layers, frozen so that no time goes on its gradients."""

    def __init__(self, gcn: GCNClassifier) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList()
        for layer in gcn.network_.layers:
            self.layers.append(GCNConv(*layer.weight.shape))
            self.layers[-1].load_state_dict({"lin.weight": layer.weight.T, "bias": layer.bias})
        self.requires_grad_(False)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        return self.layers[1](self.layers[0](x, edge_index).relu(), edge_index)


def gnnexplainer(model: Twin, x: Any, edges: Any, nodes: Any, cut_out: bool) -> list[np.ndarray]:
    """Return a score per edge for each node, with GNNExplainer's defaults and no feature mask."""
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(model, GNNExplainer(), "model", config, edge_mask_type="object")
    if not cut_out:
        return [explainer(x, edges, index=node).edge_mask.numpy() for node in nodes.tolist()]
    masks = []
    for node in nodes.tolist():
        # The third hop keeps the degrees right, so the prediction is exact.
        part, local_edges, index, is_inside = k_hop_subgraph(node, 3, edges, True, len(x))
        masks.append(np.zeros(edges.shape[1]))
        masks[-1][is_inside] = explainer(x[part], local_edges, index=index).edge_mask
    return masks


def graphmask(gcn: Any, nodes: Any, fit_on: Any, **options: Any) -> tuple[MaskedGraph, list[Any]]:
    explainer = GraphMask(gcn, **options).fit(fit_on)
    return explainer.masked_, [explainer.explain(node) for node in nodes]


def at_equal_sparsity(masked: MaskedGraph, ours: Explanation, scores: np.ndarray) -> Explanation:
    """Keep exactly as many messages as `ours`: each time the best one that has a path to the node.

    `scores` has one value per row of `masked.messages`. The rest are zeroed, as GNNExplainer does.
    """
    layers, sources, targets = masked.messages[["layer", "source", "target"]].to_numpy().T
    kept, has_path = np.zeros(len(scores), dtype=bool), targets == ours.node
    for _ in range(len(ours.edges)):
        best = np.where(has_path & ~kept, scores, -np.inf).argmax()
        kept[best] = True
        has_path |= (targets == sources[best]) & (layers < layers[best])
    theirs = masked.with_kept(kept, use_baselines=False).explain(ours.node)
    assert len(theirs.edges) == len(ours.edges)
    return theirs


def fidelity(explanations: list[Explanation]) -> dict[str, float]:
    pairs = [each.probabilities.to_numpy().T for each in explanations]
    return {
        "messages kept per node": np.mean([len(each.edges) for each in explanations]),
        "of": np.mean([each.n_messages for each in explanations]),
        "unchanged, %": 100 * np.mean([each.is_faithful for each in explanations]),
        "KL": np.mean([rel_entr(*pair).sum() for pair in pairs]),
    }


def cpu_seconds(function: Callable[..., Any], *args: Any, **kwargs: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*args, **kwargs)
    return time.process_time() - start, result


def measure(data: GraphDataset, seed: int) -> tuple[dict[str, float], dict[str, Any]]:
    torch.manual_seed(seed)
    nodes = np.random.default_rng(seed).choice(data.test, N_NODES, replace=False)
    gcn = GCNClassifier(data.adjacency, data.features, random_state=seed)
    twin = Twin(gcn.fit(data.train, data.labels[data.train]))
    features = read_features(data.features, None, preprocessor=None, scaling="auto").matrix
    dense, edges = _tensor(features, "dense"), _tensor(data.adjacency, "coo").indices()
    np.testing.assert_allclose(
        twin(dense, edges).softmax(dim=1), gcn.predict_proba(data.nodes), atol=1e-5
    )

    times, rows = {}, {}
    times["GNNExplainer"], scores = cpu_seconds(
        gnnexplainer, twin, _tensor(features, "csr"), edges, nodes, cut_out=False
    )
    times["GNNExplainer on a subgraph cut out for each node"], _ = cpu_seconds(
        gnnexplainer, twin, dense, edges, nodes, cut_out=True
    )
    for name, fit_on, options in [
        ("GraphMask with its defaults", None, {}),
        ("GraphMask fitted to the 100", nodes, {"min_agreement": 1, "validation_fraction": 0}),
    ]:
        times[name], (masked, ours) = cpu_seconds(
            graphmask, gcn, nodes, fit_on, random_state=seed, **options
        )
        ends = pd.MultiIndex.from_frame(masked.messages[["source", "target"]])
        edge_of_message = pd.MultiIndex.from_arrays(edges.numpy()).get_indexer(ends)
        theirs = [
            at_equal_sparsity(masked, explanation, each[edge_of_message])
            for explanation, each in zip(ours, scores, strict=True)
        ]
        rows[name], rows[f"GNNExplainer, as sparse as {name}"] = fidelity(ours), fidelity(theirs)
    return times, rows


if __name__ == "__main__":
    torch.set_num_threads(1)
    cora = load("cora")
    times, rows = zip(*(measure(cora, seed) for seed in SEEDS), strict=True)
    medians = pd.DataFrame(times).median()
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for name, seconds in medians.items():
        columns["CPU seconds"][name] = f"{seconds:.1f}"
        columns["speed-up"][name] = f"{medians['GNNExplainer'] / seconds:.1f}x"
    print_table(columns)
    means = sum(map(pd.DataFrame, rows)) / len(rows)
    print_table(means.T.map("{:.3g}".format).to_dict())
