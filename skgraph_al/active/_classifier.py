"""A whole simulated labelling run as one scikit-learn estimator."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils.validation import check_is_fitted

from skgraph_al._display import ShortRepr
from skgraph_al._parameters import check_choice, check_count, check_number, make_generator
from skgraph_al._progress import progress
from skgraph_al.active._learner import GraphActiveLearner
from skgraph_al.active._oracles import Costs, ExactOracle, YesNoOracle, full_budget
from skgraph_al.labels import read_labels, soft_accuracy
from skgraph_al.strategies import ExhaustedPoolError


class ActiveLearningClassifier(ShortRepr, MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Play the active-learning loop with `y` as the expert, so that strategies can be searched.

    The model sees only the answers that the budget pays for.

    Parameters
    ----------
    estimator : graph classifier in node form
    strategy : callable, optional
        Any modAL query strategy. By default the best one for the estimator.
    budget : float, optional
        The most to spend, initial labels included. By default `full_budget`.
    oracle : {"yes_no", "exact"}, default="yes_no"
        The kind of answer bought after the initial labels.
    oracle_error_rate : float, default=0
        The share of wrong answers, initial labels included. The estimator's own `error_rate`
        says how many it expects.
    costs : Costs, optional
    n_initial : int, optional
        Random nodes that start with an exact label. By default 2 × n_classes, or as many as half
        the budget buys.
    n_rounds : int, default=18
        The batches that the rest is spent in, each followed by a refit.
    random_state : int, optional
        Draws the initial nodes, and seeds an estimator or strategy that has no seed.
    verbose : bool, optional
        Show a progress bar. By default a person sees one once a run has lasted two seconds.

    Attributes
    ----------
    learner_ : GraphActiveLearner
    classes_ : ndarray of shape (n_classes,)
    budget_ : float
    learning_curve_ : DataFrame
        `score_curve` on the nodes given to `fit`, answered ones included.

    Examples
    --------
    >>> from skgraph_al import GCNClassifier
    >>> from skgraph_al.datasets import make_graph
    >>> graph = make_graph(200, 3, random_state=0)
    >>> gcn = GCNClassifier(graph.adjacency, graph.features)
    >>> model = ActiveLearningClassifier(gcn, budget=32, n_rounds=2, random_state=0)
    >>> model.fit(graph.nodes, graph.labels).learning_curve_["cost"].tolist()
    [12, 22, 32]
    """

    def __init__(
        self,
        estimator: Any,
        strategy: Callable[..., Any] | None = None,
        budget: float | None = None,
        *,
        oracle: str = "yes_no",
        oracle_error_rate: float = 0.0,
        costs: Costs | None = None,
        n_initial: int | None = None,
        n_rounds: int = 18,
        random_state: Any = None,
        verbose: bool | None = None,
    ) -> None:
        self.estimator = estimator
        self.strategy = strategy
        self.budget = budget
        self.oracle = oracle
        self.oracle_error_rate = oracle_error_rate
        self.costs = costs
        self.n_initial = n_initial
        self.n_rounds = n_rounds
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Spend the budget on the node ids in `X`, whose true classes are `y`."""
        check_choice("oracle", self.oracle, ("yes_no", "exact"))
        check_count("n_rounds", self.n_rounds)
        check_number("oracle_error_rate", self.oracle_error_rate, below=1)
        if not isinstance(self.costs, Costs | None):
            raise ValueError(f"costs must be a Costs, such as Costs(exact=1), got {self.costs!r}.")
        strategy = clone(self.strategy, safe=False)
        learner = GraphActiveLearner(self.estimator, strategy, random_state=self.random_state)
        distinct, codes = _factorize(y)
        classes, rows = read_labels(distinct, learner.estimator.classes, allow_unlabelled=True)
        if len(missing := np.flatnonzero(rows.sum(axis=1)[codes] == 0)):
            raise ValueError(
                f"y plays the expert, but is unlabelled in rows {missing[:5].tolist()}. Pass the "
                "labelled nodes only. If -1 is a class, list it in the estimator's classes=."
            )
        if len(classes) < 2 or ((rows > 0).sum(axis=1) != 1).any():
            raise ValueError("y plays the expert, so it needs hard labels of two classes or more.")
        learner.estimator.set_params(classes=classes)
        index = learner.estimator.node_index()
        pool, truth = index.ids(index.positions(X)), classes[rows.argmax(axis=1)[codes]]
        if len(pool) != len(truth):
            raise ValueError(f"X has {len(pool)} rows but y has {len(truth)}.")
        # A bootstrap sample repeats nodes.
        is_first = ~pd.DataFrame({"node": pool, "class": truth}).duplicated().to_numpy()
        pool, truth = pool[is_first], truth[is_first]
        if len(clashes := pool[pd.Index(pool).duplicated()]):
            raise ValueError(f"y gives the nodes {clashes[:5].tolist()} more than one class.")

        steps, stages = [], []
        budget = full_budget(len(classes), self.costs) if self.budget is None else self.budget
        check_number("budget", budget, positive=True)
        rounds = self._play(learner, pool, truth, budget)
        for step in progress(rounds, verbose=self.verbose, total=self.n_rounds + 1, unit="round"):
            steps.append({**step, "n_settled": int(learner.estimator.targets_.is_hard.sum())})
            likeliest = learner.estimator.label_distributions_.argmax(axis=1)
            stages.append(likeliest.astype(np.min_scalar_type(len(classes))))
        self.learner_, self.classes_, self.budget_ = learner, classes, budget
        self._steps, self._stages = pd.DataFrame(steps), stages
        self.learning_curve_ = self.score_curve(pool, truth)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each node id. It never contradicts an answer that was bought."""
        check_is_fitted(self)
        return self.learner_.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return the class probabilities of each node id, with the answers applied."""
        check_is_fitted(self)
        return self.learner_.predict_proba(X)

    def score_curve(self, X: Any, y: Any) -> pd.DataFrame:
        """Return a row per refit: cost, n_exact, n_questions, n_settled, and accuracy on `X`."""
        check_is_fitted(self)
        positions = self.learner_.estimator.node_index().positions(X)
        distinct, codes = _factorize(y)
        if len(positions) != len(codes):
            raise ValueError(f"X has {len(positions)} rows but y has {len(codes)}.")

        def accuracy(stage: np.ndarray) -> float:
            # Each pair of a label and a prediction is scored once, weighted by its count.
            pairs, counts = np.unique(codes * n_classes + stage[positions], return_counts=True)
            labels, predicted = np.divmod(pairs, n_classes)
            given = distinct.iloc[labels] if hasattr(distinct, "iloc") else distinct[labels]
            return soft_accuracy(self.classes_[predicted], given, self.classes_, counts)

        n_classes = len(self.classes_)
        return self._steps.assign(accuracy=list(map(accuracy, self._stages)))

    def _play(
        self, learner: GraphActiveLearner, pool: np.ndarray, truth: np.ndarray, budget: float
    ) -> Iterator[dict[str, float]]:
        """Teach `learner` round by round, and yield what has been spent after each."""
        costs, n_classes = self.costs or Costs(), len(learner.estimator.classes)
        errors: dict[str, Any] = {
            "error_rate": self.oracle_error_rate,
            "random_state": make_generator(self.random_state, 1),
        }
        exact = ExactOracle(pool, truth, costs.exact_price(n_classes), **errors)
        yes_no = YesNoOracle(pool, truth, costs.question, **errors)
        price = exact.price if self.oracle == "exact" else yes_no.price

        n_initial = self.n_initial
        if n_initial is None:
            n_initial = min(2 * n_classes, _affordable(budget / 2, exact.price), len(pool))
        check_count("n_initial", n_initial, minimum=0)
        n_later = _affordable(budget - n_initial * exact.price, price)
        if n_initial > len(pool):
            raise ValueError(f"n_initial={n_initial} is more than the pool's {len(pool)} nodes.")
        if n_later < 0 or n_initial + n_later == 0:
            raise ValueError(
                f"budget={budget} is too small: the {n_initial} initial labels cost {exact.price} "
                f"each, and each later answer {price}."
            )

        def spending() -> dict[str, float]:
            cost = exact.spent + yes_no.spent
            return {"cost": cost, "n_exact": exact.n_answers, "n_questions": yes_no.n_answers}

        if n_initial:
            nodes = make_generator(self.random_state).choice(pool, n_initial, replace=False)
            learner.teach(nodes, exact.label(nodes))
            yield spending()
        rounds_left = self.n_rounds
        while n_later:
            try:
                # A small pool can fall short of a batch; what is left over makes further rounds.
                nodes, asked, _ = learner.ask(pool, -(-n_later // max(rounds_left, 1)))
            except ExhaustedPoolError:
                return
            if self.oracle == "exact":
                learner.teach(nodes, exact.label(nodes))
            else:
                learner.tell(nodes, asked, yes_no.answer(nodes, asked))
            n_later, rounds_left = n_later - len(nodes), rounds_left - 1
            yield spending()


def _factorize(y: Any) -> tuple[Any, np.ndarray]:
    """Return the distinct hard labels, or else all rows, and each sample's place among them.

    A row of classes for every node of a large pool would take gigabytes.
    """
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    labels = y.toarray() if sp.issparse(y) else y if isinstance(y, pd.DataFrame) else np.asarray(y)
    if labels.ndim != 1:
        return labels, np.arange(len(labels))
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    return distinct, codes


def _affordable(budget: float, price: float) -> int:
    return int(np.floor(budget / price + 1e-9))  # 0.3 / 0.1 is just under 3
