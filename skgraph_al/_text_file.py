"""Delimited text as people save it. Graph readers and answer sheets share this: no pandas."""

import csv
import gzip
import io
import re
import zlib
from array import array
from collections import deque
from collections.abc import Container, Iterable, Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from skgraph_al._tables import FilePath, Row, Table, fold, numbered, some

# A comma or space also turns up inside the cells of the other kinds, so they come last.
_SEPARATORS = "\t;|, "
_ROWS_SEARCHED = 50
_LONGEST_CELL = 2**24
# Rows become columns this many at a time: few enough to stay in the processor's cache.
_BLOCK_ROWS = 128
_LONGEST_FOOTER = 5
# The file, its text, and the table made of it.
_COPIES = 3


class TextFile:
    """The text of a file, which may be gzipped, and its rows."""

    def __init__(self, path: FilePath) -> None:
        from bs4.dammit import UnicodeDammit

        from skgraph_al._memory import require_memory

        path = Path(path).expanduser()
        self.name, work = path.name, f"Reading {path.name}"
        require_memory(_COPIES * path.stat().st_size, work)
        data = path.read_bytes()
        if self.name.lower().endswith(".gz"):
            try:
                data = gzip.decompress(data)
            except (OSError, EOFError, zlib.error) as error:
                raise ValueError(f"{self.name} is not a whole gzip file: {error}") from error
            require_memory((_COPIES - 1) * len(data), work)
        decoded = UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"])
        text = decoded.unicode_markup or ""
        if "\0" in text or decoded.contains_replacement_characters:
            raise ValueError(f'{self.name} is not text. Save a workbook as "CSV UTF-8" first.')
        # The bytes are kept, since a stream over the text would take four for each character.
        self._data, self._encoding = decoded.markup, str(decoded.original_encoding)
        self._n_lines, self._has_quotes = text.count("\n"), '"' in text
        self.notes: tuple[str, ...] = ()
        if not self._encoding.startswith("utf"):
            self.notes = (f"{self.name} is not UTF-8, and was read as {self._encoding}.",)

    def lines(self) -> Iterator[str]:
        """Return the lines, each ending in a line feed whatever the file has."""
        return io.TextIOWrapper(io.BytesIO(self._data), self._encoding)

    def rows(self, separator: str, *, strict: bool = True) -> Iterator[Row]:
        """Yield the rows that are not blank."""
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
        reader = csv.reader(self.lines(), delimiter=separator, skipinitialspace=True, strict=strict)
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

    def header(self, wanted: Iterable[str]) -> tuple[str, Row]:
        """Return the separator and the row that give most of the `wanted` column names."""
        names = set(map(fold, wanted))
        tries = [
            (separator, row) for separator in _SEPARATORS for row in self.first_rows(separator)
        ]
        if not tries:
            raise ValueError(f"{self.name} is empty.")
        hits = [len(names.intersection(map(fold, row.cells))) for _, row in tries]
        if not max(hits):
            return (separator := self.separator()), self.first_rows(separator)[0]
        # Prose that is split at its spaces may hold any name, so those are the last resort.
        best = max(range(len(tries)), key=lambda i: (hits[i] > 0 and tries[i][0] != " ", hits[i]))
        return tries[best]

    def table(self, wanted: Iterable[str]) -> Table:
        """Return the table under the `header`, passing over any title."""
        separator, header = self.header(wanted)
        # Files that were joined end to end repeat their header.
        rows: Iterator[Row] = (
            r for r in self.rows(separator) if r.line > header.line and r.cells != header.cells
        )
        if separator in ",;":
            rows = self._unshifted(rows, header)
        notes = self._stray_quotes() if separator == "\t" and self._has_quotes else []
        return self.from_rows(header.cells, rows, *notes)

    def numbered_table(self) -> Table:
        """Return the table of a file with no header. Its columns are called "1", "2" and so on."""
        rows = self.rows(self.separator())
        first = list(islice(rows, _ROWS_SEARCHED))
        width = max((len(row.cells) for row in first), default=0)
        start = next((i for i, row in enumerate(first) if not is_preamble(row, width)), 0)
        notes = [
            f"{self.name}, line {row.line} ({some(row.cells)}) was taken for a title, not a node."
            for row in first[:start]
            if not is_comment(row)
        ]
        return self.from_rows(None, chain(first[start:], rows), *notes[:3])

    def from_rows(self, header: list[str] | None, rows: Iterator[Row], *notes: str) -> Table:
        """Put `rows` under `header`, refusing one that is too long; None numbers the columns."""
        from skgraph_al._progress import progress

        # A text per cell would take several times the file's size. So each column of a block is
        # one text, joined by the character that no file holds.
        blocks: list[tuple[int, list[str]]] = []
        lines, last_rows = array("q"), deque[Row](maxlen=_LONGEST_FOOTER)
        with progress(total=self._n_lines, desc=self.name, unit="line") as bar:
            while block := list(islice(rows, _BLOCK_ROWS)):
                starts, cells, _ = zip(*block, strict=True)
                columns = list(map("\0".join, zip_longest(*cells, fillvalue="")))
                if header is not None and len(columns) > len(header):
                    raise self._too_long(next(r for r in block if r.cells[len(header) :]), header)
                blocks.append((len(block), columns))
                lines.extend(starts)
                last_rows.extend(block[-_LONGEST_FOOTER:])
                bar.update(starts[-1] - bar.n)

        def values(i: int) -> list[str]:
            parts = [each[i] if i < len(each) else "\0" * (size - 1) for size, each in blocks]
            return "\0".join(parts).split("\0") if parts else []

        header = header or numbered(max((len(columns) for _, columns in blocks), default=0))
        notes = (*self.notes, *notes)
        return Table(self.name, header, values, lines, notes=notes, last_rows=tuple(last_rows))

    def _unshifted(self, rows: Iterator[Row], header: Row) -> Iterator[Row]:
        """Refuse an unquoted comma. It shifts the cells after it, even if the last is blank."""
        has_fitted, wider = False, None
        for row in rows:
            if row.width == header.width:
                has_fitted = True
            elif row.width > header.width:
                wider = wider or row
            if wider and has_fitted:
                raise self._too_long(wider, header.cells)
            yield row

    def _too_long(self, row: Row, header: list[str]) -> ValueError:
        return ValueError(
            f"{self.name}, line {row.line} has {row.width} cells, but the header ({some(header)}) "
            f"has {len(header)}. A cell that holds the separator needs quotation marks round it."
        )

    def _stray_quotes(self) -> list[str]:
        """Programs seldom quote in TSV, so two quotation marks may swallow the rows between."""
        rows = (r for r in self.rows("\t") if any("\n" in c and "\t" in c for c in r.cells))
        return [
            f"{self.name}, line {row.line}: a quoted cell holds line breaks and tabs. If those are "
            "rows, remove the quotation mark that opens it."
            for row in islice(rows, 1)
        ]


def is_comment(row: Row) -> bool:
    """Tell the comment lines of SNAP and KONECT files from ids such as "#python"."""
    return re.match(r"[#%]+(\s|$)", row.cells[0]) is not None


def is_preamble(row: Row, width: int) -> bool:
    """Whether a row at the top of a table with `width` columns is a comment or a title."""
    return is_comment(row) or len(row.cells) == 1 < width
