"""Keep other sites, other host names and strangers away from a project."""

import hmac
import ipaddress
import re
from collections.abc import Iterable

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def address_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """Return a host as an IP address, or None if it is a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach a host."""
    address = address_of(host)
    return host == "localhost" if address is None else address.is_loopback


class Guard:
    """ASGI middleware that checks each request's host, origin and token."""

    def __init__(self, app: ASGIApp, token: str | None, allowed_hosts: Iterable[str]) -> None:
        self._app, self._token = app, token
        self._names = {name.lower() for name in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        app = self._app if refusal is None else JSONResponse({"error": refusal[1]}, refusal[0])
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        authority = headers.get("host", "").lower()
        host = re.sub(r":\d+$", "", authority).strip("[]")
        # A hostile site can point its own name at this machine, but a bare address has no owner.
        is_reachable = self._token is not None and (host in self._names or address_of(host))
        if not (is_loopback(host) or is_reachable):
            return 403, "This host name is not allowed. Start serve with --allow-host to add it."
        if headers.get("origin") not in (None, f"http://{authority}", f"https://{authority}"):
            return 403, "Requests from other sites are refused."
        # The page's own files hold no data, and must load before its script can send the token.
        if self._token is None or scope["method"] == "GET":
            return None
        sent, expected = headers.get("authorization", ""), f"Bearer {self._token}"
        if not hmac.compare_digest(sent.encode(), expected.encode()):
            return 401, "Open the whole link that serve printed, with its token."
        return None
