"""What all neural graph classifiers share: parameters, the loss and the training loop."""

from abc import abstractmethod
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import torch

from skgraph_al._memory import require_memory
from skgraph_al._parameters import check_choice, check_count, check_number, make_generator
from skgraph_al._tensors import check_device, usable_device
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._problem import NodeData, Problem
from skgraph_al.classifiers._validation import read_validation
from skgraph_al.labels import Targets, encode_classes
from skgraph_al.nn import (
    BestEpoch,
    Dropout,
    Fields,
    GraphNetwork,
    SoftLabelLoss,
    embed_nodes,
    feature_gain,
    predict_probabilities,
    train,
)

# Dropout makes one epoch's loss too noisy to judge, so training compares means of this many.
_WINDOW = 20
# A warm start begins near its end.
_WARM_WINDOW = 10
_MANY_LABELS_PER_CLASS = 100
_COPIES_OF_WEIGHTS = 6
# For a rough count of the work: more hops add nothing, and a linear model has a few columns.
_FARTHEST = 20
_FEW_CLASSES = 8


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
    n_neighbors: int | str | None = "auto"
    validation: Any = None
    soft_labels: str = "distribution"
    soft_weight: float = 1.0
    class_weight: dict[Any, float] | str | None = None
    warm_start: bool | str = False
    device: Any = "cpu"
    random_state: Any = None
    verbose: bool | None = None

    # weight_decay="auto" is this over the number of classes.
    _DECAY: ClassVar[float] = 0.02
    # How many sets of all nodes' states a prediction holds at once.
    _N_STATES: ClassVar[float] = 3

    @abstractmethod
    def _build_network(
        self, n_features: int, n_classes: int, rng: np.random.Generator
    ) -> GraphNetwork:
        """Return the untrained network, with all its randomness from `rng`."""

    @property
    def _width(self) -> int:
        """The number of hidden states per node."""
        return getattr(self, "hidden_size", 0)

    @property
    def _trained_width(self) -> int:
        """The number of those states that a fit on labels computes."""
        return self._width

    def _inputs(self, data: NodeData) -> Any:
        """Return what the network reads, one row per node."""
        return data.features.matrix

    def _fit(self, problem: Problem) -> None:
        self._check_parameters()
        self._check_memory(problem.data, len(problem.classes), self._trained_width)
        device = check_device(self.device, self._work(problem.data, len(problem.targets.nodes)))
        # The caller may have gradients switched off.
        with torch.inference_mode(False), torch.enable_grad():
            network = self._train(problem, device, make_generator(self.random_state))
        # Kept on the CPU, so that the model unpickles anywhere.
        self.network_, self.n_iter_ = network.cpu(), len(self.loss_curve_)

    def _train(
        self, problem: Problem, device: torch.device, rng: np.random.Generator
    ) -> GraphNetwork:
        data, rate = problem.data, getattr(self, "dropout", 0.0)
        inputs, loss = self._inputs(data), self._build_loss(problem, device)
        network = self._build_network(inputs.shape[1], len(problem.classes), rng)
        self._gain = self._feature_gain(network, data)
        if not (is_warm := self._resume(network, problem)) and self._gain != 1:
            next(network.parameters()).detach().mul_(self._gain)
        network.to(device)

        def fields_of(nodes: np.ndarray, drops_features: bool) -> Fields:
            parts = data.graph, inputs, device, self.n_neighbors, drops_features, rng
            return Fields(network, nodes, *parts)

        fields, best_epoch = fields_of(problem.targets.nodes, rate > 0), None
        if self.validation is not None:
            held_out = read_validation(self.validation, problem)
            labels = torch.tensor(held_out.distributions, dtype=torch.float32, device=device)
            best_epoch = BestEpoch(network, fields_of(held_out.nodes, False).of_all(), labels)
        self.loss_curve_ = train(
            network,
            fields,
            loss,
            Dropout(rate, rng, device),
            learning_rate=self.learning_rate,
            weight_decay=self._weight_decay(problem),
            max_iter=self.max_iter,
            tol=self.tol,
            window=_WARM_WINDOW if is_warm else _WINDOW,
            gain=self._gain,
            best_epoch=best_epoch,
            verbose=self.verbose,
        )
        return network

    def _predict_nodes(self, data: NodeData) -> np.ndarray:
        return predict_probabilities(
            self.network_, data.graph, self._inputs(data), self._prediction_device(data)
        )

    def _embed_nodes(self, data: NodeData) -> np.ndarray:
        return embed_nodes(
            self.network_, data.graph, self._inputs(data), self._prediction_device(data)
        )

    def _prediction_device(self, data: NodeData) -> torch.device:
        return usable_device(self.device, self._work(data, data.graph.n_nodes))

    def _work(self, data: NodeData, n_outputs: int) -> float:
        """Return about how many multiply-adds a pass for `n_outputs` nodes takes."""
        n_nodes, n_edges = data.graph.n_nodes, data.graph.adjacency.nnz
        n_hops = min(self._n_hops, _FARTHEST) if n_outputs < n_nodes else 0
        share = min(n_outputs * (1 + n_edges / n_nodes) ** n_hops / n_nodes, 1)
        return share * (data.features.matrix.size + n_edges) * max(self._width, _FEW_CLASSES)

    def _check_memory(self, data: NodeData, n_classes: int, width: int) -> None:
        n_nodes, n_features = data.features.matrix.shape
        advice, width = "Lower hidden_size." if width >= n_classes else "", max(width, n_classes)
        require_memory(
            4.0 * width * (self._N_STATES * n_nodes + _COPIES_OF_WEIGHTS * n_features),
            f"{type(self).__name__} with {width:,} states for each of {n_nodes:,} nodes",
            advice,
        )

    def _check_parameters(self) -> None:
        for name in ("hidden_size", "n_layers", "n_heads", "max_iter"):
            check_count(name, getattr(self, name, 1))
        check_number("dropout", getattr(self, "dropout", 0.0), below=1)
        check_number("learning_rate", self.learning_rate, positive=True)
        check_number("soft_weight", self.soft_weight)
        if self.tol is not None:
            check_number("tol", self.tol)
        if self.n_neighbors not in ("auto", None):
            check_count("n_neighbors", self.n_neighbors)
        if self.warm_start not in ("auto", True, False):
            raise ValueError(f'warm_start must be "auto", True or False, got {self.warm_start!r}.')
        check_choice("soft_labels", self.soft_labels, ("distribution", "candidates"))

    def _feature_gain(self, network: GraphNetwork, data: NodeData) -> float:
        if self.weight_decay != "auto" or not (network.is_local and network.n_hops):
            return 1.0
        return data.features.derived_on(
            data.graph,
            ("gain", type(network).__name__, network.n_hops),
            lambda: feature_gain(network.operator(data.graph), network.n_hops, self._inputs(data)),
        )

    def _weight_decay(self, problem: Problem) -> float:
        if self.weight_decay == "auto":
            # Each class's pull on the mean loss falls as 1 / n_classes, so the decay must too.
            # Like any prior, it also counts for less and less against many labels.
            n_labels = problem.targets.weights.sum() / problem.targets.weights.max()
            return self._DECAY / max(len(problem.classes), n_labels / _MANY_LABELS_PER_CLASS)
        check_number("weight_decay", self.weight_decay)
        return float(self.weight_decay)

    def _resume(self, network: GraphNetwork, problem: Problem) -> bool:
        """For a warm start, give `network` the last weights if they still fit; say if they do."""
        if self.warm_start == "auto" or not self.warm_start or not hasattr(self, "network_"):
            return False
        shapes = [
            {name: w.shape for name, w in chain(each.named_parameters(), each.named_buffers())}
            for each in (network, self.network_)
        ]
        if shapes[0] != shapes[1] or not np.array_equal(self.classes_, problem.classes):
            return False
        # Weights that have learnt to ignore a class do not quite recover when it turns up.
        if (_confirmed(problem.targets) & ~_confirmed(self.targets_)).any():
            return False
        # Only the weights carry over: a new depth or restart must take effect.
        network.load_state_dict(self.network_.state_dict())
        return True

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


def _confirmed(targets: Targets) -> np.ndarray:
    """Return which classes have a hard label."""
    return np.asarray(targets.candidates[targets.is_hard].any(axis=0))
