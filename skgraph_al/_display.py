"""Short descriptions for prompts and notebooks. Projects use them too, so this needs no NumPy."""

import copy
import html
from collections.abc import Sized
from typing import Any

# The most values that are still shown one by one.
_FEW = 10


class ShortRepr:
    """Mixin for estimators: scikit-learn's text and diagram, with large data named by its size.

    It goes before `BaseEstimator` among the bases.
    """

    def __repr__(self, *args: Any, **options: Any) -> str:
        return str(self._outline().__repr__(*args, **options))

    @property
    def _repr_html_(self) -> Any:
        return self._outline()._repr_html_

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self._outline()._repr_mimebundle_(**options)

    def _outline(self) -> Any:
        return super(ShortRepr, _outlined(self))


class NotebookText:
    """Mixin that shows `_notebook_text` in a notebook, as text and never as markup."""

    def _notebook_text(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self._notebook_text())}</pre>"


class _Size:
    """Stands in for a large value."""

    def __init__(self, value: Any) -> None:
        sizes = getattr(value, "shape", None) or (len(value),)
        self._text = f"<{type(value).__name__} {' x '.join(f'{size:,}' for size in sizes)}>"

    def __repr__(self) -> str:
        return self._text


def brief(value: Any) -> str:
    """Return the `repr` of a small value, and the type and size of a large one.

    Examples
    --------
    >>> brief([1, 2]), brief(list(range(5000)))
    ('[1, 2]', '<list 5,000>')
    """
    return repr(_outlined(value))


def _outlined(value: Any) -> Any:
    """Return a shallow copy of `value` in which large data is replaced by its size."""
    if isinstance(value, type | str):
        return value
    if hasattr(value, "get_params"):
        twin = copy.copy(value)
        for name in value.get_params(deep=False).keys() & vars(value).keys():
            vars(twin)[name] = _outlined(vars(value)[name])
        return twin
    if type(value) in (list, tuple):
        return type(value)(map(_outlined, value)) if len(value) <= _FEW else _Size(value)
    if shape := getattr(value, "shape", None):
        is_few = len(shape) == 1 and shape[0] <= _FEW and hasattr(value, "tolist")
        return value.tolist() if is_few else _Size(value)
    is_collection = shape is None and isinstance(value, Sized)
    return _Size(value) if is_collection and len(value) > _FEW else value
