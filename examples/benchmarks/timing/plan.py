"""Which cases there are, the most important first, and the loop that measures them."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

from _common import CITATION_GRAPHS
from _pyg import forms

from skgraph_al._memory import keep_freed_memory
from timing import classifiers, commands, explainers, refusals, rounds, runs, strategies, sweeps
from timing.graphs import Graphs, toy
from timing.measuring import Case, Measurement, in_fork, use_threads
from timing.peers import fit_pyg
from timing.results import Results, cell


class Part(NamedTuple):
    """`run(prepare(graph), name, cap)` measures one case with its peers."""

    run: Callable[[Any, str, float], Case]
    names: Sequence[str] = ("all",)
    prepare: Callable[[Any], Any] = lambda data: data


class Group(NamedTuple):
    """Cases that share a graph, and what their part prepares from it."""

    part: str
    graph: str
    names: list[str]


PARTS = {
    "classifiers": Part(classifiers.run, classifiers.NAMES),
    "long-fits": Part(classifiers.run_long_fit, tuple(classifiers.LONG_FITS)),
    "runs": Part(runs.run),
    "rounds": Part(rounds.run),
    "strategies": Part(strategies.run, strategies.NAMES, strategies.prepare),
    "refusals": Part(refusals.run),
    "explainers": Part(explainers.run, explainers.NAMES),
    "commands": Part(commands.run),
    "sweeps": Part(sweeps.run),
}
# The targets need nothing after the commands on the titles.
ORDER = [
    ("classifiers", CITATION_GRAPHS),
    ("long-fits", ["arxiv"]),
    ("runs", CITATION_GRAPHS),
    ("rounds", ["tenth", "arxiv", "reddit", "millions"]),
    ("classifiers", ["tenth", "denser", "arxiv"]),
    ("strategies", ["tenth", "denser", "arxiv", "cora", "pubmed"]),
    ("refusals", ["arxiv"]),
    ("classifiers", ["star"]),
    ("strategies", ["star"]),
    ("explainers", ["cora", "pubmed"]),
    ("commands", ["titles", "cora", "pubmed"]),
    ("sweeps", ["pubmed"]),
    ("explainers", ["arxiv"]),
    ("commands", ["arxiv"]),
    ("strategies", ["reddit"]),
    ("classifiers", ["reddit"]),
    ("commands", ["reddit"]),
    ("explainers", ["reddit"]),
]


def groups(parts: Sequence[str], graphs: Sequence[str], names: Sequence[str]) -> Iterator[Group]:
    """Yield the chosen cases. An empty choice stands for all."""
    for part, its_graphs in ORDER:
        for graph in its_graphs:
            # Citeseer is only in the comparison with PyG.
            is_short = (part, graph) == ("classifiers", "citeseer")
            known = classifiers.NETWORKS if is_short else PARTS[part].names
            chosen = [name for name in known if name in (names or known)]
            if part in (parts or PARTS) and graph in (graphs or its_graphs) and chosen:
                yield Group(part, graph, chosen)


def measure_all(
    chosen: Sequence[Group], graphs: Graphs, results: Results, cap: float, minutes: float = inf
) -> None:
    """Measure and save each case, but start none after `minutes`."""
    start = time.monotonic()
    use_threads(1)
    keep_freed_memory()  # our training does this, so the peers get it too
    _load_code(chosen)

    def is_late() -> bool:
        return time.monotonic() - start > 60 * minutes

    def measure_group(group: Group) -> Measurement:
        part = PARTS[group.part]
        subject = part.prepare(graphs.load(group.graph))
        for name in group.names:
            if not is_late():
                save(group, name, _attempt(partial(part.run, subject, name, cap)))
        return Measurement()

    def save(group: Group, name: str, case: Case) -> None:
        results.save(group.part, group.graph, name, case)
        figures = "; ".join(f"{row}: {cell(each)}" for row, each in case.items())
        clock = f"{(time.monotonic() - start) / 60:4.1f} min"
        print(f"{clock}  {group.part}, {group.graph}, {name}.  {figures}", file=sys.stderr)

    for group in chosen:
        if is_late():
            return
        # Generated apart, so that the memory it takes counts for no case.
        outcome = in_fork(lambda name=group.graph: graphs.store(name) and Measurement(), inf)
        if not outcome.failure:
            outcome = in_fork(partial(measure_group, group), 100 * cap)
        for name in group.names if outcome.failure else ():
            if not results.has(group.part, group.graph, name):
                save(group, name, {"ours": outcome})


def _attempt(run: Callable[[], Case]) -> Case:
    """Run a case in a fork, so that nothing that it prepares or breaks reaches the next."""
    outcome = in_fork(lambda: Measurement(details=run()), inf)
    return {"ours": outcome} if outcome.failure else outcome.details


def _load_code(chosen: Sequence[Group]) -> None:
    """Do once, before forking, the first calls that compile layers or train GPA's policy."""
    for network in classifiers.NETWORKS:
        settings = classifiers.settings_for(network, "cora")
        fit_pyg(network, forms(toy(), network)[0], settings, 0, toy())
    if any("GPA" in group.names for group in chosen):
        strategies.query(strategies.STRATEGIES["GPA"](), strategies.prepare(toy())[0])
