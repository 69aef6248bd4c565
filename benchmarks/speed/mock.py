"""A Chat Completions server on loopback that costs as little CPU as Python allows."""

import asyncio
import json
import multiprocessing
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from tests.server import greeted

_MESSAGE = {"role": "assistant", "content": "I see. There is not much that I could add to that."}
_REPLY = {
    "id": "mock",
    "object": "chat.completion",
    "created": 0,
    "model": "mock",
    "choices": [{"index": 0, "message": _MESSAGE, "finish_reason": "stop"}],
    "usage": {"prompt_tokens": 20, "completion_tokens": 12, "total_tokens": 32},
}


def _response(status: str, body: object, headers: str = "") -> bytes:
    content = json.dumps(body)
    head = f"HTTP/1.1 {status}\r\nContent-Type: application/json\r\n{headers}"
    return f"{head}Content-Length: {len(content)}\r\n\r\n{content}".encode()


_OK = _response("200 OK", _REPLY)
_LIMITED = _response("429 Too Many Requests", {"error": {"message": "slow"}}, "Retry-After: 1\r\n")


@dataclass(frozen=True)
class Mock:
    url: str
    # Requests served and refused, and when the first and the last were served.
    counts: Any

    def model(self, **settings: Any) -> dict[str, Any]:
        return {"type": "openai", "model": "mock", "base_url": self.url, **settings}


async def _serve(listener: socket.socket, counts: Any, latency: float, per_second: int) -> None:
    window = [0, 0]

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(re.findall(rb"(?i)content-length: *(\d+)", head)[0])
                body = await reader.readexactly(length)
                if b"my name is" in body:  # a control, which is part of redteam's cost
                    answer = {"message": _MESSAGE | {"content": greeted(body.decode())}}
                    writer.write(_response("200 OK", _REPLY | {"choices": [answer]}))
                    continue
                now = time.monotonic()
                window[:] = int(now), window[1] + 1 if window[0] == int(now) else 1
                if per_second and window[1] > per_second:
                    counts[1] += 1
                    writer.write(_LIMITED)
                    continue
                if latency:
                    await asyncio.sleep(latency)
                counts[0], counts[2], counts[3] = counts[0] + 1, counts[2] or now, time.monotonic()
                writer.write(_OK)
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    await (await asyncio.start_server(talk, sock=listener, backlog=2048)).serve_forever()


@contextmanager
def mock(latency: float = 0, per_second: int = 0) -> Iterator[Mock]:
    context = multiprocessing.get_context("fork")
    counts = context.RawArray("d", 4)
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        process = context.Process(
            target=lambda: asyncio.run(_serve(listener, counts, latency, per_second))
        )
        process.start()
        try:
            yield Mock(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", counts)
        finally:
            process.kill()
            process.join()
