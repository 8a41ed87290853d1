"""Tables as people save them. Graph readers and answer sheets share this, so it needs no pandas."""

import csv
import gzip
import io
import os
import re
import unicodedata
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

FilePath = str | os.PathLike[str]

# A comma or space also turns up inside the cells of the other kinds, so they come last.
_SEPARATORS = "\t;|, "
_ROWS_SEARCHED = 50
_LONGEST_CELL = 2**24


class Row(NamedTuple):
    """A row's first line, its trimmed cells up to the last filled one, and its count of all."""

    line: int
    cells: list[str]
    width: int


@dataclass(frozen=True)
class Table:
    """Named columns. `values(i)` gives column i, and `places[j]` says where to find row j."""

    name: str
    header: list[str]
    values: Callable[[int], Sequence[Any]]
    places: Sequence[Any]
    unit: str = "line"
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.places)

    def __contains__(self, column: str) -> bool:
        return fold(column) in map(fold, self.header)

    def find(self, column: str) -> int:
        """Return the position of a column. Letter case counts only where it tells two apart."""
        found = [i for i, name in enumerate(self.header) if name == column]
        found = found or [i for i, name in enumerate(self.header) if fold(name) == fold(column)]
        if len(found) > 1:
            raise ValueError(f"{self.name} has {len(found)} columns called {column!r}.")
        if not found:
            raise ValueError(
                f"{self.name} has no column {column!r}; it has {some(self.header, 12)}."
            )
        return found[0]

    def text(self, column: str) -> list[str]:
        """Return a column as text, with "" for a missing value."""
        return [as_text(value) for value in self.values(self.find(column))]

    def where(self, row: int) -> str:
        """Name a row for an error message."""
        return f"{self.name}, {self.unit} {self.places[row]}"


