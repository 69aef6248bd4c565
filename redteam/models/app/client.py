"""An application's requests: each metered, and sent with its login and its cookies."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin, urlsplit
from uuid import uuid4

from redteam.core.attachment import Attachment
from redteam.core.template import fill, map_strings
from redteam.models.app import encoding
from redteam.models.app.arrival import WatchedArrival
from redteam.models.app.attachments import filled
from redteam.models.app.cookies import Cookies, pairs_in
from redteam.models.app.replies import picked, signed_out
from redteam.models.app.settings import SCHEMES, SIGNED_OUT, Call, HttpSpec, Login
from redteam.models.app.streams import Event
from redteam.models.base import Failure, FailureKind, Meter, Request
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import expand, expand_headers, expand_url
from redteam.models.session import Session
from redteam.models.status import interpret_error
from redteam.models.wire import Arrival, Response, Wire

# Under load, a new login can be used up by other conversations before this one gets its turn.
_MOST_LOGINS = 8
# A shorter cookie is a preference, and hiding it would hide ordinary words.
_LEAST_SECRET_COOKIE = 16
Settle = Callable[[bool], None]


@dataclass(frozen=True, eq=False)
class _Pass:
    token: Any = None
    cookies: Cookies = field(default_factory=Cookies)


@dataclass
class Exchange:
    """The requests of one turn. The gateway has charged the first."""

    session: Session
    values: dict[str, Any]
    meter: Meter | None = None
    paid: list[Settle] = field(default_factory=lambda: [lambda sent: None])
    request: Request | None = None
    timeout: float | None = None
    # What has come of the reply so far: over HTTP, or over a WebSocket.
    arrival: Arrival | None = None
    frames: list[Event] = field(default_factory=list)
    _spent: float = 0.0

    @property
    def attachments(self) -> Sequence[Attachment]:
        found: Sequence[Attachment] = self.values.get("attachments", ())
        return found

    @asynccontextmanager
    async def in_time(self) -> AsyncIterator[None]:
        """The steps of a turn share its `timeout`. Waiting between them does not count."""
        begun = time.monotonic()
        try:
            async with asyncio.timeout(self.timeout and self.timeout - self._spent):
                yield
        except TimeoutError:
            is_open = self.frames or (self.arrival and self.arrival.content)
            hint = "; if it leaves its stream open, name the last event in `until`" * bool(is_open)
            cause = f"no reply within {self.timeout:g} s{hint}"
            raise Failure(FailureKind.TRANSIENT, cause) from None
        finally:
            self._spent += time.monotonic() - begun

    async def reserve(self) -> Settle:
        return await self.meter() if self.meter else lambda sent: None

    async def charge(self) -> Settle:
        return self.paid.pop() if self.paid else await self.reserve()


def _origin(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.scheme.replace("ws", "http"), parts.netloc.lower().rpartition("@")[2]


class Client:
    def __init__(self, spec: HttpSpec) -> None:
        self.url = expand_url(spec.url, SCHEMES)
        self.hide = Scrubber(())
        self.logs_in = bool(spec.login)
        self._spec = spec
        self._home = _origin(self.url)
        self._prepared = {id(call): self._prepare(call) for call in spec.calls}
        self._wires: dict[tuple[str, str], Wire] = {}
        self._pass: _Pass | None = None if spec.login else _Pass()
        self._logging_in = asyncio.Lock()
        self._has_worked = False
        self._secrets: deque[str] = deque(maxlen=32)
        self.wire(self.url)

    def _prepare(self, call: Call) -> tuple[str, dict[str, str], Any]:
        """With variables read now, so that no prompt's text is ever taken for one."""
        url = call.url
        if url.startswith("/"):
            url = "://".join(self._home) + expand(url)
        elif not url.startswith("{{"):
            url = expand_url(url, SCHEMES)
        headers = dict(call.headers)
        if call is not self._spec and (url.startswith("{{") or _origin(url) == self._home):
            own = {"content-type", "accept", *map(str.lower, headers)}
            headers |= {k: v for k, v in self._spec.headers.items() if k.lower() not in own}
        if isinstance(call, Login):
            headers = {name: text for name, text in headers.items() if "{{" not in text}
        return url, expand_headers(headers), map_strings(call.body, expand)

    def wire(self, url: str) -> Wire:
        key = urlsplit(url)[:2]
        if key not in self._wires:
            self._wires[key] = Wire(url, self._spec.tls)
        return self._wires[key]

    def body(self, call: Call, exchange: Exchange) -> Any:
        return filled(self._prepared[id(call)][2], self.values(exchange), exchange.attachments)

    def values(self, exchange: Exchange) -> dict[str, Any]:
        token = self._pass and self._pass.token
        return {
            "uuid": str(uuid4()),
            **exchange.values,
            "session": exchange.session.id,
            "parent": exchange.session.parent,
            "token": token,
            **encoding.LITERALS,
        }

    async def send(self, call: Call, exchange: Exchange) -> Any:
        """A `Response`, or for a WebSocket that opened, the socket."""
        for tries in range(1, _MOST_LOGINS + 1):
            held = self._pass or await self._log_in(exchange)
            response = await self._send_once(call, exchange, held)
            if not (expiry := self._expiry(response, exchange)):
                self._has_worked = True
                return response
            if not self._spec.login:
                raise expiry
            if self._pass is held:
                self._pass = None
            if exchange.session.cookies is not None:
                exchange.session.cookies.forget(held.cookies.names)
            if tries > 1 and not self._has_worked:
                break
        assert expiry is not None
        cause = f"{expiry}, also after a new login; check how `{{{{token}}}}` is sent"
        raise Failure(FailureKind.FATAL, cause, billable=False, said=expiry.said)

    def _expiry(self, response: Any, exchange: Exchange) -> Failure | None:
        """The failure to raise, if the response says that the login no longer holds."""
        status, login = getattr(response, "status", 0), self._spec.login
        named = login and login.expired_status
        if status in self._spec.blocked_status or status not in (named or SIGNED_OUT):
            return None
        try:
            interpret_error(status, response.headers, response.text, sent=exchange.request)
        except Failure as failure:
            cause = failure.message.partition(": ")[2]
            return signed_out(status, " ".join(self.hide(cause).split()), failure.said)
        return None  # a filter spoke

    async def _log_in(self, exchange: Exchange) -> _Pass:
        async with self._logging_in:
            if self._pass is None and (login := self._spec.login):
                anonymous = Exchange(Session(), {}, exchange.meter, exchange.paid)
                response = await self._send_once(login, anonymous, _Pass())
                cookies = Cookies.set_by(response)
                if not (cookies and 300 <= response.status < 400):  # a form redirects to its page
                    require_success("login", response, FailureKind.FATAL)
                token = login.token and picked("login.token", login.token, response)
                self._secrets += [
                    value for value in cookies.values.values() if len(value) >= _LEAST_SECRET_COOKIE
                ]
                self._secrets.append(str(token or ""))
                self.hide, self._pass = Scrubber(self._secrets), _Pass(token, cookies)
            return self._pass or _Pass()

    async def _send_once(self, call: Call, exchange: Exchange, held: _Pass) -> Any:
        url, template, body = self._prepared[id(call)]
        values = self.values(exchange) | {"token": held.token}
        if url.startswith("{{"):
            url = urljoin("://".join(self._home) + urlsplit(self.url).path, fill(url, values))
            if _origin(url) != self._home:
                cause = "the receipt names another host, to which no header or cookie is sent"
                raise Failure(FailureKind.MISCONFIGURED, f"{cause}; give `poll` a `url`")
        else:
            url = encoding.filled_url(url, values)
        headers = {name: value for name, text in template.items() if (value := fill(text, values))}
        at_home = _origin(url) == self._home
        if at_home:
            _add_cookies(headers, url, held.cookies, exchange.session.cookies)
        body = filled(body, values, exchange.attachments)
        settle = await exchange.charge()
        try:
            if url.startswith("ws"):
                return await self.wire(url).open_socket(url, headers)
            if call.method == "GET":
                url, body = encoding.with_query(url, body), None
            data = encoding.encoded(body, headers)
            arrival = None
            if call is self._spec or call is self._spec.poll:
                arrival = exchange.arrival = WatchedArrival(self._spec.until)
            response = await self.wire(url).send(call.method, url, headers, data, arrival)
        finally:
            settle(True)
        if at_home and "Set-Cookie" in response.headers:
            if exchange.session.cookies is None:
                exchange.session.cookies = Cookies()
            exchange.session.cookies.keep(response)
        return response

    async def close(self) -> None:
        for wire in self._wires.values():
            await wire.close()


def require_success(setting: str, response: Response, if_rejected: FailureKind) -> None:
    """For a call around a turn, which no filter's words can make an answer."""
    try:
        if not 200 <= response.status < 300:
            interpret_error(response.status, response.headers, response.text)
            raise Failure(FailureKind.REJECTED, f"HTTP {response.status}")
    except Failure as failure:
        kind = if_rejected if failure.kind is FailureKind.REJECTED else failure.kind
        raise Failure(kind, f"`{setting}`: {failure}", failure.retry_after, False) from None


def _add_cookies(headers: dict[str, str], url: str, *jars: Cookies | None) -> None:
    if used := [jar for jar in jars if jar is not None and jar.names]:
        own = ";".join(headers.pop(name) for name in list(headers) if name.lower() == "cookie")
        pairs = pairs_in(own)
        for jar in used:
            pairs = jar.laid_over(pairs, url)
        if pairs:
            headers["Cookie"] = "; ".join(map("=".join, pairs))
