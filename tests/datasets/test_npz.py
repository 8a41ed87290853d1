import dataclasses

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from skgraph_al.datasets import load_npz, make_graph, save_npz

ONE_HOT = np.array([[0, 1], [0, 0], [1, 0]])


def csr(prefix, rows):
    matrix = sp.csr_array(np.array(rows))
    parts = ("data", "indices", "indptr", "shape")
    return {f"{prefix}_{part}": getattr(matrix, part) for part in parts}


@pytest.fixture
def write(tmp_path):
    """Save a path of three nodes, with a self-loop; None removes a key."""

    def write(**changes):
        arrays = csr("adj", [[1, 2, 0], [0, 0, 1], [0, 0, 0]]) | {"labels": [1, -1, 0]} | changes
        np.savez(tmp_path / "toy.npz", **{k: v for k, v in arrays.items() if v is not None})
        return tmp_path / "toy.npz"

    return write


def test_direction_is_dropped_unless_asked_for(write):
    both, kept = load_npz(write()), load_npz(write(), directed=True)
    assert_array_equal(both.adjacency.toarray(), [[0, 2, 0], [2, 0, 1], [0, 1, 0]])
    assert_array_equal(kept.adjacency.toarray(), [[0, 2, 0], [0, 0, 1], [0, 0, 0]])
    assert repr(kept) == "GraphDataset('toy': 3 nodes, 2 directed edges, no features, 2 classes)"
    assert both.features == "structure"


@pytest.mark.parametrize(
    ("changes", "names"),
    [
        ({"labels": np.array([1, -1, 0], dtype=np.int8)}, None),
        ({"labels": [[1], [-1], [0]]}, None),
        ({"labels": [1.0, np.nan, 0.0]}, None),
        ({"labels": ONE_HOT}, None),
        ({"labels": None, **csr("labels", ONE_HOT)}, None),
        ({"labels": ["b", "", "a"]}, ["a", "b"]),
        ({"labels": ["b", -1, "a"]}, ["a", "b"]),
        ({"labels": ["é".encode(), b"", b"a"]}, ["a", "é"]),
        ({"labels": ["a", "", "b"], "class_names": ["b", "a", "c"]}, ["b", "a", "c"]),
    ],
)
def test_every_form_of_labels_gives_the_same_codes(write, changes, names):
    dataset = load_npz(write(**changes))
    assert_array_equal(dataset.labels, np.array([1, -1, 0], dtype=np.int64), strict=True)
    assert_array_equal(dataset.class_names, names)


def test_pickled_metadata_is_skipped(write):
    names = np.array(["a", "b", "c"], dtype=object)
    dataset = load_npz(write(node_names=names, class_names=names, metadata={"year": 2018}))
    assert dataset.node_ids is None
    assert dataset.class_names is None


def test_a_split_may_be_a_mask_or_empty(write):
    dataset = load_npz(write(idx_test=[False, False, True], idx_val=[]))
    assert [part.tolist() for part in dataset.split()] == [[0], [], [2]]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        (dict.fromkeys(csr("adj", [[0]])), "no graph"),
        ({"adj_indptr": None}, "lacks adj_indptr"),
        ({"adj_indices": [0, 1, 3]}, r"adj_\* is not a valid CSR"),
        ({"adj_indices": [0, 1, -1]}, r"adj_\* is not a valid CSR"),
        ({"adj_indices": [0, 1, 1.5]}, "must be integers"),
        ({"adj_indptr": [0, 2, 2, 2]}, "indptr must rise"),
        ({"adj_indptr": [0, 3, 2, 3]}, r"adj_\* is not a valid CSR"),
        ({"adj_data": ["a", "b", "c"]}, "dtype"),
        ({"adj_data": [1, -1, 1]}, "negative"),
        ({"adj_shape": [3, 4]}, "square"),
        ({"adj_shape": 3}, "two numbers"),
        ({"attr_matrix": np.ones((2, 2))}, r"features have shape \(2, 2\)"),
        ({"attr_matrix": np.full((3, 1), np.nan)}, "NaN"),
        ({"attr_matrix": [["a"]] * 3}, "real numbers"),
        (csr("attr", np.eye(3)) | {"attr_shape": [3, 2]}, r"attr_\* is not a valid CSR"),
        ({"labels": None}, "no labels"),
        ({"labels": [-1, -1, -1]}, "every node is unlabelled"),
        ({"labels": np.zeros((3, 2))}, "every node is unlabelled"),
        ({"labels": None, **csr("labels", np.zeros((3, 2)))}, "every node is unlabelled"),
        ({"labels": [0, 1]}, r"labels have shape \(2,\)"),
        ({"labels": [0, 1, -2]}, "class codes"),
        ({"labels": [0, 1, 0.5]}, "whole numbers"),
        ({"labels": np.ones((3, 2))}, "several labels"),
        ({"labels": 3 * ONE_HOT}, "zeros and ones"),
        ({"labels": ["a", None, "b"]}, "labels holds pickled"),
        ({"labels": ["a", "b", "c"], "class_names": ["a", "b"]}, "not in class_names"),
        ({"class_names": ["a"]}, "1 class names"),
        ({"node_names": ["a", "b"]}, "2 ids"),
        ({"node_names": ["a", "b", "a"]}, "duplicate"),
        ({"idx_test": [3]}, "test nodes must be"),
        ({"idx_test": [-1]}, "test nodes must be"),
        ({"idx_test": [0, 0]}, "more than once"),
        ({"idx_train": [0, 2], "idx_test": [2]}, "train and test nodes overlap"),
    ],
)
def test_an_inconsistent_file_is_named_with_the_cause(write, changes, cause):
    with pytest.raises(ValueError, match=rf"toy\.npz: .*{cause}"):
        load_npz(write(**changes))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: b"", "not an .npz"),
        (lambda content: b"source,target\n0,1\n", "not an .npz"),
        (lambda content: content[:-40], "truncated or damaged"),
        (lambda content: content.replace(b"\xff" * 8, bytes(8)), "truncated or damaged"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(write, damage, cause):
    path = write()
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=rf"toy\.npz: .*{cause}"):
        load_npz(path)


