"""What every request must pass, and what every answer forbids the browser to do."""

from dataclasses import dataclass
from secrets import compare_digest

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_BYTES = 1024**3
UPLOAD_FILES = 5000
TOO_LARGE = (
    f"One run takes up to {UPLOAD_BYTES >> 30} GiB in {UPLOAD_FILES:,} files. The command line has no such limit."
)
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; connect-src 'self'; "
    "frame-src 'self'; frame-ancestors 'self'; form-action 'self'; base-uri 'none'"
)
_HEADERS = {
    "content-security-policy": POLICY,
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",  # With no-referrer, a form's Origin would be null.
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


@dataclass(frozen=True)
class Guard:
    """The token is the first part of every path. A cookie would also go to this computer's other ports."""

    app: ASGIApp
    root: str
    port: int

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._refusal(scope) or self.app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host, own = headers.get("host", ""), ("127.0.0.1", "localhost")
        if host not in [f"{name}:{self.port}" for name in own] and not (self.port == 80 and host in own):
            return PlainTextResponse("heatprint answers only at the address that it printed.", 403)
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("heatprint does not answer other sites' pages.", 403)
        if not compare_digest("/".join(scope["path"].split("/")[:2]).encode(), self.root.encode()):
            return PlainTextResponse("Open the whole address that heatprint serve printed. It is new each time.", 403)
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > UPLOAD_BYTES:
            return PlainTextResponse(TOO_LARGE, 413)
        return None
