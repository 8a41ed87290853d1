"""Time a fit of every network that PyTorch Geometric also has, beside its fastest form."""

import copy
import math
import sys
from collections.abc import Callable

import torch
from _common import CITATION_GRAPHS, load, print_table, seconds
from _papers import SETTINGS, classifier
from _pyg import FORMS, Form, fit_pyg

from skgraph_al.datasets import GraphDataset

NETWORKS = ("GCN", "GLN", "AGNN", "SGC", "APPNP", "GraphSAGE", "GAT")
EPOCHS = 100


def time_theirs(data: GraphDataset, network: str, form: Form, epochs: int) -> float:
    hidden_size = SETTINGS[network].get("hidden_size", 0)
    return seconds(fit_pyg, data, form, epochs, hidden_size, network)


def time_ours(data: GraphDataset, network: str) -> float:
    # What is prepared from a copy is freed with it, so every fit prepares the graph anew.
    data, settings = copy.deepcopy(data), {**SETTINGS[network], "max_iter": EPOCHS}
    model = classifier(network)(data.adjacency, data.features, **settings)
    return seconds(model.fit, data.train, data.labels[data.train])


def quickest(run: Callable[[], float], patience: float) -> float:
    """Return the best of five runs, or of as many as start within `patience` seconds."""
    times = [run()]
    while len(times) < 5 and sum(times) < patience:
        times.append(run())
    return min(times)


def fastest_form(data: GraphDataset, network: str) -> Form:
    def trial(form: Form) -> float:
        # These layers pass the features themselves along the edges, which needs them dense.
        if network in ("SGC", "GraphSAGE") and form.features != "dense":
            return math.inf
        return quickest(lambda: time_theirs(data, network, form, epochs=5), patience=0.3)

    return min(FORMS, key=trial)


def measure(data: GraphDataset, network: str) -> str:
    form = fastest_form(data, network)
    theirs = quickest(lambda: time_theirs(data, network, form, EPOCHS), patience=2)
    ours = quickest(lambda: time_ours(data, network), patience=2)
    return f"**{theirs / ours:.1f}x**: {ours:.2f} s against {theirs:.2f} s ({', '.join(form)})"


if __name__ == "__main__":
    networks = sys.argv[1:] or NETWORKS
    print(f"{EPOCHS} epochs, {torch.get_num_threads()} thread(s)\n")
    graphs = {name: load(name) for name in CITATION_GRAPHS}
    time_theirs(graphs["cora"], "GCN", FORMS[0], epochs=1)  # the first fit imports half of torch
    print_table(
        {name: {each: measure(data, each) for each in networks} for name, data in graphs.items()}
    )
