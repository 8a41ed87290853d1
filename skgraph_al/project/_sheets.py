"""Question sheets: written for a spreadsheet, and read back however it saved them."""

import math
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skgraph_al._tables import Source, fold, frame_table, is_frame, some
from skgraph_al._text_file import TextFile
from skgraph_al.project._database import StorageError
from skgraph_al.project._files import as_plain_text, check_output, unmarked, write_rows
from skgraph_al.project._records import Question, read_answer
from skgraph_al.project._store import Asked, Store

_COLUMNS = ("question", "id", "class", "answer")
_ROWS_NAMED = 10
_KEPT_BY_SPREADSHEETS = re.compile(r"0|[1-9]\d{0,10}")
# What a spreadsheet may take for a number, a date or a truth value: 007, 1E5, SEPT2, true.
_CONVERTED = re.compile(
    r"[\W\d]|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\W?\d", re.I
)


class SheetResult(NamedTuple):
    """The rows of a sheet that were new, had been loaded before, or had no answer."""

    new: int
    repeated: int
    blank: int


class _Reply(NamedTuple):
    node: int
    code: int
    kind: str
    expert: str
    question: str | None


def write_sheet(store: Store, path: Path, questions: list[Question]) -> None:
    """Write one row per question, with an empty answer. If that fails, free the questions."""
    shown = list(questions[0].fields)
    header = [*_COLUMNS, *(f"node {name}" if fold(name) in _COLUMNS else name for name in shown)]
    rows = [[each.key, each.id, each.label, "", *each.fields.values()] for each in questions]
    if any(each.description for each in questions):
        header.append("class description")
        rows = [[*row, each.description] for row, each in zip(rows, questions, strict=True)]
    try:
        check_replaceable(store, path)  # someone may have saved it while the model was fitted
        write_rows(path, [header, *rows])
    except BaseException:  # Ctrl-C too
        with suppress(StorageError), store.db.transaction():
            for each in questions:
                store.release("question = ?", each.key)
        raise


def check_replaceable(store: Store, path: Path) -> None:
    """Refuse to write a sheet over any file but a sheet whose answers are all in the log."""
    check_output(path, (".csv", ".tsv"))
    if not path.exists():
        return
    try:
        replies, _ = _read_replies(store, path, None, "anyone")
    except ValueError as error:
        raise FileExistsError(
            f"{path} exists, and is not a loaded sheet of this project. Choose another name."
        ) from error
    if not all(store.was_logged(*reply[:3], None, reply.question) for reply in replies):
        raise FileExistsError(
            f"{path} holds answers that are not loaded yet. Load them with tell, or choose "
            "another name."
        )


def load_sheet(store: Store, path: Source, expert: str | None, default: str) -> SheetResult:
    """Log all the answers in a sheet, or none of them."""
    with store.db.transaction():
        replies, n_blank = _read_replies(store, path, expert, default)
        named, n_new = store.catalog.expert(expert).name if expert else None, 0
        for node, code, kind, who, question in replies:
            # Who loads a sheet must not make it new. Only a named expert's own is a second opinion.
            if not store.was_logged(node, code, kind, None if question else named, question):
                store.insert(node, code, kind, store.catalog.enrol(who).name, question)
                n_new += 1
    return SheetResult(n_new, len(replies) - n_new, n_blank)


def _read_replies(
    store: Store, path: Source, expert: str | None, default: str
) -> tuple[list[_Reply], int]:
    table = frame_table(path, "The sheet") if is_frame(path) else TextFile(path).table(_COLUMNS)
    answers = table.text("answer")
    # A question's key stands for its id and class, so a sheet needs one or the others.
    keys, ids, labels = (
        table.text(name)
        if name in table or (name != "question" and "question" not in table)
        else [""] * len(table)
        for name in _COLUMNS[:3]
    )
    codes, replies, problems = store.catalog.codes(), [], []
    for row, (key, node_id, label, answer) in enumerate(
        zip(keys, ids, labels, answers, strict=True)
    ):
        label, answer = _class_of(label, codes), _class_of(answer, codes)
        try:
            if key:
                asked = store.asked(key)
                _check_unchanged(store, asked, node_id, label)
                node, code, who, question = asked.node, asked.code, asked.expert, asked.question
            elif answer:
                node, code = _node_of(store, node_id), store.catalog.code(label)
                who, question = default, None
            if answer:
                replies.append(
                    _Reply(node, *read_answer(answer, code, codes), expert or who, question)
                )
        except ValueError as error:
            problems.append(f"{table.where(row)}: {error}")
    if problems:
        more = [f"... and {len(problems) - _ROWS_NAMED:,} more."] * (len(problems) > _ROWS_NAMED)
        raise ValueError("\n".join([*problems[:_ROWS_NAMED], *more, "Nothing was loaded."]))
    return replies, answers.count("")


def _node_of(store: Store, cell: str) -> int:
    """Find a node by its id, as it is or as an export marks it."""
    return store.catalog.node(unmarked(cell) if store.catalog.find_node(cell) is None else cell)


def _class_of(cell: str, codes: dict[str, int]) -> str:
    """Return a cell that may name a class, without the marks that we wrote it with."""
    return cell if fold(cell) in codes else unmarked(cell)


def _check_unchanged(store: Store, asked: Asked, node_id: str, label: str) -> None:
    """Catch a column that was sorted on its own, or an id or class typed over the one asked."""
    true_id = store.catalog.describe(asked.node)[0]
    is_other = store.catalog.find_node(node_id) is not None and not _reads_as(node_id, true_id)
    if is_other or (node_id and not _could_be(node_id, true_id)):
        raise ValueError(
            f"the question {asked.question} is about the node {true_id!r}, not {some([node_id])}."
        )
    names = store.catalog.names_of(asked.code)
    is_other = fold(label) in store.catalog.codes() and fold(label) not in names
    if is_other or (label and not any(_could_be(fold(label), name) for name in names)):
        raise ValueError(
            f"the question {asked.question} is about the class "
            f"{list(store.catalog.classes())[asked.code]!r}, not {some([label])}. To give another "
            "class, write its name as the answer."
        )


def _reads_as(cell: str, written: str) -> bool:
    """Whether two ids are one value to a spreadsheet, which keeps 15 digits."""
    try:
        return math.isclose(float(cell), float(written), rel_tol=1e-14) or cell == written
    except ValueError:
        return unmarked(cell).casefold() == unmarked(written).casefold()


def _could_be(cell: str, written: str) -> bool:
    """Whether a spreadsheet may have made `cell` of what we wrote."""
    if cell in (written, as_plain_text(written)):
        return True
    if _KEPT_BY_SPREADSHEETS.fullmatch(written):
        return re.sub(r"[.,]0+$|\W", "", cell) == written
    # A code page turns the letters that it lacks into question marks.
    return bool(_CONVERTED.match(written)) or not written.isascii()
