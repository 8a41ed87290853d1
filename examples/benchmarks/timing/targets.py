"""The project's targets for speed and memory, each beside what was measured."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from math import isnan
from statistics import mean
from typing import NamedTuple

from _common import CITATION_GRAPHS, Rows

from timing import classifiers, refusals, rounds, runs, strategies
from timing.graphs import RECIPES
from timing.results import Results, duration, number, size

MOST_GROWTH = 13
GROWN = {"arxiv": "nodes and edges", "denser": "edges alone"}
SURVEYED = [
    *(("classifiers", name) for name in classifiers.NAMES),
    *(("strategies", name) for name in strategies.NAMES),
]


class Line(NamedTuple):
    """`is_met` is None if a figure is missing."""

    title: str
    target: str
    figure: str
    is_met: bool | None


def table(results: Results, scale: float) -> Rows:
    verdicts = {True: "yes", False: "**no**", None: "not measured"}
    lines = [
        *_fits(results),
        *_runs(results),
        *_rounds(results),
        *_limits(results, scale),
        *_people(results),
    ]
    return {
        line.title: {"Target": line.target, "Measured": line.figure, "Met": verdicts[line.is_met]}
        for line in lines
    }


def speed_up(results: Results, part: str, graph: str, name: str, peer: str = "PyG") -> float:
    return results.get(part, graph, name, peer).seconds / results.get(part, graph, name).seconds


def run_speed_up(results: Results, graph: str, learner: str) -> float:
    theirs, ours = (results.get("runs", graph, row=row).seconds for row in ("modAL", learner))
    return theirs / ours


def growth(results: Results, part: str, name: str, scale: float, grown: str) -> tuple[float, float]:
    """Return the factors of time and of memory, input included, from a tenth of arxiv size."""
    small, large = (results.get(part, graph, name) for graph in ("tenth", grown))
    inputs = [scale * RECIPES[graph].n_bytes for graph in ("tenth", grown)]
    return large.seconds / small.seconds, (large.added + inputs[1]) / (small.added + inputs[0])


def times(value: float) -> str:
    return number(value, "x")


def _bounded(
    title: str,
    values: Sequence[float],
    least: float | None = None,
    most: float | None = None,
    show: Callable[[float], str] = times,
) -> Line:
    target = f"at least {show(least)}" if most is None else f"at most {show(most)}"
    target = re.sub(r"\.0+(?!\d)", "", target)
    is_missed = any(value < least if most is None else value > most for value in values)
    is_met = False if is_missed else None if any(map(isnan, values)) else True
    return Line(title, target, " / ".join(map(show, values)), is_met)


def _fits(results: Results) -> Iterator[Line]:
    for name in classifiers.NETWORKS:
        ratios = [speed_up(results, "classifiers", graph, name) for graph in CITATION_GRAPHS]
        yield _bounded(f"{name} fit, faster than PyG", ratios, least=10 if name == "GCN" else 5)
    ratios = [speed_up(results, "long-fits", "arxiv", name) for name in classifiers.LONG_FITS]
    yield _bounded(
        "GCN fit at arxiv size, 16 / 256 hidden / 256 with 54% labelled, faster than PyG",
        ratios,
        least=3,
    )

    def lead(*case: str) -> float:
        return 100 * (results.detail("accuracy", *case) - results.detail("accuracy", *case, "PyG"))

    leads = [
        mean(lead("classifiers", graph, name) for name in classifiers.NETWORKS)
        for graph in CITATION_GRAPHS
    ]
    yield _bounded(
        "Accuracy less PyG's in points: the networks' mean, and the GCN at arxiv size",
        [*leads, lead("long-fits", "arxiv", "16 hidden")],
        least=-1,  # about the spread between seeds
        show=lambda points: "n/a" if isnan(points) else f"{points:+.1f}",
    )


def _runs(results: Results) -> Iterator[Line]:
    for learner in list(runs.LEARNERS)[:2]:
        ratios = [run_speed_up(results, graph, learner) for graph in CITATION_GRAPHS]
        yield _bounded(f"{learner}: a whole run, faster than modAL with PyG", ratios, least=20)
    # PyG's time varies much between processes, so the GCN also faces this second measurement.
    ratios = [
        results.detail("fit", "runs", graph, row="modAL")
        / results.get("classifiers", graph, "GCN").seconds
        for graph in CITATION_GRAPHS
    ]
    yield _bounded("GCN fit, faster than PyG's fits in that modAL loop", ratios, least=10)
    fit = results.detail("fit", "runs", "cora", row="modAL")
    whole, query = (
        results.get("runs", "cora", row=row).seconds
        for row in ("The default learner", "IGP chooses 5")
    )
    yield _bounded("The default learner's Cora run, in PyG fits", [whole / fit], None, 2, number)
    yield _bounded("IGP chooses 5 Cora nodes, faster than a PyG fit", [fit / query], least=50)


def _rounds(results: Results) -> Iterator[Line]:
    epoch = results.detail("epoch", "rounds", "arxiv", row="PyG")
    waits = {
        "the default learner is ready": (results.detail("ready", "rounds", "arxiv"), 20),
        "its median round": (results.detail("round", "rounds", "arxiv"), 1),
    }
    for model in rounds.IGP_MODELS:
        waits[f"IGP chooses 40 for {model}"] = results.get("rounds", "arxiv", row=model).seconds, 2
    for title, (seconds, most) in waits.items():
        yield _bounded(f"arxiv size, in PyG epochs: {title}", [seconds / epoch], None, most, number)
    for graph, most in {"arxiv": 2e9, "reddit": 8e9, "millions": 16e9}.items():
        title, measured = RECIPES[graph].title, results.get("rounds", graph)
        line = _bounded(f"{title}: preparation and ten rounds", [measured.peak], None, most, size)
        if measured.failure:
            is_met = None if measured.failure == "not run" else False
            line = line._replace(figure=measured.failure, is_met=is_met)
        yield line
    updates = [results.detail("updates", "rounds", graph) for graph in ("reddit", "millions")]
    title = "Progress bars drawn, at Reddit size / 2.4M nodes"
    yield _bounded(title, updates, least=1, show=lambda n: "n/a" if isnan(n) else f"{n:.0f}")


def _limits(results: Results, scale: float) -> Iterator[Line]:
    for (grown, how), (column, what) in product(GROWN.items(), enumerate(("time", "memory"))):
        factors = {
            name: growth(results, part, name, scale, grown)[column] for part, name in SURVEYED
        }
        line = _bounded(f"Ten times the {how}: {what}", list(factors.values()), most=MOST_GROWTH)
        known = {name: factor for name, factor in factors.items() if not isnan(factor)}
        over = [name for name, factor in known.items() if factor > MOST_GROWTH]
        shown = over or sorted(known, key=known.get)[-1:]
        figure = ", ".join(f"`{name}` {times(known[name])}" for name in shown)
        n_within = len(known) - len(over)
        yield line._replace(figure=f"{n_within} of {len(factors)} within; highest: {figure}")

    star = [results.get(part, "star", name) for part, name in SURVEYED]
    peaks = [each.peak for each in star if not isnan(each.peak)]
    failures = [each.failure for each in star]
    figure = f"{failures.count('')} of {len(star)} finish; at most {size(max(peaks, default=0))}"
    is_met = False if "out of memory" in failures else None if any(failures) else True
    yield Line("A star with a million leaves", "memory is not exhausted", figure, is_met)

    refused = [results.get("refusals", "arxiv", row=row) for row in refusals.WORK]
    waits = [each.details.get("after") if each.failure == "refused" else None for each in refused]
    figures = [
        each.failure or "ran" if wait is None else duration(wait)
        for each, wait in zip(refused, waits, strict=True)
    ]
    is_met = None if "not run" in figures else all(w is not None and w < 2 for w in waits)
    yield Line("Work that cannot fit is refused", "at once", " / ".join(figures), is_met)


def _people(results: Results) -> Iterator[Line]:
    ratio = speed_up(results, "explainers", "cora", "GraphMask", "GNNExplainer")
    yield _bounded("GraphMask on 100 Cora nodes, faster than GNNExplainer", [ratio], least=20)
    wait = results.detail("p95", "commands", "titles", row="serve")
    yield _bounded("100,000 titles: next question, 95th percentile", [wait], None, 0.1, duration)
    for verb, most in {"--help": 0.3, "status": 1}.items():
        seconds = results.get("commands", "titles", row=verb).seconds
        yield _bounded(f"100,000 titles: `{verb}`", [seconds], None, most, duration)
