import numpy as np
import pytest
from matplotlib.figure import Figure
from modAL.models import Committee
from numpy.testing import assert_array_equal

from skgraph_al import DiffusionClassifier, GraphActiveLearner
from skgraph_al.plotting import plot_label_map


@pytest.fixture
def learner(toy):
    model = DiffusionClassifier(toy.adjacency, toy.features, classes=["$\\a$", "_b", "c"])
    learner = GraphActiveLearner(model)
    learner.tell([0, 1, 2], ["c", "_b", "c"], [True, True, False])
    return learner


def test_each_kind_of_label_has_its_own_marks(learner):
    points = np.random.default_rng(0).random((120, 2))
    ax = plot_label_map(learner, points, Figure().subplots())
    for marks, nodes in zip(ax.collections, [slice(3, None), [2], [0, 1]], strict=True):
        assert_array_equal(marks.get_offsets(), points[nodes])
    assert [text.get_text() for text in ax.get_legend().get_texts()][3:] == ["$\\a$", "_b", "c"]
    ax.figure.draw_without_rendering()


def test_the_default_layout_shows_every_node(learner):
    ax = plot_label_map(learner.estimator, ax=Figure().subplots())
    assert len(np.unique(np.vstack([each.get_offsets() for each in ax.collections]), axis=0)) == 120


def test_an_embedding_of_the_wrong_shape(learner):
    with pytest.raises(ValueError, match=r"\(120, 2\)"):
        plot_label_map(learner, np.ones((5, 2)))


def test_nodes_that_all_look_alike(toy):
    model = DiffusionClassifier(toy.adjacency, np.zeros((120, 2))).fit([0, 1], [0, 1])
    ax = plot_label_map(model, ax=Figure().subplots())
    assert np.isfinite(ax.collections[0].get_offsets()).all()


def test_a_committee_has_no_single_map(learner):
    with pytest.raises(TypeError, match="committee's member"):
        plot_label_map(Committee([learner, learner]))
