"""Graph classifiers with scikit-learn's interface."""

from skgraph_al._modal_compatibility import patch_modal
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._gcn import GCNClassifier

__all__ = ["GCNClassifier", "GraphClassifier"]

patch_modal()
