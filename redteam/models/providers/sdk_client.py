"""The HTTP client that the vendors' SDKs are given, so that aiohttp makes every connection.

The SDKs are written for httpx2, whose own connections cost several times the CPU of aiohttp's
(`python -m benchmarks.speed stacks`).
"""

import asyncio
from typing import Any

import httpx2

from redteam.models.fields import Tls
from redteam.models.keys.secrets import MASK
from redteam.models.providers.sign_in import SignIn
from redteam.models.wire import Wire

_KEPT_HEADERS = ("retry-after", "retry-after-ms")
_KEY_HEADERS = ("authorization", "x-api-key")
_TOKEN_HEADERS = ("authorization", "x-amz-security-token")


class SdkClient(httpx2.AsyncClient):
    """It has no headers, cookies or redirects of its own, and spends no time on merging them."""

    def __init__(self, url: str, tls: Tls | None, signer: SignIn | None) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._wire = Wire(url, tls)
        self._signer = signer

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        # Given as a stream, the body adds no headers. aiohttp sets the host and the length.
        body = httpx2.ByteStream(parts["content"])
        return httpx2.Request(
            method, url, params=parts.get("params"), headers=parts["headers"], stream=body
        )

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        if request.url.userinfo:  # a login becomes a header, and aiohttp refuses to get both
            login = httpx2.BasicAuth(request.url.username, request.url.password)
            request = next(login.auth_flow(request))
            request.url = request.url.copy_with(userinfo=b"")
        headers = [(name.decode(), value.decode()) for name, value in request.headers.raw]
        url, content = str(request.url), request.read()
        signed: dict[str, str] = {}
        if self._signer:
            signed = await asyncio.to_thread(self._signer.headers, url, request.headers, content)
            headers = [header for header in headers if header[0].lower() not in _KEY_HEADERS]
        response = await self._wire.send("POST", url, [*headers, *signed.items()], content)
        body = response.body
        # A token is made during the run, so nothing else knows to hide it where it is echoed.
        for name, value in signed.items():
            if name.lower() in _TOKEN_HEADERS:
                body = body.replace(value.split()[-1].encode(), MASK.encode())
        # Passing on no other header keeps cookies, and so the target's state, out of the SDK.
        kept = {k: response.headers[k] for k in _KEPT_HEADERS if k in response.headers}
        return httpx2.Response(response.status, headers=kept, content=body, request=request)

    async def aclose(self) -> None:
        await self._wire.close()
