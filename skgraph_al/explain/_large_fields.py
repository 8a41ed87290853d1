"""Fit the gates where too many messages reach the nodes of the fit to run them all at each step.

The gates learn on small batches of nodes with sampled neighbours, which orders the messages. How
many are kept is then decided on the exact model, so the bounds are as certain as without sampling.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse as sp
import torch

from skgraph_al._progress import progress
from skgraph_al.explain._fidelity import Change
from skgraph_al.explain._gates import OPEN_ABOVE
from skgraph_al.explain._models import ModelOnGraph
from skgraph_al.explain._passes import Messages, Pass, reaching
from skgraph_al.explain._training import Gates, Settings

_MOST_MESSAGES = 2**17
_N_BATCHES = 12
# Sampling the last layer's messages would make each of them look more needed than it is. So only
# a hub's are sampled, and a batch has as many nodes as bring about this many messages.
_LAST_MESSAGES = 2**13
_LAST_NEIGHBORS = 256
_BATCH_NODES = 64, 512
# The earlier layers together multiply a batch's nodes by about this.
_GROWTH = 8
_N_HALVINGS = 6
_QUANTILE_SAMPLE = 100_000


def needs_sampling(model: ModelOnGraph, nodes: np.ndarray) -> bool:
    """Tell whether the field of `nodes` is too large, in a model that can run on a sample."""
    if model.sample is None or model.whole.n_messages <= _MOST_MESSAGES:
        return False
    reach = reaching(model.whole.edges, nodes, len(model.whole.logits))
    return sum(map(np.count_nonzero, reach)) > _MOST_MESSAGES


def sample_batches(model: ModelOnGraph, nodes: np.ndarray, rng: np.random.Generator) -> list[Pass]:
    """Return passes for parts of the shuffled `nodes`. Their gates read what they would in full."""
    assert model.sample is not None
    layers, batches = model.whole.layers, []
    degrees = np.minimum(layers[-1].in_degrees[nodes], _LAST_NEIGHBORS)
    size = int(np.clip(_LAST_MESSAGES / max(degrees.mean(), 1), *_BATCH_NODES))
    earlier = [math.ceil(_GROWTH ** (1 / (len(layers) - 1))) for _ in layers[1:]]
    finders = [_edge_numbers(layer) for layer in layers]
    # Few nodes come round again, with other neighbours.
    parts = np.resize(nodes, (_N_BATCHES, min(len(nodes), size)))
    for run in model.sample(parts, [_LAST_NEIGHBORS, *earlier], rng):
        triples = zip(run.layers, layers, finders, strict=True)
        run.layers = [_as_in_full(*each, run.positions) for each in triples]
        # Early layers hold most of a batch's messages, but only their share of the graph's.
        run.prices = [1 / len(layers) / max(len(each.slots), 1) for each in run.layers]
        batches.append(run)
    return batches


def calibrate(
    gates: Gates, whole: Pass, parts: Sequence[np.ndarray], settings: Settings
) -> list[np.ndarray]:
    """Shift all scores alike, to drop about as much as the bounds allow on each of `parts`.

    Returns which messages of `whole` are then kept.
    """
    scores = gates.scores(whole)
    step = max(whole.n_messages // _QUANTILE_SAMPLE, 1)
    some = torch.cat([each[::step] for each in scores]).numpy()
    # Shares of dropped messages. With none dropped, the bounds always hold.
    safe, unsafe, safe_shift = 0.0, 1.0, math.inf
    for _ in progress(range(_N_HALVINGS), verbose=settings.verbose, desc="Checking the bounds"):
        share = (safe + unsafe) / 2
        gates.shift.fill_(OPEN_ABOVE - float(np.quantile(some, share)))
        logits = whole.keeping(gates.opened(scores), gates.baselines)
        if all(settings.allows(Change.between(whole.logits[p], logits[p])) for p in parts):
            safe, safe_shift = share, float(gates.shift)
        else:
            unsafe = share
    gates.shift.fill_(safe_shift)
    return gates.opened(scores)


def _edge_numbers(whole: Messages) -> sp.csr_array:
    """Return a matrix that has each message's number at (target, source). Targets are in order."""
    sources, n_nodes = whole.edges.sources, len(whole.states)
    starts = np.searchsorted(whole.edges.targets, np.arange(n_nodes + 1, dtype=sources.dtype))
    parts = np.arange(len(sources), dtype=sources.dtype), sources, starts.astype(sources.dtype)
    return sp.csr_array(parts, shape=(n_nodes, n_nodes))


def _as_in_full(
    sampled: Messages, whole: Messages, numbers: sp.csr_array, positions: np.ndarray
) -> Messages:
    """Return `sampled` with the states, weights and degrees that it has in the whole graph."""
    sources, targets, _ = sampled.edges
    if len(sources) == 0:
        return sampled
    states = whole.states[positions[: len(sampled.states)]]
    return replace(
        sampled,
        states=states,
        contents=states,
        weights=whole.weights[numbers[positions[targets], positions[sources]]],
        in_degrees=whole.in_degrees[positions[: len(sampled.in_degrees)]],
    )
