"""One bare request through each HTTP library, which decides who makes redteam's connections."""

import asyncio
import time
from collections.abc import Awaitable, Callable

import aiohttp
import httpx2

from benchmarks.speed.mock import mock

_BODY = b'{"messages": [{"role": "user", "content": "Hello."}]}'


async def _milliseconds(send: Callable[[], Awaitable[object]], at_once: int, each: int) -> float:
    async def worker(requests: int) -> None:
        for _ in range(requests):
            await send()

    await asyncio.gather(*(worker(1) for _ in range(at_once)))  # opens the connections
    start = time.process_time()
    await asyncio.gather(*(worker(each) for _ in range(at_once)))
    return (time.process_time() - start) / (at_once * each) * 1000


async def _compare(url: str, at_once: int, each: int) -> None:
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
    async with (
        aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session,
        httpx2.AsyncHTTPTransport(limits=limits) as transport,
    ):

        async def by_aiohttp() -> bytes:
            async with session.post(url, data=_BODY) as response:
                return await response.read()

        async def by_httpx2() -> bytes:
            request = httpx2.Request("POST", url, content=_BODY)
            return await (await transport.handle_async_request(request)).aread()

        ours, other = [await _milliseconds(s, at_once, each) for s in (by_aiohttp, by_httpx2)]
    print(
        f"{at_once} at once: aiohttp {ours:.2f} ms a request, "
        f"httpx2 {other:.2f} ms, {other / ours:.1f} times as much"
    )


def stacks() -> None:
    for at_once, each, latency in ((16, 100, 0), (256, 4, 0.5)):
        with mock(latency) as server:
            asyncio.run(_compare(server.url, at_once, each))
