"""The SQLite file: opening it, its transactions, and its errors in plain words."""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

FILE_NAME = "project.sqlite"
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"sgal")
_PATIENCE_SECONDS = 60

_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk is full or failing. Free some space and try again",
    sqlite3.SQLITE_CANTOPEN: "the disk is full, or the folder may not be written to",
    sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
    sqlite3.SQLITE_BUSY: "another program keeps it locked",
    sqlite3.SQLITE_NOTADB: "it is not a project file",
    sqlite3.SQLITE_CORRUPT: "it is damaged. Restore it from a copy",
}


class StorageError(OSError):
    """The project file could not be read or written. It is as it was before the call."""


def check_unused(folder: Path) -> Path:
    """Return the path for a new project's file, unless the folder has a project already."""
    if (folder / FILE_NAME).exists():
        raise FileExistsError(f"{folder} is a project already. Choose another folder.")
    if folder.is_file():
        raise FileExistsError(f"{folder} is a file. A project needs a folder.")
    return folder / FILE_NAME


class Database:
    """One connection, which threads take turns on.

    SQLite's rollback journal is kept over its write-ahead log: every committed answer is then in
    the one file that people copy, and a full or read-only disk can still be read.
    """

    def __init__(self, path: Path, *, create: bool = False) -> None:
        self.path = path
        self.n_rollbacks = 0
        self._lock = threading.RLock()
        with self._explained():
            self._connection = sqlite3.connect(
                f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}",
                uri=True,
                timeout=_PATIENCE_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                self._prepare(create)
            except BaseException:
                self.close()
                raise

    def _prepare(self, create: bool) -> None:
        # EXTRA also syncs the removal of the journal, which is the moment of commit.
        self._connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON;")
        if create:
            schema = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
            self._connection.executescript(
                f"BEGIN; {schema} PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise StorageError(f"Cannot use {self.path}: {_CAUSES[sqlite3.SQLITE_NOTADB]}.")
        if (version := self.value("PRAGMA user_version")) > FORMAT_VERSION:
            raise StorageError(
                f"{self.path} has format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade skgraph-al."
            )

    @contextmanager
    def transaction(self, *, write: bool = True) -> Iterator[None]:
        """Do all of a block or none of it, on one state of the file. Inner blocks join in."""
        with self._lock, self._explained():
            if self._connection.in_transaction:
                yield
                return
            try:
                self._connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                yield
                self._connection.commit()
            except BaseException:
                self.n_rollbacks += write
                self._connection.rollback()
                raise

    def run(self, sql: str, *parameters: Any) -> list[Any]:
        """Run one statement and return its rows."""
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def run_many(self, sql: str, rows: Any) -> None:
        """Run one statement for each of `rows`."""
        with self.transaction():
            self._connection.executemany(sql, rows)

    def value(self, sql: str, *parameters: Any) -> Any:
        """Return the first cell that a query gives, or None."""
        rows = self.run(sql, *parameters)
        return rows[0][0] if rows else None

    def setting(self, name: str) -> Any:
        """Return a stored value, or None."""
        return json.loads(self.value("SELECT value FROM settings WHERE name = ?", name) or "null")

    def set_setting(self, name: str, value: Any) -> None:
        """Store a value that JSON can hold."""
        self.run("REPLACE INTO settings VALUES (?, ?)", name, json.dumps(value))

    def close(self) -> None:
        """Close the connection."""
        with self._lock:
            self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
            if cause is None:
                raise
            raise StorageError(f"Cannot use {self.path}: {cause}. (SQLite: {error})") from error
