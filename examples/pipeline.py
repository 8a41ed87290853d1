"""Put a transformer in front of a graph classifier, in each of the two input forms."""

import numpy as np
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skgraph_al import GCNClassifier
from skgraph_al.datasets import make_graph

graph = make_graph(1000, 4, feature_signal=0.3, sparse_features=True, random_state=0)
A, counts, y = graph.adjacency, graph.features, graph.labels
n_labelled, n_old = 60, 800

# Matrix form: an ordinary pipeline, fitted on the graph as it stood at 800 nodes.
y_semi = np.where(np.arange(n_old) < n_labelled, y[:n_old], -1)
pipe = make_pipeline(TfidfTransformer(), GCNClassifier(A[:n_old, :n_old], random_state=0))
pipe.fit(counts[:n_old], y_semi)
is_right = pipe.predict(counts, adjacency=A) == y
print(f"Unlabelled nodes: {is_right[n_labelled:n_old].mean():.1%}")
print(f"Nodes that arrived after the fit: {is_right[n_old:].mean():.1%}")

# Node form: X is node ids, so a search can split the labelled nodes and keep the whole graph.
reduce = make_pipeline(TfidfTransformer(), TruncatedSVD(random_state=0))
gcn = GCNClassifier(A, counts, preprocessor=reduce, random_state=0)
search = GridSearchCV(gcn, {"preprocessor__truncatedsvd__n_components": [2, 8, 32]}, cv=3)
search.fit(graph.nodes[:n_labelled], y[:n_labelled])
print(f"{search.best_params_}: {search.score(graph.nodes[n_labelled:], y[n_labelled:]):.1%}")
