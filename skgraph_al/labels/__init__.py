"""Hard labels, soft labels, candidate sets and yes/no answers."""

from skgraph_al.labels._answers import answer_rows, answer_sets, check_answers
from skgraph_al.labels._rows import LabelRows, check_classes, encode_classes, read_labels
from skgraph_al.labels._scoring import soft_accuracy
from skgraph_al.labels._targets import ConflictWarning, Targets, as_probabilities, restrict

__all__ = [
    "ConflictWarning",
    "LabelRows",
    "Targets",
    "answer_rows",
    "answer_sets",
    "as_probabilities",
    "check_answers",
    "check_classes",
    "encode_classes",
    "read_labels",
    "restrict",
    "soft_accuracy",
]
