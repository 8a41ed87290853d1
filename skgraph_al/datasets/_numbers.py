"""Read columns of numbers, however a locale writes them."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from skgraph_al._tables import Table, as_text, some

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "?", "-"])

_LARGEST = float(np.finfo(np.float32).max)
# In standard deviations of the column.
_HARMLESS_ROUNDING = 1e-5


class _Convention:
    """A decimal mark, and the thousands marks that go with it."""

    def __init__(self, point: str, marks: str) -> None:
        whole = rf"\d*|[1-9]\d?\d?([{marks}]\d{{3}})+"
        self._pattern = re.compile(rf"[+\u2212-]?({whole})(\{point}\d*)?([eE][+\u2212-]?\d+)?")
        self._to_plain = str.maketrans(f"{point}\u2212", ".-", marks)

    def read(self, cells: list[str]) -> np.ndarray | None:
        """Return the numbers in `cells`, or None unless all are written this way."""
        if all(map(self._pattern.fullmatch, cells)):
            with suppress(ValueError):
                return np.array("\0".join(cells).translate(self._to_plain).split("\0"), np.float64)
        return None


_CONVENTIONS = _Convention(".", ", '\xa0\u202f"), _Convention(",", ". '\xa0\u202f")


def read_numbers(table: Table, column: str) -> np.ndarray:
    """Return a column as floats, with NaN for a gap. A column of lists gives a matrix."""
    values = table.values(table.find(column))
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        numbers = _parse_numbers(list(map(as_text, values)), table, column)
    if len(rows := np.nonzero(np.abs(numbers) > _LARGEST)[0]):
        raise ValueError(f"{table.where(rows[0])}: the number in {column!r} is too large.")
    return numbers


def narrowed(numbers: np.ndarray) -> np.ndarray:
    """Return columns as float32, unless that would blur one, as it does a timestamp.

    Examples
    --------
    >>> narrowed(np.array([0.1, 0.2])).dtype, narrowed(np.array([1e9, 1e9 + 1])).dtype
    (dtype('float32'), dtype('float64'))
    """
    known: Any = np.ma.masked_invalid(numbers) if np.isnan(numbers).any() else numbers
    errors = abs(known.astype(np.float32) - known).max(axis=0)
    is_blurred = np.ma.filled(errors > _HARMLESS_ROUNDING * known.std(axis=0), False)
    return numbers if is_blurred.any() else numbers.astype(np.float32)


def _parse_numbers(cells: list[str], table: Table, column: str) -> np.ndarray:
    """Read a column that has gaps or marks by the one decimal mark that fits all of it."""
    rows = [row for row, cell in enumerate(cells) if cell.casefold() not in MISSING]
    written, numbers = [cells[row] for row in rows], np.full(len(cells), np.nan)
    with suppress(ValueError):
        numbers[rows] = np.array(written, dtype=np.float64)
        return numbers
    readings = [each for c in _CONVENTIONS if (each := c.read(written)) is not None]
    if not readings:
        misfits = ([row for row in rows if c.read([cells[row]]) is None] for c in _CONVENTIONS)
        row = min(misfits, key=len)[0]
        raise ValueError(
            f"{table.where(row)}: {some([cells[row]])} in {column!r} is not a number like the "
            "others. Words belong in a text or category column."
        )
    # "1.234" is read as a clean file would be; only a comma leaves real doubt.
    for i in np.flatnonzero(readings[0] != readings[-1]):
        if "," in written[i]:
            raise ValueError(
                f"{table.where(rows[i])}: {written[i]!r} in {column!r} may be {readings[0][i]:g} "
                f"or {readings[1][i]:g}. Save the numbers with a decimal point and no thousands "
                "marks."
            )
    numbers[rows] = readings[0]
    return numbers
