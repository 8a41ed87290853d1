"""Finished cases, a JSON file each, and how their figures are printed."""

import json
import re
from dataclasses import asdict, dataclass
from math import isnan, nan
from pathlib import Path

from timing.measuring import Case, Measurement


@dataclass(frozen=True)
class Results:
    folder: Path

    def has(self, part: str, graph: str, name: str) -> bool:
        return self._path(part, graph, name).exists()

    def save(self, part: str, graph: str, name: str, case: Case) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        rows = {row: asdict(each) for row, each in case.items()}
        self._path(part, graph, name).write_text(json.dumps(rows, indent=1))

    def case(self, part: str, graph: str, name: str = "all") -> Case:
        if not self.has(part, graph, name):
            return {}
        rows = json.loads(self._path(part, graph, name).read_text())
        return {row: Measurement(**each) for row, each in rows.items()}

    def get(self, part: str, graph: str, name: str = "all", row: str = "ours") -> Measurement:
        return self.case(part, graph, name).get(row, Measurement(failure="not run"))

    def detail(
        self, key: str, part: str, graph: str, name: str = "all", row: str = "ours"
    ) -> float:
        return self.get(part, graph, name, row).details.get(key, nan)

    def _path(self, part: str, graph: str, name: str) -> Path:
        return self.folder / re.sub(r"[^\w.]+", "-", f"{part} {graph} {name}.json")


def number(value: float, unit: str = "") -> str:
    """Return about three digits, or "n/a" for a figure that is missing."""
    if isnan(value):
        return "n/a"
    decimals = 0 if value >= 100 else 1 if value >= 10 else 2
    return f"{value:,.{decimals}f}{unit}"


def duration(seconds: float) -> str:
    if seconds >= 5400:
        return number(seconds / 3600, " h")
    return number(1000 * seconds, " ms") if seconds < 1 else number(seconds, " s")


def size(n_bytes: float) -> str:
    if n_bytes < 1e9:
        return f"{n_bytes / 1e6:.0f} MB"
    return number(n_bytes / 1e9, " GB")


def percent(share: float) -> str:
    return "n/a" if isnan(share) else f"{100 * share:.1f}%"


def cell(measured: Measurement) -> str:
    """Return the time and the added memory, or for a process of its own its peak."""
    memory = measured.peak if isnan(measured.added) else measured.added
    return measured.failure or f"{duration(measured.seconds)}, {size(memory)}"
