"""A labelling project for real experts: a durable log of answers, and questions from a learner.

Importing this loads no numerical library; they load when a model is first needed.
"""

from skgraph_al.project._audit import Audit
from skgraph_al.project._database import StorageError
from skgraph_al.project._desk import Desk
from skgraph_al.project._project import Project
from skgraph_al.project._records import Answer, Question
from skgraph_al.project._sheets import SheetResult
from skgraph_al.project._status import Drift, Status

__all__ = [
    "Answer",
    "Audit",
    "Desk",
    "Drift",
    "Project",
    "Question",
    "SheetResult",
    "Status",
    "StorageError",
]
