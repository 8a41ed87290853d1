import numpy as np
import pytest
from scipy.stats import binom, binomtest

from skgraph_al.project import Audit


def test_the_interval_is_clopper_pearson():
    for right in (0, 1, 37, 50):
        expected = binomtest(right, 50).proportion_ci()
        assert Audit(0, 999, right, 50 - right, 0, 0).interval == pytest.approx(expected)


@pytest.mark.parametrize("accuracy", [0.3, 0.7, 0.89, 0.99])
@pytest.mark.parametrize("skipped", [0, 0.5])
def test_coverage_holds_even_if_experts_skip_only_wrong_labels(accuracy, skipped):
    covers = []
    for right in range(101):
        unknown = round(skipped * (100 - right))
        low, high = Audit(0, 9999, right, 100 - right - unknown, unknown, 0).interval
        covers.append(low <= accuracy <= high)
    assert binom.pmf(np.arange(101), 100, accuracy) @ covers >= 0.95


def test_an_audit_judges_the_frozen_model(project, say, play, truth):
    say("007,bird,yes", "n8,fish,yes")  # a mistake: n8 is a tree
    frozen = project.labels().query("source == 'predicted'").set_index("id")["label"]
    assert project.start_audit(1000).size == 58
    asked = play(20)
    assert project.status().audit.accuracy is None
    project.labels()  # the live model moves on
    asked += play(38, "bo")
    assert {each.id: each.label for each in asked} == frozen.to_dict()
    accuracy = np.mean([truth[node] == label for node, label in frozen.items()])
    assert 0 < accuracy < 1
    assert project.status().audit.accuracy == pytest.approx(accuracy)


def test_audited_nodes_wait_for_an_expert_who_knows_their_class(project, say):
    say("007,bird,yes", "7,fish,yes")
    predicted = project.labels().set_index("id")["label"]
    project.start_audit(58)
    project.set_expert("ann", ["fish"])
    questions = project.ask(60, "ann")
    assert questions
    assert {predicted[each.id] for each in questions} == {"fish"}


def test_skipped_and_undone_answers(project, say):
    say("007,bird,yes", "7,fish,yes")
    project.start_audit(3, random_state=0)
    entries = [
        project.answer(q.key, a) for q, a in zip(project.ask(3), [True, False, None], strict=True)
    ]
    assert project.audits()[0][2:] == (1, 1, 1, 0)
    project.undo(entries[0])
    assert project.audits()[0][2:] == (0, 1, 1, 1)
