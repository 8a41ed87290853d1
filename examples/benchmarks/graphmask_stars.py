"""The star task of the GraphMask paper: how well each explainer finds the edges that count."""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from _common import mean_and_spread, print_table

from skgraph_al.explain import GraphMask, erasure_search, non_amortized_mask

sys.path.insert(0, str(Path(__file__).parents[1]))
from star_task import accuracy, edge_scores, kept_star_by_star, make_stars, train_model

SEEDS = range(5)
# Non-amortised gates are trained anew for each star, so they get only this many.
FEW = 30


def measure(seed: int) -> tuple[float, dict[str, dict[str, float]]]:
    rng = np.random.default_rng(seed)
    batches = [make_stars(32, rng) for _ in range(313)]
    model = train_model(batches, epochs=25, rate=3e-4, seed=seed)
    seen, test = make_stars(500, rng), make_stars(500, rng)
    explainer = GraphMask(model, random_state=seed).fit(seen.centers, inputs=seen.inputs)
    free = partial(kept_star_by_star, non_amortized_mask, model, test, FEW, random_state=seed)
    masks = {
        "GraphMask": explainer.mask(inputs=test.inputs).messages["kept"].to_numpy(),
        "Non-amortised gates": free(),
        "Non-amortised gates, zero baseline": free(use_baselines=False),
        "Erasure search": kept_star_by_star(erasure_search, model, test),
    }
    scores = {name: edge_scores(kept, test.is_gold[: len(kept)]) for name, kept in masks.items()}
    return accuracy(model, test), scores


if __name__ == "__main__":
    accuracies, runs = zip(*map(measure, SEEDS), strict=True)
    print(f"The model's test accuracy: {mean_and_spread(accuracies)}\n")
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for name, scores in runs[0].items():
        for score in scores:
            columns[score][name] = mean_and_spread([run[name][score] for run in runs])
        columns["lowest F1"][name] = f"{100 * min(run[name]['F1'] for run in runs):.1f}"
    print_table(columns)
