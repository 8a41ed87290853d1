"""modAL's learner, made for yes/no questions on a graph."""

import copy
from collections.abc import Callable, Set
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from modAL.models import ActiveLearner
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from skgraph_al._display import ShortRepr
from skgraph_al._parameters import make_generator, seed_if_unset
from skgraph_al._threads import threads_for
from skgraph_al.labels import as_probabilities, encode_classes, read_labels, soft_accuracy
from skgraph_al.strategies import (
    IGP,
    Belief,
    NodeClassifier,
    Strategy,
    VarianceReduction,
    answer_targets,
    propose_class,
)


class Questions(NamedTuple):
    """A batch of "is `nodes[i]` of class `classes[i]`?", with the strategy's score for each."""

    nodes: np.ndarray
    classes: np.ndarray
    scores: np.ndarray


class GraphActiveLearner(ShortRepr, ActiveLearner):
    """A modAL `ActiveLearner` that asks yes/no questions and never contradicts an answer.

    A call that fails, or is interrupted, leaves the learner as it was.

    Parameters
    ----------
    estimator : graph classifier in node form
        It is cloned, so learners can share one. The fitted copy is `learner.estimator`, and its
        `warm_start="auto"` becomes True, so that each refit goes on from the last.
    query_strategy : callable, optional
        Any modAL query strategy. By default `VarianceReduction` for a `DiffusionClassifier`, and
        `IGP` for a network.
    X_training, y_training : array-like, optional
        Node ids and labels to `teach` at once.
    random_state : int, optional
        Seeds the estimator and the strategy, where they have no seed of their own.

    Attributes
    ----------
    X_training : ndarray of shape (n_rows, 1)
        The node id of every row taught so far.
    y_training : ndarray of shape (n_rows, n_classes)
    unanswered : list of (node id, class)
        The questions that got "don't know".

    Examples
    --------
    >>> from skgraph_al import GCNClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> gcn = GCNClassifier(graph.adjacency, graph.features, classes=graph.classes)
    >>> learner = GraphActiveLearner(gcn, random_state=0)
    >>> for _ in range(5):
    ...     nodes, classes, _ = learner.ask(graph.nodes, n_instances=10)
    ...     learner.tell(nodes, classes, graph.labels[nodes] == classes)
    >>> learner.score(graph.nodes, graph.labels) > 0.7
    True
    """

    estimator: Any
    X_training: Any
    y_training: Any
    _taught_classes: np.ndarray
    _expert_classes: Any = None

    def __init__(
        self,
        estimator: Any,
        query_strategy: Callable[..., Any] | None = None,
        X_training: Any = None,
        y_training: Any = None,
        random_state: Any = None,
    ) -> None:
        if isinstance(estimator, type) or not isinstance(estimator, NodeClassifier):
            raise ValueError(
                f"estimator must be a skgraph_al classifier in node form, got {estimator!r}."
            )
        estimator.node_index()  # refuses matrix form and a bad graph before anyone is asked
        if query_strategy is None:
            is_linear = getattr(estimator, "learns_no_as_set", False)
            query_strategy = VarianceReduction() if is_linear else IGP()
        if isinstance(query_strategy, type) or not callable(query_strategy):
            raise ValueError(
                "The strategy must be a function, or an object such as IGP(), got "
                f"{query_strategy!r}."
            )
        super().__init__(clone(estimator), query_strategy)
        if getattr(estimator, "warm_start", None) == "auto":
            self.estimator.set_params(warm_start=True)
        self.random_state = random_state
        self.unanswered: list[tuple[Any, Any]] = []
        if X_training is not None or y_training is not None:
            self.teach(X_training, y_training)

    def ask(self, X_pool: Any = None, n_instances: int = 1, classes: Any = None) -> Questions:
        """Return the questions worth asking next about the node ids in `X_pool`, or about any.

        `classes` limits them to the classes that an expert knows.
        """
        # The class must come from the same seeded strategy that chose the node.
        asker = copy.copy(self)
        asker.query_strategy = self._seeded(self.query_strategy)
        asker._expert_classes = list(classes) if isinstance(classes, Set) else classes
        belief = Belief(asker)
        n_nodes, strategy = len(belief.is_open), asker.query_strategy
        pool = np.arange(n_nodes) if X_pool is None else belief.index.positions(X_pool)
        # Choosing node and class in one step saves work, unless a subclass has its own steps.
        if type(strategy).__call__ is not Strategy.__call__ or _overrides_query(self):
            _, ids, scores = asker.query(belief.index.ids(pool), n_instances, return_metrics=True)
            return Questions(ids, propose_class(asker, ids), scores)
        nodes = pool[belief.open_rows(pool, n_instances)]
        with threads_for(n_nodes):
            rows, scores, asked = strategy.questions(belief, nodes, min(n_instances, len(nodes)))
        return Questions(belief.index.ids(nodes[rows]), belief.classes[asked], scores.astype(float))

    def tell(self, nodes: Any, classes: Any, yes: Any) -> None:
        """Learn whether each of `nodes` is of the matching one of `classes`.

        An answer of None is "don't know": nothing is learnt, and the question does not come again.
        """
        index, answers = self.estimator.node_index(), np.array(yes, dtype=object).ravel()
        nodes = index.ids(index.positions(np.atleast_1d(nodes) if np.isscalar(nodes) else nodes))
        is_unknown = pd.isna(answers)
        rows = answer_targets(self, nodes, classes, np.where(is_unknown, True, answers))
        if not is_unknown.all():
            known = getattr(self.estimator, "classes_", self.estimator.classes)
            self._learn(nodes[~is_unknown], rows[~is_unknown], known, keep=True)
        unanswered = zip(
            nodes[is_unknown].tolist(), np.ravel(classes)[is_unknown].tolist(), strict=True
        )
        self.unanswered = [*self.unanswered, *unanswered]

    def withhold_questions(self, belief: Belief) -> None:
        """Strike from `belief.is_askable` the questions that the expert cannot answer."""
        if self.unanswered:
            nodes, classes = map(list, zip(*self.unanswered, strict=True))
            columns = encode_classes(classes, belief.classes)
            belief.is_askable[belief.index.positions(nodes), columns] = False
        if self._expert_classes is not None:
            columns = encode_classes(self._expert_classes, belief.classes)
            belief.is_askable &= np.isin(np.arange(len(belief.classes)), columns)

    def query(
        self, X_pool: Any, n_instances: int = 1, *, return_metrics: bool = False, **options: Any
    ) -> tuple[Any, ...]:
        """Return the chosen rows of `X_pool`, their node ids and, on request, their scores.

        The strategy sees each unsettled node once, so modAL's own samplers repeat nothing either.
        """
        belief = Belief(self)
        pool = belief.index.positions(X_pool)
        rows = belief.open_rows(pool, n_instances)
        strategy = self._seeded(self.query_strategy)
        open_ids = belief.index.ids(pool[rows])[:, None]
        result = strategy(self, open_ids, n_instances=min(n_instances, len(rows)), **options)
        chosen, scores = result if isinstance(result, tuple) else (result, np.nan)
        chosen = rows[np.atleast_1d(chosen)]
        ids = belief.index.ids(pool[chosen]).reshape(-1, *np.shape(X_pool)[1:])
        return (chosen, ids, np.full(len(chosen), scores, float))[: 3 if return_metrics else 2]

    def teach(self, X: Any, y: Any, bootstrap: bool = False, only_new: bool = False) -> None:
        """Add hard labels, soft labels or candidate sets for the node ids in `X`, and refit.

        modAL's `bootstrap` and `only_new` are refused: they fit a model that ignores answers.
        """
        if bootstrap or only_new:
            raise ValueError(
                "GraphActiveLearner learns from every answer, so it takes neither bootstrap nor "
                "only_new. Use warm_start=True for quick refits, and QueryByCommittee for bagging."
            )
        known, is_table = self.estimator.classes, np.ndim(y) == 2 and np.shape(y)[1] > 1
        if known is None and is_table:
            known = getattr(self.estimator, "classes_", None)
        classes, rows = read_labels(y, known)
        self._learn(X, rows, classes, keep=True)

    def fit(self, X: Any, y: Any) -> Self:
        """Forget all answers and learn from these labels alone."""
        classes, rows = read_labels(y, self.estimator.classes)
        self._learn(X, rows, classes, keep=False)
        self.unanswered = []
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities of the node ids in `X`, with the answers applied."""
        check_is_fitted(self.estimator, msg="The learner has had no answer or label yet.")
        positions = self.estimator.node_index().positions(X)
        return as_probabilities(self.estimator.label_distributions_[positions])

    def predict(self, X: Any) -> np.ndarray:
        """Return the likeliest class of each node id that its answers allow."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.estimator.classes_[likeliest]

    def score(self, X: Any, y: Any) -> float:
        """Return the accuracy of `predict`."""
        return soft_accuracy(self.predict(X), y, self.estimator.classes_)

    def _learn(self, X: Any, rows: np.ndarray, classes: np.ndarray, keep: bool) -> None:
        index = self.estimator.node_index()
        positions = index.positions(X)
        if len(positions) != len(rows):
            raise ValueError(f"X has {len(positions)} rows but y has {len(rows)}.")
        table = pd.DataFrame(rows, columns=classes)
        if keep and self.X_training is not None:
            # Without classes=, a new label may bring a new column.
            earlier = pd.DataFrame(self.y_training, columns=self._taught_classes)
            table = pd.concat([earlier, table]).fillna(0.0).sort_index(axis=1)
            positions = np.concatenate([index.positions(self.X_training), positions])
        estimator = self.estimator if keep else clone(self.estimator)
        self._refit(estimator, index.ids(positions)[:, None], table)

    def _refit(self, estimator: Any, ids: np.ndarray, table: pd.DataFrame, **options: Any) -> None:
        # The ones in a table of one column would be read as hard labels.
        y = table if table.shape[1] > 1 else np.repeat(table.columns.to_numpy(), len(table))
        fitted = self._seeded(estimator).fit(ids, y, **options)
        self.estimator, self._taught_classes = fitted, fitted.classes_
        self.X_training, self.y_training = ids, table.to_numpy()

    # A modAL `Committee` teaches its members through the next three methods, not through `teach`.
    def _add_training_data(self, X: Any, y: Any) -> None:
        self.teach(X, y)

    def _fit_to_known(self, bootstrap: bool = False, **options: Any) -> Self:
        if bootstrap and self.X_training is not None:
            # Random weights vary the members as resampling does, and drop no answer.
            n_rows = len(self.X_training)
            weights = make_generator(self.random_state, n_rows).exponential(size=n_rows)
            options["sample_weight"] = weights * options.get("sample_weight", 1)
        if options:
            table = pd.DataFrame(self.y_training, columns=self._taught_classes)
            self._refit(self.estimator, self.X_training, table, **options)
        return self

    def _fit_on_new(self, X: Any, y: Any, bootstrap: bool = False, **options: Any) -> Self:
        return self._fit_to_known(bootstrap, **options)

    def _seeded(self, component: Any) -> Any:
        """Return a shallow copy of `component` with this learner's seed, if it has none."""
        if self.random_state is None or not hasattr(component, "get_params"):
            return component
        seed = int(make_generator(self.random_state).integers(2**31))
        return seed_if_unset(copy.copy(component), seed)

    @classmethod
    def _get_param_names(cls) -> list[str]:
        # The training rows are state, not settings: a clone starts without them.
        return ["estimator", "query_strategy", "random_state"]

    def __sklearn_clone__(self) -> Self:
        strategy = clone(self.query_strategy, safe=False)
        return type(self)(self.estimator, strategy, random_state=self.random_state)

    def __sklearn_is_fitted__(self) -> bool:
        return self.X_training is not None


def _overrides_query(learner: GraphActiveLearner) -> bool:
    return type(learner).query is not GraphActiveLearner.query
