import csv
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skgraph_al.project._files import as_plain_text, unmarked
from skgraph_al.project._records import read_answer


def load(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.reader(file))


def save(path, rows, encoding="utf-8", separator=","):
    with path.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(rows)


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "questions.csv"


@pytest.fixture
def rows(project, sheet, truth):
    """A sheet about every node, answered truthfully but not yet saved."""
    questions = project.ask(60, "ann", sheet=sheet)
    rows = load(sheet)
    for row, question in zip(rows[1:], questions, strict=True):
        row[3] = "yes" if truth[question.id] == question.label else "no"
    return rows


def assert_truthful(project, truth):
    answers = project.answers()
    assert {each.id for each in answers} == set(truth)
    assert all((each.answer == "yes") == (truth[each.id] == each.label) for each in answers)
    assert {each.expert for each in answers} == {"ann"}


def test_a_sheet_holds_no_formula(rows):
    assert rows[0] == ["question", "id", "class", "answer", "title", "class description"]
    by_id = {row[1]: row for row in rows}
    assert by_id["007"][4] == "'=HYPERLINK(A1) wing;'=1+1"
    assert {"'=SUM(A1)", "-3", "Zoë, jr"} <= by_id.keys()


def test_loading_twice_changes_nothing(project, sheet, rows, truth):
    save(sheet, rows)
    assert project.tell(sheet) == (60, 0, 0)
    assert_truthful(project, truth)
    project.undo(1)
    before = (project.folder / "project.sqlite").read_bytes()
    assert project.tell(sheet) == (0, 60, 0)
    assert (project.folder / "project.sqlite").read_bytes() == before


def test_a_sheet_counts_once_whoever_loads_it(project, sheet, rows):
    save(sheet, rows)
    assert [project.tell(sheet, who).new for who in ("bo", None, "cy")] == [60, 0, 0]
    assert "cy" not in project.experts
    save(sheet, [["id", "class", "answer"], ["007", "bird", "yes"]])
    assert [project.tell(sheet, who).new for who in ("bo", None, "BO", "cy")] == [1, 0, 0, 1]


@pytest.mark.parametrize("node_id", ["007", "Zoë, jr", "=SUM(A1)"])
def test_another_node_s_id_typed_over_an_odd_one_is_refused(project, sheet, rows, node_id):
    row = next(row for row in rows if row[1].removeprefix("'") == node_id)
    save(sheet, [rows[0], [row[0], "n7", *row[2:]]])
    with pytest.raises(ValueError, match="not 'n7'"):
        project.tell(sheet)


def test_a_class_may_be_copied_from_a_sheet_with_its_mark(project, say):
    project.add_class("+ve")
    say("007,'+ve,yes", "7,bird,'+ve")
    assert [each.label for each in project.answers()] == ["+ve", "+ve"]


@pytest.mark.parametrize(
    ("encoding", "separator"), [("cp1252", ";"), ("utf-16", "\t"), ("utf-8-sig", ",")]
)
def test_a_sheet_as_excel_saves_it(project, sheet, rows, truth, encoding, separator):
    converted = {"007": "7", "1E5": "1.00E+05", "'=SUM(A1)": "=SUM(A1)"}
    body = [
        [q, converted.get(i, i), k.title(), a.upper()[0], *more]
        for q, i, k, a, *more in rows[:0:-1]
    ]
    save(
        sheet,
        [["Round 1"], [], [name.title() for name in rows[0]], *body, [""] * 6],
        encoding,
        separator,
    )
    project.tell(sheet)
    assert_truthful(project, truth)


def test_a_sheet_may_come_back_in_parts_and_after_a_rename(project, sheet, rows):
    save(sheet, rows[:11] + [[*row[:3], "", *row[4:]] for row in rows[11:]])
    assert (project.tell(sheet), project.status().n_reserved) == ((10, 0, 50), 50)
    project.edit_class("bird", new_name="fowl")
    save(sheet, rows)
    assert project.tell(sheet) == (50, 10, 0)


def test_a_changed_answer_becomes_a_conflict(project, sheet, rows):
    for answer in ("yes", "no"):
        save(sheet, [rows[0], [*rows[1][:3], answer]])
        project.tell(sheet)
    assert len(project.conflicts()) == 1


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        (3, "perhaps", "'perhaps' is not an answer"),
        (0, "q000000000000", "not a question of this project"),
        (1, "n7", "is about the node 'n59', not 'n7'"),
        (2, "elk", "is about the class"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(project, sheet, rows, column, cell, message):
    line = [row[1] for row in rows].index("n59")
    rows[line][column] = cell
    save(sheet, rows)
    with pytest.raises(ValueError, match=rf"questions.csv, line {line + 1}: .*{message}"):
        project.tell(sheet)
    assert project.answers() == []


def test_words_for_answers():
    def kinds(words, codes):
        return {read_answer(word, 0, codes) for word in words}

    assert kinds(["Y", "yes", "TRUE", "1", " Yes. ", True, 1], {}) == {(0, "yes")}
    assert kinds(["N", "no", "FALSE", "0", False, 0], {}) == {(0, "no")}
    assert kinds(["?", "Don't know", "skip", None], {}) == {(0, "unknown")}
    numbered = {"0": 0, "1": 1, "2": 2}
    assert kinds(["is 1"], numbered) == {(1, "exact")}
    with pytest.raises(ValueError, match='"is" and the name of a class'):
        read_answer("2", 0, numbered)


def test_no_file_with_someone_s_work_is_written_over(project, sheet, rows, tmp_path):
    save(sheet, rows)
    save(notes := tmp_path / "notes.csv", [["id", "title"], ["1", "mine"]])
    with pytest.raises(FileExistsError, match="not loaded yet"):
        project.ask(1, sheet=sheet)
    project.tell(sheet)
    for write in (lambda path: project.ask(1, sheet=path), project.export):
        with pytest.raises(FileExistsError, match="exists"):
            write(notes)
        with pytest.raises(ValueError, match="must end in"):
            write(project.folder / "project.sqlite")
    project.undo(1)
    assert len(project.ask(1, sheet=sheet)) == len(load(sheet)) - 1 == 1


def test_a_sheet_that_cannot_be_written_reserves_nothing(project, tmp_path):
    with pytest.raises(FileNotFoundError, match="does not exist"):
        project.ask(5, sheet=tmp_path / "missing" / "questions.csv")
    assert project.status().n_reserved == 0


def test_exports_keep_ids(project, say, truth, tmp_path):
    say("007,bird,yes", "'=SUM(A1),tree,yes")
    path = tmp_path / "labels.csv"
    assert project.export(path) == 1
    header, *body = load(path)
    assert header == ["id", "label", "probability", "source"]
    assert body[2] == ["'=SUM(A1)", "tree", "1.0", "confirmed"]
    assert [row[0].removeprefix("'") for row in body] == list(truth)
    assert project.export(path, verbatim=True) == 0
    assert [row[0] for row in load(path)[1:]] == list(truth)
    project.export(tmp_path / "labels.parquet")
    assert list(pd.read_parquet(tmp_path / "labels.parquet")["id"]) == list(truth)


@given(st.text("=+-@;\t\n \"'a1."))
def test_no_cell_starts_a_formula_however_it_is_split(cell):
    safe = as_plain_text(cell)
    assert safe.replace("'", "") == cell.replace("'", "")
    assert "'" in cell or unmarked(safe) == cell
    for part in re.split("[;\t\n]", safe):
        assert not part.lstrip(' "').startswith(tuple("=+-@")) or float(safe) <= 0