@pytest.mark.parametrize("offset", [0, -14], ids=["name", "comment length"])
def test_a_damaged_listing_does_not_hide_the_features(write, offset):
    path = write(attr_matrix=np.eye(3))
    content = bytearray(path.read_bytes())
    content[content.rindex(b"labels.npy" if offset else b"attr_matrix.npy") + offset] ^= 0xFF
    path.write_bytes(content)
    with pytest.raises(ValueError, match="truncated or damaged"):
        load_npz(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.npz"):
        load_npz(tmp_path / "absent.npz")


@pytest.mark.parametrize("options", [{}, {"sparse_features": True}, {"n_features": 0}])
def test_saving_and_loading_changes_nothing(tmp_path, options):
    saved = dataclasses.replace(
        make_graph(40, 2, random_state=0, **options),
        class_names=np.array(["no", "sí"]),
        node_ids=np.array([f"{number:03}" for number in range(40)], dtype=object),
        train=np.array([3, 1]),
        validation=np.array([4]),
        test=np.array([5, 6]),
    )
    save_npz(tmp_path / "synthetic.graph", saved)
    loaded = load_npz(tmp_path / "synthetic.graph")
    for name, expected in vars(saved).items():
        if sp.issparse(expected):
            assert (getattr(loaded, name) != expected).nnz == 0
        else:
            assert_array_equal(getattr(loaded, name), expected)


@pytest.mark.parametrize(
    ("file", "summary"),
    [
        ("actor", "7600 nodes, 26659 edges, 932 features, 5"),
        ("amazon_photo", "7650 nodes, 119081 edges, 745 features, 8"),
        ("chameleon_filtered", "890 nodes, 8854 edges, 2325 features, 5"),
        ("citeseer", "3327 nodes, 4552 edges, 3703 features, 6"),
        ("coauthor_cs", "18333 nodes, 81894 edges, 6805 features, 15"),
        ("cora", "2708 nodes, 5278 edges, 1433 features, 7"),
        ("email_eu_core", "1005 nodes, 16064 edges, no features, 42"),
        ("lastfm_asia", "7624 nodes, 27806 edges, no features, 18"),
        ("pubmed", "19717 nodes, 44324 edges, 500 features, 3"),
        ("raw/gnn_benchmark/cora", "2708 nodes, 5278 edges, 1433 features, 7"),
        ("tolokers", "11758 nodes, 519000 edges, 10 features, 2"),
        ("wiki", "2405 nodes, 11596 edges, 4973 features, 17"),
    ],
)
def test_real_graphs_have_their_published_sizes(data_dir, file, summary):
    dataset = load_npz(data_dir / f"{file}.npz")
    assert repr(dataset).endswith(f": {summary} classes)")
    assert_array_equal(
        np.sort(np.concatenate(dataset.split())), np.flatnonzero(dataset.labels >= 0)
    )
