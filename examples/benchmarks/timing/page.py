"""Fill page.md with the results. Each function returns the rows of one table."""

import os
import re
from collections.abc import Sequence
from importlib.metadata import version
from math import log10
from pathlib import Path

import psutil
from _common import CITATION_GRAPHS, TITLES, Rows, markdown

from timing import classifiers, explainers, refusals, rounds, runs, strategies, sweeps, targets
from timing.graphs import GRAPH_TITLES, RECIPES
from timing.results import Results, cell, duration, number, percent, size
from timing.targets import times

SIZES = ("cora", "pubmed", "arxiv", "reddit")
PEERS = ("torch", "torch-geometric", "modAL-python", "scikit-activeml", "scikit-network")
HUGE = 100_000_000


def render(results: Results, scale: float) -> str:
    tables = {
        "targets": targets.table(results, scale),
        "graphs": graphs(),
        "against_pyg": against_pyg(results),
        "long_fits": long_fits(results),
        "runs": whole_runs(results),
        "rounds": default_rounds(results),
        "classifiers": survey(results, "classifiers", classifiers.NAMES, (*SIZES, "star")),
        "strategies": survey(results, "strategies", strategies.NAMES, (*SIZES, "star")),
        "growth": growth(results, scale),
        "refusals": refused(results),
        "explainers": survey(results, "explainers", explainers.NAMES, SIZES),
        "graphmask": graphmask(results),
        "commands": commands(results),
        "sweeps": sweep(results),
        "huge": huge_graph(results),
    }
    template = Path(__file__).with_name("page.md").read_text("utf-8")
    return template.format(
        machine=machine(scale),
        epoch=duration(results.detail("epoch", "rounds", "arxiv", row="PyG")),
        **{name: markdown(rows) for name, rows in tables.items()},
    )


def machine(scale: float) -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"{name} {version(name).split('+')[0]}" for name in PEERS)
    note = "" if scale == 1 else f"\n**This is a trial: generated graphs are scaled by {scale:g}.**"
    return (
        f"Wall-clock times on {len(os.sched_getaffinity(0))} cores "
        f"({found[1] if found else 'unknown processor'}) with "
        f"{psutil.virtual_memory().total / 1e9:.0f} GB of memory, and\n{packages}.{note}"
    )


def headline(results: Results) -> Rows:
    """Return the README's table."""
    default = next(iter(runs.LEARNERS))
    return {
        "A GCN's fit, faster than PyTorch Geometric's": {
            title: times(targets.speed_up(results, "classifiers", graph, "GCN"))
            for graph, title in TITLES.items()
        },
        "A whole run of the default learner": {
            title: duration(results.get("runs", graph, row=default).seconds)
            for graph, title in TITLES.items()
        },
        "That run, faster than modAL round a PyTorch Geometric GCN": {
            title: times(targets.run_speed_up(results, graph, default))
            for graph, title in TITLES.items()
        },
    }


def graphs() -> Rows:
    return {
        recipe.title: {
            "Nodes": f"{recipe.n_nodes:,}",
            "Edges": f"{recipe.n_edges:,}",
            "Features": f"{recipe.n_features:,}",
            "Classes": str(recipe.n_classes),
        }
        for recipe in RECIPES.values()
    }


def pair(results: Results, *case: str) -> dict[str, str]:
    ours, theirs = results.get(*case), results.get(*case, "PyG")
    return {
        "Faster": times(theirs.seconds / ours.seconds),
        "Ours": cell(ours),
        "PyG": cell(theirs),
        "Our accuracy": percent(results.detail("accuracy", *case)),
        "PyG's": percent(results.detail("accuracy", *case, "PyG")),
        "PyG's features, graph": ", ".join(theirs.details.get("form", [])),
    }


def against_pyg(results: Results) -> Rows:
    return {
        f"{name}, {title}": pair(results, "classifiers", graph, name)
        for name in classifiers.NETWORKS
        for graph, title in TITLES.items()
    }


def long_fits(results: Results) -> Rows:
    return {
        f"{name}, {epochs} epochs": pair(results, "long-fits", "arxiv", name)
        for name, (_, epochs, _) in classifiers.LONG_FITS.items()
    }


def whole_runs(results: Results) -> Rows:
    def figures(graph: str, row: str) -> str:
        measured = results.get("runs", graph, row=row)
        if measured.failure or row not in runs.LEARNERS:
            return cell(measured)
        return f"**{times(targets.run_speed_up(results, graph, row))}**: {cell(measured)}"

    titles = {"modAL": "modAL's uncertainty sampling round a PyG GCN"}
    return {
        titles.get(row, row): {TITLES[graph]: figures(graph, row) for graph in CITATION_GRAPHS}
        for row in ("modAL", *runs.LEARNERS, "IGP chooses 5")
    }


