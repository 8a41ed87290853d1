import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al.labels import Targets, answer_rows, read_labels, restrict, soft_accuracy

ROWS = [[1, 0, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1], [0, 0.7, 0.3], [0.2, 0.3, 0.5], [0.5, 0.5, 0]]
label_lists = st.lists(st.tuples(st.integers(0, 3), st.sampled_from(ROWS)), min_size=1, max_size=9)


def combine(labels):
    nodes, rows = zip(*labels, strict=True)
    return Targets.from_rows(np.array(nodes), np.array(rows, dtype=float))


@pytest.mark.parametrize(
    "y",
    [
        [5, -1, 2],
        [5.0, np.nan, 2.0],
        [5, None, 2],
        ["b", None, "a"],
        ["b", np.nan, "a"],
        np.array(["b", -1, "a"]),
        np.array(["b", -1, "a"], dtype=object),
        pd.Series(["b", None, "a"], dtype="category"),
        pd.Series([5, None, 2], dtype="Int64"),
        [[0, 1], [0, 0], [1, 0]],
    ],
)
def test_ways_to_leave_a_node_unlabelled(y):
    assert_array_equal(read_labels(y, allow_unlabelled=True).rows, [[0, 1], [0, 0], [1, 0]])
    with pytest.raises(ValueError, match=r"unlabelled .* rows \[1\]"):
        read_labels(y)


def test_minus_one_can_be_a_class():
    assert_array_equal(read_labels([-1, 3], classes=[-1, 3]).rows, np.eye(2))
    assert_array_equal(read_labels([-1, 1], allow_signs=True).classes, [-1, 1])


@pytest.mark.parametrize(
    ("y", "classes", "cause"),
    [
        ([[0.5, 0.2, 0]], None, "Row 0"),
        ([[1, 0], [1.5, -0.5]], None, "Row 1"),
        ([[2, 0]], None, "Row 0"),
        ([[np.nan, 1]], None, "NaN"),
        ([[1, 0]], [0, 1, 2], "2 columns but there are 3 classes"),
        ([0, [0.5, 0.5]], None, "mixes rows"),
        ([0.3, 0.7], None, "continuous"),
        (np.array(["a", 1], dtype=object), None, "all numbers or all text"),
        (["c"], ["a", "b"], "unknown class 'c'"),
        (["a"], ["b", "a"], "sorted"),
        ([0], [0, 0, 1], "distinct"),
    ],
)
def test_bad_labels_are_named(y, classes, cause):
    with pytest.raises(ValueError, match=cause):
        read_labels(y, classes)


def test_named_columns_are_matched_to_classes():
    table = pd.DataFrame({"b": [0.5], "c": [0.2], "a": [0.3]})
    assert_allclose(read_labels(table, ["a", "b", "c"]).rows, [[0.3, 0.5, 0.2]])


@given(label_lists, st.randoms())
def test_the_order_of_rows_does_not_matter(labels, random):
    first, second = combine(labels), combine(random.sample(labels, len(labels)))
    for name, value in vars(first).items():
        assert_allclose(getattr(second, name), value)


@given(label_lists)
def test_a_zero_rules_a_class_out_unless_nothing_is_left(labels):
    targets = combine(labels)
    assert_allclose(targets.distributions.sum(axis=1), 1)
    assert_array_equal(targets.distributions > 0, targets.candidates)
    for at, node in enumerate(targets.nodes):
        left = np.all([row for other, row in labels if other == node], axis=0)
        assert targets.is_conflicted[at] == (not left.any())
        assert targets.is_conflicted[at] or (targets.candidates[at] == left).all()


def test_conflicts_are_votes():
    targets = combine([(0, [1, 0, 0]), (0, [1, 0, 0]), (0, [0, 1, 1])])
    assert_allclose(targets.apply(np.array([[0.0, 0.0, 1.0]])), [[2 / 3, 1 / 6, 1 / 6]])


def test_a_sure_model_cannot_rule_out_what_no_answer_did():
    sure, anything = np.array([[1.0, 0, 0, 0]] * 2), np.ones((2, 4), dtype=bool)
    rows = answer_rows(sure, anything, np.array([0, 1]), np.array([False, False]))
    assert_array_equal(rows.astype(np.float32) > 0, [[0, 1, 1, 1], [1, 0, 1, 1]])
    assert_allclose(restrict(sure[:1], np.array([[False, True, True, False]])), [[0, 0.5, 0.5, 0]])


def test_accuracy_counts_an_unseen_class_as_a_miss():
    assert soft_accuracy(np.array([0, 1]), [0, 7], np.arange(2)) == 0.5
    with pytest.raises(ValueError, match="the classes are"):
        soft_accuracy(np.array([0, 1]), ["0", "1"], np.arange(2))


def test_evenly_spaced_column_names_are_names():
    table = pd.DataFrame([[0, 0.25, 0.75]], columns=range(3, 0, -1))
    classes, rows = read_labels(table)
    assert (classes.tolist(), rows.tolist()) == ([1, 2, 3], [[0.75, 0.25, 0]])


def test_numbered_classes_are_explained():
    with pytest.raises(ValueError, match="leave classes= unset"):
        read_labels([0, 1], ["a", "b"])


@pytest.mark.parametrize(("n_classes", "odds"), [(7, 1 / 9), (41, 1 / 40)])
def test_a_label_is_never_likelier_wrong_than_right(n_classes, odds):
    yes = np.eye(n_classes)[0]
    targets = Targets.from_rows(np.arange(2), np.array([yes, 1 - yes]), error_rate=0.1)
    assert_allclose(targets.likelihoods[:, :2], [[1, odds], [1 / 9, 1]])