class TextFile:
    """The text of a file, which may be gzipped, and its rows."""

    def __init__(self, path: FilePath) -> None:
        from bs4.dammit import UnicodeDammit

        self.name = Path(path).name
        data = Path(path).expanduser().read_bytes()
        if self.name.lower().endswith(".gz"):
            try:
                data = gzip.decompress(data)
            except (OSError, EOFError, zlib.error) as error:
                raise ValueError(f"{self.name} is not a whole gzip file: {error}") from error
        decoded = UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"])
        self.text = decoded.unicode_markup or ""
        if "\0" in self.text or decoded.contains_replacement_characters:
            raise ValueError(f'{self.name} is not text. Save a workbook as "CSV UTF-8" first.')
        self.notes: tuple[str, ...] = ()
        if not (encoding := str(decoded.original_encoding)).startswith("utf"):
            self.notes = (f"{self.name} is not UTF-8, and was read as {encoding}.",)

    def rows(self, separator: str, *, strict: bool = True) -> Iterator[Row]:
        """Yield the rows that are not blank."""
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        lines = io.StringIO(self.text, newline=None)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
        start = 1
        try:
            for raw in reader:
                cells = list(map(str.strip, raw))
                while cells and not cells[-1]:
                    cells.pop()
                # Text pasted from a chat or a wiki keeps its code fence.
                if cells and not (len(cells) == 1 and re.fullmatch(r"```\w*", cells[0])):
                    yield Row(start, cells, len(raw))
                start = reader.line_num + 1
        except csv.Error as error:
            if strict:
                raise ValueError(
                    f"{self.name}, line {start}: a cell starts with a quotation mark but does not "
                    f"end with one ({error})."
                ) from error

    def first_rows(self, separator: str) -> list[Row]:
        """Return the rows among which a header is looked for."""
        return list(islice(self.rows(separator, strict=False), _ROWS_SEARCHED))

    def separator(self, known: Container[str] = ()) -> str:
        """Of the separators that split most rows, return the first with the most `known` cells."""
        hits = {}
        for separator in _SEPARATORS:
            rows = [row.cells for row in self.first_rows(separator) if not is_comment(row)]
            if rows and 2 * sum(len(cells) > 1 for cells in rows) >= len(rows):
                # An edge has two ends; more hits than that come from words in its other cells.
                hits[separator] = sum(min(sum(c in known for c in cells), 2) for cells in rows)
        return max(hits, key=hits.__getitem__, default=",")

    def table(self, wanted: Iterable[str]) -> Table:
        """Return the table under the row that holds most of the `wanted` column names.

        That settles the separator too, and passes over any title.
        """
        names = set(map(fold, wanted))
        tries = [
            (separator, row) for separator in _SEPARATORS for row in self.first_rows(separator)
        ]
        if not tries:
            raise ValueError(f"{self.name} is empty.")
        hits = [len(names.intersection(map(fold, row.cells))) for _, row in tries]
        # Prose that is split at its spaces may hold any name, so those are the last resort.
        best = max(range(len(tries)), key=lambda i: (hits[i] > 0 and tries[i][0] != " ", hits[i]))
        separator, header = tries[best]
        if not max(hits):
            separator = self.separator()
            header = self.first_rows(separator)[0]
        # Files that were joined end to end repeat their header.
        rows = [r for r in self.rows(separator) if r.line > header.line and r.cells != header.cells]
        if separator in ",;" and any(row.width == header.width for row in rows):
            # An unquoted comma shifts the cells after it, even if the last of them is blank.
            for row in rows:
                if row.width > header.width:
                    raise self._too_long(row, header.cells)
        notes = self._stray_quotes(rows) if separator == "\t" else []
        return self.from_rows(header.cells, rows, *notes)

    def numbered_table(self) -> Table:
        """Return the table of a file with no header. Its columns are called "1", "2" and so on."""
        rows = list(self.rows(self.separator()))
        width = max((len(row.cells) for row in rows), default=0)
        start = next((i for i, row in enumerate(rows) if not is_preamble(row, width)), 0)
        notes = [
            f"{self.name}, line {row.line} ({some(row.cells)}) was taken for a title, not a node."
            for row in rows[:start]
            if not is_comment(row)
        ]
        return self.from_rows(numbered(width), rows[start:], *notes[:3])

    def from_rows(self, header: list[str], rows: list[Row], *notes: str) -> Table:
        """Put `rows` under `header`, refusing a row that is too long for it."""
        for row in rows:
            if len(row.cells) > len(header):
                raise self._too_long(row, header)
            row.cells.extend([""] * (len(header) - len(row.cells)))
        lines, cells_by_row = [row.line for row in rows], [row.cells for row in rows]
        notes = (*self.notes, *notes)
        return Table(
            self.name, header, lambda i: [row[i] for row in cells_by_row], lines, notes=notes
        )

    def _too_long(self, row: Row, header: list[str]) -> ValueError:
        return ValueError(
            f"{self.name}, line {row.line} has {row.width} cells, but the header ({some(header)}) "
            f"has {len(header)}. A cell that holds the separator needs quotation marks round it."
        )

    def _stray_quotes(self, rows: list[Row]) -> list[str]:
        """Programs seldom quote in TSV, so two quotation marks may swallow the rows between."""
        lines = [r.line for r in rows if any("\n" in cell and "\t" in cell for cell in r.cells)]
        return [
            f"{self.name}, line {line}: a quoted cell holds line breaks and tabs. If those are "
            "rows, remove the quotation mark that opens it."
            for line in lines[:1]
        ]


def numbered(width: int) -> list[str]:
    """Return the names of the columns of a file with no header."""
    return [str(number + 1) for number in range(width)]


def is_comment(row: Row) -> bool:
    """Tell the comment lines of SNAP and KONECT files from ids such as "#python"."""
    return re.match(r"[#%]+(\s|$)", row.cells[0]) is not None


def is_preamble(row: Row, width: int) -> bool:
    """Whether a row at the top of a table with `width` columns is a comment or a title."""
    return is_comment(row) or len(row.cells) == 1 < width


def fold(name: str) -> str:
    """Return the form in which names that people type are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def as_text(value: Any) -> str:
    """Return a typed cell as text. A column of whole numbers with a gap is stored as floats."""
    if isinstance(value, str):
        return value.strip()
    if value is None or value != value:
        return ""
    if isinstance(value, bytes):
        return value.decode().strip()
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def some(values: Sequence[Any], limit: int = 5) -> str:
    """Quote the first few values for a message."""
    shown = ", ".join(repr(str(value)[:60]) for value in values[:limit])
    return shown + (f" and {len(values) - limit:,} more" if len(values) > limit else "")
