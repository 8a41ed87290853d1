"""Write files whole or not at all, with cells that a spreadsheet will not run."""

import csv
import operator
import os
import re
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# Excel may split on another separator than ours, so a formula can also start after one.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@])")
_MARK = re.compile(r"(^|[;\t\r\n])'(?=[\s\"']*[=+\-@])")
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def as_plain_text(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would take for a formula.

    Examples
    --------
    >>> [as_plain_text(cell) for cell in ("=SUM(A1)", "-5", "007")]
    ["'=SUM(A1)", '-5', '007']
    """
    return cell if _NUMBER.fullmatch(cell) else _FORMULA_START.sub(r"\1'", cell)


def unmarked(cell: str) -> str:
    """Take out the apostrophes that `as_plain_text` put in."""
    return _MARK.sub(r"\1", cell)


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """Yield a path to write to. It replaces `path` once the block has succeeded."""
    if not path.parent.is_dir():
        raise FileNotFoundError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        if error.strerror is None:
            raise
        raise OSError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        draft.unlink(missing_ok=True)


def write_rows(path: Path, rows: Iterable[Sequence[Any]], *, escape: bool = True) -> int:
    """Write a CSV or TSV file, and return how many cells had to be marked as text."""
    plain = [list(map(str, column)) for column in zip(*rows, strict=True)]
    safe = list(map(_as_plain_column, plain)) if escape else plain
    # Excel needs the byte-order mark to read UTF-8, and other programs are better off without.
    is_ascii = all("".join(column).isascii() for column in safe)
    encoding = "utf-8-sig" if escape and not is_ascii else "utf-8"
    with draft_of(path) as draft, draft.open("w", newline="", encoding=encoding) as file:
        dialect = "excel-tab" if path.suffix.lower() == ".tsv" else "excel"
        csv.writer(file, dialect).writerows(zip(*safe, strict=True))
        file.flush()
        os.fsync(file.fileno())
    return sum(sum(map(operator.ne, *pair)) for pair in zip(plain, safe, strict=True))


def _as_plain_column(cells: list[str]) -> list[str]:
    text = "".join(cells)
    if not any(sign in text for sign in "=+-@"):
        return cells
    marked = {cell: as_plain_text(cell) for cell in set(cells)}
    return [marked[cell] for cell in cells]


def check_output(path: Path, suffixes: Sequence[str]) -> None:
    """Refuse a name whose ending promises another format. That also guards the project's file."""
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"The name {path.name!r} must end in {' or '.join(suffixes)}.")
