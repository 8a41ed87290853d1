"""GraphMask (Schlichtkrull, De Cao and Titov, ICLR 2021)."""

import warnings
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from skgraph_al._display import ShortRepr
from skgraph_al._memory import require_memory
from skgraph_al._parameters import check_count, check_number, make_generator
from skgraph_al.explain._explanation import Explanation
from skgraph_al.explain._gates import GateNetwork
from skgraph_al.explain._large_fields import calibrate, needs_sampling, sample_batches
from skgraph_al.explain._masked_graph import MaskedGraph
from skgraph_al.explain._models import ModelOnGraph, distinct_positions, freeze
from skgraph_al.explain._training import Gates, Settings, descend, train_gates


class GraphMask(ShortRepr, BaseEstimator):
    """Learn which messages a fitted graph network can do without, and so which ones it uses.

    One small network per layer decides, for every edge, whether its message is kept or replaced
    by a learnt baseline. It is shared by all nodes and never sees a prediction, so it cannot pick
    the evidence to suit the answer, and it serves nodes and graphs that it was not fitted on.

    Parameters
    ----------
    estimator : fitted classifier or torch.nn.Module
        A GCN, GLN, AGNN, GraphSAGE or GAT classifier, or an `M3SClassifier` round one. Or a
        module that follows the gate protocol of docs/explanations.md, bare or in a
        `TorchGraphClassifier`. `fit` works on a copy, and does not follow a later refit.
    tolerance : float, default=0.15
        The bound on the mean KL divergence from the model's probabilities, in nats.
    min_agreement : float, default=0.97
        The bound on the share of nodes that keep their predicted class.
    hidden_size : int, default=16
        The width of each gate network.
    learning_rate : float, default=0.03
    max_iter : int, default=150
        The steps with all layers in training. Before them, each layer but the first joins for a
        tenth as many, from the last one down.
    max_samples : int, default=5000
        Fit on a random sample of at most this many nodes. If more than 131,072 messages reach
        them, the gates learn on sampled neighbours, and the bounds are checked without sampling.
    validation_fraction : float, default=0.2
        The share of those that is held out. Both bounds must hold on both parts.
    random_state : int, optional
        No global generator is read or changed.
    verbose : bool, optional
        Whether to show a progress bar. By default a slow fit does, in a terminal or a notebook.

    Attributes
    ----------
    masked_ : MaskedGraph
        The results on the whole graph of the fit: pruned adjacencies, tables and controls.
    kept_fraction_ : ndarray of shape (n_layers,)
        The share of each layer's messages that is kept.
    agreement_ : float
        The share of the graph's nodes whose class is the same with only the kept messages.
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from skgraph_al import GCNClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> gcn = GCNClassifier(graph.adjacency, graph.features, random_state=0)
    >>> gcn = gcn.fit(graph.nodes[:30], graph.labels[:30])
    >>> explainer = GraphMask(gcn, random_state=0).fit()
    >>> explainer.agreement_ >= 0.97, bool(explainer.kept_fraction_.mean() < 0.9)
    (True, True)
    >>> list(explainer.explain(7).edges.columns)
    ['layer', 'source', 'target']
    """

    def __init__(
        self,
        estimator: Any,
        *,
        tolerance: float = 0.15,
        min_agreement: float = 0.97,
        hidden_size: int = 16,
        learning_rate: float = 0.03,
        max_iter: int = 150,
        max_samples: int = 5000,
        validation_fraction: float = 0.2,
        random_state: Any = None,
        verbose: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.tolerance = tolerance
        self.min_agreement = min_agreement
        self.hidden_size = hidden_size
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_samples = max_samples
        self.validation_fraction = validation_fraction
        self.random_state = random_state
        self.verbose = verbose

    # The caller may have gradients switched off.
    @torch.inference_mode(False)
    @torch.enable_grad()
    def fit(self, nodes: Any = None, **graph: Any) -> Self:
        """Train the gates to preserve the model's predictions. No labels are needed.

        Parameters
        ----------
        nodes : array-like of shape (n,) or (n, 1), optional
            The ids of the nodes whose predictions count; by default all. For a classifier in
            matrix form they are row numbers.
        **graph
            For a classifier, nothing means its own graph; `adjacency`, `features` and `node_ids`
            give another. A bare module needs `inputs`, a dict of the arguments of its `forward`,
            and may have `node_ids`.
        """
        settings = Settings(
            self.tolerance, self.min_agreement, self.learning_rate, self.max_iter, self.verbose
        )
        check_count("hidden_size", self.hidden_size)
        check_count("max_samples", self.max_samples)
        check_number("validation_fraction", self.validation_fraction, below=1)
        rng, frozen = make_generator(self.random_state), freeze(self.estimator)
        model = frozen.on(**graph)

        sample = rng.permutation(distinct_positions(nodes, model))[: self.max_samples]
        held_out, training = np.split(sample, [int(self.validation_fraction * len(sample))])
        gates, kept = self._fit_gates(model, training, held_out, settings, rng)
        masked = MaskedGraph(model, kept, gates.baselines)
        if (masked.kept_fraction == 1).all():
            warnings.warn(
                "GraphMask found no message to drop within its bounds, so it keeps all. Raise "
                "tolerance or max_iter, or lower min_agreement.",
                ConvergenceWarning,
                stacklevel=4,
            )
        agreement = masked.summary()["agreement"]
        self._frozen, self._gates, self.masked_ = frozen, gates, masked
        self.kept_fraction_, self.agreement_ = masked.kept_fraction, agreement
        self.classes_ = model.classes
        return self

    def _fit_gates(
        self,
        model: ModelOnGraph,
        training: np.ndarray,
        held_out: np.ndarray,
        settings: Settings,
        rng: np.random.Generator,
    ) -> tuple[Gates, list[np.ndarray]]:
        """Return the trained gates, and which messages of the whole graph they keep."""
        is_sampled = needs_sampling(model, training)
        runs = (
            sample_batches(model, training, rng) if is_sampled else [model.start(np.sort(training))]
        )
        n_messages = max(run.n_messages for run in runs)
        if n_messages == 0:
            raise ValueError("No edge leads to the nodes of the fit, so there is nothing to mask.")
        require_memory(
            # About ten float32 arrays as wide as the gate network, with their gradients.
            40 * self.hidden_size * n_messages,
            f"Training gates on {n_messages:,} messages",
            "Lower max_samples or hidden_size.",
        )
        gates = Gates(GateNetwork(layer, self.hidden_size, rng) for layer in runs[0].layers)
        if is_sampled:
            descend(gates, runs, settings, rng)
            parts = [each for each in (training, held_out) if len(each)]
            return gates, calibrate(gates, model.whole, parts, settings)
        check = model.start(np.sort(held_out)) if len(held_out) else None
        train_gates(gates, runs[0], check, settings, rng)
        return gates, gates.decide(model.whole)[0]

    def mask(self, **graph: Any) -> MaskedGraph:
        """Apply the gates to a graph, given as for `fit`, or return `masked_` for none.

        To explain many nodes of a new graph, call this once and use the result's `explain`.
        """
        check_is_fitted(self)
        if all(value is None for value in graph.values()):
            return self.masked_
        model = self._frozen.on(**graph)
        return MaskedGraph(model, *self._gates.decide(model.whole))

    def explain(self, node: Any, **graph: Any) -> Explanation:
        """Return the kept messages that reach one node. Nothing is trained."""
        return self.mask(**graph).explain(node)

    def predict_proba(self, nodes: Any = None, **graph: Any) -> np.ndarray:
        """Return the model's probabilities for some node ids, or all, from the kept messages."""
        return self.mask(**graph).predict_proba(nodes)

    def predict(self, nodes: Any = None, **graph: Any) -> np.ndarray:
        """Return the likeliest class of each row of `predict_proba`."""
        return self.mask(**graph).predict(nodes)
