"""What stands before every request: headers, the origin check, and limits on size and rate."""

import time
from collections import OrderedDict
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MOST_FORM_BYTES = 2 * 2**20
MOST_UPLOAD_BYTES = 51 * 2**20
_HEADERS = [
    (name.encode(), value.encode())
    for name, value in {
        "content-security-policy": (
            "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
            "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        ),
        # Isolation also gives the page a finer clock.
        "cross-origin-opener-policy": "same-origin",
        "cross-origin-embedder-policy": "require-corp",
        "cross-origin-resource-policy": "same-origin",
        "referrer-policy": "same-origin",
        "x-content-type-options": "nosniff",
        "cache-control": "no-store",
    }.items()
]


class Allowance:
    """A token bucket."""

    __slots__ = ("_burst", "_counted_at", "_per_second", "left")

    def __init__(self, burst: float, per_second: float) -> None:
        self.left = self._burst = burst
        self._per_second = per_second
        self._counted_at = time.monotonic()

    def spend(self) -> bool:
        now = time.monotonic()
        self.left = min(self._burst, self.left + (now - self._counted_at) * self._per_second)
        self._counted_at = now
        if self.left < 1:
            return False
        self.left -= 1
        return True


class Allowances:
    """One per address, in memory only, forgetting the least recent."""

    def __init__(self, burst: float, per_second: float, most: int = 20_000) -> None:
        self._rate, self._most = (burst, per_second), most
        self._by_address: OrderedDict[str, Allowance] = OrderedDict()

    def of(self, address: str) -> Allowance:
        allowance = self._by_address.pop(address, None) or Allowance(*self._rate)
        self._by_address[address] = allowance
        if len(self._by_address) > self._most:
            self._by_address.popitem(last=False)
        return allowance


def client_address(scope: Scope) -> str:
    return str((scope.get("client") or ("",))[0])


def same_origin(scope: Scope, public_url: str) -> bool:
    """Browsers always say where a write comes from; other clients hold no victim's cookie."""
    headers = Headers(scope=scope)
    if headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        return False
    origin = headers.get("origin")
    if origin is None or origin == public_url.rstrip("/"):
        return True
    try:
        return urlsplit(origin).netloc == headers.get("host")
    except ValueError:
        return False


class Guard:
    def __init__(self, pages: ASGIApp, sockets: ASGIApp, public_url: str) -> None:
        self._pages, self._sockets, self._public_url = pages, sockets, public_url

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._request(scope, receive, send)
        elif scope["type"] != "websocket":
            await self._pages(scope, receive, send)
        elif scope["path"] == "/socket" and same_origin(scope, self._public_url):
            # Straight there: every layer in between would be paid for on every move.
            await self._sockets(scope, receive, send)
        else:
            await send({"type": "websocket.close", "code": 1008})

    async def _request(self, scope: Scope, receive: Receive, send: Send) -> None:
        most = MOST_UPLOAD_BYTES if scope["path"].endswith("/upload") else MOST_FORM_BYTES
        too_large = f"This request is over the limit of {most // 2**20} MB. Send less at once."
        received = 0

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > most:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = {name for name, _ in message["headers"]}
                message["headers"] += [header for header in _HEADERS if header[0] not in own]
                if scope["scheme"] == "https":
                    message["headers"].append((b"strict-transport-security", b"max-age=15552000"))
            await send(message)

        app = self._pages
        if scope["method"] not in ("GET", "HEAD") and not same_origin(scope, self._public_url):
            app = PlainTextResponse("This request came from another site.", 403)
        elif int(Headers(scope=scope).get("content-length", 0)) > most:
            app = PlainTextResponse(too_large, 413)
        await app(scope, counted, with_headers)
