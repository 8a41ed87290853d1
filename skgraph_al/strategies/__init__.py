"""Query strategies on modAL's interface, and the two steps that turn a pick into a label."""

from skgraph_al._modal_compatibility import patch_modal
from skgraph_al.strategies._age import AGE
from skgraph_al.strategies._alg import ALG
from skgraph_al.strategies._anrmab import ANRMAB
from skgraph_al.strategies._base import Strategy, highest
from skgraph_al.strategies._belief import Belief, ExhaustedPoolError, NodeClassifier
from skgraph_al.strategies._committee import QueryByCommittee, disagreement, qbc_sampling
from skgraph_al.strategies._controls import Degree, Random
from skgraph_al.strategies._coreset import CoreSet
from skgraph_al.strategies._diffusal import DiffusAL
from skgraph_al.strategies._featprop import FeatProp
from skgraph_al.strategies._gpa import GPA
from skgraph_al.strategies._grain import GRAIN
from skgraph_al.strategies._igp import IGP, igp_sampling
from skgraph_al.strategies._published_gain import propagated_gain
from skgraph_al.strategies._questions import answer_targets, propose_class
from skgraph_al.strategies._uncertainty import Uncertainty, uncertainty, uncertainty_sampling
from skgraph_al.strategies._variance import VarianceReduction

__all__ = [
    "AGE",
    "ALG",
    "ANRMAB",
    "GPA",
    "GRAIN",
    "IGP",
    "Belief",
    "CoreSet",
    "Degree",
    "DiffusAL",
    "ExhaustedPoolError",
    "FeatProp",
    "NodeClassifier",
    "QueryByCommittee",
    "Random",
    "Strategy",
    "Uncertainty",
    "VarianceReduction",
    "answer_targets",
    "disagreement",
    "highest",
    "igp_sampling",
    "propagated_gain",
    "propose_class",
    "qbc_sampling",
    "uncertainty",
    "uncertainty_sampling",
]

patch_modal()
