"""A map of what has been answered and what is predicted."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from modAL.models import ActiveLearner
from sklearn.manifold import TSNE
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted

from skgraph_al.active import ActiveLearningClassifier
from skgraph_al.plotting._style import add_legend, axes_or_new, class_colors

# t-SNE takes seconds for this many, and more dots only hide each other.
_MOST_UNANSWERED = 3000
_MOST_NAMED_CLASSES = 20


def plot_label_map(model: Any, embedding: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the nodes in two dimensions, coloured by their likeliest class.

    Hard labels are filled circles, soft labels and candidate sets hollow triangles, and nodes
    with no answer faint dots.

    Parameters
    ----------
    model : fitted graph classifier, or a learner round one
    embedding : array-like of shape (n_nodes, 2), optional
        By default t-SNE of the model's own embedding, for all answered nodes and at most 3,000
        others.
    ax : Axes, optional
        By default, those of a new figure.
    """
    if isinstance(model, ActiveLearningClassifier):
        check_is_fitted(model)
        model = model.learner_
    model = model.estimator if isinstance(model, ActiveLearner) else model
    if not hasattr(model, "embed"):
        raise TypeError(
            f"Expected a skgraph_al classifier or a learner round one, got {type(model).__name__}. "
            "From a wrapper, pass pipeline[-1], search.best_estimator_ or a committee's member."
        )
    check_is_fitted(model)
    targets, n_nodes = model.targets_, len(model.transduction_)
    others = np.delete(np.arange(n_nodes), targets.nodes)
    if embedding is None:
        others = np.random.default_rng(0).permutation(others)[:_MOST_UNANSWERED]
        points = np.zeros((n_nodes, 2))
        shown = np.concatenate([targets.nodes, others])
        points[shown] = _lay_out(model.embed()[shown])
    elif (points := check_array(embedding, input_name="embedding")).shape != (n_nodes, 2):
        raise ValueError(f"embedding must have shape {(n_nodes, 2)}, got {points.shape}.")

    palette = np.array(list(class_colors(model.classes_).values()))
    colors = palette[model.label_distributions_.argmax(axis=1)]
    hard, soft = targets.nodes[targets.is_hard], targets.nodes[~targets.is_hard]
    ax = axes_or_new(ax)
    x, y = points.T
    ax.scatter(x[others], y[others], s=8, color=colors[others], alpha=0.3, linewidths=0)
    ax.scatter(x[soft], y[soft], s=28, marker="^", facecolors="white", edgecolors=colors[soft])
    ax.scatter(x[hard], y[hard], s=28, color=colors[hard], edgecolors="black", linewidths=0.6)

    keys: list[tuple[Artist, str]] = [
        (_key("o", "grey", "black"), "hard label"),
        (_key("^", "white", "grey"), "soft label"),
        (_key(".", "lightgrey", "lightgrey"), "predicted"),
    ]
    if len(palette) <= _MOST_NAMED_CLASSES:
        keys += [(_key("s", c, c), str(k)) for k, c in zip(model.classes_, palette, strict=True)]
    add_legend(ax, keys)
    ax.set(xticks=[], yticks=[])
    return ax


def _lay_out(vectors: np.ndarray) -> np.ndarray:
    # t-SNE's start from PCA needs two columns, and crashes the interpreter on equal rows.
    has_spread = vectors.shape[1] > 1 and (vectors != vectors[0]).any()
    layout = TSNE(
        perplexity=min(30, len(vectors) / 3),
        max_iter=500,
        init="pca" if has_spread else "random",
        random_state=0,
    )
    return layout.fit_transform(vectors)


def _key(marker: str, face: Any, edge: Any) -> Line2D:
    return Line2D([], [], ls="", marker=marker, markerfacecolor=face, markeredgecolor=edge)
