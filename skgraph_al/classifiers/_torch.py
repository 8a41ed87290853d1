"""A user's own torch network as a classifier."""

import copy
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
import torch

from skgraph_al._parameters import check_count, make_generator
from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.nn import ModuleAdapter, borrowed_generator, count_hops


@dataclass(repr=False, eq=False)
class _ModuleFirst:
    """Puts `module` before the parameters that all networks share."""

    module: Any


@dataclass(repr=False, eq=False)
class TorchGraphClassifier(NetworkClassifier, _ModuleFirst):
    """Any torch network, such as one of PyTorch Geometric's layers, as a graph classifier.

    See `GCNClassifier` for the other parameters and the attributes.

    Parameters
    ----------
    module : torch.nn.Module, or callable that returns one
        The network is called as `network(x, edge_index)`, with dense features and the edges as
        PyTorch Geometric holds them, and returns logits or log-probabilities for all nodes. If
        it has a method `embed` with the same arguments, that gives the node embeddings.
        An instance is copied, and every fit starts from its weights. A class or function is
        called as `module(n_features, n_classes)`, so `random_state` also sets the first weights.
    n_hops : int, optional
        How far a label reaches, for strategies such as IGP. By default the number of hops of the
        network's PyTorch Geometric layers, or 2 if it has none.
    use_weights : bool, default=True
        Pass `edge_weight=` too, if the graph has weights other than 1.
    random_state : int, optional
        Seeds torch's global generator while the module runs. Its state is put back afterwards.

    Attributes
    ----------
    module_ : torch.nn.Module
        The trained network.

    Examples
    --------
    >>> class NeighborSum(torch.nn.Linear):
    ...     def forward(self, x, edge_index):
    ...         logits = super().forward(x)
    ...         return logits.index_add(0, edge_index[1], logits[edge_index[0]])
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = TorchGraphClassifier(NeighborSum, graph.adjacency, graph.features, random_state=0)
    >>> model.fit(graph.nodes[:30], graph.labels[:30]).score(graph.nodes, graph.labels) > 0.7
    True
    """

    _: KW_ONLY
    n_hops: int | None = None
    use_weights: bool = True

    @property
    def module_(self) -> torch.nn.Module:
        """The trained network."""
        network: Any = self.network_
        return network.module

    @property
    def _n_hops(self) -> int:
        if self.n_hops is not None:
            check_count("n_hops", self.n_hops, minimum=0)
            return self.n_hops
        module = getattr(self, "module_", self.module)
        if not isinstance(module, torch.nn.Module):
            n_classes = 2 if self.classes is None else len(self.classes)
            with borrowed_generator(0):
                module = self._new_module(self._node_data().features.n_columns, n_classes)
        return count_hops(module) or 2

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.n_neighbors not in ("auto", None):
            raise ValueError(
                "A torch module may depend on the whole graph, so its neighbours cannot be "
                f'sampled. Leave n_neighbors at "auto", got {self.n_neighbors!r}.'
            )

    def _work(self, data: NodeData, n_outputs: int) -> float:
        return super()._work(data, data.graph.n_nodes)

    def _train(self, problem: Problem, device: torch.device, rng: np.random.Generator) -> Any:
        with borrowed_generator(int(make_generator(self.random_state, 1).integers(2**63)), device):
            network: Any = super()._train(problem, device, rng)
        network.forget_graph()  # a layer's cache would stay on the device
        return network

    # Some modules draw random numbers even when they are not training.
    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        with borrowed_generator(0, self._prediction_device(data)):
            return super()._predict_nodes(data)

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        with borrowed_generator(0, self._prediction_device(data)):
            return super()._embed_nodes(data)

    def _build_network(
        self, n_features: int, n_classes: int, rng: np.random.Generator
    ) -> ModuleAdapter:
        network = ModuleAdapter(
            self._new_module(n_features, n_classes), n_classes, self.use_weights
        )
        network.prepare(n_features)
        return network

    def _new_module(self, n_features: int, n_classes: int) -> torch.nn.Module:
        expected = (
            "module must be a torch.nn.Module, or a class or function that builds one from "
            "(n_features, n_classes)"
        )
        if isinstance(self.module, torch.nn.Module):
            return copy.deepcopy(self.module)
        try:
            module = self.module(n_features, n_classes)
        except TypeError as error:
            raise ValueError(f"{expected}. Calling {self.module!r} failed: {error}") from error
        if not isinstance(module, torch.nn.Module):
            raise ValueError(f"{expected}, but it returned {type(module).__name__}.")
        # A function may hand out the same instance every time.
        return copy.deepcopy(module)
