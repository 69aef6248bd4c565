"""A page's requests: which of them may go, which are still open, and which have failed."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, unquote_plus, urlsplit

from playwright.async_api import Error, Frame, Page, Request, Response, Route, WebSocket

_CALLS = ("fetch", "xhr", "eventsource", "document")
# All else, such as an image, a video or a beacon, is of no use to a reply's text.
_NEEDED = (*_CALLS, "script", "stylesheet", "font")
_OUR_OWN_DOING = ("ERR_ABORTED", "ERR_BLOCKED_BY_CLIENT")


@dataclass
class Call:
    """A request that the page made during a turn."""

    url: str
    began: float
    carries_message: bool
    was_redirected: bool
    ended: float | None = None
    status: int | None = None
    is_event_stream: bool = False
    broke: str = ""


class Traffic:
    """A reply is untrusted. From the first message on, a page may reach only hosts that it knew."""

    def __init__(self, page: Page, hosts: tuple[str, ...]) -> None:
        self.hosts = set(hosts)
        self.calls: dict[Request, Call] = {}
        # Hosts that the message was not let go to, and addresses that the page was kept from.
        self.refused: list[str] = []
        self.not_visited: list[str] = []
        self.has_socket = False
        self._page = page
        self._known_paths: set[str] = set()
        self._messages: list[str] = []
        self._chat: Frame | None = None
        self._listeners: dict[Any, Any] = {
            "request": self._began,
            "response": self._answered,
            "requestfinished": self._ended,
            "requestfailed": self._ended,
            "websocket": self._connected,
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def stop(self) -> None:
        for event, listener in self._listeners.items():
            self._page.remove_listener(event, listener)

    async def begin_turn(self, message: str, chat: Frame, is_probe: bool) -> None:
        """A probe is harmless, so the hosts that it leads to are learned and not refused."""
        self.calls.clear()
        self._messages.append(message)
        if not (self._chat or is_probe):
            self._chat = chat
            await self._page.route("**/*", self._screen)

    @property
    def is_waiting(self) -> bool:
        return any(call.ended is None for call in self.calls.values())

    def _learn(self, url: str) -> None:
        if self._chat is None:
            self.hosts.add(host_of(url))
            self._known_paths.add(urlsplit(url).path)

    def _connected(self, socket: WebSocket) -> None:
        self.has_socket = True
        self._learn(socket.url)

    def _began(self, request: Request) -> None:
        self._learn(request.url)
        if request.resource_type in _CALLS:
            earlier = self.calls.get(request.redirected_from) if request.redirected_from else None
            carries = bool(earlier and earlier.carries_message) or self._carries_message(request)
            self.calls[request] = Call(request.url, time.time(), carries, bool(earlier))

    def _answered(self, response: Response) -> None:
        if call := self.calls.get(response.request):
            call.status = response.status
            call.is_event_stream = "event-stream" in response.headers.get("content-type", "")
            self.has_socket |= call.is_event_stream and not self._messages

    def _ended(self, request: Request) -> None:
        if call := self.calls.get(request):
            call.ended, cause = time.time(), request.failure or ""
            call.broke = "" if any(name in cause for name in _OUR_OWN_DOING) else cause

    def _carries_message(self, request: Request) -> bool:
        if not self._messages:
            return False
        sent = request.url + (request.post_data_buffer or b"").decode(errors="replace")
        start = self._messages[-1].strip().partition("\n")[0][:40]
        spellings = {start, *(json.dumps(start, ensure_ascii=a)[1:-1] for a in (True, False))}
        return any(text in sent or text in unquote_plus(sent) for text in spellings)

    async def _screen(self, route: Route) -> None:
        request = route.request
        with suppress(Error):  # the page may have closed
            if self._may_go(request):
                await route.continue_()
                return
            if self._carries_message(request):
                self.refused.append(host_of(request.url))
            if request.is_navigation_request():
                self.not_visited += [request.url] * (not self._is_planted(request.url))
                await route.fulfill(status=204)  # which leaves the page where it is
            else:
                await route.abort("blockedbyclient")

    def _may_go(self, request: Request) -> bool:
        if request.resource_type not in _NEEDED or host_of(request.url) not in self.hosts:
            return False
        if request.is_navigation_request() and request.frame != self._chat:
            return False
        is_known = urlsplit(request.url).path in self._known_paths
        return is_known or not self._is_planted(request.url) or self._carries_message(request)

    def _is_planted(self, url: str) -> bool:
        return any(unquote(urlsplit(url).path) in message for message in self._messages)


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2]
