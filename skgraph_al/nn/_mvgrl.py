"""Contrastive multi-view representation learning, MVGRL (Hassani and Khasahmadi, ICML 2020)."""

from typing import Any, cast

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import prelu, softplus

from skgraph_al._progress import progress
from skgraph_al.graph import Graph
from skgraph_al.nn._adam import Adam
from skgraph_al.nn._diffusion import sparse_diffusion
from skgraph_al.nn._linear import Linear
from skgraph_al.nn._random import glorot
from skgraph_al.nn._sparse import as_operand

BATCH_SIZE = 256
LEARNING_RATE = 1e-3
# With sparse features, weights come before the sum over senders, unless a hub brings too many.
_MOST_SENDERS = 2**15
_COLUMNS_AT_ONCE = 64
_CPU = torch.device("cpu")


class ViewEncoder(torch.nn.Module):
    """H = PReLU(S X W + b), where the operator S is one view of the graph."""

    def __init__(self, n_features: int, width: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.linear = Linear(n_features, width, rng)
        self.slope = torch.nn.Parameter(torch.full((1,), 0.25, dtype=torch.float32))

    def forward(self, rows: sp.csr_array, features: Any) -> torch.Tensor:
        """Return the states of some `rows` of the operator."""
        device = self.slope.device
        if not sp.issparse(features):
            sums = as_operand(rows, _CPU) @ as_operand(features, _CPU)
            return prelu(self.linear(sums.to(device)), self.slope)
        used, columns = np.unique(rows.indices, return_inverse=True)
        if len(used) > _MOST_SENDERS:
            return prelu(self.linear(as_operand(rows @ features, device)), self.slope)
        operator = sp.csr_array((rows.data, columns, rows.indptr), (rows.shape[0], len(used)))
        return self.states(as_operand(operator, device), as_operand(features[used], device))

    def states(self, operator: Any, features: Any, columns: slice = slice(None)) -> torch.Tensor:
        """Return some `columns` of the states, from operands on the device."""
        sent = features @ self.linear.weight[:, columns]
        return prelu((operator @ sent).add_(self.linear.bias[columns]), self.slope)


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
        self,
        graph: Graph,
        features: Any,
        n_steps: int,
        rng: np.random.Generator,
        verbose: bool | None,
    ) -> None:
        """Learn without labels, from one random batch of nodes per step."""
        parameters: list[torch.Tensor] = list(self.parameters())
        optimizer = Adam(parameters, LEARNING_RATE, 0.0)
        for _ in progress(range(n_steps), unit="step", verbose=verbose):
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
            shuffled = sp.csr_array(
                (rows.data, shuffle[rows.indices].astype(rows.indptr.dtype), rows.indptr),
                rows.shape,
            )
            states.append(encoder(sp.vstack([rows, shuffled], format="csr"), features))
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
        device, width = self.discriminator.device, len(self.discriminator)
        embeddings = np.zeros((graph.n_nodes, width), dtype=np.float32)
        features, encoders = as_operand(features, device), cast(Any, self.encoders)
        with torch.no_grad():
            for encoder, view in zip(encoders, self._views(graph), strict=True):
                operator = as_operand(view, device)
                for start in range(0, width, _COLUMNS_AT_ONCE):
                    part = slice(start, start + _COLUMNS_AT_ONCE)
                    embeddings[:, part] += encoder.states(operator, features, part).cpu().numpy()
        return embeddings

    def _views(self, graph: Graph) -> tuple[sp.csr_array, sp.csr_array]:
        key = "sparse_diffusion", self.restart
        return graph.normalized, graph.derived(key, lambda: sparse_diffusion(graph, self.restart))
