"""Accuracy against the cost of the answers: most tables of docs/benchmarks.md, and its figure."""

import sys
from argparse import ArgumentParser
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from _common import PAPER_GCN, ROOT, TITLES, Command, Rows, load, mean_and_spread
from _runs import IGP_ON_GCN, STOCK_IGP, Setting, play
from joblib import Memory
from matplotlib.figure import Figure

from skgraph_al import GCNClassifier
from skgraph_al.plotting import plot_learning_curves

OTHER_GRAPHS = (
    "amazon_photo",
    "coauthor_cs",
    "wiki",
    "lastfm_asia",
    "email_eu_core",
    "actor",
    "chameleon_filtered",
    "tolokers",
)
DEFAULT = Setting()
RANDOM = Setting(strategy="Random")
PUBLISHED_IGP = "86.4 / 75.8 / 83.6"
AS_PUBLISHED = (("variant", "published"), ("max_candidates", 100))
# Row: its setting on a GCN, and the IGP paper's figures.
RIVALS = {
    "Random, exact": (Setting("gcn", "Random", "exact"), "78.8 / 70.8 / 78.9"),
    "AGE, exact": (Setting("gcn", "AGE", "exact"), "82.5 / 71.4 / 79.4"),
    "ANRMAB, exact": (Setting("gcn", "ANRMAB", "exact"), "82.4 / 70.6 / 78.2"),
    "GPA, exact": (Setting("gcn", "GPA", "exact"), "82.8 / 71.6 / 79.9"),
    "ALG, exact": (Setting("gcn", "ALG", "exact"), "83.6 / 73.6 / 80.9"),
    "GRAIN, exact": (Setting("gcn", "GRAIN", "exact"), "84.2 / 74.2 / 81.8"),
    "FeatProp, exact": (Setting("gcn", "FeatProp", "exact"), ""),
    "CoreSet, exact": (Setting("gcn", "CoreSet", "exact"), ""),
    "DiffusAL, exact": (Setting("gcn", "DiffusAL", "exact"), ""),
    "Random, yes/no": (Setting("gcn", "Random"), ""),
    "Degree, yes/no": (Setting("gcn", "Degree"), ""),
    "Uncertainty, yes/no": (Setting("gcn", "Uncertainty"), ""),
    "IGP's published score, yes/no": (Setting("gcn", "IGP", strategy_options=AS_PUBLISHED), ""),
    "IGP, yes/no": (IGP_ON_GCN, PUBLISHED_IGP),
    "IGP, yes/no, in modAL's own learner": (STOCK_IGP, PUBLISHED_IGP),
}
ABLATIONS = {
    "No soft labels": (
        IGP_ON_GCN._replace(model_options=(("soft_weight", 0),)),
        "84.1 / 73.2 / 80.7",
    ),
    "No propagation": (
        IGP_ON_GCN._replace(strategy_options=(("n_hops", 0),)),
        "83.9 / 73.1 / 80.4",
    ),
    "No influence magnitude": (IGP_ON_GCN._replace(model="even"), "84.5 / 73.6 / 81.5"),
}


