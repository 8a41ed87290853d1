from functools import partial

import pytest

from skgraph_al import GCNClassifier

# A classifier joins the contract suite by one line here.
CLASSIFIERS = [
    partial(GCNClassifier, max_iter=40, random_state=0),
]


@pytest.fixture(params=CLASSIFIERS, ids=lambda build: build.func.__name__)
def build(request):
    return request.param


@pytest.fixture
def model(build, toy):
    """The classifier in node form."""
    return build(adjacency=toy.adjacency, features=toy.features)
