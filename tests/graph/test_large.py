import mmap
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skgraph_al import _memory
from skgraph_al.graph import (
    Influence,
    Propagator,
    _blocks,
    _propagator,
    check_adjacency,
    fingerprint,
    read_features,
    read_graph,
)
from skgraph_al.labels import read_labels


def dense(matrix):
    return matrix.toarray() if sp.issparse(matrix) else matrix


@given(st.integers(0, 1000), st.integers(2, 40), st.lists(st.sampled_from([0, 0.3, 1]), min_size=1))
def test_a_polynomial_in_groups_of_columns_matches_the_dense_one(seed, width, weights):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((9, 9)) * (rng.random((9, 9)) < 0.3) / 4).astype(np.float32)
    values = rng.normal(size=(9, width))
    expected = sum(w * np.linalg.matrix_power(matrix, t) @ values for t, w in enumerate(weights))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_propagator, "_SMALL_PRODUCT", 0)
        patch.setattr(_propagator, "_NEAR_CACHE", 1)
        result = Propagator(sp.csr_array(matrix)).polynomial(values, weights)
    assert result.dtype == np.float32
    assert_allclose(result, expected, atol=1e-4)


@given(st.integers(0, 1000), st.integers(0, 4), st.booleans(), st.booleans())
def test_every_form_of_the_influence_is_the_same_matrix(seed, n_hops, directed, restarts):
    rng = np.random.default_rng(seed)
    graph = read_graph(rng.random((8, 8)) * (rng.random((8, 8)) < 0.3), directed=directed)
    influence = Influence.pagerank(graph, n_hops, 0.2) if restarts else Influence(graph, n_hops)
    nodes, whole = np.arange(8), influence.spread(np.eye(8))
    for columns in (influence.collect(np.eye(8)), influence.dense_reach(nodes)):
        assert_allclose(columns.T, whole, atol=1e-6)
    assert_allclose(influence.reach(nodes).toarray().T, whole, atol=1e-6)
    assert_allclose(whole.sum(axis=1), 1, atol=1e-5)
    assert ((whole > 0).sum(axis=0) <= influence.reach_sizes(nodes)).all()


@pytest.mark.parametrize("scaling", ["auto", "l1", "l2", None])
@pytest.mark.parametrize("n_measured", [0, 1, 4, 6])
@pytest.mark.parametrize("dtype", [np.uint8, np.float16, np.float64])
def test_scaling_in_blocks_changes_nothing(monkeypatch, scaling, n_measured, dtype):
    rng = np.random.default_rng(0)
    values = rng.integers(1, 200, (50, 6))
    values[:, n_measured:] *= rng.random((50, 6 - n_measured)) < 0.35
    whole = dense(read_features(values.astype(float), None, scaling=scaling).matrix)
    monkeypatch.setattr(_memory, "_BLOCK_SIZE", 40)
    blockwise = read_features(np.asfortranarray(values, dtype), None, scaling=scaling).matrix
    assert blockwise.dtype == np.float32
    assert_allclose(dense(blockwise), whole, rtol=1e-5, atol=1e-6)


def test_mapped_features_are_scaled_on_disk(monkeypatch, tmp_path):
    values = np.random.default_rng(0).normal(3, 2, (20_000, 100)).astype(np.float32)
    np.save(tmp_path / "features.npy", values)
    monkeypatch.setattr(_memory, "_BLOCK_SIZE", 20_000)
    monkeypatch.setattr(_blocks, "_WORTH_A_FILE", 0)
    tracemalloc.start()
    features = read_features(np.load(tmp_path / "features.npy", mmap_mode="r"), None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 5
    assert isinstance(features.matrix.base, mmap.mmap)
    expected = (values - values.mean(axis=0)) / values.std(axis=0) / 10
    assert_allclose(features.matrix, expected, atol=1e-4)
    assert_array_equal(pickle.loads(pickle.dumps(features)).matrix, features.matrix)


@pytest.mark.parametrize("wrap", [np.asfortranarray, pd.DataFrame, sp.coo_array, sp.csc_array])
def test_a_fingerprint_follows_the_values_in_any_layout(wrap):
    values = np.arange(1.0, 10).reshape(3, 3)
    assert fingerprint(wrap(values)) == fingerprint(wrap(values.copy()))
    assert fingerprint(wrap(values)) != fingerprint(wrap(values + np.eye(3)[0]))
    assert fingerprint(wrap(values.T)) not in (
        fingerprint(values),
        fingerprint(sp.csr_array(values)),
    )


def test_indices_take_four_bytes_where_that_is_enough():
    wide = sp.csr_array(np.ones((3, 3)))
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert check_adjacency(wide).indices.dtype == np.int32


@pytest.mark.parametrize(
    ("work", "message"),
    [
        (lambda: check_adjacency(sp.coo_array((10**12, 10**12))), "24,000.0 GB"),
        (lambda: read_features(np.broadcast_to(1.0, (10**9, 1000)), None), "4,000.0 GB.*mmap_mode"),
        (lambda: read_labels(np.arange(10**6)), "1,000,000 classes would need about 16,000.0 GB"),
    ],
)
def test_what_cannot_fit_is_refused_with_its_size(work, message):
    with pytest.raises(MemoryError, match=message):
        work()


def test_the_training_features_are_not_prepared_twice():
    values = np.random.default_rng(0).normal(size=(9, 3))
    features = read_features(values, None)
    assert features.transform(values.copy()) is features
    values[0] += 1
    assert not np.allclose(features.transform(values).matrix, features.matrix)


def test_features_that_are_prepared_need_no_more_room(monkeypatch):
    values = np.random.default_rng(0).normal(size=(9, 3))
    features = read_features(values, None)
    monkeypatch.setattr(_memory, "_SMALL_NEED", 0)
    monkeypatch.setattr(_memory, "memory_left", lambda: 0)
    assert read_features(values, None) is features
    with pytest.raises(MemoryError):
        read_features(values + 1, None)


@pytest.mark.parametrize("dtype", ["float16", ">f8"])
def test_an_adjacency_may_have_a_type_that_scipy_lacks(dtype):
    assert check_adjacency(np.ones((2, 2), dtype)).nnz == 2


def test_a_text_column_is_named():
    with pytest.raises(ValueError, match=r"'title' does not hold numbers.*preprocessor="):
        read_features(pd.DataFrame({"year": [1, 2], "title": ["a", "b"]}), None)
