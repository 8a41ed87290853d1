"""Layers, losses and the one training loop that every graph network shares."""

from skgraph_al.nn._adam import Adam
from skgraph_al.nn._adapter import ModuleAdapter, count_hops
from skgraph_al.nn._agnn import AGNN
from skgraph_al.nn._appnp import APPNP
from skgraph_al.nn._batches import Fields
from skgraph_al.nn._diffusion import sparse_diffusion
from skgraph_al.nn._field import ReceptiveField
from skgraph_al.nn._gain import feature_gain
from skgraph_al.nn._gat import GAT
from skgraph_al.nn._gcn import GCN
from skgraph_al.nn._loss import SoftLabelLoss
from skgraph_al.nn._mvgrl import MVGRL
from skgraph_al.nn._network import GraphNetwork, LayerStack
from skgraph_al.nn._prediction import embed_nodes, placed_on, predict_probabilities
from skgraph_al.nn._random import Dropout, borrowed_generator, glorot
from skgraph_al.nn._sage import GraphSAGE
from skgraph_al.nn._sampling import NeighborSampler
from skgraph_al.nn._sgc import SGC
from skgraph_al.nn._sparse import SparseMatrix
from skgraph_al.nn._training import train
from skgraph_al.nn._validation import BestEpoch

__all__ = [
    "AGNN",
    "APPNP",
    "GAT",
    "GCN",
    "MVGRL",
    "SGC",
    "Adam",
    "BestEpoch",
    "Dropout",
    "Fields",
    "GraphNetwork",
    "GraphSAGE",
    "LayerStack",
    "ModuleAdapter",
    "NeighborSampler",
    "ReceptiveField",
    "SoftLabelLoss",
    "SparseMatrix",
    "borrowed_generator",
    "count_hops",
    "embed_nodes",
    "feature_gain",
    "glorot",
    "placed_on",
    "predict_probabilities",
    "sparse_diffusion",
    "train",
]
