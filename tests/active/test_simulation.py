import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import clone

from skgraph_al import ActiveLearningClassifier, GCNClassifier
from skgraph_al.active import Costs, YesNoOracle, compare_strategies, summarize_curves
from skgraph_al.datasets import load_npz, make_graph
from skgraph_al.strategies import IGP, Random


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(3, 60), st.sampled_from(["yes_no", "exact"]), st.sampled_from([None, 1, 2.5]))
def test_the_budget_is_spent_and_never_exceeded(gcn, toy, budget, oracle, exact):
    model = ActiveLearningClassifier(
        gcn.set_params(max_iter=2),
        budget=budget,
        oracle=oracle,
        costs=Costs(exact=exact),
        n_rounds=3,
    )
    last = model.fit(toy.nodes, toy.labels).learning_curve_.iloc[-1]
    price = exact or 2
    assert last["cost"] == last["n_questions"] + price * last["n_exact"]
    assert 0 <= budget - last["cost"] < (price if oracle == "exact" else 1)
    assert len(model.learner_.y_training) == last["n_questions"] + last["n_exact"]


def test_labels_that_were_not_bought_have_no_effect(gcn, toy):
    model = ActiveLearningClassifier(gcn, budget=30, n_rounds=3, random_state=0)
    expected = model.fit(toy.nodes, toy.labels).predict_proba(toy.nodes)
    bought = np.isin(np.arange(120), model.learner_.X_training)
    scrambled = np.where(bought, toy.labels, (toy.labels + 1) % 3)
    assert_array_equal(clone(model).fit(toy.nodes, scrambled).predict_proba(toy.nodes), expected)


def test_stops_when_the_pool_is_settled(gcn, toy):
    model = ActiveLearningClassifier(gcn, n_rounds=1).fit(toy.nodes[:20], toy.labels[:20])
    assert model.learning_curve_.iloc[-1][["n_settled", "accuracy"]].tolist() == [20, 1]
    assert model.score_curve(toy.nodes, toy.labels)["accuracy"].iloc[-1] == model.score(
        toy.nodes, toy.labels
    )


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": 0.5}, "too small"),
        ({"budget": 10, "n_initial": 6}, "too small"),
        ({"budget": np.inf}, "budget"),
        ({"n_initial": 121, "budget": 500}, "more than the pool"),
        ({"oracle": "psychic"}, "oracle"),
    ],
)
def test_bad_settings(gcn, toy, options, cause):
    with pytest.raises(ValueError, match=cause):
        ActiveLearningClassifier(gcn, **options).fit(toy.nodes, toy.labels)


def test_comparison_is_tidy_and_the_same_in_parallel(gcn, toy):
    arguments = gcn.set_params(max_iter=10), {"igp": IGP(), "random": Random()}, toy
    results = compare_strategies(*arguments, seeds=2, budget=24, n_rounds=2)
    assert len(results) == 2 * 2 * 3
    assert_frame_equal(
        compare_strategies(*arguments, seeds=2, budget=24, n_rounds=2, n_jobs=2), results
    )
    summary = summarize_curves(results).set_index(["strategy", "cost"])["mean"]
    assert summary["igp", 12] == summary["random", 12]
    assert (
        summary["igp", 24] == results.query("strategy == 'igp' and cost == 24")["accuracy"].mean()
    )


def test_igp_on_cora(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    results = compare_strategies(
        GCNClassifier(cora.adjacency, cora.features), {"": IGP()}, cora, seeds=1
    )
    assert results["cost"].iloc[-1] == 840
    assert results["accuracy"].iloc[-1] > 0.85


def test_a_repeated_node_counts_once(gcn, toy):
    model = ActiveLearningClassifier(gcn, budget=12, n_rounds=1, random_state=0)
    rows = np.r_[:40, :10]
    once = clone(model).fit(toy.nodes[:40], toy.labels[:40])
    assert_frame_equal(model.fit(rows, toy.labels[rows]).learning_curve_, once.learning_curve_)
    with pytest.raises(ValueError, match=r"\[0\] more than one class"):
        model.fit([0, 1, 0], [0, 1, 2])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategies": [Random()]}, "must be a dict"),
        ({"seeds": [0, 0]}, "distinct"),
        ({"dataset": make_graph(60, 3, random_state=0)}, "120 nodes, but the data set has 60"),
        ({"costs": 1}, "must be a Costs"),
        ({"oracle_error_rate": 2}, "oracle_error_rate"),
    ],
)
def test_a_comparison_names_what_is_wrong(gcn, toy, change, message):
    with pytest.raises(ValueError, match=message):
        compare_strategies(gcn, **{"strategies": {"random": Random()}, "dataset": toy, **change})


def test_an_oracle_refuses_classes_of_another_type():
    oracle = YesNoOracle([0, 1], [0, 1])
    with pytest.raises(ValueError, match="every answer would be no"):
        oracle.answer([0], ["a"])
    assert oracle.spent == 0
