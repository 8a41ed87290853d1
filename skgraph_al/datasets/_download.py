"""Download the Planetoid citation graphs once, and keep them in a cache."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pooch

from skgraph_al import _progress
from skgraph_al._parameters import check_choice
from skgraph_al.datasets._checksums import CHECKSUMS, COMMIT
from skgraph_al.datasets._dataset import GraphDataset
from skgraph_al.datasets._planetoid import read_planetoid

PLANETOID_NAMES = tuple(CHECKSUMS)

_BASE_URL = f"https://raw.githubusercontent.com/kimiyoung/planetoid/{COMMIT}/data"


def fetch_graph(
    name: str,
    *,
    data_home: str | os.PathLike[str] | None = None,
    base_url: str = _BASE_URL,
    progress: bool = True,
) -> GraphDataset:
    """Return Cora, Citeseer or PubMed with its public split, downloading it on first use.

    Parameters
    ----------
    name : {"cora", "citeseer", "pubmed"}
        In any letter case.
    data_home : str or path, optional
        The cache folder. By default the environment variable SKGRAPH_AL_CACHE, or else
        "skgraph_al" in the user's cache folder.
    base_url : str, default=the folder data/ of kimiyoung/planetoid on GitHub
        Where the files "ind.NAME.*" are served. A mirror's files must have the same checksums.
    progress : bool, default=True
        Show a progress bar on standard error while files are downloaded.

    Raises
    ------
    OSError
        If a download fails or has the wrong checksum. Only verified files stay in the cache.

    Examples
    --------
    >>> fetch_graph("Cora")  # doctest: +SKIP
    GraphDataset('cora': 2708 nodes, 5278 edges, 1433 features, 7 classes)
    >>> PLANETOID_NAMES
    ('cora', 'citeseer', 'pubmed')
    """
    name = name.lower() if isinstance(name, str) else name
    check_choice("name", name, PLANETOID_NAMES)
    home = data_home or os.environ.get("SKGRAPH_AL_CACHE") or pooch.os_cache("skgraph_al")
    folder = Path(home).expanduser() / "planetoid"
    checksums = CHECKSUMS[name]
    files = {part: folder / f"ind.{name}.{part}" for part in checksums}

    missing = [part for part, path in files.items() if not _is_intact(path, checksums[part])]
    shown, title = progress and bool(missing), f"Downloading {name}"
    with (
        _quiet_pooch(),
        _progress.progress(missing, verbose=shown, desc=title, unit="file") as parts,
    ):
        for part in parts:
            _download(base_url, files[part], checksums[part])
    return read_planetoid(name, files)


def _is_intact(path: Path, checksum: str) -> bool:
    return path.is_file() and pooch.file_hash(str(path)) == checksum


def _download(base_url: str, path: Path, checksum: str) -> None:
    url = f"{base_url.rstrip('/')}/{path.name}"
    # pooch would keep a damaged copy if the download failed.
    with suppress(OSError):
        path.unlink()
    try:
        pooch.retrieve(url, f"sha256:{checksum}", fname=path.name, path=path.parent)
    except (OSError, ValueError) as error:
        raise OSError(
            f"Could not download {url} to {path.parent}: {str(error).rstrip('.')}. Try again, or "
            f"copy the files {'.'.join(path.name.split('.')[:2])}.* into that folder."
        ) from error


@contextmanager
def _quiet_pooch() -> Iterator[None]:
    """Hold back the line that pooch prints for every file."""

    def is_warning(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.WARNING

    pooch.get_logger().addFilter(is_warning)
    try:
        yield
    finally:
        pooch.get_logger().removeFilter(is_warning)