class Page:
    """Each public method returns the rows of the table of that name in the docs."""

    def __init__(self, command: Command) -> None:
        player = Memory(command.extras.cache, verbose=0).cache(play)

        @cache
        def runs(setting: Setting, graph: str, capped: bool = False) -> pd.DataFrame:
            results = command.each_seed(player, setting, graph, capped=capped)
            print(f"{graph}: {setting}", file=sys.stderr)
            return pd.DataFrame(results)

        self._runs, self._each_seed = runs, command.each_seed

    def _cell(self, setting: Setting, graph: str, capped: bool = False) -> str:
        return mean_and_spread(self._runs(setting, graph, capped)["accuracy"])

    def _row(self, setting: Setting) -> dict[str, str]:
        return {title: self._cell(setting, graph) for graph, title in TITLES.items()}

    def _beside_published(self, settings: dict[str, tuple[Setting, str]]) -> Rows:
        return {name: {**self._row(s), "Published": paper} for name, (s, paper) in settings.items()}

    def rivals_gcn(self) -> Rows:
        return self._beside_published(RIVALS)

    def ablation(self) -> Rows:
        return self._beside_published(ABLATIONS)

    def price_one(self) -> Rows:
        return {
            f"{name}, {strategy}, yes/no": self._row(Setting(model, strategy, exact_price=1))
            for name, model, strategies in (
                ("GCN", "gcn", ("Random", "IGP")),
                ("Diffusion", "diffusion", ("Random", "VarianceReduction")),
            )
            for strategy in strategies
        }

    def public_split(self) -> Rows:
        def accuracy(graph: str, seed: int) -> float:
            data = load(graph)
            gcn = GCNClassifier(data.adjacency, data.features, random_state=seed, **PAPER_GCN)
            gcn.fit(data.train, data.labels[data.train])
            return gcn.score(data.test, data.labels[data.test])

        row = {t: mean_and_spread(self._each_seed(accuracy, g)) for g, t in TITLES.items()}
        return {"GCN": {**row, "Published": "81.5 / 70.3 / 79.0"}}

    def headline(self) -> Rows:
        shares = {"Full budget": 1.0, "Half": 0.5, "Quarter": 0.25}
        rows = {name: self._row(Setting(share=share)) for name, share in shares.items()}
        for name in ("Full budget", "Half"):
            errors = {
                t: self._runs(Setting(share=shares[name]), g, False) for g, t in TITLES.items()
            }
            cells = {title: f"{runs['calibration'].mean():.3f}" for title, runs in errors.items()}
            rows[f"Calibration error, {name.lower()}"] = cells
        return rows

    def readme(self) -> Rows:
        def means(setting: Setting) -> dict[str, str]:
            return {title: cell.split()[0] for title, cell in self._row(setting).items()}

        published = dict(zip(TITLES.values(), PUBLISHED_IGP.split(" / "), strict=True))
        return {
            "IGP as published, full budget and 500 free validation labels": published,
            "The default learner, full budget, no validation labels": means(DEFAULT),
            "The default learner, half the budget": means(Setting(share=0.5)),
        }

    def rivals_diffusion(self) -> Rows:
        rows = {
            name: self._row(setting._replace(model="diffusion"))
            for name, (setting, _) in RIVALS.items()
            if setting.strategy_options != AS_PUBLISHED and not setting.is_stock
        }
        return {**rows, "VarianceReduction, exact": self._row(Setting(oracle="exact"))}

    def other_graphs(self) -> Rows:
        columns = {
            "Default, half": Setting(share=0.5),
            "Random, half": RANDOM._replace(share=0.5),
            "Default, full": DEFAULT,
            "Random, full": RANDOM,
        }
        return {
            graph: {name: self._cell(setting, graph, True) for name, setting in columns.items()}
            | {"Calibration error": f"{self._runs(DEFAULT, graph, True)['calibration'].mean():.3f}"}
            for graph in OTHER_GRAPHS
        }

    def logistic(self) -> Rows:
        return {
            graph: {
                name: mean_and_spread(self._runs(Setting(share=share), graph, True)["logistic"])
                for name, share in (("Half", 0.5), ("Full", 1.0))
            }
            for graph in ("actor", "chameleon_filtered")
        }

    def from_nothing(self) -> Rows:
        rows = {}
        for graph in ("cora", "citeseer", "amazon_photo"):
            found_at = self._runs(Setting(n_initial=0), graph, False)["all_found_at"]
            rows[TITLES.get(graph, graph)] = {
                'Runs with a "yes" for every class by a quarter': f"{np.sum(found_at <= 0.25)}",
                "Share spent by the last class, worst run": f"{found_at.max():.2f}",
                "Accuracy": self._cell(Setting(n_initial=0), graph),
                "With initial labels": self._cell(DEFAULT, graph),
            }
        return rows

    def wrong_answers(self) -> Rows:
        return {
            f"`error_rate={rate}`": self._row(
                Setting(flipped=0.1, model_options=(("error_rate", rate),))
            )
            for rate in (0.1, 0)
        }

    def draw(self, path: Path) -> None:
        lines = {
            "Default learner": DEFAULT,
            "Its model, random yes/no": RANDOM,
            "GCN, IGP": IGP_ON_GCN,
            "GCN, random yes/no": RIVALS["Random, yes/no"][0],
            "GCN, random exact labels": RIVALS["Random, exact"][0],
        }
        figure = Figure((12, 3.8), layout="constrained")
        for ax, graph, paper in zip(
            figure.subplots(1, 3), TITLES, PUBLISHED_IGP.split("/"), strict=True
        ):
            curves = {
                (name, seed): curve
                for name, setting in lines.items()
                for seed, curve in self._runs(setting, graph, False)["curve"].items()
            }
            plot_learning_curves(pd.concat(curves, names=["strategy", "seed"]).reset_index(), ax)
            level = float(paper) / 100
            ax.axhline(level, color="black", linestyle=":", linewidth=1)
            ax.set(title=TITLES[graph], ylim=(level - 0.25, level + 0.04))
            ax.get_legend().set_visible(graph == "cora")
        figure.savefig(path, dpi=100)


if __name__ == "__main__":
    tables = [name for name in vars(Page) if not name.startswith("_") and name != "draw"]
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--cache", metavar="DIR", help="keep finished runs here, to resume")
    command = Command.parse(parser, tables)
    page = Page(command)
    for name in command.chosen(tables):
        command.publish(name, getattr(page, name)())
    if command.is_complete:
        page.draw(ROOT / "docs" / "images" / "learning_curves.png")
