"""Keep modAL's stock learners working on scikit-learn 1.8 and later.

modAL 0.4.2.1 passes `force_all_finite` to `check_X_y`. scikit-learn 1.6 renamed that keyword and
1.8 removed it. Only modAL's own reference to the function is replaced.
"""

from typing import Any

import modAL.models.learners
from sklearn.utils import check_X_y


def _check_X_y(*args: Any, **kwargs: Any) -> Any:
    if "force_all_finite" in kwargs:
        kwargs["ensure_all_finite"] = kwargs.pop("force_all_finite")
    return check_X_y(*args, **kwargs)


def patch_modal() -> None:
    """Translate the keyword, unless something else has already replaced the function."""
    if getattr(modAL.models.learners, "check_X_y", None) is check_X_y:
        modAL.models.learners.check_X_y = _check_X_y
