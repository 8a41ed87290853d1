"""What a GPU needs from the training loop, checked without one."""

from itertools import islice

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from skgraph_al import nn
from skgraph_al._tensors import check_device
from skgraph_al.graph import read_graph
from skgraph_al.nn._training import Descent

aten = torch.ops.aten
NETWORKS = {
    "GCN": lambda n, rng: nn.GCN([n, 8, 3], rng),
    "SGC": lambda n, rng: nn.SGC(n, 3, 2, rng),
    "APPNP": lambda n, rng: nn.APPNP([n, 8, 3], 3, 0.1, rng),
    "AGNN": lambda n, rng: nn.AGNN(n, 8, 3, 2, False, rng),
    "GraphSAGE": lambda n, rng: nn.GraphSAGE([n, 8, 3], rng),
    "GAT": lambda n, rng: nn.GAT([n, 4, 3], 2, rng),
}


class OneDevice(TorchDispatchMode):
    """Refuses operands on two devices, and stands in for kernels that "meta" lacks."""

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        tensors = [x for x in tree_leaves((args, kwargs)) if torch.is_tensor(x) and x.ndim]
        assert len({x.device for x in tensors}) <= 1, func
        if func.overloadpacket is aten.sparse_sampled_addmm:
            return args[0]
        return func(*args, **(kwargs or {}))


class NoUploads(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        assert func not in (torch.Tensor.to, torch.tensor) or args[0].device.type == "meta"
        return func(*args, **(kwargs or {}))


@pytest.mark.parametrize("n_neighbors", [None, 2])
@pytest.mark.parametrize("name", NETWORKS)
def test_epochs_stay_on_the_device(name, n_neighbors, toy, known):
    # A tensor on "meta" has no values, so any attempt to read one back raises.
    device, rng = torch.device("meta"), np.random.default_rng(0)
    graph, features = read_graph(toy.adjacency), toy.features.astype(np.float32)
    network = NETWORKS[name](features.shape[1], rng).to(device)
    labels = np.eye(3)[toy.labels[known]]
    loss = nn.SoftLabelLoss(labels, known % 2 == 0, np.ones(len(known)), device)
    with OneDevice():
        fields = nn.Fields(network, known, graph, features, device, n_neighbors, True, rng)
        best = nn.BestEpoch(network, fields.of_all(), torch.tensor(labels, device=device).float())
        descent = Descent(network, nn.Dropout(0.5, rng, device), 0.01, 0.01, 2.0, best)
        epochs = fields.epochs(loss, 10)
        assert descent.run(islice(epochs, 2)).device == device
        if n_neighbors is None:
            with NoUploads():
                descent.run(islice(epochs, 2))
        descent.finish()


def test_auto_takes_a_gpu_for_large_work_only(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert [check_device("auto", work).type for work in (1e5, 1e10)] == ["cpu", "cuda"]
