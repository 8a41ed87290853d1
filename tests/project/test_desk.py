import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from skgraph_al.project import Desk


@pytest.fixture
def desk(project):
    with Desk(project) as desk:
        yield desk


def test_four_experts_label_everything_with_no_question_twice(desk, project, truth):
    project.set_expert("d", ["fish"])

    def work(expert):
        asked = []
        while question := desk.question(expert):
            desk.answer(question.key, truth[question.id] == question.label, expert)
            asked.append(question[1:3])
        return asked

    with ThreadPoolExecutor(4) as pool:
        asked = list(pool.map(work, "abcd"))
    everything = [pair for each in (*asked, work("a")) for pair in each]
    assert len(everything) == len(set(everything)) == project.status().n_answers
    assert {label for _, label in asked[3]} <= {"fish"}
    assert list(project.labels()["label"]) == list(truth.values())


def test_questions_keep_coming_while_a_refit_hangs(desk, project, monkeypatch):
    question, gate = desk.question("ann"), threading.Event()
    current = project.model.current
    monkeypatch.setattr(project.model, "current", lambda: gate.wait() and current())
    try:
        for _ in range(10):
            project.answer(question.key, False)
            question = desk.question("ann")
    finally:
        gate.set()
    assert len({each.id for each in project.answers()}) == 10


def test_an_open_question_stays_until_it_is_answered_or_moot(desk, project):
    question = desk.question("ann")
    assert desk.question("Ann") == question
    assert desk.question("bo").id != question.id
    project.resolve(question.id, "tree")
    assert desk.question("ann").id != question.id


def test_undo_brings_the_question_back(desk, project):
    first = desk.question("ann")
    project.answer(first.key, True)
    desk.question("ann")
    desk.undo(desk.last_answer("ann").entry, "ann")
    again = desk.question("ann")
    assert (again[1:], desk.last_answer("ann"), project.status().n_reserved) == (first[1:], None, 1)
    project.answer(again.key, True)
    assert len(project.answers()) == 1


def test_neighbours_show_answers_and_no_predictions(desk, say):
    say("n9,bird,yes", "n15,fish,no")
    closest, counts, degree = desk.neighbours("n12")
    assert ([each[:2] for each in closest], counts, degree) == ([("n9", "bird")], {"bird": 1}, 2)


def test_a_failed_refit_is_raised_and_then_retried(desk, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(project.model, "current", lambda: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            desk.question("ann")
    assert desk.question("ann") is not None
