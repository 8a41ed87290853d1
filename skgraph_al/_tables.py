"""Named columns from any kind of file, and how their cells are compared and quoted."""

import os
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

FilePath = str | os.PathLike[str]
# A path or a DataFrame, whose type cannot be named without importing pandas.
Source = Any


class Row(NamedTuple):
    """A row's first line, its trimmed cells up to the last filled one, and its count of all."""

    line: int
    cells: list[str]
    width: int


@dataclass(frozen=True)
class Table:
    """Named columns. `values(i)` gives column i, and `places[j]` says where to find row j.

    `last_rows` are the last few as they were written, if the table comes from text.
    """

    name: str
    header: list[str]
    values: Callable[[int], Any]
    places: Sequence[Any]
    unit: str = "line"
    notes: tuple[str, ...] = ()
    last_rows: tuple[Row, ...] = ()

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
        values = self.values(self.find(column))
        return list(map(as_text, values if isinstance(values, list) else values.tolist()))

    def where(self, row: int) -> str:
        """Name a row for an error message."""
        return f"{self.name}, {self.unit} {self.places[row]}"


def is_frame(source: Source) -> bool:
    """Tell a DataFrame from a path."""
    return hasattr(source, "iloc") and hasattr(source, "columns")


def frame_table(frame: Any, name: str) -> Table:
    """Return a DataFrame as a table. An index with a name is a column too."""
    places = frame.index
    if places.name is not None and places.name not in frame.columns:
        frame = frame.reset_index()

    def values(i: int) -> Any:
        column = frame.iloc[:, i]
        if column.dtype in ("float32", "float64"):
            return column.to_numpy()
        return column.astype(object).where(column.notna(), None).tolist()

    return Table(name, list(map(str, frame.columns)), values, places, "index")


def numbered(width: int) -> list[str]:
    """Return the names of the columns of a file with no header."""
    return [str(number + 1) for number in range(width)]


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
