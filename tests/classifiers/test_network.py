import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

from skgraph_al import GCNClassifier
from skgraph_al.datasets import load_npz


def test_stops_by_itself_unless_tol_is_none(gcn, toy, known):
    gcn.set_params(max_iter=205)
    assert gcn.fit(known, toy.labels[known]).n_iter_ < 150
    assert gcn.set_params(tol=None).fit(known, toy.labels[known]).n_iter_ == 205


def test_warm_start_goes_on_from_the_last_weights(gcn, toy, known):
    cold = gcn.set_params(warm_start=True).fit(known, toy.labels[known]).loss_curve_
    assert gcn.fit(known, toy.labels[known]).loss_curve_[0] < 0.6 * cold[0]
    assert gcn.set_params(hidden_size=5).fit(known, toy.labels[known]).loss_curve_[0] > 1


def test_a_soft_label_is_a_target_and_a_set_is_not(gcn, toy):
    gcn.set_params(max_iter=100, tol=None, weight_decay=0, dropout=0)
    soft = np.tile([0, 0.7, 0.3], (120, 1))
    assert_allclose(gcn.fit(toy.nodes, soft).predict_proba(toy.nodes).mean(0), soft[0], atol=0.03)
    as_set = clone(gcn).fit(toy.nodes, soft > 0).label_distributions_
    gcn.set_params(soft_labels="candidates")
    assert_array_equal(gcn.fit(toy.nodes, soft).label_distributions_, as_set)


def test_weights_shift_the_predictions(gcn, toy, known):
    y = toy.labels[known]
    plain = gcn.fit(known, y).predict_proba(toy.nodes)[:, 0].mean()
    gcn.fit(known, y, sample_weight=np.where(y == 0, 20, 1))
    assert gcn.predict_proba(toy.nodes)[:, 0].mean() > plain + 0.1


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_trains_where_the_caller_turned_gradients_off(gcn, toy, known, mode):
    with mode():
        assert gcn.fit(known, toy.labels[known]).score(toy.nodes, toy.labels) > 0.85


@pytest.mark.parametrize(
    "parameter",
    [
        {"hidden_size": 0},
        {"n_layers": 1.5},
        {"dropout": 1},
        {"learning_rate": 0},
        {"learning_rate": 1e30},
        {"weight_decay": "strong"},
        {"tol": np.nan},
        {"soft_labels": "kl"},
        {"device": "cuda:99"},
        {"device": "gpu"},
        {"random_state": -1},
        {"n_neighbors": 0},
        {"warm_start": "yes"},
    ],
    ids=str,
)
def test_a_bad_parameter_is_named(gcn, parameter):
    with pytest.raises(ValueError, match=next(iter(parameter))):
        gcn.set_params(**parameter).fit([0, 1], [0, 1])


def test_cora_public_split(data_dir):
    cora = load_npz(data_dir / "cora.npz")
    gcn = GCNClassifier(cora.adjacency, cora.features, random_state=0)
    assert (
        gcn.fit(cora.train, cora.labels[cora.train]).score(cora.test, cora.labels[cora.test]) > 0.8
    )
