"""Layers, losses and the one training loop that every graph network shares."""

from skgraph_al.nn._gcn import GCN
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._network import GraphNetwork, ReceptiveField
from skgraph_al.nn._random import Dropout, glorot
from skgraph_al.nn._sparse import SparseMatrix
from skgraph_al.nn._training import check_device, predict_logits, train

__all__ = [
    "GCN",
    "Dropout",
    "GraphNetwork",
    "ReceptiveField",
    "SoftLabelLoss",
    "SparseMatrix",
    "check_device",
    "glorot",
    "predict_logits",
    "train",
]
