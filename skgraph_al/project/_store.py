"""The log of answers and the reserved questions, by node and class number."""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from skgraph_al._tables import some
from skgraph_al.project._catalog import Catalog
from skgraph_al.project._database import Database
from skgraph_al.project._knowledge import Entry, Knowledge


class Asked(NamedTuple):
    """A question as it is stored."""

    question: str
    node: int
    code: int
    expert: str
    live: bool


_ASKED = "SELECT question, node, class, expert, live FROM questions"


class Store:
    """Everything in a project but its matrices. Other processes may write at any time."""

    def __init__(self, database: Database) -> None:
        self.db = database
        self.catalog = Catalog(database)
        self._knowledge = Knowledge(0)
        self._state: tuple[int, int] | None = None

    @contextmanager
    def knowledge(self, *, write: bool = False) -> Iterator[Knowledge]:
        """Open a transaction, with what the log says at its start."""
        with self.db.transaction(write=write):
            n_classes = self.db.value("SELECT count(*) FROM classes")
            # A rollback may have taken away rows that were read before it.
            state = n_classes, self.db.n_rollbacks
            if state != self._state:
                self._knowledge = Knowledge(n_classes)
            self._state = None  # so that Ctrl-C cannot leave rows half taken in
            self._knowledge.absorb(self._entries("entry > ?", self._knowledge.last_entry))
            self._state = state
            yield self._knowledge

    def append(self, asked: Asked, code: int, kind: str, expert: str) -> int:
        """Log the answer to a question unless it stands already, and return its entry number."""
        row = asked.node, code, kind, expert, asked.question
        with self.knowledge(write=True) as knowledge:
            for each in knowledge.about(asked.node):
                if (each.node, each.code, each.kind, each.expert, each.question) == row:
                    return each.entry
            return self.insert(*row)

    def was_logged(
        self, node: int, code: int, kind: str, expert: str | None, question: str | None
    ) -> bool:
        """Whether an expert, or with None anyone, ever gave this answer. It may be undone."""
        same = "node = ? AND class = ? AND kind = ? AND expert = coalesce(?, expert)"
        return bool(self._entries(f"{same} AND question IS ?", node, code, kind, expert, question))

    def give(self, labels: Iterable[tuple[int, int]]) -> None:
        """Log the (node, class) labels of a node table, but none for a second time."""
        with self.db.transaction():
            earlier = set(self.db.run("SELECT node, class FROM answers WHERE kind = 'given'"))
            self.db.run_many(
                "INSERT INTO answers VALUES (NULL, ?, ?, 'given', 'file', ?, NULL, NULL)",
                ((*label, time.time()) for label in labels if label not in earlier),
            )

    def insert(
        self,
        node: int,
        code: int,
        kind: str,
        expert: str,
        question: str | None = None,
        undoes: int | None = None,
    ) -> int:
        """Add a row to the log, free its question, and return its number."""
        row = node, code, kind, expert, time.time(), question, undoes
        with self.db.transaction():
            self.release("question = ?", question)
            self.db.run("INSERT INTO answers VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", *row)
            return int(self.db.value("SELECT last_insert_rowid()"))

    def undo(self, number: int, expert: str) -> Entry:
        """Withdraw an answer, and return it."""
        with self.knowledge(write=True) as knowledge:
            if (entry := knowledge.entries.get(number)) is None:
                raise ValueError(f"Entry {number} is not an answer, or was undone already.")
            self.insert(entry.node, entry.code, "undo", expert, undoes=number)
        return entry

    def reserve(
        self, pairs: Iterable[tuple[int, int]], expert: str, seconds: float, *, live: bool
    ) -> list[Asked]:
        """Record questions about (node, class) pairs, and keep their nodes from other experts."""
        now = time.time()
        # Random, so that another project's sheet is refused; the letter keeps it text in Excel.
        asked = [Asked(f"q{secrets.token_hex(6)}", *pair, expert, live) for pair in pairs]
        rows = [(*each, now, now + seconds) for each in asked]
        self.db.run_many("INSERT INTO questions VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        return asked

    def release(self, condition: str, *parameters: object) -> int:
        """End the reservations that meet an SQL condition of ours, and count them."""
        with self.db.transaction():
            self.db.run(
                f"UPDATE questions SET reserved_until = 0 WHERE reserved_until > ? AND {condition}",
                time.time(),
                *parameters,
            )
            return int(self.db.value("SELECT changes()"))

    def reserved(self) -> list[Asked]:
        """Return the questions that are open and have not expired."""
        return [
            Asked(*row) for row in self.db.run(f"{_ASKED} WHERE reserved_until > ?", time.time())
        ]

    def asked(self, question: str) -> Asked:
        """Return a question of this project, open or not."""
        if not (rows := self.db.run(f"{_ASKED} WHERE question = ?", question.lower())):
            raise ValueError(f"{some([question])} is not a question of this project.")
        return Asked(*rows[0])

    def _entries(self, condition: str, *parameters: object) -> list[Entry]:
        rows = self.db.run(f"SELECT * FROM answers WHERE {condition} ORDER BY entry", *parameters)
        return list(map(Entry._make, rows))
