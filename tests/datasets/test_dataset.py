import dataclasses
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

from skgraph_al.datasets import GraphDataset, load_digits_graph


def without_edges(labels, **parts):
    adjacency = sp.csr_array((len(labels), len(labels)))
    return GraphDataset("toy", adjacency, "structure", np.asarray(labels), **parts)


def test_classes_and_nodes():
    dataset = without_edges([5, -1, 2, 5])
    assert_array_equal(dataset.classes, [2, 5])
    assert_array_equal(dataset.nodes, [[0], [1], [2], [3]])
    with pytest.raises(dataclasses.FrozenInstanceError):
        dataset.name = "other"


@pytest.mark.parametrize(
    ("n_labelled", "sizes"), [(4000, [2500, 500, 1000]), (103, [53, 25, 25]), (3, [3, 0, 0])]
)
def test_a_drawn_split_divides_the_labelled_nodes(n_labelled, sizes):
    split = without_edges([-1] * 50 + [0] * n_labelled).split()
    assert [len(part) for part in split] == sizes
    assert_array_equal(np.sort(np.concatenate(split)), 50 + np.arange(n_labelled))


def test_a_drawn_split_follows_its_seed():
    dataset = without_edges([0] * 100)
    assert_array_equal(dataset.split().test, dataset.split(0).test)
    assert set(dataset.split(1).test) != set(dataset.split(0).test)


def test_a_published_split_is_kept_without_its_unlabelled_nodes():
    parts = {"train": np.array([0]), "validation": np.array([2, 1]), "test": np.array([3, 4])}
    split = without_edges([0, 1, 0, -1, 1, 0, -1], **parts).split(7)
    assert [part.tolist() for part in split] == [[0, 5], [1, 2], [4]]


def test_a_missing_part_is_drawn_outside_the_published_ones():
    split = without_edges([0] * 100, train=np.arange(30), test=np.arange(80, 100)).split()
    assert_array_equal(split.test, np.arange(80, 100))
    assert len(split.validation) == 25
    assert set(split.validation) < set(range(30, 80))


def test_digits_are_linked_with_their_own_kind():
    digits = load_digits_graph(5)
    sources, targets = digits.adjacency.nonzero()
    assert np.bincount(sources, minlength=1797).min() == 5
    assert np.mean(digits.labels[sources] == digits.labels[targets]) > 0.95


@pytest.mark.parametrize("n_neighbors", [0, 2.5, 1797])
def test_digits_refuse_an_impossible_neighbour_count(n_neighbors):
    with pytest.raises(ValueError, match="n_neighbors"):
        load_digits_graph(n_neighbors)


def test_importing_loads_no_torch():
    code = "import sys, skgraph_al.datasets; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
