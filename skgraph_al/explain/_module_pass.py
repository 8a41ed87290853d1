"""Gate the messages of a user's own torch module, which calls `gate` once per layer."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from skgraph_al.explain._passes import Edges, Gate, Messages, Pass, reaching
from skgraph_al.nn import borrowed_generator

PROTOCOL = (
    "Give forward an argument gate=None, and in each layer, if it is given, sum "
    "gate(messages, states, edge_index) in place of the messages. See docs/explanations.md."
)


def check_takes_gate(module: torch.nn.Module) -> None:
    """Refuse a module whose `forward` has no argument for the gate."""
    arguments = inspect.signature(module.forward).parameters.values()
    if not any(each.name == "gate" or each.kind is each.VAR_KEYWORD for each in arguments):
        raise TypeError(f"{type(module).__name__}.forward does not take gate=. {PROTOCOL}")


class ModulePass(Pass):
    """The pass of `module(*args, **kwargs, gate=...)`, read at `nodes`, or at all for None.

    A module may normalise over all nodes, so it always runs on the whole graph.
    """

    def __init__(
        self,
        module: torch.nn.Module,
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        nodes: np.ndarray | None,
    ) -> None:
        self._module, self._args, self._kwargs = module, args, kwargs
        calls: list[tuple[Edges, torch.Tensor, torch.Tensor]] = []

        def watch(messages: Any, states: Any, edge_index: Any, edge_type: Any = None) -> Any:
            edges = _read_call(messages, states, edge_index, edge_type)
            # Copies, because the module may go on to work in place.
            calls.append((edges, _as_rows(messages), _as_rows(states)))
            return messages

        with torch.no_grad():
            logits = self._call(watch)
        if not calls:
            raise ValueError(f"The module takes gate= but never called it. {PROTOCOL}")
        if any(len(states) != len(logits) for _, _, states in calls):
            raise ValueError(
                f"The module returned {len(logits)} rows of logits, but the states that it gave "
                f"to gate have {[len(states) for _, _, states in calls]}. Both need one per node."
            )
        self.positions = np.arange(len(logits))
        outputs = self.positions if nodes is None else nodes
        self._outputs = torch.tensor(outputs)
        self.logits = logits[self._outputs]
        reach = reaching([edges for edges, _, _ in calls], outputs, len(logits))
        self.layers = [_messages(*call, mask) for call, mask in zip(calls, reach, strict=True)]
        if nodes is None:
            self._check_gates_matter()

    def _check_gates_matter(self) -> None:
        """Refuse a module that drops the gate's result, since no message would seem needed."""
        if not self.n_messages:
            return
        closed = [np.zeros(len(layer.slots), dtype=bool) for layer in self.layers]
        # Unlike zeros, NaN shows through any arithmetic.
        if torch.equal(self.keeping(closed, [b / 0 for b in self.zero_baselines()]), self.logits):
            raise ValueError(f"The module does not use what gate returns. {PROTOCOL}")

    def _run(self, gates: Sequence[Gate | None]) -> torch.Tensor:
        left = list(zip(gates, self.layers, strict=True))

        def apply(messages: Any, states: Any, edge_index: Any, edge_type: Any = None) -> Any:
            if not left or len(messages) != left[0][1].n_slots:
                raise ValueError(
                    "The module's layers or edges changed between two passes. GraphMask needs "
                    "the same ones each time, so switch off any sampling in eval mode."
                )
            gate, _ = left.pop(0)
            if gate is None:
                return messages
            z = gate.z.to(messages.dtype).view(-1, *[1] * (messages.ndim - 1))
            return z * messages + (1 - z) * gate.baseline.to(z.dtype).view(messages.shape[1:])

        return self._call(apply)[self._outputs]

    def _call(self, gate: Callable[..., Any]) -> torch.Tensor:
        args = [_copy(value) for value in self._args]
        kwargs = {name: _copy(value) for name, value in self._kwargs.items()}
        # As in TorchGraphClassifier, a module that draws random numbers gets the same each time.
        with borrowed_generator(0):
            logits = self._module(*args, **kwargs, gate=gate)
        if not isinstance(logits, torch.Tensor) or logits.ndim != 2:
            found = tuple(logits.shape) if isinstance(logits, torch.Tensor) else type(logits)
            raise ValueError(f"The module must return one logit per node and class, got {found}.")
        return logits.float()


def _copy(value: Any) -> Any:
    """Return a tensor that the module may change in place."""
    return value.detach().clone() if isinstance(value, torch.Tensor) else value


def _as_rows(tensor: torch.Tensor) -> torch.Tensor:
    return tensor[..., None].flatten(1).to(torch.float32, copy=True)


def _read_call(messages: Any, states: Any, edge_index: Any, edge_type: Any) -> Edges:
    if not all(isinstance(each, torch.Tensor) for each in (messages, states, edge_index)):
        raise TypeError("gate(messages, states, edge_index) takes three tensors.")
    if edge_index.shape != (2, len(messages)) or edge_index.is_floating_point():
        raise ValueError(
            f"gate got {len(messages)} messages, so edge_index must be integers of shape "
            f"{(2, len(messages))}, got {edge_index.dtype} of shape {tuple(edge_index.shape)}."
        )
    if len(messages) and not 0 <= edge_index.min() <= edge_index.max() < len(states):
        raise ValueError(
            f"gate got edges that lead outside the {len(states)} rows of states. states has one "
            "row per node, and messages one per edge."
        )
    if isinstance(edge_type, torch.Tensor):
        edge_type = edge_type.numpy()
    types = None if edge_type is None else np.array(edge_type)
    if types is not None and types.shape != (len(messages),):
        raise ValueError(
            f"gate got {len(messages)} messages but an edge_type of shape {types.shape}."
        )
    sources, targets = edge_index.numpy().copy()
    return Edges(sources, targets, types)


def _messages(
    every: Edges, contents: torch.Tensor, states: torch.Tensor, reaches: np.ndarray
) -> Messages:
    slots = np.flatnonzero(reaches & (every.sources != every.targets))
    return Messages(
        edges=every.take(slots),
        slots=torch.from_numpy(slots),
        n_slots=len(contents),
        states=states,
        contents=contents[slots],
        content_rows=np.arange(len(slots)),
        weights=np.empty((len(slots), 0), dtype=np.float32),
        in_degrees=np.bincount(every.targets[slots]),
    )
