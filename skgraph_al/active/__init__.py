"""The loop: a learner that asks and is told, simulated experts, and whole simulated runs."""

from skgraph_al.active._classifier import ActiveLearningClassifier
from skgraph_al.active._comparison import compare_strategies, summarize_curves
from skgraph_al.active._learner import GraphActiveLearner, Questions
from skgraph_al.active._oracles import Costs, ExactOracle, YesNoOracle, full_budget
from skgraph_al.active._scoring import area_under_curve

__all__ = [
    "ActiveLearningClassifier",
    "Costs",
    "ExactOracle",
    "GraphActiveLearner",
    "Questions",
    "YesNoOracle",
    "area_under_curve",
    "compare_strategies",
    "full_budget",
    "summarize_curves",
]
