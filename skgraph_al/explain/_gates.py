"""Hard-concrete gates (Louizos et al., ICLR 2018), and the two ways to score them."""

import math
from collections.abc import Iterable

import numpy as np
import scipy.sparse as sp
import torch
from torch.nn.functional import layer_norm

from skgraph_al._memory import row_blocks
from skgraph_al._progress import progress
from skgraph_al.explain._passes import Messages
from skgraph_al.nn import SparseMatrix, glorot

_TEMPERATURE = 1 / 3
_LOW, _HIGH = -0.2, 1.0
# The first bias of every score, so that training starts from the model as it is.
_OFFSET = 3.0
_SMALLEST = 1e-4
# Past this score a gate all but never flips, so no gradient could bring it back.
_SATURATED = 4.0
# Above this score, the stretched sigmoid is above a half.
OPEN_ABOVE = math.log((0.5 - _LOW) / (_HIGH - 0.5))
# With more edges than this, what a gate network reads of them is kept only for training.
_FEW_EDGES = 2**17


def sample_gates(scores: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Return random gates that are 0 or 1, with the gradient of their relaxed values."""
    noise = torch.from_numpy(rng.random(len(scores), dtype=np.float32)).logit_(1e-6)
    shares = ((scores + noise) / _TEMPERATURE).sigmoid()
    relaxed = (_LOW + shares * (_HIGH - _LOW)).clamp(0, 1)
    return (relaxed > 0.5) + (relaxed - relaxed.detach())


def is_open(scores: torch.Tensor) -> np.ndarray:
    """Return which gates are open once the noise is off."""
    return (scores > OPEN_ABOVE).numpy()


def expected_l0(scores: torch.Tensor) -> torch.Tensor:
    """Return the expected number of gates whose relaxed value is above 0."""
    return (scores - _TEMPERATURE * math.log(-_LOW / _HIGH)).sigmoid().sum()


def saturation(scores: torch.Tensor) -> torch.Tensor:
    """Return a penalty without which whole layers get stuck open or closed."""
    return 0.03 * (scores.abs() - _SATURATED).relu().square().sum()


class LayerGates(torch.nn.Module):
    """One layer's baseline, and a score for each of its messages."""

    def __init__(self, messages: Messages, rng: np.random.Generator) -> None:
        super().__init__()
        # In units of the messages, so that one learning rate suits every model.
        self.message_size = _typical_size(messages.contents)
        width = messages.contents.shape[1]
        self.unit_baseline = _parameter(rng.uniform(-1, 1, width) / math.sqrt(width))
        self.bias = _parameter(np.array(_OFFSET))

    @property
    def baseline(self) -> torch.Tensor:
        """The vector that stands in for a dropped message."""
        return self.message_size * self.unit_baseline

    def forward(self, messages: Messages) -> torch.Tensor:
        """Return the scores, of shape (n_edges,)."""
        raise NotImplementedError


class FreeGates(LayerGates):
    """A free number for each message of one example: the non-amortised gates."""

    def __init__(self, messages: Messages, use_baseline: bool, rng: np.random.Generator) -> None:
        super().__init__(messages, rng)
        self.message_size *= use_baseline
        self.scores = _parameter(rng.normal(-1, 1, len(messages.slots)))

    def forward(self, messages: Messages) -> torch.Tensor:
        """Return the scores of the messages that the gates were built for."""
        return self.scores + self.bias


class GateNetwork(LayerGates):
    """g = w · ReLU((LN(W₁ h_u) + LN(W₂ m_uv) + LN(W₃ h_v) + b) / 3) + b′ + MLP(φ_uv).

    It is shared by all edges u → v, and reads the states h before the layer, never a prediction.
    The last term is not in the paper. φ holds a few measures that mean the same for every class,
    so a rule about them is learnt from all nodes at once, and holds on other nodes.
    """

    def __init__(self, messages: Messages, hidden_size: int, rng: np.random.Generator) -> None:
        super().__init__(messages, rng)
        self.state_size = _typical_size(messages.states)
        widths = messages.states.shape[1], messages.contents.shape[1], messages.states.shape[1]
        self.readers = torch.nn.ModuleList(_Reader(width, hidden_size, rng) for width in widths)
        measures = torch.cat([_measures(messages, block) for block in _blocks(messages)])
        self.measure_means = measures.sum(dim=0) / max(len(measures), 1)
        spreads = [_typical_size(column) for column in (measures - self.measure_means).T]
        # A measure that hardly varies here must not be blown up on another graph.
        self.measure_spreads = torch.tensor(spreads, dtype=torch.float32).clamp(min=0.05)
        self.measure_weight = glorot(measures.shape[1], hidden_size, rng)
        self.measure_bias = _parameter(rng.normal(0, 0.3, hidden_size))
        # At zero, every gate starts open.
        self.outputs = _parameter(np.zeros((2, hidden_size)))

    def forward(self, messages: Messages) -> torch.Tensor:
        """Return the scores of any messages of this layer, on any graph."""
        read_source, read_content, read_target = self.readers
        targets = messages.states[: len(messages.in_degrees)]
        # Each term is computed once per node, and one sparse product averages an edge's three.
        terms = torch.cat(
            [
                read_source(messages.states, self.state_size),
                read_content(messages.contents, self.message_size),
                read_target(targets, self.state_size),
            ]
        )
        # Standardising the weights is less work than standardising every edge's measures.
        weight = self.measure_weight / self.measure_spreads[:, None]
        bias = self.measure_bias - self.measure_means @ weight
        scores = [
            (average @ terms).relu() @ self.outputs[0]
            + torch.addmm(bias, measures, weight).relu_() @ self.outputs[1]
            for average, measures in _edge_inputs(messages)
        ]
        return torch.cat(scores) + self.bias


class _Reader(torch.nn.Module):
    """LN(W x + c). Without c, the norm would hide how long x is."""

    def __init__(self, n_inputs: int, n_outputs: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.weight = glorot(n_inputs, n_outputs, rng)
        self.offset = _parameter(rng.uniform(-1, 1, n_outputs))
        self.gain, self.bias = _parameter(np.ones(n_outputs)), _parameter(np.zeros(n_outputs))

    def forward(self, rows: torch.Tensor, unit: float) -> torch.Tensor:
        mixed = torch.addmm(self.offset, rows, self.weight, alpha=1 / unit)
        return layer_norm(mixed, self.gain.shape, self.gain, self.bias)


def _edge_inputs(messages: Messages) -> Iterable[tuple[SparseMatrix, torch.Tensor]]:
    """Return `_terms_of_edges` and `_measures` for consecutive blocks of the edges."""

    def read(block: slice) -> tuple[SparseMatrix, torch.Tensor]:
        return _terms_of_edges(messages, block), _measures(messages, block)

    if torch.is_grad_enabled() or len(messages.slots) <= _FEW_EDGES:
        return messages.derived("edge_inputs", lambda: [read(slice(None))])
    return map(read, progress(_blocks(messages), desc="Scoring messages", unit="block"))


def _blocks(messages: Messages) -> list[slice]:
    return row_blocks(len(messages.slots), 128)


def _terms_of_edges(messages: Messages, block: slice) -> SparseMatrix:
    """Return the matrix that averages each edge's rows of a `GateNetwork`'s stacked terms."""
    sources, targets, _ = messages.edges.take(block)
    starts = np.cumsum([len(messages.states), len(messages.contents), len(messages.in_degrees)])
    columns = [sources, starts[0] + messages.content_rows[block], starts[1] + targets]
    values = np.full(3 * len(sources), 1 / 3, dtype=np.float32)
    parts = values, np.column_stack(columns).ravel(), 3 * np.arange(len(sources) + 1)
    matrix = sp.csr_array(parts, shape=(len(sources), starts[2]))
    return SparseMatrix.from_scipy(matrix, torch.device("cpu"))


def _measures(messages: Messages, block: slice) -> torch.Tensor:
    """Return φ: the states' cosine, and the logs of their lengths, the in-degree and the weight."""
    states, (sources, targets, _) = messages.states.numpy(), messages.edges.take(block)
    lengths = messages.derived(
        "lengths", lambda: np.maximum(np.linalg.norm(states, axis=1), _SMALLEST)
    )
    sizes = [lengths[sources], lengths[targets], messages.in_degrees[targets] + 1]
    products = np.empty(len(sources), dtype=np.float32)
    for part in row_blocks(len(sources), 16 * states.shape[1]):
        ends = (states.take(each[part], axis=0) for each in (sources, targets))
        products[part] = np.einsum("ij,ij->i", *ends)
    weights = np.maximum(messages.weights[block], _SMALLEST).T
    logs = np.log(np.vstack([*sizes, weights], dtype=np.float32))
    return torch.from_numpy(np.vstack([products / sizes[0] / sizes[1], logs])).T


def _typical_size(values: torch.Tensor) -> float:
    return (float(values.square().mean().sqrt()) if values.numel() else 0.0) or 1.0


def _parameter(values: np.ndarray) -> torch.nn.Parameter:
    return torch.nn.Parameter(torch.tensor(values, dtype=torch.float32))
