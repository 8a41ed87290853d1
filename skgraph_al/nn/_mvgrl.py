"""Contrastive multi-view representation learning, MVGRL (Hassani and Khasahmadi, ICML 2020)."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import prelu, softplus
from tqdm.auto import trange

from skgraph_al.graph import Graph
from skgraph_al.nn._adam import Adam
from skgraph_al.nn._diffusion import sparse_diffusion
from skgraph_al.nn._linear import Linear
from skgraph_al.nn._random import glorot
from skgraph_al.nn._sparse import as_operand

BATCH_SIZE = 256
LEARNING_RATE = 1e-3


class ViewEncoder(torch.nn.Module):
    """H = PReLU(S X W + b), where the operator S is one view of the graph."""

    def __init__(self, n_features: int, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.linear = Linear(n_features, width, rng)
        self.slope = torch.nn.Parameter(torch.full((1,), 0.25, dtype=torch.float32))

    def forward(self, operator: sp.csr_array, features: Any) -> torch.Tensor:
        """Return the states of the operator's rows."""
        device = self.slope.device
        sent = as_operand(features, device) @ self.linear.weight
        return prelu(as_operand(operator, device) @ sent + self.linear.bias, self.slope)


class MVGRL(torch.nn.Module):
    """Two encoders, on Â and on a diffusion, and a bilinear discriminator between them."""

    def __init__(
        self, n_features: int, width: int, restart: float, rng: np.random.Generator
    ) -> None:
        super().__init__()
        self.encoders = torch.nn.ModuleList(ViewEncoder(n_features, width, rng) for _ in range(2))
        self.discriminator = glorot(width, width, rng)
        self.restart = restart

    def pretrain(
        self, graph: Graph, features: Any, n_steps: int, rng: np.random.Generator, verbose: bool
    ) -> None:
        """Learn without labels, from one random batch of nodes per step."""
        parameters: list[torch.Tensor] = list(self.parameters())
        optimizer = Adam(parameters, LEARNING_RATE, 0.0)
        for _ in trange(n_steps, unit="step", leave=False, disable=not verbose):
            nodes = rng.choice(graph.n_nodes, min(BATCH_SIZE, graph.n_nodes), replace=False)
            loss = self.loss(graph, features, nodes, rng.permutation(graph.n_nodes))
            optimizer.step(torch.autograd.grad(loss, parameters))

    def loss(
        self, graph: Graph, features: Any, nodes: np.ndarray, shuffle: np.ndarray
    ) -> torch.Tensor:
        """Return the cross-entropy of telling `nodes` from the same nodes with shuffled features.

        Each view's nodes are scored against the other view's summary.
        """
        states = []
        for encoder, view in zip(self.encoders, self._views(graph), strict=True):
            rows = view[nodes]
            shuffled = sp.csr_array((rows.data, shuffle[rows.indices], rows.indptr), rows.shape)
            both = sp.vstack([rows, shuffled], format="csr")
            used, columns = np.unique(both.indices, return_inverse=True)
            operator = sp.csr_array((both.data, columns, both.indptr), (both.shape[0], len(used)))
            states.append(encoder(operator, features[used]))
        summaries = [each[: len(nodes)].mean(dim=0).sigmoid() for each in states]
        scores = torch.stack(
            [
                each @ (self.discriminator @ summary)
                for each, summary in zip(states, reversed(summaries), strict=True)
            ]
        )
        real, fake = scores.chunk(2, dim=1)
        return (softplus(-real) + softplus(fake)).mean() / 2

    def embed(self, graph: Graph, features: Any) -> np.ndarray:
        """Return the sum of both views' states for all nodes."""
        with torch.no_grad():
            local, diffused = (
                encoder(view, features)
                for encoder, view in zip(self.encoders, self._views(graph), strict=True)
            )
            return (local + diffused).cpu().numpy()

    def _views(self, graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
        key = "sparse_diffusion", self.restart
        return graph.normalized, graph.derived(key, lambda: sparse_diffusion(graph, self.restart))
