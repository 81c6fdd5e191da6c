"""Let in only the user's own browser tab: other sites and other users reach loopback too."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # any port, as through an SSH tunnel
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """The token is the first part of every path. A cookie would go to every other local port."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_private(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        is_request = scope["type"] != "lifespan"
        refusal = is_request and self._refusal(Headers(scope=scope), scope["path"])
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_private)

    def _refusal(self, headers: Headers, path: str) -> str:
        host = headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return f"The review answers only at {HOST}."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "The review answers no other site."
        token = path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return "This address is not the current one. Open the one that the terminal shows."
        return ""
