"""How faithfully GraphMask and PyTorch Geometric's GNNExplainer explain 100 Cora nodes."""

from argparse import ArgumentParser

import numpy as np
import pandas as pd
import torch
from _common import Command, load
from _pyg import to_tensor
from _pyg_explainer import Twin, edge_scores
from scipy.special import rel_entr

from skgraph_al import GCNClassifier
from skgraph_al.explain import Explanation, GraphMask, MaskedGraph

N_NODES = 100


def at_equal_sparsity(masked: MaskedGraph, ours: Explanation, scores: np.ndarray) -> Explanation:
    """Keep exactly as many messages as `ours`: each time the best one that has a path to the node.

    `scores` has one value per row of `masked.messages`. The rest are zeroed, as GNNExplainer does.
    """
    layers, sources, targets = masked.messages[["layer", "source", "target"]].to_numpy().T
    kept, has_path = np.zeros(len(scores), dtype=bool), targets == ours.node
    for _ in range(len(ours.edges)):
        best = np.where(has_path & ~kept, scores, -np.inf).argmax()
        kept[best] = True
        has_path |= (targets == sources[best]) & (layers < layers[best])
    theirs = masked.with_kept(kept, use_baselines=False).explain(ours.node)
    assert len(theirs.edges) == len(ours.edges)
    return theirs


def fidelity(explanations: list[Explanation]) -> dict[str, float]:
    pairs = [each.probabilities.to_numpy().T for each in explanations]
    return {
        "Messages kept": np.mean([len(each.edges) for each in explanations]),
        "Of": np.mean([each.n_messages for each in explanations]),
        "Unchanged": 100 * np.mean([each.is_faithful for each in explanations]),
        "KL": np.mean([rel_entr(*pair).sum() for pair in pairs]),
    }


def measure(seed: int) -> pd.DataFrame:
    data = load("cora")
    torch.manual_seed(seed)
    nodes = np.random.default_rng(seed).choice(data.test, N_NODES, replace=False)
    gcn = GCNClassifier(data.adjacency, data.features, random_state=seed)
    twin = Twin(gcn.fit(data.train, data.labels[data.train]))
    x = to_tensor(gcn.node_features().matrix, "csr")
    edges = to_tensor(data.adjacency, "coo").indices()
    np.testing.assert_allclose(
        twin(x, edges).softmax(dim=1), gcn.predict_proba(data.nodes), atol=1e-5
    )
    scores = [edge_scores(twin, x, edges, node) for node in nodes.tolist()]

    rows = {}
    for name, fit_on, options in [
        ("GraphMask with its defaults", None, {}),
        ("GraphMask fitted to the 100", nodes, {"min_agreement": 1, "validation_fraction": 0}),
    ]:
        explainer = GraphMask(gcn, random_state=seed, **options).fit(fit_on)
        masked, ours = explainer.masked_, [explainer.explain(node) for node in nodes]
        ends = pd.MultiIndex.from_frame(masked.messages[["source", "target"]])
        edge_of_message = pd.MultiIndex.from_arrays(edges.numpy()).get_indexer(ends)
        theirs = [
            at_equal_sparsity(masked, explanation, each[edge_of_message])
            for explanation, each in zip(ours, scores, strict=True)
        ]
        rows[name], rows[f"GNNExplainer, as sparse as {name}"] = fidelity(ours), fidelity(theirs)
    return pd.DataFrame(rows)


if __name__ == "__main__":
    command = Command.parse(ArgumentParser(description=__doc__), seeds=3)
    means = sum(command.each_seed(measure)) / command.seeds
    command.publish("gnnexplainer", means.map("{:.3g}".format).to_dict())
