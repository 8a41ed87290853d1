import gc
import weakref

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skgraph_al.graph import read_features, read_graph


def scaled(features, **options):
    matrix = read_features(features, None, **options).matrix
    return matrix.toarray() if sp.issparse(matrix) else matrix


@given(st.integers(0, 1000), st.integers(0, 3), st.integers(1, 12))
def test_neither_units_nor_container_matter(seed, n_measurements, n_terms):
    rng = np.random.default_rng(seed)
    features = np.hstack([rng.normal(3, 1, (40, n_measurements)), rng.poisson(0.15, (40, n_terms))])
    units = 10.0 ** rng.integers(-25, 25, features.shape[1])
    assert_allclose(scaled(features * units), scaled(features), atol=1e-4)
    assert_allclose(scaled(sp.csc_matrix(features)), scaled(features), atol=1e-6)


def test_a_large_offset_keeps_its_small_differences():
    timestamps = 1.7e9 + np.arange(5.0)[:, None]
    assert_allclose(scaled(timestamps)[:, 0], np.arange(-2, 3) / np.sqrt(2), atol=1e-6)


def test_words_stay_sparse_and_empty_rows_stay_empty(toy):
    features = sp.vstack([toy.features, sp.csr_array((1, toy.features.shape[1]))])
    assert sp.issparse(read_features(features, None).matrix)
    assert_allclose(np.linalg.norm(scaled(features), axis=1), [1] * 120 + [0], atol=1e-5)


@pytest.mark.parametrize(
    ("scaling", "row"), [("l1", [3 / 7, 4 / 7]), ("l2", [0.6, 0.8]), (None, [3, 4])]
)
def test_row_scalings(scaling, row):
    assert_allclose(scaled([[3, 4], [0, 0]], scaling=scaling), [row, [0, 0]], rtol=1e-6)


def test_work_is_shared_but_never_stale():
    features = np.array([[1.0], [2.0], [4.0]])
    first = read_features(features, None)
    assert read_features(features.copy(), None) is first
    features[0] = 9
    assert read_features(features, None).matrix[0] > 0 > first.matrix[0]


def test_preprocessors_are_told_apart_by_their_parameters():
    features = np.array([[1.0], [3.0]])
    for factor in (2, 3):
        steps = make_pipeline(
            StandardScaler(), FunctionTransformer(lambda x, by: x * by, kw_args={"by": factor})
        )
        assert_allclose(scaled(features, preprocessor=steps, scaling=None), [[-factor], [factor]])


def test_shared_work_is_freed_with_its_input():
    adjacency, features = sp.csr_array(np.ones((5, 5)) * 7), np.ones((5, 2), np.float32) * 7
    results = [weakref.ref(read_graph(adjacency)), weakref.ref(read_features(features, None))]
    assert all(result() is not None for result in results)
    del adjacency, features
    gc.collect()
    assert all(result() is None for result in results)


def test_structure_separates_communities():
    blocks = sp.block_diag([np.ones((50, 50)), np.ones((40, 40)), np.zeros((1, 1))])
    embedding = read_features("structure", read_graph(blocks)).matrix
    similarity = embedding @ embedding.T
    assert_allclose(similarity[0, [1, 60, 90]], [1, 0, 0], atol=1e-3)
