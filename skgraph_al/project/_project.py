"""A labelling project: a folder with one SQLite file."""

import getpass
import json
import random
import sqlite3
import time
from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from skgraph_al._display import NotebookText
from skgraph_al._tables import FilePath, Source
from skgraph_al.project import _sheets
from skgraph_al.project._audit import Audit, audits
from skgraph_al.project._database import FILE_NAME, Database
from skgraph_al.project._dispatch import N_ATTEMPTS, Pair, choose, taken_nodes
from skgraph_al.project._files import check_output
from skgraph_al.project._knowledge import POSITIVE
from skgraph_al.project._records import Answer, Question, as_answers, as_questions, read_answer
from skgraph_al.project._status import Status, read_status
from skgraph_al.project._store import Store

if TYPE_CHECKING:
    import pandas as pd

    from skgraph_al.datasets import UserGraph
    from skgraph_al.project._model import Model


class Project(NotebookText):
    """A graph, its classes and every answer about it. Any number of processes may share it.

    When a method returns, what it did is on disk. When it raises, no answer was changed. Where
    `expert` is optional, it defaults to the login name.

    Parameters
    ----------
    folder : path
        Made by `Project.create` or `skgraph-al init`.
    strategy : callable, optional
        A query strategy for this object to use. By default the best one for the model.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skgraph_al.datasets import read_tables
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     nodes = pathlib.Path(folder, "nodes.csv")
    ...     _ = nodes.write_text("id,title\\n1,red fox\\n2,grey fox\\n3,black kite\\n4,brown kite")
    ...     graph = read_tables(nodes, text="title")
    ...     with Project.create(folder, graph, ["fox", "kite"]) as project:
    ...         for question in project.ask(4):
    ...             _ = project.answer(question.key, question.label in question.fields["title"])
    ...         list(project.labels()["label"])
    ['fox', 'fox', 'kite', 'kite']
    """

    def __init__(self, folder: FilePath, *, strategy: Any = None) -> None:
        folder = Path(folder).expanduser()
        self.folder = folder.parent if folder.name == FILE_NAME else folder
        if not (self.folder / FILE_NAME).is_file():
            raise FileNotFoundError(f"{folder} is not a project: it has no {FILE_NAME}.")
        self.store = Store(Database(self.folder / FILE_NAME))
        self._place, self._strategy = self.folder.absolute(), strategy

    @classmethod
    def create(
        cls, folder: FilePath, graph: "UserGraph", classes: Iterable[str] | None = None
    ) -> Self:
        """Make a project. `classes` are names, or descriptions by name; by default the labels."""
        from skgraph_al.project._graph_store import create_store

        create_store(Path(folder).expanduser(), graph, classes)
        return cls(folder)

    def __repr__(self) -> str:
        return f"Project({str(self.folder)!r})"

    def _notebook_text(self) -> str:
        try:
            return f"{self!r}\n\n{self.status()}"
        except sqlite3.ProgrammingError:
            return f"{self!r}, closed"

    def __reduce__(self) -> tuple[Any, ...]:
        # All of a project is in its file, so a copy opens the same one.
        return partial(type(self), strategy=self._strategy), (self._place,)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file."""
        self.store.db.close()

    @cached_property
    def model(self) -> "Model":
        """The learner's keeper. It loads the numerical libraries, which most methods do without."""
        from skgraph_al.project._model import Model

        return Model(self.store, self._strategy)

    def ask(
        self,
        n: int = 1,
        expert: str | None = None,
        *,
        sheet: FilePath | None = None,
        days: float = 7,
    ) -> list[Question]:
        """Reserve the `n` best questions for `days`, and write them to `sheet` if one is named.

        Fewer come back if fewer are left. An audit's questions come first.
        """
        if n < 1 or not days > 0:
            raise ValueError(f"n and days must be positive, got {n} and {days}.")
        path = None if sheet is None else Path(sheet).expanduser()
        if path is not None:
            _sheets.check_replaceable(self.store, path)
        questions = self._reserve(n, expert or login_name(), 86_400 * days)
        # Only now: a sheet must never hold questions that the project did not keep.
        if path is not None and questions:
            _sheets.write_sheet(self.store, path, questions)
        return questions

    def _reserve(self, n: int, expert: str, seconds: float) -> list[Question]:
        store, attempt = self.store, 0
        planned: list[Pair] = []
        while True:
            with store.db.transaction():
                who = store.catalog.enrol(expert)
                pairs = choose(store, who, planned, n)
                if len(pairs) == n or (attempt and len(planned) < n) or attempt == N_ATTEMPTS:
                    asked = store.reserve(pairs, who.name, seconds, live=False)
                    return as_questions(store.catalog, asked)
            fit = self.model.current()
            self.model.record_drift(fit)
            planned, attempt = fit.plan(who, n, taken_nodes(store)), attempt + 1

    def answer(self, key: str, answer: bool | str | None, expert: str | None = None) -> int:
        """Log True, False, None for "don't know", or the right class, and return the entry number.

        `expert` defaults to the one who was asked. An answer that stands is not logged twice.
        """
        with self.store.db.transaction():
            asked = self.store.asked(key)
            code, kind = read_answer(answer, asked.code, self.store.catalog.codes())
            name = self.store.catalog.enrol(expert or asked.expert).name
            return self.store.append(asked, code, kind, name)

    def tell(self, sheet: Source, expert: str | None = None) -> _sheets.SheetResult:
        """Log all the answers in a sheet, which may be a DataFrame, or, if any row is bad, none."""
        return _sheets.load_sheet(self.store, sheet, expert, login_name())

    def undo(self, entry: int, expert: str | None = None) -> Answer:
        """Withdraw any answer by its entry number, and return it. The log keeps both."""
        with self.store.db.transaction():
            undone = self.store.undo(entry, self.store.catalog.enrol(expert or login_name()).name)
            return as_answers(self.store.catalog, [undone])[0]

    def resolve(self, id: str, label: str, expert: str | None = None) -> list[Answer]:
        """Give a node its exact class, and withdraw and return the answers that contradict it."""
        store = self.store
        with store.knowledge(write=True) as knowledge:
            node, code = store.catalog.node(id), store.catalog.code(label)
            name = store.catalog.enrol(expert or login_name()).name
            wrong = [
                each
                for each in knowledge.about(node)
                if (each.kind in POSITIVE if each.code != code else each.kind == "no")
            ]
            if knowledge.verdict(node) != ("confirmed", {code}):
                store.insert(node, code, "exact", name)
            return [self.undo(each.entry, name) for each in wrong]

    def release(self, expert: str | None = None) -> int:
        """Free one expert's open questions, or with None everyone's, and count them."""
        name = None if expert is None else self.store.catalog.expert(expert).name
        return self.store.release("expert = coalesce(?, expert)", name)

    def answers(self, id: str | None = None, *, last: int | None = None) -> list[Answer]:
        """Return the answers that stand, about one node or all, in order; or the `last` few."""
        with self.store.knowledge() as knowledge:
            catalog = self.store.catalog
            every = knowledge.entries.values() if id is None else knowledge.about(catalog.node(id))
            start = 0 if last is None else max(len(every) - last, 0)
            return as_answers(catalog, list(every)[start:])

    def conflicts(self) -> dict[str, list[Answer]]:
        """Return, by node id, the answers that leave that node no class."""
        with self.store.knowledge() as knowledge:
            nodes = [node for node, each in knowledge.verdicts.items() if each.state == "conflict"]
            groups = [as_answers(self.store.catalog, knowledge.about(node)) for node in nodes]
        return {answers[0].id: answers for answers in groups}

    @property
    def classes(self) -> dict[str, str]:
        """The description of each class, by name."""
        return self.store.catalog.classes()

    def add_class(self, name: str, description: str = "") -> None:
        """Add a class. Labels that were reached by elimination become open again."""
        self.store.catalog.add_class(name, description)

    def edit_class(
        self, name: str, *, new_name: str | None = None, description: str | None = None
    ) -> None:
        """Rename or describe a class. Its answers, and sheets with its old name, stay valid."""
        self.store.catalog.edit_class(name, new_name, description)

    @property
    def experts(self) -> dict[str, list[str] | None]:
        """The classes that each expert knows, or None for all."""
        experts, names = self.store.catalog.experts(), list(self.classes)
        return {
            who: None if codes is None else [names[k] for k in sorted(codes)]
            for who, codes in experts
        }

    def set_expert(self, name: str, classes: Iterable[str] | None = None) -> None:
        """Ask an expert only about these classes, or with None about all."""
        self.store.catalog.set_expert(name, [classes] if isinstance(classes, str) else classes)

    def add(self, nodes: Source = None, edges: Source = None, **more: Any) -> "UserGraph":
        """Add nodes and edges from files, as `datasets.extend_graph` reads them."""
        from skgraph_al.project._graph_store import extend_store

        return extend_store(self.store, nodes, edges, **more)

    def status(self, *, refit: bool = False) -> Status:
        """Return progress and cost. `refit` first measures how much predictions still change."""
        if refit:
            self.model.record_drift(self.model.current(), every=0)
        return read_status(self.store)

    def start_audit(self, n: int = 100, *, random_state: int | None = None) -> Audit:
        """Freeze the predictions, and make `n` random ones the next questions for everyone."""
        if n < 1:
            raise ValueError(f"An audit needs at least one question, got {n}.")
        fit = self.model.current()
        predicted, nodes = fit.probabilities().argmax(axis=1), fit.open_nodes().tolist()
        if not nodes:
            raise ValueError("No label is predicted, so there is nothing to audit.")
        drawn = random.Random(random_state).sample(nodes, min(n, len(nodes)))
        sample = json.dumps([[node, int(predicted[node])] for node in drawn])
        row = time.time(), len(fit.answers), len(nodes), sample
        with self.store.db.transaction():
            self.store.db.run("INSERT INTO audits VALUES (NULL, ?, ?, ?, ?)", *row)
            return self.audits()[-1]

    def audits(self) -> list[Audit]:
        """Return every audit's result so far, the oldest first."""
        return audits(self.store)

    def labels(self) -> "pd.DataFrame":
        """Return id, label, probability and source (confirmed, eliminated, predicted) per node."""
        from skgraph_al.project._labels import label_table

        return label_table(self.model.current(), list(self.classes))

    def export(self, path: FilePath, *, overwrite: bool = False, verbatim: bool = False) -> int:
        """Write `labels` as CSV, TSV or Parquet, and return how many cells were marked as text.

        An earlier export is replaced, and any other file only with `overwrite`. `verbatim` leaves
        cells that look like formulas as they are, for programs other than spreadsheets.
        """
        from skgraph_al._extras import require_extra
        from skgraph_al.project._labels import is_export, write_labels

        path = Path(path).expanduser()
        check_output(path, (".csv", ".tsv", ".parquet"))
        if path.suffix.lower() == ".parquet":
            require_extra("parquet", "Writing Parquet", "pyarrow")
        if path.exists() and not (overwrite or is_export(path)):
            raise FileExistsError(
                f"{path} exists and is not an earlier export. Choose another name, or overwrite."
            )
        return write_labels(path, self.labels(), escape=not verbatim)


def login_name() -> str:
    """Return the name that answers are logged under when none is given."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "expert"
