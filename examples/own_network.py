"""Ask yes/no questions with a torch network of your own. PyTorch Geometric's layers work alike."""

import torch

from skgraph_al import GraphActiveLearner, TorchGraphClassifier
from skgraph_al.datasets import make_graph
from skgraph_al.strategies import IGP


class OwnAndNeighbors(torch.nn.Module):
    """Classify a node from its own state, joined to the mean state of its neighbours."""

    def __init__(self, n_features: int, n_classes: int) -> None:
        super().__init__()
        self.encode = torch.nn.Sequential(torch.nn.Linear(n_features, 32), torch.nn.ReLU())
        self.classify = torch.nn.Sequential(torch.nn.Dropout(0.5), torch.nn.Linear(64, n_classes))

    def embed(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        own, (sources, targets) = self.encode(x), edge_index
        sums = torch.zeros_like(own).index_add(0, targets, own[sources])
        counts = targets.bincount(minlength=len(x)).clamp(min=1)
        return torch.cat([own, sums / counts[:, None]], dim=1)

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        return self.classify(self.embed(x, edge_index))


graph = make_graph(400, 3, random_state=0)
model = TorchGraphClassifier(
    OwnAndNeighbors, graph.adjacency, graph.features, classes=graph.classes, n_hops=1
)
learner = GraphActiveLearner(model, IGP(), random_state=0)
pool, test = graph.nodes[:300], graph.nodes[300:]
for n_questions in range(10, 70, 10):
    nodes, classes, _ = learner.ask(pool, n_instances=10)
    learner.tell(nodes, classes, graph.labels[nodes] == classes)
    print(f"{n_questions} questions: {learner.score(test, graph.labels[300:]):.1%}")
