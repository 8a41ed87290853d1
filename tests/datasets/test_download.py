import datetime
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skgraph_al.datasets import fetch_graph, load_npz
from skgraph_al.datasets._planetoid import read_pickle


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.removeprefix("/")
        self.server.requests.append(name)
        if name not in self.server.files:
            self.send_error(404)
            return
        content = self.server.files[name]
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: self.server.hang_up_after])

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """An empty loopback server, with the default cache moved to a temporary folder."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SKGRAPH_AL_CACHE", str(tmp_path))
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.hang_up_after = {}, [], None
        server.url = f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


@pytest.fixture
def mirror(server, data_dir):
    server.files = {path.name: path.read_bytes() for path in data_dir.glob("raw/planetoid/*")}
    return server


@pytest.mark.parametrize(("name", "n_unlabelled"), [("Cora", 0), ("CITESEER", 15)])
def test_a_download_equals_the_reference(mirror, data_dir, name, n_unlabelled):
    fetched = fetch_graph(name, base_url=mirror.url + "/")
    reference = load_npz(data_dir / f"{name.lower()}.npz")
    assert fetched.name == reference.name
    assert (fetched.adjacency != reference.adjacency).nnz == 0
    assert (fetched.features != reference.features).nnz == 0
    for field in ("labels", "class_names", "train", "validation", "test"):
        assert_array_equal(getattr(fetched, field), getattr(reference, field), strict=True)
    assert np.sum(fetched.labels == -1) == n_unlabelled


def test_the_second_call_is_offline_and_silent(mirror, tmp_path, capsys):
    fetch_graph("cora", base_url=mirror.url)
    assert "Downloading cora" in capsys.readouterr().err
    assert (tmp_path / "planetoid/ind.cora.graph").is_file()
    mirror.requests.clear()
    assert len(fetch_graph("cora", base_url=mirror.url).labels) == 2708
    assert mirror.requests == []
    assert capsys.readouterr().err == ""


def test_data_home_overrides_the_environment(mirror, tmp_path, capsys):
    fetch_graph("cora", data_home=tmp_path / "other", base_url=mirror.url, progress=False)
    assert [path.name for path in tmp_path.iterdir()] == ["other"]
    assert capsys.readouterr().err == ""


def test_only_a_damaged_file_is_downloaded_again(mirror, tmp_path):
    fetch_graph("cora", base_url=mirror.url)
    (tmp_path / "planetoid/ind.cora.tx").write_bytes(b"damaged")
    mirror.requests.clear()
    assert fetch_graph("cora", base_url=mirror.url).features.nnz == 49216
    assert mirror.requests == ["ind.cora.tx"]


@pytest.mark.parametrize(
    ("content", "hang_up_after", "cause"),
    [(None, None, "404"), (b"<html>Sign in</html>", None, "SHA256"), (bytes(99), 9, "Incomplete")],
)
def test_a_failed_download_leaves_nothing_bad(server, tmp_path, content, hang_up_after, cause):
    server.files = {"ind.pubmed.allx": content} if content else {}
    server.hang_up_after = hang_up_after
    cache = tmp_path / "planetoid"
    cache.mkdir()
    (cache / "ind.pubmed.allx").write_bytes(b"damaged")
    with pytest.raises(OSError, match=rf"Could not download .*ind\.pubmed\.allx.*{cause}"):
        fetch_graph("pubmed", base_url=server.url)
    assert list(cache.iterdir()) == []


@pytest.mark.parametrize("name", ["karate", None, 3])
def test_an_unknown_name_lists_the_known_ones(server, name):
    with pytest.raises(ValueError, match="'cora', 'citeseer', 'pubmed'"):
        fetch_graph(name, base_url=server.url)


@pytest.mark.parametrize("content", [datetime.date(2016, 1, 1), {1: [len]}, np.dtype(object)])
def test_nothing_but_arrays_is_unpickled(tmp_path, content):
    (tmp_path / "other").write_bytes(pickle.dumps(content, protocol=2))
    with pytest.raises(pickle.UnpicklingError, match="Refusing"):
        read_pickle(tmp_path / "other")
