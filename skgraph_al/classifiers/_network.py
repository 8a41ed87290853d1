"""What all neural graph classifiers share: parameters, the loss and the training loop."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import torch
from scipy.special import softmax

from skgraph_al._parameters import check_choice, check_count, check_number, make_generator
from skgraph_al._tensors import check_device
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.classifiers._validation import read_validation
from skgraph_al.labels import encode_classes
from skgraph_al.nn import (
    BestEpoch,
    Dropout,
    GraphNetwork,
    ReceptiveField,
    SoftLabelLoss,
    embed_nodes,
    predict_logits,
    train,
)


# A dataclass writes the constructor that scikit-learn wants, one that names and only stores each
# parameter, so a subclass lists nothing but its own parameters and the defaults that differ.
@dataclass(repr=False, eq=False)
class NetworkClassifier(GraphClassifier):
    """Base class of the neural classifiers. A subclass gives `_build_network` and `_n_hops`."""

    adjacency: Any = None
    features: Any = None
    _: KW_ONLY
    node_ids: Any = None
    preprocessor: Any = None
    classes: Any = None
    directed: bool = False
    scale_features: str | None = "auto"
    error_rate: float = 0.0
    learning_rate: float = 0.02
    weight_decay: float | str = "auto"
    max_iter: int = 200
    tol: float | None = 1e-2
    validation: Any = None
    soft_labels: str = "distribution"
    soft_weight: float = 1.0
    class_weight: dict[Any, float] | str | None = None
    warm_start: bool = False
    device: Any = "cpu"
    random_state: Any = None
    verbose: bool = False

    # weight_decay="auto" is this over the number of classes.
    _DECAY: ClassVar[float] = 0.02

    @abstractmethod
    def _build_network(
        self, n_features: int, n_classes: int, rng: np.random.Generator
    ) -> GraphNetwork:
        """Return the untrained network, with all its randomness from `rng`."""

    def _inputs(self, data: NodeData) -> Any:
        """Return what the network reads, one row per node."""
        return data.features.matrix

    def _fit(self, problem: Problem) -> None:
        self._check_parameters()
        device, rng = check_device(self.device), make_generator(self.random_state)
        data, targets = problem.data, problem.targets
        # The caller may have gradients switched off.
        with torch.inference_mode(False), torch.enable_grad():
            network = self._start_network(problem, rng).to(device)
            self.loss_curve_ = train(
                network,
                self._field(network, targets.nodes, data, device),
                self._build_loss(problem, device),
                Dropout(getattr(self, "dropout", 0.0), rng, device),
                learning_rate=self.learning_rate,
                weight_decay=self._weight_decay(len(problem.classes)),
                max_iter=self.max_iter,
                tol=self.tol,
                best_epoch=self._best_epoch(problem, network, device),
                verbose=self.verbose,
            )
        # Kept on the CPU, so that the model unpickles anywhere.
        self.network_ = network.cpu()
        self.n_iter_ = len(self.loss_curve_)

    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        logits = predict_logits(self.network_, data.graph, self._inputs(data))
        return softmax(logits.astype(np.float64), axis=1)

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        return embed_nodes(self.network_, data.graph, self._inputs(data))

    def _check_parameters(self) -> None:
        for name in ("hidden_size", "n_layers", "max_iter"):
            check_count(name, getattr(self, name, 1))
        check_number("dropout", getattr(self, "dropout", 0.0), below=1)
        check_number("learning_rate", self.learning_rate, positive=True)
        check_number("soft_weight", self.soft_weight)
        if self.tol is not None:
            check_number("tol", self.tol)
        check_choice("soft_labels", self.soft_labels, ("distribution", "candidates"))

    def _weight_decay(self, n_classes: int) -> float:
        if self.weight_decay == "auto":
            # Each class's pull on the mean loss falls as 1 / n_classes, so the decay must too.
            return self._DECAY / n_classes
        check_number("weight_decay", self.weight_decay)
        return float(self.weight_decay)

    def _start_network(self, problem: Problem, rng: np.random.Generator) -> GraphNetwork:
        """Return a new network, or for a warm start one with the last weights if they still fit."""
        network = self._build_network(
            self._inputs(problem.data).shape[1], len(problem.classes), rng
        )
        if self.warm_start and hasattr(self, "network_"):
            shapes = [
                {name: w.shape for name, w in chain(each.named_parameters(), each.named_buffers())}
                for each in (network, self.network_)
            ]
            if shapes[0] == shapes[1] and np.array_equal(self.classes_, problem.classes):
                # Only the weights carry over: a new depth or restart must take effect.
                network.load_state_dict(self.network_.state_dict())
        return network

    def _field(
        self, network: GraphNetwork, nodes: np.ndarray, data: NodeData, device: torch.device
    ) -> ReceptiveField:
        return network.condense(network.field(nodes, data.graph, self._inputs(data), device))

    def _best_epoch(
        self, problem: Problem, network: GraphNetwork, device: torch.device
    ) -> BestEpoch | None:
        if self.validation is None:
            return None
        held_out = read_validation(self.validation, problem)
        field = self._field(network, held_out.nodes, problem.data, device)
        return BestEpoch(field, torch.tensor(held_out.distributions, device=device).float())

    def _build_loss(self, problem: Problem, device: torch.device) -> SoftLabelLoss:
        targets = problem.targets
        # With an error rate, a hard label too is only evidence.
        is_set = ~targets.is_soft if self.error_rate else targets.is_set
        if self.soft_labels == "candidates":
            # Votes, and soft labels that rule nothing out, would say nothing as sets.
            rules_out = ~targets.candidates.all(axis=1)
            is_set = is_set | (rules_out & ~targets.is_hard & ~targets.is_conflicted)
        weights = targets.weights * np.where(targets.is_hard, 1, self.soft_weight)
        weights = weights * (targets.distributions @ self._class_weights(problem))
        if not weights.any():
            raise ValueError("soft_weight and class_weight leave no label with any weight.")
        rows = np.where(is_set[:, None], targets.likelihoods, targets.distributions)
        return SoftLabelLoss(rows, is_set, weights, device)

    def _class_weights(self, problem: Problem) -> np.ndarray:
        weights = np.ones(len(problem.classes))
        if isinstance(self.class_weight, dict):
            for label, weight in self.class_weight.items():
                check_number("class_weight", weight)
                weights[encode_classes([label], problem.classes)] = weight
            return weights
        check_choice("class_weight", self.class_weight, ("balanced", None))
        counts = problem.targets.distributions.sum(axis=0)
        return weights if self.class_weight is None else 1 / np.maximum(counts, 1)
