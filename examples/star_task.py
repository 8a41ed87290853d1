"""GraphMask's star task: explain your own torch module, with typed edges, and see hindsight bias.

A centre has 6 to 12 leaves, each joined to it by an edge of one of 6 colours. Given two colours,
the model says whether the first has more edges than the second. So the right explanation is known:
every edge of those two colours, and no other.

    python examples/star_task.py
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from skgraph_al.explain import GraphMask, erasure_search, non_amortized_mask

N_COLORS = 6


@dataclass
class Stars:
    """Stars as one graph. The centres come first, and leaf i sends along edge i."""

    inputs: dict[str, torch.Tensor]
    labels: torch.Tensor
    is_gold: np.ndarray

    @property
    def centers(self) -> np.ndarray:
        return np.arange(len(self.labels))

    def star(self, center: int) -> "Stars":
        """Return one star as a graph of its own."""
        own = self.inputs["edge_index"][1] == center
        x = self.inputs["x"]
        inputs = _inputs(x[len(self.labels) :][own], [int(own.sum())], self.inputs["color"][own])
        return Stars(inputs, self.labels[[center]], self.is_gold[own.numpy()])


def make_stars(n_stars: int, rng: np.random.Generator) -> Stars:
    sizes = rng.integers(6, 13, n_stars)
    centers = np.repeat(np.arange(n_stars), sizes)
    colors = rng.integers(N_COLORS, size=len(centers))
    queries = rng.random((n_stars, N_COLORS)).argsort(axis=1)[:, :2]
    is_first, is_second = (colors[:, None] == queries[centers]).T
    labels = np.bincount(centers, is_first) > np.bincount(centers, is_second)
    leaves = torch.eye(N_COLORS)[torch.tensor(queries[centers])].flatten(1)
    inputs = _inputs(leaves, sizes, torch.tensor(colors))
    return Stars(inputs, torch.tensor(labels).long(), is_first | is_second)


def _inputs(leaves: torch.Tensor, sizes: Any, colors: torch.Tensor) -> dict[str, torch.Tensor]:
    x = torch.cat([-torch.ones(len(sizes), 2 * N_COLORS), leaves])
    centers = torch.repeat_interleave(torch.tensor(sizes))
    edge_index = torch.stack([torch.arange(len(sizes), len(x)), centers])
    return {"x": x, "edge_index": edge_index, "color": colors}


class RelationalNetwork(nn.Module):
    """An input MLP, one layer with a weight matrix per colour, and an output MLP."""

    def __init__(self, width: int = 100) -> None:
        super().__init__()
        self.read = nn.Sequential(nn.Linear(2 * N_COLORS, width), nn.LayerNorm(width), nn.ReLU())
        self.relations = nn.ModuleList(nn.Linear(width, width) for _ in range(N_COLORS))
        self.norm = nn.LayerNorm(width)
        self.answer = nn.Sequential(nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, 2))

    def forward(
        self, x: torch.Tensor, edge_index: torch.Tensor, color: torch.Tensor, gate: Any = None
    ) -> torch.Tensor:
        states = self.read(x)
        sources, targets = edge_index
        messages = states.new_empty(len(sources), states.shape[1])
        for k, relation in enumerate(self.relations):
            messages[color == k] = relation(states[sources[color == k]])
        messages = self.norm(messages).relu()
        if gate is not None:  # These two lines are the whole gate protocol.
            messages = gate(messages, states, edge_index, color)
        received = torch.zeros_like(states).index_add(0, targets, messages)
        return self.answer(torch.cat([states, received], dim=1))


def train_model(batches: list[Stars], epochs: int, rate: float, seed: int) -> RelationalNetwork:
    torch.manual_seed(seed)
    model = RelationalNetwork()
    optimizer = torch.optim.Adam(model.parameters(), lr=rate, fused=True)
    for stars in batches * epochs:
        optimizer.zero_grad()
        logits = model(**stars.inputs)[stars.centers]
        nn.functional.cross_entropy(logits, stars.labels).backward()
        optimizer.step()
    return model.eval()


def accuracy(model: nn.Module, stars: Stars) -> float:
    predicted = model(**stars.inputs)[stars.centers].argmax(dim=1)
    return float((predicted == stars.labels).float().mean())


def kept_star_by_star(
    method: Any, model: nn.Module, stars: Stars, limit: int | None = None, **options: Any
) -> np.ndarray:
    """Return whether each edge is kept by an explainer that is fitted to one star at a time."""
    kept = []
    for star in map(stars.star, stars.centers[:limit]):
        explanation = method(model, 0, inputs=star.inputs, **options)
        kept.append(np.isin(star.inputs["edge_index"][0], explanation.edges["source"]))
    return np.concatenate(kept)


def edge_scores(kept: np.ndarray, is_gold: np.ndarray) -> dict[str, float]:
    """Return precision, recall and F1, pooled over all edges."""
    hits = (kept & is_gold).sum()
    return {
        "precision": hits / max(kept.sum(), 1),
        "recall": hits / is_gold.sum(),
        "F1": 2 * hits / (kept.sum() + is_gold.sum()),
    }


def main() -> None:
    rng = np.random.default_rng(0)
    model = train_model([make_stars(32, rng) for _ in range(150)], epochs=6, rate=1e-3, seed=0)
    seen, unseen = make_stars(400, rng), make_stars(20, rng)
    print(f"The model's accuracy: {accuracy(model, seen):.1%}")

    explainer = GraphMask(model, random_state=0).fit(seen.centers, inputs=seen.inputs)
    masked = explainer.mask(inputs=unseen.inputs)
    first, second = unseen.star(0).inputs["x"][1].view(2, -1).argmax(dim=1).tolist()
    print(f"\nAre there more edges of colour {first} than of colour {second}?")
    print(f"The colours: {unseen.star(0).inputs['color'].tolist()}")
    explanation = explainer.explain(0, inputs=unseen.star(0).inputs)
    print(explanation, explanation.edges, "", sep="\n")

    for name, kept in {
        "GraphMask": masked.messages["kept"].to_numpy(),
        "Non-amortised gates": kept_star_by_star(non_amortized_mask, model, unseen, random_state=0),
        "Erasure search": kept_star_by_star(erasure_search, model, unseen),
    }.items():
        scores = edge_scores(kept, unseen.is_gold)
        print(f"{name:20}", *(f"{key} {value:.2f}" for key, value in scores.items()), sep="  ")


if __name__ == "__main__":
    main()
