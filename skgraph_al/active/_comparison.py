"""Run several strategies over several seeds."""

from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from skgraph_al._parameters import check_choice
from skgraph_al._progress import progress
from skgraph_al.active._classifier import ActiveLearningClassifier
from skgraph_al.datasets import GraphDataset


def compare_strategies(
    estimator: Any,
    strategies: Mapping[str, Callable[..., Any] | None],
    dataset: GraphDataset,
    *,
    seeds: int | Iterable[int] = 10,
    score_on: str = "test",
    n_jobs: int | None = None,
    verbose: bool | None = None,
    **run: Any,
) -> pd.DataFrame:
    """Play each strategy with each seed on the pool of `dataset`, and score held-out nodes.

    A seed sets the split (where `dataset` has none), the initial labels and the model's start, so
    all strategies begin alike.

    Parameters
    ----------
    estimator : graph classifier in node form, on the graph of `dataset`
    strategies : mapping of name to strategy
    dataset : GraphDataset
    seeds : int or iterable of int, default=10
        A number n stands for the seeds 0 to n − 1.
    score_on : {"test", "validation"}, default="test"
        Choose settings on "validation".
    n_jobs : int, optional
        Runs at a time, through joblib. Inside `joblib.parallel_config(backend="dask")` they go to
        the cluster, whose workers get the graph once.
    verbose : bool, optional
        Show a progress bar. By default only in a terminal or notebook, after two seconds.
    **run
        Parameters of `ActiveLearningClassifier`, such as `budget` and `oracle`.

    Returns
    -------
    DataFrame
        A row per strategy, seed and round, with the columns of `score_curve`.
    """
    check_choice("score_on", score_on, ("test", "validation"))
    if not isinstance(strategies, Mapping):
        raise ValueError(
            f'strategies must be a dict, such as {{"IGP": IGP()}}, got {strategies!r}.'
        )
    seeds = list(seeds if isinstance(seeds, Iterable) else range(seeds))
    if len(set(seeds)) < len(seeds):
        raise ValueError(f"seeds must be distinct, got {seeds}.")
    runs = list(product(strategies, seeds))
    if not runs:
        raise ValueError("There is nothing to compare: give at least one strategy and one seed.")
    splits = {seed: dataset.split(seed) for seed in seeds}
    # Bars of rounds from several processes would write over each other.
    run["verbose"] = None if verbose is not False and effective_n_jobs(n_jobs) == 1 else False
    curves = Parallel(n_jobs, return_as="generator")(
        delayed(_play)(
            ActiveLearningClassifier(estimator, strategies[name], random_state=seed, **run),
            dataset.labels,
            splits[seed].pool,
            getattr(splits[seed], score_on),
        )
        for name, seed in runs
    )
    curves = list(progress(curves, verbose=verbose, total=len(runs), unit="run"))
    return pd.concat(curves, keys=runs, names=["strategy", "seed", "round"]).reset_index()


def summarize_curves(results: pd.DataFrame) -> pd.DataFrame:
    """Return the `mean` and `std` over seeds of each strategy's accuracy at each cost.

    A run that made no refit at some cost, as when its pool ran out, counts with its latest one.
    """
    summaries = {}
    for name, runs in results.groupby("strategy", sort=False):
        by_seed = runs.pivot(index="cost", columns="seed", values="accuracy").ffill()
        summaries[name] = pd.DataFrame({"mean": by_seed.mean(axis=1), "std": by_seed.std(axis=1)})
    return pd.concat(summaries, names=["strategy"]).fillna({"std": 0.0}).reset_index()


def _play(
    model: ActiveLearningClassifier, labels: np.ndarray, pool: np.ndarray, scored: np.ndarray
) -> pd.DataFrame:
    index = model.estimator.node_index()
    if (n_nodes := model.estimator.influence().graph.n_nodes) != len(labels):
        raise ValueError(f"The estimator has {n_nodes} nodes, but the data set has {len(labels)}.")
    model.fit(index.ids(pool), labels[pool])
    return model.score_curve(index.ids(scored), labels[scored])
