"""Search over query strategies and their parameters, on a graph whose labels are known.

Each fit plays a whole run with y as the expert. Its learning curve is scored on held-out nodes.
"""

import pandas as pd
from sklearn.model_selection import GridSearchCV

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier
from skgraph_al.active import area_under_curve
from skgraph_al.datasets import make_graph
from skgraph_al.strategies import IGP, Random, Uncertainty, VarianceReduction

graph = make_graph(900, 5, degree_exponent=2.5, random_state=0)
model = DiffusionClassifier(graph.adjacency, graph.features)
run = ActiveLearningClassifier(model, budget=120, n_rounds=6, random_state=0)
grid = [
    {"strategy": [VarianceReduction(), Random()]},
    {"strategy": [IGP()], "strategy__n_hops": [1, 2]},
    {"strategy": [Uncertainty()], "strategy__measure": ["margin", "entropy"]},
]
search = GridSearchCV(run, grid, scoring=area_under_curve, cv=3).fit(graph.nodes, graph.labels)

results = pd.DataFrame(search.cv_results_).sort_values("rank_test_score")
for row in results.itertuples():
    print(f"{row.mean_test_score:.3f} ± {row.std_test_score:.3f}", *row.params.values())
print("\nThe best one's run on all nodes", search.best_estimator_.learning_curve_, sep="\n")
