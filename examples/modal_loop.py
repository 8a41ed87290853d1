"""Ask yes/no questions through modAL's own ActiveLearner, and teach each "no" as a soft label."""

import numpy as np
from modAL.models import ActiveLearner

from skgraph_al import GCNClassifier
from skgraph_al.datasets import make_graph
from skgraph_al.strategies import IGP, answer_targets, propose_class

graph = make_graph(800, 4, homophily=0.7, feature_signal=0.1, random_state=0)
nodes, y = graph.nodes, graph.labels
pool, test = nodes[:600], nodes[600:]
gcn = GCNClassifier(graph.adjacency, graph.features, classes=graph.classes, random_state=0)

# modAL cannot stack hard labels with soft ones, so the first labels are rows too.
learner = ActiveLearner(gcn, IGP(), X_training=nodes[:8], y_training=np.eye(4)[y[:8]])
print(f" 0 questions: {learner.score(test, y[600:]):.1%}")
for n_questions in range(10, 70, 10):
    _, picked = learner.query(pool, n_instances=10)
    asked = propose_class(learner, picked)
    yes = asked == y[picked[:, 0]]  # your expert answers here
    learner.teach(picked, answer_targets(learner, picked, asked, yes))
    print(f"{n_questions} questions: {learner.score(test, y[600:]):.1%}")

is_soft = learner.y_training.max(axis=1) < 1
print(f'\n{is_soft.sum()} answers of "no" became soft labels. The latest:')
print(learner.y_training[is_soft][-5:].round(2))
