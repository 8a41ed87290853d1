"""Two repairs to modAL, each of which replaces one name in it.

modAL 0.4.2.1 passes `force_all_finite` to `check_X_y`. scikit-learn 1.6 renamed that keyword and
1.8 removed it. Only modAL's own reference to the function is replaced.

Its batch sampler spreads a batch out by the distances between rows of X. In node form those rows
are ids, so it is given the nodes' features. Learners round other estimators are passed on as they
come.
"""

from types import SimpleNamespace
from typing import Any

import modAL.batch
import modAL.models.learners
import numpy as np
import scipy.sparse as sp
from modAL.batch import ranked_batch
from sklearn.utils import check_X_y


def _check_X_y(*args: Any, **kwargs: Any) -> Any:
    if "force_all_finite" in kwargs:
        kwargs["ensure_all_finite"] = kwargs.pop("force_all_finite")
    return check_X_y(*args, **kwargs)


def _ranked_batch(classifier: Any, unlabeled: Any, *args: Any, **kwargs: Any) -> Any:
    members = getattr(classifier, "learner_list", [classifier])
    model = getattr(members[0], "estimator", None)
    if model is None or not hasattr(model, "node_features") or model.features is None:
        return ranked_batch(classifier, unlabeled, *args, **kwargs)
    index, matrix = model.node_index(), model.node_features().matrix
    matrix = sp.csr_matrix(matrix) if sp.issparse(matrix) else matrix
    taught = [index.positions(each.X_training) for each in members if each.X_training is not None]
    known = matrix[np.unique(np.concatenate(taught))] if taught else None
    in_features = SimpleNamespace(on_transformed=False, X_training=known)
    return ranked_batch(in_features, matrix[index.positions(unlabeled)], *args, **kwargs)


def patch_modal() -> None:
    """Replace each function, unless something else already has."""
    if getattr(modAL.models.learners, "check_X_y", None) is check_X_y:
        modAL.models.learners.check_X_y = _check_X_y
    if modAL.batch.ranked_batch is ranked_batch:
        modAL.batch.ranked_batch = _ranked_batch
