"""The star task of the GraphMask paper: how well each explainer finds the edges that count."""

import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

import numpy as np
from _common import Command, Rows, mean_and_spread

from skgraph_al.explain import GraphMask, erasure_search, non_amortized_mask

sys.path.insert(0, str(Path(__file__).parents[1]))
from star_task import accuracy, edge_scores, kept_star_by_star, make_stars, train_model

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
    command = Command.parse(ArgumentParser(description=__doc__), seeds=5)
    accuracies, runs = zip(*command.each_seed(measure), strict=True)
    print(f"The model's test accuracy: {mean_and_spread(accuracies)}\n")
    rows: Rows = {}
    for name, scores in runs[0].items():
        rows[name] = {
            s.capitalize(): mean_and_spread([run[name][s] for run in runs]) for s in scores
        }
        rows[name]["Lowest F1"] = f"{100 * min(run[name]['F1'] for run in runs):.1f}"
    command.publish("stars", rows)
