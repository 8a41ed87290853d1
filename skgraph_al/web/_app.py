"""The page's files, and the few calls that it makes. All data travels by POST."""

from collections.abc import Awaitable, Callable, Iterable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from skgraph_al.project import Desk, StorageError
from skgraph_al.web._guard import Guard

_LARGEST_REQUEST = 2**20
_NEIGHBOUR_TEXT = 160

Body = dict[str, Any]


def make_app(
    desk: Desk, *, token: str | None = None, allowed_hosts: Iterable[str] = ()
) -> Starlette:
    """Return the ASGI application. Without a token it answers to loopback hosts only."""
    calls = {
        "project": _project,
        "expert": _expert,
        "next": _next,
        "answer": _answer,
        "undo": _undo,
    }
    routes = [
        Route(f"/api/{name}", _endpoint(desk, call), methods=["POST"])
        for name, call in calls.items()
    ]
    return Starlette(
        routes=[
            *routes,
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        middleware=[Middleware(Guard, token, allowed_hosts)],
        max_body_size=_LARGEST_REQUEST,
    )


def _endpoint(
    desk: Desk, call: Callable[[Desk, Body], Body]
) -> Callable[[Request], Awaitable[JSONResponse]]:
    async def respond(request: Request) -> JSONResponse:
        # Browsers let another site's form post text, but not JSON.
        if request.headers.get("content-type", "").partition(";")[0] != "application/json":
            return JSONResponse({"error": "Send application/json."}, 415)
        try:
            body = await request.json()
            if not isinstance(body, dict):
                raise ValueError("Send a JSON object.")
            return JSONResponse(await run_in_threadpool(call, desk, body))
        except ValueError as error:
            return JSONResponse({"error": str(error)}, 400)
        except (StorageError, MemoryError) as error:
            return JSONResponse({"error": str(error)}, 507)

    return respond


def _field(body: Body, name: str, kind: type) -> Any:
    if type(body.get(name)) is not kind:
        raise ValueError(f"The request needs {name!r}, a {kind.__name__}.")
    return body[name]


def _project(desk: Desk, body: Body) -> Body:
    project = desk.project
    return {
        "name": project.folder.resolve().name,
        "classes": list(project.classes),
        "experts": list(project.experts.items()),
    }


def _expert(desk: Desk, body: Body) -> Body:
    classes = None if body.get("classes") is None else _field(body, "classes", list)
    desk.project.set_expert(_field(body, "expert", str), classes)
    return _next(desk, body)


def _answer(desk: Desk, body: Body) -> Body:
    key, answer, expert = (_field(body, name, str) for name in ("key", "answer", "expert"))
    desk.answer(key, answer, expert)
    return _after_saving(desk, body)


def _undo(desk: Desk, body: Body) -> Body:
    desk.undo(_field(body, "entry", int), _field(body, "expert", str))
    return _after_saving(desk, body)


def _after_saving(desk: Desk, body: Body) -> Body:
    try:
        return _next(desk, body)
    except StorageError as error:
        raise StorageError(f"That was saved, but no next question could be. {error}") from error


def _next(desk: Desk, body: Body) -> Body:
    """Return all that the page shows: the question, the last answer and the progress."""
    expert = _field(body, "expert", str)
    question = desk.question(expert)
    with desk.project.store.db.transaction(write=False):
        status, last = desk.project.status(), desk.last_answer(expert)
        name = desk.project.store.catalog.expert(expert).name
        around = question and desk.neighbours(question.id)
    # Pairs, since JavaScript would put names such as "10" and "2" in its own order.
    return {
        "expert": name,
        "question": question and {**question._asdict(), "fields": list(question.fields.items())},
        "neighbours": around
        and {
            "degree": around.degree,
            "counts": list(around.counts.items()),
            "closest": [
                [label, (next(iter(fields.values()), "") or node_id)[:_NEIGHBOUR_TEXT]]
                for node_id, label, fields in around.closest
            ],
        },
        "last": last and {**last._asdict(), "at": last.at.isoformat()},
        "progress": {
            "nodes": status.n_nodes,
            "answers": status.n_answers,
            "yours": status.experts.get(name, 0),
            "classes": [[k, n, status.eliminated[k]] for k, n in status.confirmed.items()],
            "conflicts": status.n_conflicts,
            "drift": status.drift and status.drift._asdict(),
            "audit": status.audit and str(status.audit),
        },
    }
