"""Time every classifier, strategy, explainer and command beside its peers; write docs/speed.md.

It needs Linux and an idle machine. Without --cache or --output, a run that leaves cases out only
prints the targets.
"""

import os
import tempfile
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from math import inf
from pathlib import Path


def main(folder: Path, given: Namespace) -> None:
    # Imported here, since the workers of a sweep import this file.
    from _common import ROOT, markdown, write_table
    from timing import page, plan, targets
    from timing.graphs import Graphs
    from timing.results import Results

    folder = folder / f"scale-{given.scale:g}"
    graphs, results = Graphs(folder / "graphs", given.scale), Results(folder / "results")
    choice = given.parts, given.graphs, given.names
    everything = list(plan.groups([], [], []))
    known = [list(dict.fromkeys(each)) for each in zip(*(g[:2] for g in everything), strict=True)]
    known.append(list(dict.fromkeys(name for group in everything for name in group.names)))
    for chosen, options in zip(choice, known, strict=True):
        if unknown := set(chosen) - set(options):
            raise SystemExit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(options)}.")

    to_do = []
    for part, graph, names in plan.groups(*choice):
        if names := [name for name in names if given.again or not results.has(part, graph, name)]:
            to_do.append(plan.Group(part, graph, names))
    with suppress(KeyboardInterrupt):  # what is finished still gets its page
        plan.measure_all(to_do, graphs, results, given.cap, given.minutes)

    print(markdown(targets.table(results, given.scale)))
    if given.output:
        given.output.write_text(page.render(results, given.scale), "utf-8")
    elif given.scale == 1 and (given.cache or not any(choice)):
        (ROOT / "docs" / "speed.md").write_text(page.render(results, given.scale), "utf-8")
        write_table("readme_speed", page.headline(results))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    for option in ("parts", "graphs", "names"):
        parser.add_argument(f"--{option}", nargs="+", default=[], help="only these; ? lists them")
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep graphs and results here")
    parser.add_argument("--again", action="store_true", help="measure cached cases anew")
    parser.add_argument("--cap", type=float, default=20, help="seconds for an ordinary case")
    parser.add_argument("--minutes", type=float, default=inf, help="start no case after this")
    parser.add_argument("--scale", type=float, default=1, help="shrink the generated graphs")
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the page here instead")
    arguments = parser.parse_args()
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # CUDA does not survive a fork
    with tempfile.TemporaryDirectory() as scratch:
        main(arguments.cache or Path(scratch), arguments)
