"""Say how to install an optional part."""

import sys
from importlib.metadata import requires
from importlib.util import find_spec


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise an `ImportError` that ends in the install line, unless `modules` can be imported.

    The line names the packages themselves, so it works however skgraph-al was installed.
    """
    if all(map(find_spec, modules)):
        return
    declared = (line.partition(";") for line in requires("skgraph-al") or ())
    packages = [
        f'"{package.strip()}"'
        for package, _, marker in declared
        if marker.replace('"', "'").strip() == f"extra == '{extra}'"
    ]
    raise ImportError(
        f"{purpose} needs skgraph-al's `{extra}` extra. Run: "
        f"{sys.executable} -m pip install {' '.join(packages)}"
    )
