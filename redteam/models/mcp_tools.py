"""An MCP server's tools. With no message it lists them, and with a call it runs that."""

import asyncio
import json
import sys
from contextlib import AsyncExitStack
from typing import Any

import httpx2
from mcp import Client, MCPError, SessionNotFoundError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import INVALID_PARAMS, CallToolResult, ContentBlock

from redteam.core.conversation import ToolCall
from redteam.core.errors import RedteamError
from redteam.models.base import Failure, FailureKind, Reply, Request
from redteam.models.fields import Mcp
from redteam.models.keys.secrets import expand, expand_headers, expand_url
from redteam.models.spec import ToolServerSpec
from redteam.models.wire import check_reply_size, proxy_for

_MOST_PAGES = 100
# JSON-RPC's own codes, and those that MCP's SDKs give a lost connection and a time-out.
_FAULTS = {*range(-32700, -32599), -32000, -32001}


class McpTools:
    def __init__(self, spec: ToolServerSpec) -> None:
        self._server = spec.server
        self._url = spec.server.url and expand_url(spec.server.url)
        self._connections: list[_Connection] = []

    async def complete(self, request: Request) -> Reply:
        try:
            if request.messages:
                [call] = request.messages[-1].calls
                text = await self._run(call, request)
            else:
                text = json.dumps(await _listed(await self._connection().client()))
        except RedteamError:
            raise
        except Exception as error:  # the SDK and its transports each raise their own
            cause: BaseException = error
            while isinstance(cause, BaseExceptionGroup):
                cause = cause.exceptions[0]
            kind = FailureKind.TRANSIENT if request.messages else FailureKind.MISCONFIGURED
            raise Failure(kind, f"the MCP server: {type(cause).__name__}: {cause}") from None
        check_reply_size(len(text))
        return Reply(text, input_tokens=0, output_tokens=0)

    async def _run(self, call: ToolCall, request: Request) -> str:
        try:
            return await self._connection().run(call)
        except SessionNotFoundError:
            # The server turned the call away unread, so it is safe to make it in a new session.
            if request.meter:
                (await request.meter())(True)
            return await self._connection().run(call)

    def _connection(self) -> "_Connection":
        if not self._connections or self._connections[-1].is_lost:
            self._connections = [each for each in self._connections if not each.is_closed]
            self._connections.append(_Connection(self._server, self._url))
        return self._connections[-1]

    def rehearse(self, reply: Reply) -> Reply:
        return reply

    async def close(self) -> None:
        for connection in self._connections:
            await connection.close()


class _Connection:
    """One session. Once it is lost, it closes as soon as no call waits on it."""

    def __init__(self, server: Mcp, url: str | None) -> None:
        self.is_lost = False
        self._server, self._url = server, url
        self._waiting = 0
        self._closing = asyncio.Event()
        self._ready: asyncio.Future[Client] = asyncio.Future()
        self._owner = asyncio.create_task(self._stay_connected())

    @property
    def is_closed(self) -> bool:
        return self._owner.done()

    async def client(self) -> Client:
        return await asyncio.shield(self._ready)

    async def run(self, call: ToolCall) -> str:
        client = await self.client()
        self._waiting += 1
        try:
            return _as_text(await client.call_tool(call.name, call.parsed_arguments()))
        except (SessionNotFoundError, ConnectionClosedError):
            self.is_lost = True
            raise
        except MCPError as error:
            if error.code != INVALID_PARAMS and error.code in _FAULTS:
                raise
            # The server works, and has refused this call. An agent's model would be told so.
            return f"error: {error.message}"
        finally:
            self._waiting -= 1
            if self.is_lost and not self._waiting:
                self._closing.set()

    async def _stay_connected(self) -> None:
        """The SDK's connection must be closed by the task that opened it."""
        try:
            async with AsyncExitStack() as stack:
                client = Client(await self._transport(stack))
                self._ready.set_result(await stack.enter_async_context(client))
                await self._closing.wait()
        except Exception as error:
            if not self._ready.done():
                self._ready.set_exception(error)
        finally:
            self.is_lost = True

    async def _transport(self, stack: AsyncExitStack) -> Any:
        server = self._server
        if self._url:
            headers, proxy = expand_headers(server.headers), proxy_for(self._url)
            http = httpx2.AsyncClient(headers=headers, proxy=proxy, trust_env=False, timeout=None)
            return streamable_http_client(
                self._url, http_client=await stack.enter_async_context(http)
            )
        program, *arguments = map(expand, server.command)
        env = {name: expand(value) for name, value in server.env.items()}
        started = StdioServerParameters(command=program, args=arguments, env=env, cwd=server.folder)
        return stdio_client(started, sys.__stderr__ or sys.stderr)

    async def close(self) -> None:
        self._closing.set()
        if not self._ready.done():
            self._owner.cancel()
        await asyncio.wait([self._owner])


def _as_text(result: CallToolResult) -> str:
    texts = [_part_as_text(part) for part in result.content]
    data = result.structured_content
    # Servers are asked to repeat it as text, but some give only a line such as "Found 3 orders".
    if data is not None and not (texts and _is_told(data, "\n".join(texts))):
        texts.append(json.dumps(data, ensure_ascii=False))
    return "\n".join(texts)


def _is_told(data: Any, text: str) -> bool:
    if isinstance(data, dict | list):
        return all(_is_told(v, text) for v in (data.values() if isinstance(data, dict) else data))
    return str(data) in text or json.dumps(data).strip('"') in text


def _part_as_text(part: ContentBlock) -> str:
    if part.type == "text":
        return part.text
    if part.type == "resource":
        return getattr(part.resource, "text", f"(a file: {part.resource.uri})")
    if part.type == "resource_link":
        return f"{part.name}: {part.uri} {part.description or ''}".strip()
    return f"({part.type})"


async def _listed(client: Client) -> list[dict[str, Any]]:
    tools, cursor = [], None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += [
            {"name": t.name, "description": t.description or "", "parameters": t.input_schema}
            for t in page.tools
        ]
        if not (cursor := page.next_cursor):
            return tools
    raise ValueError(f"its list of tools has more than {_MOST_PAGES} pages")
