"""Sphinx's settings. `tox -e docs` builds the manual, and needs no network to do so."""

from skgraph_al import __version__

project = "skgraph_al"
release = __version__
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
highlight_language = "python"

# Links to headings then work both here and on a code host.
myst_heading_anchors = 3

# A name in backticks links to its entry if it has one, and is plain code otherwise.
default_role = "py:obj"
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {
    "members": True,
    # Members are listed up to these bases, which have pages of their own here or elsewhere.
    "inherited-members": "GraphClassifier,Strategy,GraphNetwork,BaseEstimator,ClassifierMixin,"
    "ActiveLearner,BaseLearner,Module,BaseException,tuple",
    "exclude-members": "get_metadata_routing,set_fit_request,set_predict_request,"
    "set_predict_proba_request,set_score_request",
}
numpydoc_show_class_members = False
# Refuse unknown or misordered sections, and documented parameters that do not exist.
numpydoc_validation_checks = {"GL06", "GL07", "PR02"}
