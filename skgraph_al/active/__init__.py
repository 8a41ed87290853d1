"""The loop: a learner that asks and is told, simulated experts, and whole simulated runs."""

from skgraph_al.active._classifier import ActiveLearningClassifier
from skgraph_al.active._comparison import compare_strategies, summarize_curves
from skgraph_al.active._learner import GraphActiveLearner, Questions
from skgraph_al.active._oracles import Costs, ExactOracle, YesNoOracle, full_budget

__all__ = [
    "ActiveLearningClassifier",
    "Costs",
    "ExactOracle",
    "GraphActiveLearner",
    "Questions",
    "YesNoOracle",
    "compare_strategies",
    "full_budget",
    "summarize_curves",
]
