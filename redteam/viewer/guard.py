"""Who may use the viewer. It shows secrets and takes writes, and any web page can reach loopback.

The token travels in each address, and never in a cookie: a browser sends a cookie to every port
of its host, and so to the application under test.
"""

import secrets
from collections.abc import Awaitable, Callable

from aiohttp import web
from aiohttp.typedefs import Middleware

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    # The pages carry the rest of their policy themselves.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Under `no-referrer`, a browser gives the viewer's own forms the Origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def guard(token: str, port: int) -> Middleware:
    ports = [f":{port}", *[""] * (port == 80)]
    hosts = {name + ending for name in (LOOPBACK, "localhost") for ending in ports}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "").lower()
        if host not in hosts:
            raise web.HTTPForbidden(text="The viewer answers only at the address that it printed.")
        if any(origin != f"http://{host}" for origin in request.headers.getall("Origin", ())):
            raise web.HTTPForbidden(text="The viewer takes requests only from its own pages.")
        given = request.query.get("token", "").encode(errors="replace")
        if not secrets.compare_digest(given, token.encode()):
            raise web.HTTPForbidden(
                text="This address lacks the viewer's token, which is new at each start. "
                "Open the address that `redteam view` printed."
            )
        return await handler(request)

    return check


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
