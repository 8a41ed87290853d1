"""Draw an exact number of distinct edges inside, or between, the classes of a graph.

Nodes are numbered class by class here, so a class is a range. The edge between nodes i < j is
the one integer i * n_nodes + j, which makes repeats cheap to find.
"""

import numpy as np

# Bounds the temporary arrays of a draw, whatever the size of the graph.
_DRAWS_PER_CHUNK = 2**22
# Above this share of all possible pairs, too many draws would be repeats.
_CROWDED = 0.25


def draw_edges(
    count: int, sizes: np.ndarray, weights: np.ndarray, rng: np.random.Generator, *, inside: bool
) -> np.ndarray:
    """Return `count` distinct edges, whose ends are chosen in proportion to `weights`.

    Parameters
    ----------
    count : int
    sizes : ndarray of shape (n_classes,)
        The number of nodes in each class.
    weights : ndarray of positive integers, shape (n_nodes,)
    rng : Generator
    inside : bool
        Whether both ends of an edge have the same class, or never have.
    """
    n_nodes = len(weights)
    class_ends = np.repeat(np.cumsum(sizes), sizes)
    # The possible partners of a node that come after it are one range.
    firsts = np.arange(1, n_nodes + 1) if inside else class_ends
    n_partners = (class_ends if inside else n_nodes) - firsts
    n_pairs = int(n_partners.sum())
    if count > n_pairs:
        raise ValueError(
            f"mean_degree and homophily ask for {count} edges {'inside' if inside else 'between'} "
            f"classes, but there are only {n_pairs} such pairs of nodes. Lower mean_degree, "
            "change homophily or add nodes."
        )
    if count <= _CROWDED * n_pairs:
        return _draw_until_distinct(count, sizes, weights, rng, inside)

    sources = np.repeat(np.arange(n_nodes), n_partners)
    targets = np.arange(n_pairs) + (firsts + n_partners - np.cumsum(n_partners))[sources]
    # The first arrivals of a race are a weighted sample without replacement.
    arrivals = rng.exponential(size=n_pairs) / (weights[sources] * weights[targets])
    return (sources * n_nodes + targets)[np.argsort(arrivals)[:count]]


def _draw_until_distinct(
    count: int, sizes: np.ndarray, weights: np.ndarray, rng: np.random.Generator, inside: bool
) -> np.ndarray:
    n_nodes = len(weights)
    # A node holds as many tickets as its weight, so a weighted draw is one look-up.
    holders = np.repeat(np.arange(n_nodes), weights)
    ends = np.cumsum(weights)[np.cumsum(sizes) - 1]
    widths = np.diff(ends, prepend=0)
    # The tickets of all other classes are one range too, which wraps round.
    starts, widths = (ends - widths, widths) if inside else (ends, len(holders) - widths)
    class_of = np.repeat(np.arange(len(sizes)), sizes)

    def draw(size: int) -> np.ndarray:
        sources = holders[rng.integers(len(holders), size=size)]
        classes = class_of[sources]
        targets = holders[(starts[classes] + rng.integers(widths[classes])) % len(holders)]
        edges = np.minimum(sources, targets) * n_nodes + np.maximum(sources, targets)
        return edges[sources != targets]

    edges = np.empty(0, dtype=np.int64)
    while missing := count - len(edges):
        chunks = range(missing, 0, -_DRAWS_PER_CHUNK)
        fresh = np.concatenate([draw(min(left, _DRAWS_PER_CHUNK)) for left in chunks])
        fresh.sort()
        fresh = fresh[np.diff(fresh, prepend=-1) > 0]
        if len(edges):
            places = np.searchsorted(edges, fresh)
            is_new = edges.take(places, mode="clip") != fresh
            fresh = np.insert(edges, places[is_new], fresh[is_new])
        edges = fresh
    return edges
