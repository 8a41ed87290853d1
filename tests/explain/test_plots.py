import numpy as np
import pytest

from skgraph_al import DiffusionClassifier, GCNClassifier
from skgraph_al.explain import contributions, erasure_search

Figure = pytest.importorskip("matplotlib.figure").Figure
plotting = pytest.importorskip("skgraph_al.plotting")

# Not valid as mathematics, so drawing fails unless it is shown as it is.
TEXT = r"$\nope{}$"


@pytest.fixture
def ax():
    return Figure().subplots()


def lines(ax, width):
    return [
        s for each in ax.collections if each.get_linewidth() == width for s in each.get_segments()
    ]


def test_every_message_gets_a_line(explainer, ax):
    explanation = explainer.explain("p7")
    plotting.plot_explanation(explanation, ax, max_nodes=200)
    assert len(lines(ax, 1.3)) == len(explanation.edges) > 0
    assert len(lines(ax, 0.8)) == len(explanation.dropped) > 0
    assert {text.get_text() for text in ax.texts} == set(explanation.predictions.index)


def test_a_large_field_is_cut_and_says_so(explainer, ax):
    explanation = explainer.explain("p7")
    plotting.plot_explanation(explanation, ax, max_nodes=3, show_dropped=False)
    first_column = [text.get_text() for text in ax.texts if text.xy[0] == 0]
    assert first_column[3:] == [f"and {len({'p7', *explanation.edges['source']}) - 3} more"]
    assert lines(ax, 0.8) == []


def test_edge_types_are_written(tally, stars, ax):
    plotting.plot_explanation(erasure_search(tally, 0, inputs=stars([["up", "noise"]])), ax)
    assert {"up", "noise"} < {text.get_text() for text in ax.texts}


@pytest.mark.parametrize("by", ["node", "answer"])
def test_the_bars_sum_to_the_log_odds(fit, ax, by):
    model = fit(DiffusionClassifier)
    plotting.plot_contributions(contributions(model, "p77"), ax, by=by, max_nodes=4)
    log_odds = np.diff(np.log(np.sort(model.predict_proba(["p77"])[0])))[-1]
    assert sum(bar.get_width() for bar in ax.patches) == pytest.approx(log_odds, abs=1e-3)


def test_users_text_stays_text():
    ids, classes = [TEXT + str(k) for k in range(3)], [TEXT + "a", TEXT + "b"]
    data = {"adjacency": np.eye(3, k=1), "features": np.eye(3), "node_ids": ids}
    gcn, linear = (
        make(**data).fit(ids[::2], classes) for make in (GCNClassifier, DiffusionClassifier)
    )
    left, right = Figure().subplots(1, 2)
    plotting.plot_explanation(erasure_search(gcn, ids[0]), left)
    plotting.plot_contributions(contributions(linear, ids[0]), right)
    left.figure.draw_without_rendering()
    assert ids[0] in left.get_title()
    assert ids[0] in right.get_title()
