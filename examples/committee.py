"""Ask where three kinds of model disagree, with modAL's own Committee."""

import numpy as np
from modAL.models import ActiveLearner, Committee

from skgraph_al import DiffusionClassifier, GCNClassifier, GraphSAGEClassifier
from skgraph_al.datasets import make_graph
from skgraph_al.strategies import QueryByCommittee, answer_targets, propose_class

graph = make_graph(800, 4, random_state=0)
nodes, y = graph.nodes, graph.labels
pool, test = nodes[:600], nodes[600:]

members = [
    ActiveLearner(
        model(graph.adjacency, graph.features, classes=graph.classes, random_state=0),
        X_training=nodes[:8],
        y_training=np.eye(4)[y[:8]],
    )
    for model in (DiffusionClassifier, GCNClassifier, GraphSAGEClassifier)
]
committee = Committee(members, QueryByCommittee(random_state=0))
for n_questions in range(10, 70, 10):
    _, picked = committee.query(pool, n_instances=10)
    asked = propose_class(committee, picked)
    yes = asked == y[picked[:, 0]]  # your expert answers here
    committee.teach(picked, answer_targets(committee, picked, asked, yes))

    votes = committee.vote(test)
    print(
        f"{n_questions} questions: {committee.score(test, y[600:]):.1%} right, "
        f"unanimous on {(votes == votes[:, :1]).all(axis=1).mean():.0%} of the test nodes"
    )
