"""Decide which planned questions an expert can be given now."""

from collections.abc import Iterable

from skgraph_al.project._audit import pending_pairs
from skgraph_al.project._catalog import Expert
from skgraph_al.project._store import Store

Pair = tuple[int, int]

# How often to plan again when other processes keep taking the planned nodes first.
N_ATTEMPTS = 10


def taken_nodes(store: Store) -> set[int]:
    """Return the nodes that a plan must leave alone: those reserved, or waiting for an audit."""
    with store.db.transaction(write=False):
        return {each.node for each in store.reserved()} | {node for node, _ in pending_pairs(store)}


def choose(store: Store, expert: Expert, planned: Iterable[Pair], n: int) -> list[Pair]:
    """Return up to `n` questions: an audit's first, then those of a plan that still make sense."""
    with store.knowledge() as knowledge:
        busy, audited = {each.node for each in store.reserved()}, dict(pending_pairs(store))
        chosen = []
        for node, code in [*audited.items(), *(each for each in planned if each[0] not in audited)]:
            if (
                node not in busy
                and expert.knows(code)
                and knowledge.may_ask(node, code, expert.name)
            ):
                chosen.append((node, code))
                if len(chosen) == n:
                    break
        return chosen
