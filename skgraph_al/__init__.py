"""Active learning on graphs with yes/no questions, for scikit-learn and modAL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skgraph_al.active import ActiveLearningClassifier, GraphActiveLearner
    from skgraph_al.classifiers import (
        AGNNClassifier,
        APPNPClassifier,
        DiffusionClassifier,
        GATClassifier,
        GCNClassifier,
        GLNClassifier,
        GraphSAGEClassifier,
        M3SClassifier,
        MVGRLClassifier,
        SGCClassifier,
        TorchGraphClassifier,
    )

__version__ = "0.1.0"
__all__ = [
    "AGNNClassifier",
    "APPNPClassifier",
    "ActiveLearningClassifier",
    "DiffusionClassifier",
    "GATClassifier",
    "GCNClassifier",
    "GLNClassifier",
    "GraphActiveLearner",
    "GraphSAGEClassifier",
    "M3SClassifier",
    "MVGRLClassifier",
    "SGCClassifier",
    "TorchGraphClassifier",
]

_SUBPACKAGES = (
    "active",
    "classifiers",
    "datasets",
    "explain",
    "graph",
    "labels",
    "plotting",
    "project",
    "strategies",
)


def __getattr__(name: str) -> Any:
    # Lazy, so that the command line can print its help without loading torch.
    if name in _SUBPACKAGES:
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        package = "active" if "Active" in name else "classifiers"
        return getattr(import_module(f"{__name__}.{package}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBPACKAGES, "__version__"])
