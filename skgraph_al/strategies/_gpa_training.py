"""Learn GPA's policy by REINFORCE, from simulated runs on labelled graphs."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from sklearn.preprocessing import normalize

from skgraph_al._memory import require_memory, row_blocks
from skgraph_al._progress import progress
from skgraph_al.datasets import GraphDataset
from skgraph_al.graph import read_features, read_graph
from skgraph_al.nn import Adam, SparseMatrix, glorot
from skgraph_al.strategies._geometry import Geometry
from skgraph_al.strategies._gpa_policy import LAYER_SIZES, node_states, policy_scores

_LABELS_PER_CLASS = 5
_FINAL_EPOCHS = 35


class Episodes(NamedTuple):
    """Runs side by side. Per step: the states, the nodes on offer, and each run's pick."""

    steps: list[tuple[np.ndarray, np.ndarray, np.ndarray]]
    accuracies: np.ndarray


class Source:
    """A labelled graph to practise on, with softmax regression on Â²X as its classifier."""

    def __init__(self, dataset: GraphDataset) -> None:
        self.graph = read_graph(dataset.adjacency)
        points = Geometry(self.graph, read_features(dataset.features, self.graph)).smoothed
        self._points = normalize(points - points.mean(axis=0))
        self._is_labelled = dataset.labels >= 0
        self._one_hot = (dataset.labels[:, None] == dataset.classes).astype(np.float32)
        self._budget = min(_LABELS_PER_CLASS * len(dataset.classes), self._is_labelled.sum() // 2)

    def play(
        self, policy: Sequence[np.ndarray], n_episodes: int, rng: np.random.Generator
    ) -> Episodes:
        """Spend the budget on nodes drawn from the policy, with one epoch after each."""
        shape = n_episodes, self._points.shape[1], self._one_hot.shape[1]
        require_memory(
            # Every step's states, and a few arrays of probabilities.
            self.graph.n_nodes * n_episodes * (21 * self._budget + 20 * shape[2]),
            f"Simulating {n_episodes} runs on {self.graph.n_nodes:,} nodes",
            "Lower n_episodes, or fit GPA on smaller graphs.",
        )
        weights = np.zeros(shape, dtype=np.float32)
        is_settled = np.zeros((self.graph.n_nodes, n_episodes), dtype=bool)
        picked = np.empty((n_episodes, self._budget), dtype=np.intp)
        steps = []
        for step in range(self._budget):
            states = node_states(self.graph, self._predict(weights), is_settled)
            on_offer = self._is_labelled[:, None] & ~is_settled
            scores = policy_scores(policy, self.graph.normalized, states)
            noisy = np.where(on_offer, scores + rng.gumbel(size=scores.shape), -np.inf)
            picked[:, step] = noisy.argmax(axis=0)
            is_settled[picked[:, step], np.arange(n_episodes)] = True
            steps.append((states, on_offer, picked[:, step]))
            self._train(weights, picked[:, : step + 1], n_epochs=1)
        self._train(weights, picked, _FINAL_EPOCHS)
        is_right = np.take_along_axis(self._one_hot, self._predict(weights).argmax(axis=2), axis=1)
        return Episodes(steps, is_right[self._is_labelled].mean(axis=0))

    def _predict(self, weights: np.ndarray) -> np.ndarray:
        # Classes first: a softmax along a short last axis is several times slower.
        logits = np.tensordot(weights.transpose(2, 0, 1), self._points, axes=(2, 1))
        return np.ascontiguousarray(softmax(logits, axis=0).T)

    def _train(self, weights: np.ndarray, picked: np.ndarray, n_epochs: int) -> None:
        points, labels = self._points[picked], self._one_hot[picked]
        for _ in range(n_epochs):
            weights += points.transpose(0, 2, 1) @ (labels - softmax(points @ weights, axis=2))


def train_policy(
    datasets: Sequence[GraphDataset],
    n_updates: int,
    n_episodes: int,
    learning_rate: float,
    rng: np.random.Generator,
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return the policy, and the mean accuracy of each update's episodes."""
    sources, curve = [Source(dataset) for dataset in datasets], np.empty(n_updates)
    # The caller may have gradients switched off.
    with torch.inference_mode(False), torch.enable_grad():
        parameters: list[torch.Tensor] = []
        for n_inputs, n_outputs in pairwise(LAYER_SIZES):
            bias = torch.zeros(n_outputs, dtype=torch.float32, requires_grad=True)
            parameters += [glorot(n_inputs, n_outputs, rng), bias]
        parameters.pop()  # a bias on the score would change no choice
        policy = [parameter.detach().numpy() for parameter in parameters]  # views: they follow
        optimizer = Adam(parameters, learning_rate, weight_decay=0)
        for update in progress(range(n_updates), desc="Training GPA", unit="update"):
            source = sources[update % len(sources)]
            episodes = source.play(policy, n_episodes, rng)
            curve[update] = episodes.accuracies.mean()
            optimizer.step(policy_gradients(parameters, source, episodes))
    return [each.copy() for each in policy], curve


def policy_gradients(
    parameters: list[torch.Tensor], source: Source, episodes: Episodes
) -> tuple[torch.Tensor, ...]:
    """Return the gradients of −Σ advantage · log P(pick); the advantage is a z-score."""
    accuracies = episodes.accuracies.astype(np.float64)
    advantages = torch.from_numpy((accuracies - accuracies.mean()) / (accuracies.std() + 1e-9))
    operator = SparseMatrix.from_scipy(source.graph.normalized, torch.device("cpu"))
    totals = [torch.zeros_like(parameter) for parameter in parameters]
    # Steps go side by side, like further episodes, as far as they fit in a block.
    step_size = source.graph.n_nodes * len(advantages) * sum(LAYER_SIZES)
    for block in row_blocks(len(episodes.steps), step_size):
        steps = episodes.steps[block]
        states, on_offer, picks = (torch.from_numpy(np.hstack(e)) for e in zip(*steps, strict=True))
        scores = policy_scores(parameters, operator, states).masked_fill(~on_offer, -torch.inf)
        loss = -scores.log_softmax(dim=0).gather(0, picks[None])[0] @ advantages.float().repeat(
            len(steps)
        )
        for total, gradient in zip(totals, torch.autograd.grad(loss, parameters), strict=True):
            total += gradient
    return tuple(totals)
