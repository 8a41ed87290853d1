"""Sphinx's settings. `tox -e docs` builds the manual, and needs no network to do so."""

import pkgutil
from importlib import import_module
from typing import Any

from sphinx.util.logging import getLogger

import skgraph_al

project = "skgraph_al"
release = skgraph_al.__version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
highlight_language = "python"
smartquotes = False  # they would bend the quotes of "auto" and the dashes of --id

# Links to headings then work both here and on a code host.
myst_heading_anchors = 3

# A name in backticks links to its entry if it has one, and is plain code otherwise.
default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    "special-members": "__call__",
    # Members are listed up to these bases, which have pages of their own here or elsewhere.
    "inherited-members": "GraphClassifier,Strategy,GraphNetwork,BaseEstimator,ClassifierMixin,"
    "ActiveLearner,BaseLearner,Module,OSError,BaseException,tuple",
    "exclude-members": "get_metadata_routing,set_fit_request,set_predict_request,"
    "set_predict_proba_request,set_score_request",
}
numpydoc_show_class_members = False
# Refuse unknown or misordered sections, and documented parameters that do not exist.
numpydoc_validation_checks = {"GL06", "GL07", "PR02"}


def skip_tuple_fields(app: Any, kind: str, name: str, member: Any, *_: Any) -> bool | None:
    """A named tuple's fields are in its signature, and their own docstrings say nothing."""
    return True if str(member.__doc__).startswith("Alias for field number") else None


def check_coverage(app: Any, environment: Any) -> None:
    """Warn of each public name that the reference leaves out."""
    documented = environment.domains["py"].objects
    for package in pkgutil.iter_modules(skgraph_al.__path__, "skgraph_al."):
        for name in getattr(import_module(package.name), "__all__", []) if package.ispkg else []:
            if f"{package.name}.{name}" not in documented:
                getLogger(__name__).warning(f"docs/api has no entry for {package.name}.{name}")


def setup(app: Any) -> None:
    app.connect("autodoc-skip-member", skip_tuple_fields)
    app.connect("env-check-consistency", check_coverage)
