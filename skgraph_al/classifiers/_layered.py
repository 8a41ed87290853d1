"""What the networks with hidden layers share."""

from dataclasses import dataclass

from skgraph_al.classifiers._network import NetworkClassifier


@dataclass(repr=False, eq=False, kw_only=True)
class LayeredClassifier(NetworkClassifier):
    """Base class of networks of `n_layers` layers, by default one per hop, `hidden_size` wide."""

    hidden_size: int = 32
    n_layers: int = 2
    dropout: float = 0.5

    @property
    def _n_hops(self) -> int:
        return self.n_layers

    def _sizes(self, n_features: int, n_classes: int) -> list[int]:
        return [n_features, *[self.hidden_size] * (self.n_layers - 1), n_classes]
