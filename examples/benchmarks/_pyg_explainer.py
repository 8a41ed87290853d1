"""PyTorch Geometric's GNNExplainer, on the weights of a fitted `GCNClassifier`."""

import numpy as np
import torch
from torch_geometric.explain import Explainer, GNNExplainer
from torch_geometric.nn import GCNConv
from torch_geometric.utils import k_hop_subgraph

from skgraph_al import GCNClassifier

DEFAULT_EPOCHS = 100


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


def edge_scores(
    model: Twin,
    x: torch.Tensor,
    edges: torch.Tensor,
    node: int,
    cut_out: bool = False,
    epochs: int = DEFAULT_EPOCHS,
) -> np.ndarray:
    """Return a score per edge, with no feature mask. `cut_out` explains on a subgraph alone."""
    config = {"mode": "multiclass_classification", "task_level": "node", "return_type": "raw"}
    explainer = Explainer(model, GNNExplainer(epochs), "model", config, edge_mask_type="object")
    if not cut_out:
        return explainer(x, edges, index=node).edge_mask.numpy()
    # The third hop keeps the degrees right, so the prediction is exact.
    part, local_edges, index, is_inside = k_hop_subgraph(node, 3, edges, True, len(x))
    scores = np.zeros(edges.shape[1])
    scores[is_inside] = explainer(x[part], local_edges, index=index).edge_mask
    return scores
