"""Graph classifiers with scikit-learn's interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from skgraph_al._modal_compatibility import patch_modal
from skgraph_al.classifiers._base import GraphClassifier
from skgraph_al.classifiers._diffusion import DiffusionClassifier
from skgraph_al.classifiers._m3s import M3SClassifier

if TYPE_CHECKING:
    from skgraph_al.classifiers._agnn import AGNNClassifier
    from skgraph_al.classifiers._appnp import APPNPClassifier
    from skgraph_al.classifiers._gat import GATClassifier
    from skgraph_al.classifiers._gcn import GCNClassifier
    from skgraph_al.classifiers._gln import GLNClassifier
    from skgraph_al.classifiers._mvgrl import MVGRLClassifier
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
    "M3SClassifier",
    "MVGRLClassifier",
    "SGCClassifier",
    "TorchGraphClassifier",
]

_NETWORK_MODULES = {
    "AGNNClassifier": "_agnn",
    "APPNPClassifier": "_appnp",
    "GATClassifier": "_gat",
    "GCNClassifier": "_gcn",
    "GLNClassifier": "_gln",
    "MVGRLClassifier": "_mvgrl",
    "GraphSAGEClassifier": "_sage",
    "SGCClassifier": "_sgc",
    "TorchGraphClassifier": "_torch",
}

patch_modal()


def __getattr__(name: str) -> Any:
    # Lazy, because torch takes seconds to load and the default learner does not need it.
    if name not in _NETWORK_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_NETWORK_MODULES[name]}"), name)
