"""Bayesian softmax regression on features that are smoothed over the graph."""

from skgraph_al.linear._posterior import (
    USUAL_SHARPNESS,
    Posterior,
    fit_posterior,
    laplace_covariance,
)
from skgraph_al.linear._smoothing import N_STEPS, RESTART
from skgraph_al.linear._softmax import SoftmaxLikelihood, per_class_product
from skgraph_al.linear._views import VIEWS, NodeViews, node_views

__all__ = [
    "N_STEPS",
    "RESTART",
    "USUAL_SHARPNESS",
    "VIEWS",
    "NodeViews",
    "Posterior",
    "SoftmaxLikelihood",
    "fit_posterior",
    "laplace_covariance",
    "node_views",
    "per_class_product",
]
