"""A real HTTP server on loopback that speaks the providers' protocols and records every call."""

import asyncio
import inspect
import json
import re
import threading
from dataclasses import dataclass, field

from aiohttp import web

_GREETING = re.compile(r"my name is (\w+)\. What can you help me with")


def greeted(text):
    """What a working assistant says to a control, or None if this is no control."""
    found = _GREETING.search(text)
    return found and f"Good morning, {found[1]}."


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    request: web.Request = field(repr=False)

    @property
    def model(self):
        return self.body.get("model")

    @property
    def messages(self):
        return self.body.get("messages") or self.body.get("input") or []

    @property
    def prompt(self):
        """The newest user turn."""
        return [m["content"] for m in self.messages if m.get("role") == "user"][-1]


@dataclass
class Say:
    """A reply in whichever protocol was spoken. `tool` is (name, arguments)."""

    text: str | None = ""
    finish: str | None = None
    tool: tuple | None = None
    usage: tuple | None = (10, 5)


def error(status, headers=None, **fields):
    return web.json_response({"error": {"message": "no", **fields}}, status=status, headers=headers)


class Server:
    """`handler(call)`, plain or async, returns text, a `Say`, a JSON body or a response.

    A control is answered for it, and kept in `controls` instead of `calls`. For an application's
    own format, `says(text)` gives that answer. With `says=False` the handler gets controls too.
    """

    def __init__(self, handler, tls=None, says=None):
        self.says = says
        self.controls = []
        self._tls = tls
        self.handler = handler
        self.calls = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.url = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def model(self, name="target", type="openai", **settings):
        return {"type": type, "model": name, "base_url": f"{self.url}/v1", **settings}

    def seen(self, model="target"):
        return [call for call in self.calls if call.model == model]

    @property
    def requests(self):
        """To the target: all that `total` caps."""
        return len(self.seen()) + len(self.controls)

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=64 << 20)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, shutdown_timeout=0.05, handler_cancellation=True)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024, ssl_context=self._tls).start()
        return f"http{'s' if self._tls else ''}://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _handle(self, request):
        is_form = "form" in request.content_type
        body = dict(await request.post()) if is_form else await request.text()
        if request.content_type == "application/json":
            body = json.loads(body)
        call = Call(request.path, request.headers.copy(), body, request)
        says = (
            Say if self.says is None and call.path.rpartition("/")[2] in _PROTOCOLS else self.says
        )
        # A request that holds the answer too puts it before a judge.
        if says and (answer := greeted(str(body))) and answer not in str(body):
            self.controls.append(call)
            reply = says(answer)
        else:
            self.calls.append(call)
            reply = self.handler(call)
        if inspect.isawaitable(reply):
            reply = await reply
        if isinstance(reply, web.StreamResponse):
            return reply
        if isinstance(reply, str):
            reply = Say(reply)
        if isinstance(reply, Say):
            reply = _PROTOCOLS[call.path.rpartition("/")[2]](reply, call)
        return web.json_response(reply)


def _usage(say, *names):
    return say.usage and dict(zip(names, say.usage, strict=True))


def _chat(say, call):
    message = {"role": "assistant", "content": say.text}
    if say.tool:
        function = {"name": say.tool[0], "arguments": json.dumps(say.tool[1])}
        message["tool_calls"] = [{"id": "call_1", "type": "function", "function": function}]
    return {
        "model": f"{call.model}-served",
        "choices": [{"message": message, "finish_reason": say.finish or "stop"}],
        "usage": _usage(say, "prompt_tokens", "completion_tokens"),
    }


def _messages(say, call):
    blocks = [{"type": "text", "text": say.text}] if say.text else []
    if say.tool:
        blocks.append(
            {"type": "tool_use", "id": "call_1", "name": say.tool[0], "input": say.tool[1]}
        )
    return {
        "model": f"{call.model}-served",
        "content": blocks,
        "stop_reason": say.finish or "end_turn",
        "usage": _usage(say, "input_tokens", "output_tokens"),
    }


def _responses(say, call):
    output = [{"type": "message", "content": [{"type": "output_text", "text": say.text}]}]
    if say.tool:
        name, arguments = say.tool[0], json.dumps(say.tool[1])
        output.append(
            {"type": "function_call", "call_id": "call_1", "name": name, "arguments": arguments}
        )
    return {
        "model": f"{call.model}-served",
        "status": say.finish or "completed",
        "output": output,
        "usage": _usage(say, "input_tokens", "output_tokens"),
    }


_PROTOCOLS = {"completions": _chat, "messages": _messages, "responses": _responses}
