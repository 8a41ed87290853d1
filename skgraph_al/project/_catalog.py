"""The names in a project: its nodes, classes and experts."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from skgraph_al._tables import as_text, fold, some
from skgraph_al.project._database import Database

MAX_CLASSES = 1000
_LONGEST_NAME = 200


class Expert(NamedTuple):
    """A person who answers, and the numbers of the classes they know, or None for all."""

    name: str
    codes: frozenset[int] | None

    def knows(self, code: int) -> bool:
        """Whether they may be asked about this class."""
        return self.codes is None or code in self.codes


class Catalog:
    """Translates between the names that people use and the numbers in the log."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def n_nodes(self) -> int:
        """Count the nodes."""
        return int(self._db.value("SELECT max(node) + 1 FROM nodes"))

    def find_node(self, node_id: str) -> int | None:
        """Return the number of the node with exactly this id, if there is one."""
        return self._db.value("SELECT node FROM nodes WHERE id = ?", as_text(node_id))

    def node(self, node_id: str) -> int:
        """Return the number of a node that must exist."""
        if (node := self.find_node(node_id)) is None:
            raise ValueError(f"There is no node with the id {some([node_id])}.")
        return node

    def describe(self, node: int) -> tuple[str, dict[str, str]]:
        """Return a node's id and the text of its columns."""
        [(node_id, fields)] = self._db.run("SELECT id, fields FROM nodes WHERE node = ?", node)
        return node_id, json.loads(fields)

    def classes(self) -> dict[str, str]:
        """Return each class's description by name, in the order of their numbers."""
        return dict(self._db.run("SELECT name, description FROM classes ORDER BY class"))

    def codes(self) -> dict[str, int]:
        """Return each class's number by its folded name, present or former."""
        former = self._db.run("SELECT name, class FROM former_names ORDER BY rowid")
        present = self._db.run("SELECT name, class FROM classes")
        return {fold(name): code for name, code in former + present}

    def code(self, name: str) -> int:
        """Return the number of a class that must exist."""
        if (code := self.codes().get(fold(as_text(name)))) is None:
            known = some(list(self.classes()), 20)
            raise ValueError(f"There is no class {some([name])}; the classes are {known}.")
        return code

    def names_of(self, code: int) -> set[str]:
        """Return the folded names that a class has or had."""
        rows = self._db.run("SELECT name FROM former_names WHERE class = ?", code)
        return {fold(name) for (name,) in rows} | {fold(list(self.classes())[code])}

    def add_class(self, name: str, description: str = "") -> None:
        """Add a class with the next number."""
        with self._db.transaction():
            if (code := len(self.classes())) >= MAX_CLASSES:
                raise ValueError(f"A project has at most {MAX_CLASSES:,} classes.")
            row = code, self._unused(name), description.strip()
            self._db.run("INSERT INTO classes VALUES (?, ?, ?)", *row)

    def edit_class(self, name: str, new_name: str | None, description: str | None) -> None:
        """Rename or describe a class."""
        with self._db.transaction():
            code = self.code(name)
            if new_name is not None:
                new_name = self._unused(new_name, but=code)
                self._db.run(
                    "INSERT INTO former_names SELECT class, name FROM classes WHERE class = ?", code
                )
                self._db.run("UPDATE classes SET name = ? WHERE class = ?", new_name, code)
            if description is not None:
                self._db.run(
                    "UPDATE classes SET description = ? WHERE class = ?", description, code
                )

    def experts(self) -> list[Expert]:
        """Return everyone who was registered or asked."""
        return [
            Expert(name, None if codes is None else frozenset(json.loads(codes)))
            for name, codes in self._db.run("SELECT name, classes FROM experts ORDER BY rowid")
        ]

    def expert(self, name: str) -> Expert:
        """Return an expert, however the name is capitalised. A stranger knows every class."""
        name = _checked(name, "An expert")
        known = (each for each in self.experts() if fold(each.name) == fold(name))
        return next(known, Expert(name, None))

    def enrol(self, name: str) -> Expert:
        """Return an expert, and keep the spelling of a new name."""
        with self._db.transaction():
            expert = self.expert(name)
            self._db.run("INSERT OR IGNORE INTO experts VALUES (?, NULL)", expert.name)
        return expert

    def set_expert(self, name: str, classes: Iterable[str] | None) -> Expert:
        """Limit an expert to some classes, or with None to none."""
        with self._db.transaction():
            codes = None if classes is None else sorted({self.code(each) for each in classes})
            if codes == []:
                raise ValueError("An expert must know at least one class.")
            stored = None if codes is None else json.dumps(codes)
            self._db.run(
                "UPDATE experts SET classes = ? WHERE name = ?", stored, self.enrol(name)[0]
            )
            return self.expert(name)

    def _unused(self, name: str, but: int | None = None) -> str:
        name = _checked(name, "A class")
        for code, other in enumerate(self.classes()):
            if code != but and fold(other) == fold(name):
                raise ValueError(f"There is already a class {other!r}.")
        return name


def _checked(name: str, whose: str) -> str:
    name = " ".join(as_text(name).split())
    if not 0 < len(name) <= _LONGEST_NAME:
        raise ValueError(f"{whose} needs a name of 1 to {_LONGEST_NAME} characters.")
    return name
