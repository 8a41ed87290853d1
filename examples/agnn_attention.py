"""See which neighbours an AGNN listens to. Give a file name to save the heat map there."""

import sys

from skgraph_al import AGNNClassifier
from skgraph_al.datasets import make_graph

graph = make_graph(600, 4, homophily=0.7, random_state=0)
agnn = AGNNClassifier(graph.adjacency, graph.features, random_state=0)
agnn.fit(graph.nodes[:80], graph.labels[:80])
print(f"Accuracy {agnn.score(graph.nodes[80:], graph.labels[80:]):.1%}")
print("Beta of each layer:", agnn.betas_.round(2))

edges = agnn.edge_relevance(layer=0)
edges["same class"] = graph.labels[edges["source"]] == graph.labels[edges["target"]]
print("\nThe most relevant edges", edges.head(), "\nThe least relevant", edges.tail(), sep="\n")

relevance = agnn.class_relevance(graph.labels, layer=0)
print("\nFrom class to class", relevance.round(2), sep="\n")
if len(sys.argv) > 1:
    from skgraph_al.plotting import plot_class_relevance

    plot_class_relevance(relevance).figure.savefig(sys.argv[1])
