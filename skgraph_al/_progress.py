"""One progress bar for all long work."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm  # tqdm.auto warns in a notebook that has no widgets

_PATIENCE_SECONDS = 2.0


def progress(
    steps: Iterable[Any] | None = None, *, verbose: bool | None = None, **options: Any
) -> tqdm:
    """Return a tqdm bar on standard error, which goes away when the work ends.

    `verbose` True always shows it and False never does. None shows it once the work has lasted two
    seconds, and only to a person: in a terminal or a notebook, not in a log.
    """
    if verbose is None:
        options["delay"] = _PATIENCE_SECONDS
        verbose = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return tqdm(steps, disable=not verbose, leave=False, **options)
