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
        self._n_rollbacks = 0

    @contextmanager
    def knowledge(self, *, write: bool = False) -> Iterator[Knowledge]:
        """Open a transaction, with what the log says at its start."""
        with self.db.transaction(write=write):
            n_classes = self.db.value("SELECT count(*) FROM classes")
            # A rollback may have taken away rows that were read before it.
            if (n_classes, self.db.n_rollbacks) != (self._knowledge.n_classes, self._n_rollbacks):
                self._knowledge, self._n_rollbacks = Knowledge(n_classes), self.db.n_rollbacks
            for entry in self._entries("entry > ?", self._knowledge.last_entry):
                self._knowledge.absorb(entry)
            yield self._knowledge

    def append(
        self, node: int, code: int, kind: str, expert: str, question: str | None = None
    ) -> tuple[int, bool]:
        """Log an answer, and return its entry number and whether it is new.

        An answer that was sent before is not logged again, even if it was undone since.
        """
        row = node, code, kind, expert, question
        with self.db.transaction():
            same = "node = ? AND class = ? AND kind = ? AND expert = ? AND question IS ?"
            if earlier := self._entries(same, *row):
                return earlier[-1].entry, False
            self.release("question = ?", question)
            return self.insert(*row), True

    def insert(
        self,
        node: int,
        code: int,
        kind: str,
        expert: str,
        question: str | None = None,
        undoes: int | None = None,
    ) -> int:
        """Add a row to the log, and return its number."""
        row = node, code, kind, expert, time.time(), question, undoes
        with self.db.transaction():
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
