"""How far a project has come. It is read from the log alone, with no model."""

from dataclasses import dataclass
from typing import NamedTuple

from skgraph_al._display import NotebookText
from skgraph_al.project._audit import Audit, audits
from skgraph_al.project._store import Store

KINDS = ("yes", "no", "unknown", "exact", "given")


class Drift(NamedTuple):
    """After `n_answers`, the last `window` answers had changed this `share` of predictions."""

    n_answers: int
    window: int
    share: float


@dataclass(frozen=True, repr=False)
class Status(NotebookText):
    """Counts for deciding whether to go on. `str()` gives them as lines for a person.

    Attributes
    ----------
    answers : dict
        Answers per kind. "given" counts the labels that came with the nodes.
    experts : dict
        Answers per expert.
    confirmed, eliminated : dict
        Nodes per class that have a "yes" or an exact label, or a "no" to every other class.
    drift : Drift or None
        As measured when a model was last fitted.
    audit : Audit or None
        The latest one.
    """

    n_nodes: int
    answers: dict[str, int]
    experts: dict[str, int]
    confirmed: dict[str, int]
    eliminated: dict[str, int]
    n_conflicts: int
    n_reserved: int
    drift: Drift | None
    audit: Audit | None

    @property
    def n_answers(self) -> int:
        """The answers that experts gave."""
        return sum(self.answers.values()) - self.answers["given"]

    @property
    def cost(self) -> int:
        """In yes/no questions. An exact label costs as many as could have been needed for it."""
        return self.n_answers + self.answers["exact"] * (len(self.confirmed) - 2)

    @property
    def classes_without_yes(self) -> list[str]:
        """The classes of which no node is confirmed."""
        return [name for name, count in self.confirmed.items() if count == 0]

    def __repr__(self) -> str:
        return (
            f"Status({self.n_nodes:,} nodes, {len(self.confirmed):,} classes, {self.n_answers:,} "
            f"answers, {sum(self.confirmed.values()):,} confirmed, {self.n_conflicts:,} conflicts)"
        )

    def __str__(self) -> str:
        confirmed, eliminated = sum(self.confirmed.values()), sum(self.eliminated.values())
        kinds = "{yes:,} yes, {no:,} no, {unknown:,} don't know, {exact:,} exact"
        lines = {
            "Nodes": f"{self.n_nodes:,}: {confirmed:,} confirmed, {eliminated:,} eliminated, "
            f"{self.n_nodes - confirmed - eliminated:,} predicted",
            "Answers": f"{self.n_answers:,}: {kinds.format(**self.answers)}",
            "Given labels": self.answers["given"] and f"{self.answers['given']:,}",
            "Cost": f"{self.cost:,} (a question costs 1, an exact label {len(self.confirmed) - 1})",
            "Experts": ", ".join(f"{name} {count:,}" for name, count in self.experts.items()),
            "Reserved": self.n_reserved and f"{self.n_reserved:,} open questions",
            "Conflicts": self.n_conflicts and f"{self.n_conflicts:,} to review",
            'No "yes" yet': ", ".join(self.classes_without_yes) or "none: every class has one",
            "Still changing": self._describe_drift(),
            "Audit": self.audit or "none yet; only an audit measures accuracy",
        }
        width = max(map(len, ["Class", *self.confirmed]))
        return "\n".join(
            [
                *(f"{name:<16}{text}" for name, text in lines.items() if text),
                f"\n{'Class':<{width}}  Confirmed  Eliminated",
                *(
                    f"{k:<{width}}{n:>11,}{self.eliminated[k]:>12,}"
                    for k, n in self.confirmed.items()
                ),
            ]
        )

    def _describe_drift(self) -> str:
        if self.drift is None:
            return "not measured yet" + ("; status --refit does it" if self.n_answers > 1 else "")
        n_answers, window, share = self.drift
        text = (
            f"{share:.1%} of predictions, over answers {n_answers - window + 1:,} to {n_answers:,}"
        )
        return text if n_answers == self.n_answers else f"{text}; status --refit updates it"


def read_status(store: Store) -> Status:
    """Count what the log holds."""
    with store.knowledge() as knowledge:
        names, drift = list(store.catalog.classes()), store.db.setting("drift")
        return Status(
            n_nodes=store.catalog.n_nodes(),
            answers={kind: knowledge.count(kind) for kind in KINDS},
            experts={
                name: knowledge.count(*KINDS[:-1], expert=name)
                for name, _ in store.catalog.experts()
            },
            confirmed={name: knowledge.tally["confirmed", k] for k, name in enumerate(names)},
            eliminated={name: knowledge.tally["eliminated", k] for k, name in enumerate(names)},
            n_conflicts=knowledge.n_nodes("conflict"),
            n_reserved=len(store.reserved()),
            drift=drift and Drift(*drift),
            audit=next(iter(audits(store, latest_only=True)), None),
        )
