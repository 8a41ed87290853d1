"""One simulated labelling run under the protocol, and everything that is measured of it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from _common import load
from modAL.models import ActiveLearner
from sklearn.linear_model import LogisticRegression

from skgraph_al import ActiveLearningClassifier, DiffusionClassifier, GCNClassifier, strategies
from skgraph_al.active import Costs, full_budget
from skgraph_al.datasets import GraphDataset
from skgraph_al.graph import Influence, read_graph
from skgraph_al.strategies import answer_targets, propose_class

N_ROUNDS = 18


class EvenInfluenceGCN(GCNClassifier):
    """For the ablation: every node within two hops has the same influence."""

    def influence(self) -> Influence:
        graph = super().influence().graph
        walk = graph.random_walk
        return Influence(graph.derived("two hops", lambda: read_graph(walk @ walk > 0)), 1)


MODELS = {"diffusion": DiffusionClassifier, "gcn": GCNClassifier, "even": EvenInfluenceGCN}


class Setting(NamedTuple):
    """A row of a table. `share` is of the full budget; options are pairs, so that it hashes."""

    model: str = "diffusion"
    strategy: str = "VarianceReduction"
    oracle: str = "yes_no"
    share: float = 1.0
    exact_price: float | None = None
    n_initial: int | None = None
    flipped: float = 0.0
    model_options: tuple[tuple[str, Any], ...] = ()
    strategy_options: tuple[tuple[str, Any], ...] = ()
    is_stock: bool = False


# modAL's own ActiveLearner refits from nothing; ours goes on from the last weights.
STOCK_IGP = Setting("gcn", "IGP", is_stock=True)
IGP_ON_GCN = Setting("gcn", "IGP")


def play(setting: Setting, graph: str, seed: int, capped: bool = False) -> dict[str, Any]:
    """Return the test accuracy and more. A `capped` full budget is at most half the pool's size."""
    data = load(graph)
    pool, _, test = data.split()
    costs = Costs(exact=setting.exact_price)
    budget = min(full_budget(len(data.classes), costs), len(pool) // 2 if capped else np.inf)
    model = MODELS[setting.model](
        data.adjacency, data.features, classes=data.classes, **dict(setting.model_options)
    )
    strategy = getattr(strategies, setting.strategy)(**dict(setting.strategy_options))
    if setting.is_stock:
        curve = _play_stock(model.set_params(random_state=seed), strategy, data, seed)
        return {"accuracy": curve["accuracy"].iloc[-1], "curve": curve}

    run = ActiveLearningClassifier(
        model,
        strategy,
        setting.share * budget,
        oracle=setting.oracle,
        oracle_error_rate=setting.flipped,
        costs=costs,
        n_initial=setting.n_initial,
        n_rounds=N_ROUNDS,
        random_state=seed,
        verbose=False,
    ).fit(pool, data.labels[pool])
    hits = run.predict(test) == data.labels[test]
    rows = run.learner_.y_training
    is_yes = (rows == 1) & (rows.sum(axis=1, keepdims=True) == 1)
    result = {
        "accuracy": hits.mean(),
        "curve": run.score_curve(test, data.labels[test]),
        "calibration": _calibration_error(run.predict_proba(test).max(axis=1), hits),
        "all_found_at": np.where(is_yes.any(axis=0), is_yes.argmax(axis=0) + 1, np.inf).max()
        / len(rows),
    }
    if graph in ("actor", "chameleon_filtered"):
        targets = run.learner_.estimator.targets_
        known = targets.nodes[targets.is_hard]
        plain = LogisticRegression(max_iter=1000).fit(data.features[known], data.labels[known])
        result["logistic"] = plain.score(data.features[test], data.labels[test])
    return result


def _play_stock(model: Any, strategy: Any, data: GraphDataset, seed: int) -> pd.DataFrame:
    (pool, _, test), y, c = data.split(), data.labels, len(data.classes)
    first = np.random.default_rng([seed]).choice(pool, 2 * c, replace=False)
    learner = ActiveLearner(model, strategy, data.nodes[first], np.eye(c)[y[first]])
    curve = [(2 * c * (c - 1), learner.score(test, y[test]))]
    for _ in range(N_ROUNDS):
        _, picked = learner.query(data.nodes[pool], n_instances=c * (c - 1))
        asked = propose_class(learner, picked)
        learner.teach(picked, answer_targets(learner, picked, asked, asked == y[picked[:, 0]]))
        curve.append((curve[-1][0] + len(picked), learner.score(test, y[test])))
    return pd.DataFrame(curve, columns=["cost", "accuracy"])


def _calibration_error(confidences: np.ndarray, hits: np.ndarray) -> float:
    """Return the expected calibration error over ten bins of equal width."""
    bins = np.minimum(10 * confidences, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidences - hits)).sum() / len(hits))
