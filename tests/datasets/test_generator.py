import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.linear_model import LogisticRegression

from skgraph_al.datasets import make_graph


@given(
    n_nodes=st.integers(80, 600),
    proportions=st.lists(st.floats(0.2, 1), min_size=2, max_size=6),
    mean_degree=st.floats(0, 12),
    homophily=st.floats(0, 1),
    degree_exponent=st.none() | st.floats(2.01, 4),
    sparse_features=st.booleans(),
    n_features=st.integers(1, 30),
    random_state=st.integers(0, 2**32),
)
def test_the_graph_is_what_was_asked_for(n_nodes, proportions, mean_degree, homophily, **others):
    graph = make_graph(
        n_nodes,
        len(proportions),
        class_proportions=proportions,
        mean_degree=mean_degree,
        homophily=homophily,
        **others,
    )
    links = graph.adjacency
    assert (links != links.T).nnz == 0
    assert (links.data == 1).all()
    assert not links.diagonal().any()
    assert links.nnz == pytest.approx(n_nodes * mean_degree, abs=1.001)
    sources, targets = links.nonzero()
    n_inside = np.sum(graph.labels[sources] == graph.labels[targets])
    assert n_inside == pytest.approx(homophily * links.nnz, abs=1.001)
    sizes = n_nodes * np.array(proportions) / sum(proportions)
    assert np.bincount(graph.labels) == pytest.approx(sizes, abs=1.001)
    assert graph.features.shape == (n_nodes, others["n_features"])
    assert graph.features.dtype == np.float32
    assert sp.issparse(graph.features) == others["sparse_features"]


def test_a_seed_fixes_edges_and_features_apart():
    first = make_graph(random_state=3)
    assert (first.adjacency != make_graph(n_features=7, random_state=3).adjacency).nnz == 0
    assert_array_equal(first.features, make_graph(homophily=0.1, random_state=3).features)
    assert (first.adjacency != make_graph(random_state=4).adjacency).nnz > 0


def test_a_rare_class_has_a_node():
    graph = make_graph(50, 3, class_proportions=[1e-9, 1, 1e-9], homophily=1, random_state=0)
    assert_array_equal(np.bincount(graph.labels), [1, 48, 1])


def test_every_possible_pair_can_be_linked():
    graph = make_graph(9, 3, mean_degree=8, homophily=0.25, n_features=0, random_state=0)
    assert_array_equal(graph.adjacency.toarray(), 1 - np.eye(9))
    assert graph.features == "structure"


def test_degrees_are_heavy_tailed_on_request():
    def top_degree(exponent):
        return make_graph(5000, degree_exponent=exponent, random_state=0).adjacency.sum(1).max()

    assert top_degree(None) < 25
    assert top_degree(2.5) > 100


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize(("signal", "low", "high"), [(0, 0.2, 0.3), (0.15, 0.5, 0.85), (1, 1, 1)])
def test_the_signal_sets_how_much_the_features_tell(sparse, signal, low, high):
    graph = make_graph(2000, feature_signal=signal, sparse_features=sparse, random_state=0)
    model = LogisticRegression(max_iter=500).fit(graph.features[:1000], graph.labels[:1000])
    assert low <= model.score(graph.features[1000:], graph.labels[1000:]) <= high


def test_node_pairs_beyond_32_bits():
    graph = make_graph(100_000, mean_degree=2, n_features=1, random_state=0)
    assert graph.adjacency.nnz == 200_000
    assert graph.adjacency.indices.dtype == np.int32


@pytest.mark.parametrize("huge", [{"mean_degree": 10**5}, {"n_features": 10**7}], ids=str)
def test_a_graph_that_cannot_fit_is_refused_with_its_size(huge):
    with pytest.raises(MemoryError, match=r"10,000,000 nodes.* would need about [\d,.]+ GB"):
        make_graph(10**7, **huge)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_nodes": 3},
        {"n_classes": 1},
        {"n_features": -1},
        {"mean_degree": np.nan},
        {"mean_degree": 900},
        {"homophily": 1.1},
        {"feature_signal": "high"},
        {"degree_exponent": 2},
        {"class_proportions": [1, 1]},
        {"class_proportions": [1, 1, 1, 0]},
        {"random_state": -1},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        make_graph(**bad)