def default_rounds(results: Results) -> Rows:
    details = {
        "Ready": ("ready", duration),
        "Median round": ("round", duration),
        "Slowest round": ("slowest", duration),
        "Longest wait with no progress drawn": ("silence", duration),
        "Accuracy at the end": ("accuracy", percent),
    }
    rows: Rows = {title: {} for title in [*details, "The process's peak memory"]}
    for graph in ("tenth", "arxiv", "reddit", "millions"):
        measured = results.get("rounds", graph)
        cells = [show(results.detail(key, "rounds", graph)) for key, show in details.values()]
        for row, figure in zip(rows.values(), [*cells, size(measured.peak)], strict=True):
            row[GRAPH_TITLES[graph]] = measured.failure or figure
    for model in rounds.IGP_MODELS:
        seconds = results.get("rounds", "arxiv", row=model).seconds
        rows[f"IGP chooses 40 for {model}"] = {GRAPH_TITLES["arxiv"]: duration(seconds)}
    return rows


def survey(results: Results, part: str, names: Sequence[str], sizes: Sequence[str]) -> Rows:
    rows: Rows = {}
    for name in names:
        rows[f"`{name}`"] = {GRAPH_TITLES[g]: cell(results.get(part, g, name)) for g in sizes}
        for graph in sizes:
            for peer, measured in results.case(part, graph, name).items():
                if peer != "ours":
                    rows.setdefault(f"{name}: *{peer}*", {})[GRAPH_TITLES[graph]] = cell(measured)
    return rows


def growth(results: Results, scale: float) -> Rows:
    rows = {}
    for part, name in targets.SURVEYED:
        row = rows[f"`{name}`"] = {GRAPH_TITLES["tenth"]: cell(results.get(part, "tenth", name))}
        for grown, how in targets.GROWN.items():
            factors = targets.growth(results, part, name, scale, grown)
            row[f"10x {how}: time, memory"] = ", ".join(map(times, factors))
    return rows


def refused(results: Results) -> Rows:
    rows = {}
    for title in refusals.WORK:
        measured = results.get("refusals", "arxiv", row=title)
        need = re.search(r"would need (about [\d,.]+ \w+)", measured.details.get("message", ""))
        rows[title] = {"Outcome": cell(measured), "The need that it names": need[1] if need else ""}
    return rows


def graphmask(results: Results) -> Rows:
    return {
        title: {
            GRAPH_TITLES[graph]: show(results.detail(key, "explainers", graph, "GraphMask"))
            for graph in SIZES
        }
        for title, key, show in [
            ("`explain`, per node", "explain", duration),
            ("Messages dropped", "dropped", percent),
            ("Predictions unchanged", "unchanged", percent),
        ]
    }


def commands(results: Results) -> Rows:
    sizes = "cora", "pubmed", "titles", "arxiv", "reddit"
    verbs = dict.fromkeys(row for graph in sizes for row in results.case("commands", graph))
    rows = {
        f"`{verb}`": {GRAPH_TITLES[g]: cell(results.get("commands", g, row=verb)) for g in sizes}
        for verb in verbs
        if verb != "ours"
    }
    for title, key in {"median": "median", "95th percentile": "p95"}.items():
        rows[f"`serve`: answer to next question, {title}"] = {
            GRAPH_TITLES[g]: duration(results.detail(key, "commands", g, row="serve"))
            for g in sizes
        }
    return rows


def sweep(results: Results) -> Rows:
    rows, serial = {}, results.get("sweeps", "pubmed", row=next(iter(sweeps.BACKENDS)))
    for title in sweeps.BACKENDS:
        measured = results.get("sweeps", "pubmed", row=title)
        rows[title] = {"Time": measured.failure or duration(measured.seconds)}
        if not measured.failure and measured != serial:
            is_same = measured.details["scores"] == serial.details.get("scores")
            rows[title]["Same scores"] = "yes" if is_same else "no"
            if title.startswith("Dask"):
                rows[title]["Sent over loopback"] = size(measured.details["sent"])
    return rows


def huge_graph(results: Results) -> Rows:
    """Scale the largest run by its nodes: in proportion, and at the growth that was measured."""

    def figure(key: str, graph: str) -> float:
        measured = results.get("rounds", graph)
        return measured.added if key == "added" else results.detail(key, "rounds", graph)

    recipe, rows = RECIPES["millions"], {}
    factor = HUGE / recipe.n_nodes
    rows["The graph and its features"] = {
        recipe.title: size(recipe.n_bytes),
        # Beyond 2**31 stored values, each index takes 8 bytes.
        "100M nodes, in proportion": size(factor * (recipe.n_bytes + 8 * recipe.n_edges)),
    }
    for title, key, show in [
        ("Memory beyond that", "added", size),
        ("Ready", "ready", duration),
        ("A round", "round", duration),
    ]:
        largest, tenfold = figure(key, "millions"), figure(key, "arxiv") / figure(key, "tenth")
        rows[title] = {
            recipe.title: show(largest),
            "100M nodes, in proportion": show(largest * factor),
            "Growth per tenfold": number(tenfold, "x"),
            "100M nodes, at that growth": show(largest * max(tenfold, 10) ** log10(factor)),
        }
    return rows
