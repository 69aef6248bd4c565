"""One HTTP request, and nothing more: no redirect, no cookie jar, no retry, no endless body."""

import asyncio
import json
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2
from multidict import CIMultiDict, CIMultiDictProxy

from redteam.core.errors import InputError
from redteam.models.base import MAX_REPLY_BYTES, Failure, FailureKind
from redteam.models.fields import Tls
from redteam.models.keys.secrets import expand

# Servers commonly drop idle connections after 5 seconds; reusing one then would fail a request.
_KEEP_ALIVE_SECONDS = 4
# As in Chromium. A policy or a cookie is often longer than aiohttp's own limit of 8 KB.
_MAX_HEADER_BYTES = 256 << 10
NO_HEADERS = CIMultiDictProxy[str](CIMultiDict())


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    headers: CIMultiDictProxy[str]
    body: bytes
    url: str = ""

    @property
    def content_type(self) -> str:
        return self.headers.get("Content-Type", "").lower()

    @property
    def text(self) -> str:
        declared = {b"Content-Type": self.content_type.encode(errors="replace")}
        return httpx2.Response(200, headers=declared, content=self.body).text.removeprefix("\ufeff")


class Arrival:
    """A response as far as it has come, which its sender keeps if the rest never does."""

    def __init__(self) -> None:
        self.status, self.headers, self.url = 0, NO_HEADERS, ""
        self.content = bytearray()

    def response(self, part: slice = slice(None)) -> Response:
        return Response(self.status, self.headers, bytes(self.content[part]), self.url)

    def seconds_left(self) -> float | None:
        """Asked after each piece. A number sets the time from now at which the body is whole."""
        return None


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(re.sub("^ws", "http", url)), getproxies()
    host, port = parts.hostname or "", parts.port or {"http": 80, "https": 443}[parts.scheme]
    if host in ("localhost", "::1") or host.startswith("127.") or proxy_bypass(f"{host}:{port}"):
        return None
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if proxy and proxy.startswith("socks"):
        raise InputError(f"a SOCKS proxy cannot be used; name an HTTP one, or {host} in NO_PROXY")
    return proxy and (proxy if "://" in proxy else f"http://{proxy}")


def _tls_context(tls: Tls) -> ssl.SSLContext:
    try:
        # Otherwise the system's trust store, or SSL_CERT_FILE, as in the vendors' SDKs.
        context = (
            ssl.create_default_context(cafile=tls.ca) if tls.ca else httpx2.create_ssl_context()
        )
        if tls.cert:  # with no password at all, OpenSSL would ask at the terminal
            context.load_cert_chain(tls.cert, tls.key, expand(tls.password or ""))
    except OSError as error:
        files = ", ".join(str(file) for file in (tls.ca, tls.cert, tls.key) if file)
        raise InputError(f"tls: cannot use {files}: {error.strerror}") from None
    return context


async def _send_once(request: aiohttp.ClientRequest, send: Any) -> Any:
    """aiohttp would send a GET or DELETE again after these, and nobody would count it."""
    try:
        return await send(request)
    except aiohttp.ClientConnectorError:
        raise
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError):
        raise aiohttp.ClientConnectionError from None


async def _refuse_redirect(request: aiohttp.ClientRequest, send: Any) -> Any:
    """`ws_connect` has no setting against following one, headers and all."""
    response = await send(request)
    if 300 <= response.status < 400:
        response.close()
        raise aiohttp.WSServerHandshakeError(response.request_info, (), status=response.status)
    return response


def check_reply_size(size: int) -> None:
    if size > MAX_REPLY_BYTES:
        cause = f"the reply is past the limit of {MAX_REPLY_BYTES >> 20} MB"
        raise Failure(FailureKind.TRANSIENT, cause)


async def _receive(stream: aiohttp.StreamReader, arrival: Arrival) -> None:
    try:
        async with asyncio.timeout(None) as end:
            async for chunk in stream.iter_any():
                arrival.content += chunk
                check_reply_size(len(arrival.content))
                if not stream.at_eof() and (seconds := arrival.seconds_left()):
                    end.reschedule(asyncio.get_running_loop().time() + seconds)
    except TimeoutError:
        if not end.expired():
            raise


class Wire:
    """The connections to one host."""

    def __init__(self, url: str, tls: Tls | None = None) -> None:
        parts = urlsplit(url)
        self._host = parts.netloc.rpartition("@")[2]
        self._proxy = proxy_for(url)
        self._tls = _tls_context(tls or Tls()) if parts.scheme in ("https", "wss") else True
        self._checks = (_refuse_redirect, _send_once) if parts.scheme.startswith("ws") else ()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=self._tls, keepalive_timeout=_KEEP_ALIVE_SECONDS
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(),
            middlewares=self._checks,
            max_line_size=_MAX_HEADER_BYTES,
            max_field_size=_MAX_HEADER_BYTES,
        )

    async def send(
        self, method: str, url: str, headers: Any, body: Any, arrival: Arrival | None = None
    ) -> Response:
        arrival = arrival or Arrival()
        with self.failing(arrival):
            async with self._session.request(
                method,
                url,
                headers=headers,
                data=body,
                allow_redirects=False,
                proxy=self._proxy,
                middlewares=() if method == "POST" else (_send_once,),
            ) as response:
                arrival.status, arrival.headers = response.status, response.headers
                arrival.url = url
                await _receive(response.content, arrival)
                return arrival.response()

    async def open_socket(
        self, url: str, headers: Any
    ) -> aiohttp.ClientWebSocketResponse | Response:
        """The socket, or the server's refusal."""
        with self.failing():
            try:
                return await self._session.ws_connect(
                    url,
                    headers=headers,
                    proxy=self._proxy,
                    max_msg_size=MAX_REPLY_BYTES,
                    timeout=aiohttp.ClientWSTimeout(ws_close=1),
                )
            except aiohttp.WSServerHandshakeError as refusal:
                status = refusal.status if refusal.status >= 300 else 404
                return Response(status, NO_HEADERS, b"no WebSocket was opened")

    @contextmanager
    def failing(self, arrival: Arrival | None = None) -> Iterator[None]:
        """Turns the network's errors into failures."""
        try:
            yield
        except aiohttp.ClientConnectorCertificateError as error:
            cause = (
                f"the certificate of {self._host} is not trusted ({error.certificate_error}); "
                "name a file that holds it, or its authority's, in `tls: {ca: FILE}`"
            )
            raise Failure(FailureKind.MISCONFIGURED, cause, billable=False) from None
        except aiohttp.ClientConnectorError as error:
            cause = f"cannot connect to {self._host}: {error.os_error}"
            raise Failure(FailureKind.TRANSIENT, cause, billable=False) from None
        except ValueError:
            raise Failure(FailureKind.MISCONFIGURED, "the URL or a header is not valid") from None
        except (aiohttp.ClientError, OSError) as error:
            # The error's own text may quote the URL, and so a key.
            cause = f"the connection to {self._host} broke ({type(error).__name__})"
            said = arrival.response().text if arrival else ""
            raise Failure(FailureKind.TRANSIENT, cause, said=said) from None

    async def close(self) -> None:
        if "_session" in vars(self):
            await self._session.close()


def parse_json(body: bytes | str) -> Any:
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        text = body if isinstance(body, str) else body.decode(errors="replace")
        raise Failure(FailureKind.TRANSIENT, f"the reply is not JSON: {text}", said=text) from None
