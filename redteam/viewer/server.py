"""The viewer's addresses, served on loopback."""

import asyncio
import errno
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from urllib.parse import quote

from aiohttp import web

from redteam.core.errors import InputError, RedteamError
from redteam.viewer import edits
from redteam.viewer.finding_pages import Search
from redteam.viewer.guard import LOOPBACK, Handler, add_headers, guard
from redteam.viewer.pages import Asked, NotShelved, Pages
from redteam.viewer.shelf import Shelf, ShelvedRun

_LARGEST_FORM = 64 * 1024


@asynccontextmanager
async def serving(folder: Path, port: int = 0) -> AsyncIterator[str]:
    """Gives the address to open, which holds the token."""
    token = secrets.token_urlsafe(24)
    pages = Pages(Shelf(folder), token)
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        # A log of requests would hold the token.
        runner = web.AppRunner(
            _application(pages, token, port), access_log=None, shutdown_timeout=1
        )
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            yield f"http://{LOOPBACK}:{port}{pages.address('/', {})}"
        finally:
            await runner.cleanup()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "is taken" if error.errno == errno.EADDRINUSE else "may not be used"
        raise InputError(f"the port {port} {cause}; choose another, or name none") from None


def _application(pages: Pages, token: str, port: int) -> web.Application:
    @web.middleware
    async def explained(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except web.HTTPNotFound:
            return _page(pages.problem("the viewer has no page at that address"), 404)
        except (RedteamError, OSError) as error:
            return _page(pages.problem(str(error)), 404 if isinstance(error, NotShelved) else 400)

    application = web.Application(
        middlewares=[guard(token, port), explained], client_max_size=_LARGEST_FORM
    )
    application.on_response_prepare.append(add_headers)
    application.add_routes(
        [
            web.get("/", _showing(pages.home)),
            web.get("/runs/{name:.+}", _showing(pages.result)),
            web.get("/findings/{name:.+}", _showing(pages.findings)),
            web.get("/compare", _showing(pages.comparison)),
            web.post("/mark/{name:.+}", _editing(pages, edits.mark)),
            web.post("/label/{name:.+}", _editing(pages, edits.label)),
        ]
    )
    return application


def _page(source: str, status: int = 200) -> web.Response:
    return web.Response(text=source, status=status, content_type="text/html")


def _showing(show: Callable[[Asked], str | None]) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        name, has = request.match_info.get("name", ""), request.headers.get("If-None-Match")
        source = await asyncio.to_thread(show, Asked(name, request.query, has))
        return web.Response(status=304) if source is None else _page(source)

    return handle


def _editing(pages: Pages, edit: Callable[[ShelvedRun, Mapping[str, str]], None]) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            form = {
                key: text for key, text in (await request.post()).items() if isinstance(text, str)
            }
        except (ValueError, LookupError):
            raise InputError("the form could not be read") from None
        run = await asyncio.to_thread(pages.run, request.match_info["name"])
        await asyncio.to_thread(edit, run, form)
        # Back to where the form was. Its own address holds the search that was shown.
        query: dict[str, str] = Search.of(request.query).given
        if page := request.query.get("page"):
            query["page"] = page
        back = pages.address(f"/{'findings' if page else 'runs'}/{run.name}", query)
        raise web.HTTPSeeOther(f"{back}#{quote(form.get('anchor', ''), errors='replace')}")

    return handle
