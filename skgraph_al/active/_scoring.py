"""Score a whole run, not only its end."""

from typing import Any

import numpy as np

from skgraph_al.active._classifier import ActiveLearningClassifier


def area_under_curve(estimator: ActiveLearningClassifier, X: Any, y: Any) -> float:
    """Return the mean accuracy on the node ids in `X` over the cost of a fitted run.

    It rewards a strategy for learning early. Pass it as `scoring=` to `GridSearchCV`. The area is
    taken by trapezoids, from the first fit to the end of the budget; a run whose pool ran out
    keeps its last accuracy.

    Examples
    --------
    >>> from skgraph_al import DiffusionClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> model = DiffusionClassifier(graph.adjacency, graph.features)
    >>> run = ActiveLearningClassifier(model, budget=40, n_rounds=4, random_state=0)
    >>> run.fit(graph.nodes[:100], graph.labels[:100])  # doctest: +ELLIPSIS
    ActiveLearningClassifier(...)
    >>> 0.5 < area_under_curve(run, graph.nodes[100:], graph.labels[100:]) <= 1
    True
    """
    if not isinstance(estimator, ActiveLearningClassifier):
        raise ValueError(
            f"area_under_curve scores an ActiveLearningClassifier, got {type(estimator).__name__}."
        )
    curve = estimator.score_curve(X, y)
    accuracies = curve["accuracy"].to_numpy()
    widths = np.diff(curve["cost"], append=estimator.budget_)
    if not (widths > 1e-9).any():
        return float(accuracies[-1])
    heights = (accuracies + np.append(accuracies[1:], accuracies[-1])) / 2
    return float(np.average(heights, weights=widths))
