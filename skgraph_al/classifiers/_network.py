"""What all neural graph classifiers share: parameters, the loss and the training loop."""

import copy
from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from scipy.special import softmax

from skgraph_al._parameters import check_choice, check_count, check_number, make_generator
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.labels import encode_classes
from skgraph_al.nn import (
    Dropout,
    GraphNetwork,
    ReceptiveField,
    SoftLabelLoss,
    check_device,
    predict_logits,
    train,
)


class NetworkClassifier(GraphClassifier):
    """Base class of the neural classifiers. A subclass gives `_build_network`."""

    def __init__(
        self,
        adjacency: Any = None,
        features: Any = None,
        *,
        node_ids: Any = None,
        preprocessor: Any = None,
        classes: Any = None,
        directed: bool = False,
        scale_features: str | None = "auto",
        error_rate: float = 0.0,
        hidden_size: int = 32,
        n_layers: int = 2,
        dropout: float = 0.5,
        learning_rate: float = 0.02,
        weight_decay: float | str = "auto",
        max_iter: int = 200,
        tol: float | None = 1e-2,
        soft_labels: str = "distribution",
        soft_weight: float = 1.0,
        class_weight: dict[Any, float] | str | None = None,
        warm_start: bool = False,
        device: Any = "cpu",
        random_state: Any = None,
        verbose: bool = False,
    ) -> None:
        self.adjacency = adjacency
        self.features = features
        self.node_ids = node_ids
        self.preprocessor = preprocessor
        self.classes = classes
        self.directed = directed
        self.scale_features = scale_features
        self.error_rate = error_rate
        self.hidden_size = hidden_size
        self.n_layers = n_layers
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.max_iter = max_iter
        self.tol = tol
        self.soft_labels = soft_labels
        self.soft_weight = soft_weight
        self.class_weight = class_weight
        self.warm_start = warm_start
        self.device = device
        self.random_state = random_state
        self.verbose = verbose

    @abstractmethod
    def _build_network(
        self, n_features: int, n_classes: int, rng: np.random.Generator
    ) -> GraphNetwork:
        """Return the untrained network, with all its randomness from `rng`."""

    @property
    def _n_hops(self) -> int:
        return self.n_layers

    def _fit(self, problem: Problem) -> None:
        self._check_parameters()
        device, rng = check_device(self.device), make_generator(self.random_state)
        data, targets = problem.data, problem.targets
        # The caller may have gradients switched off.
        with torch.inference_mode(False), torch.enable_grad():
            network = self._start_network(problem, rng).to(device)
            self.loss_curve_ = train(
                network,
                ReceptiveField.of(targets.nodes, network, data.graph, data.features.matrix, device),
                self._build_loss(problem, device),
                Dropout(self.dropout, rng, device),
                learning_rate=self.learning_rate,
                weight_decay=self._weight_decay(len(problem.classes)),
                max_iter=self.max_iter,
                tol=self.tol,
                verbose=self.verbose,
            )
        # Kept on the CPU, so that the model unpickles anywhere.
        self.network_ = network.cpu()
        self.n_iter_ = len(self.loss_curve_)

    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        logits = predict_logits(self.network_, data.graph, data.features.matrix)
        return softmax(logits.astype(np.float64), axis=1)

    def _check_parameters(self) -> None:
        for name in ("hidden_size", "n_layers", "max_iter"):
            check_count(name, getattr(self, name))
        check_number("dropout", self.dropout, below=1)
        check_number("learning_rate", self.learning_rate, positive=True)
        check_number("soft_weight", self.soft_weight)
        if self.tol is not None:
            check_number("tol", self.tol)
        check_choice("soft_labels", self.soft_labels, ("distribution", "candidates"))

    def _weight_decay(self, n_classes: int) -> float:
        if self.weight_decay == "auto":
            # Each class's pull on the mean loss falls as 1 / n_classes, so the decay must too.
            return 0.02 / n_classes
        check_number("weight_decay", self.weight_decay)
        return float(self.weight_decay)

    def _start_network(self, problem: Problem, rng: np.random.Generator) -> GraphNetwork:
        """Return a new network, or for a warm start a copy of the last one if it still fits."""
        network = self._build_network(problem.data.features.n_columns, len(problem.classes), rng)
        if self.warm_start and hasattr(self, "network_"):
            shapes = [[p.shape for p in each.parameters()] for each in (network, self.network_)]
            if shapes[0] == shapes[1] and np.array_equal(self.classes_, problem.classes):
                return copy.deepcopy(self.network_)
        return network

    def _build_loss(self, problem: Problem, device: torch.device) -> SoftLabelLoss:
        targets, is_set = problem.targets, problem.targets.is_set
        if self.soft_labels == "candidates":
            # Votes, and soft labels that rule nothing out, would say nothing as sets.
            rules_out = ~targets.candidates.all(axis=1)
            is_set = is_set | (rules_out & ~targets.is_hard & ~targets.is_conflicted)
        weights = targets.weights * np.where(targets.is_hard, 1, self.soft_weight)
        weights = weights * (targets.distributions @ self._class_weights(problem))
        if not weights.any():
            raise ValueError("soft_weight and class_weight leave no label with any weight.")
        return SoftLabelLoss(targets.distributions, is_set, weights, device)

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
