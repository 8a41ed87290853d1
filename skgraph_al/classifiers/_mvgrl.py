"""A linear classifier on embeddings that are learnt without labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from skgraph_al._memory import row_blocks
from skgraph_al._parameters import check_count, check_number, make_generator
from skgraph_al._tensors import check_device
from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.graph import Influence
from skgraph_al.graph._cache import shared
from skgraph_al.nn import MVGRL, SGC, placed_on

# Of the walks that restart with probability 0.2, nine in ten are no longer than this.
_DIFFUSION_HOPS = 10


class _Encoding:
    """A pre-trained encoder, and the embeddings of its graph, centred and about one long."""

    def __init__(self, encoder: MVGRL, data: NodeData) -> None:
        raw = encoder.embed(data.graph, data.features.matrix)
        self.encoder, self._mean = encoder.cpu(), raw.mean(axis=0, dtype=np.float64)
        squares = sum(np.square(raw[rows] - self._mean).sum() for rows in row_blocks(*raw.shape))
        self._length = max(float(np.sqrt(squares / len(raw))), 1e-12)
        self.embeddings = self._scale(raw)

    def transform(self, data: NodeData, device: torch.device) -> np.ndarray:
        return self._scale(placed_on(device, self.encoder).embed(data.graph, data.features.matrix))

    def _scale(self, raw: np.ndarray) -> np.ndarray:
        raw -= self._mean.astype(np.float32)
        raw /= self._length
        return raw


@dataclass(repr=False, eq=False, kw_only=True)
class MVGRLClassifier(NetworkClassifier):
    """MVGRL (Hassani and Khasahmadi, 2020): contrastive pre-training, then a linear classifier.

    One encoder reads Â and one a sparse personalised-PageRank diffusion. Pre-training needs no
    labels, so refits, clones and committee members on the same graph and features share it.

    See `GCNClassifier` for the other parameters and the attributes.

    Parameters
    ----------
    hidden_size : int, default=512
    restart : float, default=0.2
        Of the diffusion.
    pretrain_steps : int, default=100
        Each on one random batch of nodes.
    pretrain_seed : int, default=0
        Kept apart from `random_state`, so that models with different seeds share the encoders.
    learning_rate : float, default=0.2
        This and the other training parameters are those of the linear classifier.
    weight_decay : float or "auto", default="auto"
        "auto" is 0.01 / n_classes.

    Attributes
    ----------
    encoder_ : torch.nn.Module
        The pre-trained encoders. Other models may hold the same object, so do not change it.

    Examples
    --------
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = MVGRLClassifier(graph.adjacency, graph.features, hidden_size=32, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    hidden_size: int = 512
    restart: float = 0.2
    pretrain_steps: int = 100
    pretrain_seed: int = 0
    learning_rate: float = 0.2

    _DECAY = 0.01
    _N_STATES = 1.5

    def influence(self) -> Influence:
        """Return how labels spread in this model: half by one hop and half by the diffusion."""
        self._check_parameters()
        graph = self._node_data().graph
        weights: Any = Influence.pagerank(graph, self._n_hops, self.restart).hop_weights
        return Influence(graph, self._n_hops, (weights + (np.arange(len(weights)) == 1)) / 2)

    @property
    def _trained_width(self) -> int:
        return 0

    @property
    def _n_hops(self) -> int:
        return _DIFFUSION_HOPS

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("restart", self.restart, positive=True, below=1)
        check_count("pretrain_steps", self.pretrain_steps, minimum=0)
        check_count("pretrain_seed", self.pretrain_seed, minimum=0)

    def _fit(self, problem: Problem) -> None:
        self._check_parameters()
        data = problem.data
        settings = self.hidden_size, self.restart, self.pretrain_steps, self.pretrain_seed
        inputs = MVGRL, data.graph.adjacency, data.features.matrix, *settings
        self._encoding = shared(data.features, inputs, lambda: self._pretrain(data))
        self._encoded, self.encoder_ = data, self._encoding.encoder
        super()._fit(problem)

    def _pretrain(self, data: NodeData) -> _Encoding:
        self._check_memory(data, 0, self._width)
        rng = make_generator(self.pretrain_seed)
        with torch.inference_mode(False), torch.enable_grad():
            encoder = MVGRL(data.features.n_columns, self.hidden_size, self.restart, rng)
            encoder.to(check_device(self.device, self._work(data, data.graph.n_nodes)))
            encoder.pretrain(
                data.graph, data.features.matrix, self.pretrain_steps, rng, self.verbose
            )
            return _Encoding(encoder, data)

    def _inputs(self, data: NodeData) -> np.ndarray:
        if data is self._encoded:
            return self._encoding.embeddings
        return self._encoding.transform(data, self._prediction_device(data))

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        return self._inputs(data)

    def _build_network(self, n_features: int, n_classes: int, rng: np.random.Generator) -> SGC:
        return SGC(n_features, n_classes, 0, rng)
