"""Ask a GCN and the default learner why a paper got its topic, and save the figures.

python examples/explain_predictions.py [FOLDER]
"""

import sys
from pathlib import Path

import numpy as np

from skgraph_al import DiffusionClassifier, GCNClassifier
from skgraph_al.datasets import make_graph
from skgraph_al.explain import GraphMask, contributions
from skgraph_al.plotting import plot_contributions, plot_explanation

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
folder.mkdir(parents=True, exist_ok=True)

graph = make_graph(1000, 3, mean_degree=4, feature_signal=0.3, sparse_features=True, random_state=0)
papers = np.array([f"paper-{number}" for number in range(1000)])
topics = np.array(["biology", "history", "physics"])[graph.labels]
data = {"adjacency": graph.adjacency, "features": graph.features, "node_ids": papers}

gcn = GCNClassifier(**data, random_state=0).fit(papers[:60], topics[:60])
explainer = GraphMask(gcn, random_state=0).fit(papers[:800])
unseen = papers[800:]
print("Kept per layer:", explainer.kept_fraction_.round(2))
for name, masked in {
    "GraphMask": explainer.masked_,
    "A random mask": explainer.masked_.shuffled(unseen, random_state=0),
}.items():
    print(f"{name} leaves {masked.summary(unseen)['agreement']:.1%} of unseen nodes unchanged")
print(explainer.masked_.kept_by_class_pair().loc[0].round(2), end="\n\n")

explanation = explainer.explain("paper-900")
print(explanation, explanation.paths(limit=10), "", sep="\n")
plot_explanation(explanation).figure.savefig(folder / "explanation.png")

diffusion = DiffusionClassifier(**data).fit(papers[:60], topics[:60])
why = contributions(diffusion, "paper-900")
print(why, why.support(by="answer").head(), sep="\n")
for by in ("node", "answer"):
    plot_contributions(why, by=by).figure.savefig(folder / f"contributions_by_{by}.png")
