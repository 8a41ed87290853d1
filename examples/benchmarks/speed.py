"""Time a GCN fit, an IGP query and the default learner beside PyTorch Geometric, in one run."""

import copy
from statistics import median

from _common import CITATION_GRAPHS, PAPER_GCN, load, print_table, seconds
from _pyg import FORMS, fit_pyg
from modAL.models import ActiveLearner

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier, GCNClassifier
from skgraph_al.datasets import GraphDataset
from skgraph_al.strategies import IGP

REPEATS = 5


def fit_ours(data: GraphDataset) -> GCNClassifier:
    gcn = GCNClassifier(data.adjacency, data.features, **PAPER_GCN)
    return gcn.fit(data.train, data.labels[data.train])


def play_default(data: GraphDataset) -> None:
    pool = data.split().pool
    model = DiffusionClassifier(data.adjacency, data.features)
    ActiveLearningClassifier(model, random_state=0).fit(pool, data.labels[pool])


def measure(data: GraphDataset) -> dict[str, str]:
    for form in FORMS:
        fit_pyg(data, form, epochs=2)
    fastest = min(FORMS, key=lambda form: seconds(fit_pyg, data, form, epochs=50))
    # What is prepared from a copy is freed with it, so every fit prepares the graph anew.
    pairs = [
        (seconds(fit_pyg, data, fastest), seconds(fit_ours, copy.deepcopy(data)))
        for _ in range(REPEATS)
    ]
    theirs, ours = map(median, zip(*pairs, strict=True))
    column = {
        "PyG's fastest form (features, graph)": ", ".join(fastest),
        "PyG fit": f"{theirs:.2f} s",
        "`GCNClassifier` fit": f"{ours:.3f} s ({theirs / ours:.1f}x faster)",
    }
    run = median(seconds(play_default, copy.deepcopy(data)) for _ in range(REPEATS))
    column["Default learner, 18 rounds"] = f"{run:.2f} s ({run / theirs:.2f} of PyG's fit)"

    gcn, pool = fit_ours(data), data.nodes[data.split().pool]
    for variant in ("coverage", "published"):
        learner = ActiveLearner(gcn, IGP(variant))
        query = median(seconds(learner.query, pool, n_instances=5) for _ in range(REPEATS))
        cell = f"{1000 * query:.1f} ms (1/{theirs / query:.0f} of PyG's fit)"
        column[f"IGP picks 5 from the whole pool, {variant}"] = cell
    return column


if __name__ == "__main__":
    print_table({name: measure(load(name)) for name in CITATION_GRAPHS})
