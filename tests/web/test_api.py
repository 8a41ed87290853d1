import json
import socket
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from skgraph_al.web import Server


def request(server, path, body=None, **headers):
    with closing(HTTPConnection("127.0.0.1", urlsplit(server.url).port)) as connection:
        headers = {"Content-Type": "application/json"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        data = body if isinstance(body, str | None) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, data, headers)
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def call(server, name, **body):
    status, text, _ = request(server, f"/api/{name}", {"expert": "ann", **body})
    assert status == 200, text
    return json.loads(text)


def test_an_answer_sent_twice_counts_once(serve, project):
    server = serve()
    question = call(server, "expert", classes=["fish"])["question"]
    views = [call(server, "answer", key=question["key"], answer="yes") for _ in range(2)]
    assert views[0]["question"] == views[1]["question"] != question
    assert [each[1:5] for each in project.answers()] == [(question["id"], "fish", "yes", "ann")]
    assert views[1]["progress"]["classes"][1] == ["fish", 1, 0]


def test_other_hosts_and_origins_are_refused(serve, project):
    server, body = serve(), {"expert": "ann"}
    assert server.url.startswith("http://127.0.0.1:")
    for headers in (
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Host": socket.gethostname() + ".test"},
        {"Origin": "http://other.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ):
        assert request(server, "/api/next", body, **headers)[0] == 403
    assert request(server, "/api/next", body, Content_Type="text/plain")[0] == 415
    assert project.experts == {}
    assert (
        request(server, "/api/next", body, Host="localhost:9", Origin="http://localhost:9")[0]
        == 200
    )
    assert "default-src 'self'" in request(server, "/")[2]["Content-Security-Policy"]


def test_with_a_token_no_data_leaves_without_it(serve):
    server = serve(allowed_hosts=["labels.test"])
    right = {"Authorization": f"Bearer {server.url.partition('#token=')[2]}"}
    for name in ("project", "expert", "next", "answer", "undo"):
        assert request(server, f"/api/{name}", {})[0] == 401
        assert request(server, f"/api/{name}", {}, Authorization="Bearer wrong")[0] == 401
        assert request(server, f"/api/{name}")[0] in (404, 405)
    assert request(server, "/api/project", {}, Host="labels.test", **right)[0] == 200
    assert request(server, "/api/project", {}, Host="other.test", **right)[0] == 403


def test_any_address_but_loopback_gets_a_token(project, monkeypatch):
    on_loopback = lambda host, port: socket.create_server(("127.0.0.1", 0))  # noqa: E731
    monkeypatch.setattr("skgraph_al.web._server._listen", on_loopback)
    for host in ("0.0.0.0", "", "::", "labels.test"):
        with Server(project, host) as server:
            assert len(server.url.partition("#token=")[2]) == 32
    with pytest.raises(ValueError, match="16 or more"):
        Server(project, "0.0.0.0", token="short")


def test_bad_requests_get_a_reason(serve, project):
    server = serve()
    for name, body, reason in [
        ("next", "{", "Expecting"),
        ("next", [], "JSON object"),
        ("next", {"expert": " "}, "needs a name"),
        ("expert", {"expert": "ann", "classes": []}, "at least one class"),
        ("answer", {"expert": "ann", "key": "q1", "answer": "yes"}, "not a question"),
        ("undo", {"expert": "ann", "entry": "1"}, "needs 'entry'"),
    ]:
        status, text, _ = request(server, f"/api/{name}", body)
        assert (status, reason in text) == (400, True)
    with pytest.raises(OSError, match=r"Cannot listen.*in use"):
        Server(project, port=urlsplit(server.url).port)
