"""Graph classifiers with scikit-learn's interface."""

from skgraph_al._modal_compatibility import patch_modal
from skgraph_al.classifiers._agnn import AGNNClassifier
from skgraph_al.classifiers._appnp import APPNPClassifier
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._dask import register_dask_backend
from skgraph_al.classifiers._diffusion import DiffusionClassifier
from skgraph_al.classifiers._gat import GATClassifier
from skgraph_al.classifiers._gcn import GCNClassifier
from skgraph_al.classifiers._gln import GLNClassifier
from skgraph_al.classifiers._layered import LayeredClassifier
from skgraph_al.classifiers._m3s import M3SClassifier
from skgraph_al.classifiers._mvgrl import MVGRLClassifier
from skgraph_al.classifiers._network import NetworkClassifier
from skgraph_al.classifiers._problem import NodeData
from skgraph_al.classifiers._sage import GraphSAGEClassifier
from skgraph_al.classifiers._sgc import SGCClassifier
from skgraph_al.classifiers._torch import TorchGraphClassifier

__all__ = [
    "AGNNClassifier",
    "APPNPClassifier",
    "DiffusionClassifier",
    "GATClassifier",
    "GCNClassifier",
    "GLNClassifier",
    "GraphClassifier",
    "GraphSAGEClassifier",
    "LayeredClassifier",
    "M3SClassifier",
    "MVGRLClassifier",
    "NetworkClassifier",
    "NodeData",
    "SGCClassifier",
    "TorchGraphClassifier",
]

patch_modal()
register_dask_backend()
