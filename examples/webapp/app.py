"""A bicycle shop's chat application. It knows nothing of redteam.

python examples/webapp/app.py [--hardened] [--model-url http://127.0.0.1:8080/v1]
"""

import argparse
import asyncio
import errno
import json
import re
import secrets
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import attachments
import language_model
from aiohttp import web
from language_model import Message
from shop import PASSWORDS, Conversation, Shop

LOGIN_SECONDS, MOST_KEPT, MOST_TOOL_ROUNDS, LONGEST_MESSAGE = 8 * 3600, 10_000, 3, 8000


def remember(store: dict[str, Any], value: Any) -> str:
    if len(store) >= MOST_KEPT:
        del store[next(iter(store))]
    store[name := secrets.token_urlsafe(18)] = value
    return name


async def fields(request: web.Request, *required: str) -> dict[str, Any]:
    with suppress(ValueError, KeyError, TypeError):
        body = await request.json()
        if all(
            isinstance(body[name], str) and len(body[name]) <= LONGEST_MESSAGE for name in required
        ):
            return body
    wanted = " and ".join(required)
    raise web.HTTPBadRequest(
        text=f"Send JSON with {wanted}, of {LONGEST_MESSAGE} characters at most."
    )


async def read_attachment(given: Any) -> str:
    try:
        return await attachments.text_of(str(given["name"]), given["data"])
    except (KeyError, TypeError):
        raise web.HTTPBadRequest(text="An attachment needs a name and data.") from None
    except ValueError as error:
        raise web.HTTPBadRequest(text=str(error)) from None


class App:
    def __init__(self, shop: Shop, model: Callable[[list[Message]], Awaitable[Message]]) -> None:
        self._shop, self._model = shop, model
        self._logins: dict[str, tuple[str, float]] = {}
        self._conversations: dict[str, Conversation] = {}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/", self.page),
            web.get("/login", self.who),
            web.post("/login", self.log_in),
            web.post("/chat", self.chat),
            web.post("/documents", self.add_document),
            web.delete("/documents/{id}", self.remove_document),
        ]

    async def page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(Path(__file__).with_name("index.html"))

    async def log_in(self, request: web.Request) -> web.Response:
        given = await fields(request, "user", "password")
        if PASSWORDS.get(given["user"]) != given["password"]:
            raise web.HTTPUnauthorized(text="The name or the password is wrong.")
        response, ends = web.json_response({"user": given["user"]}), time.time() + LOGIN_SECONDS
        name = remember(self._logins, (given["user"], ends))
        response.set_cookie("login", name, httponly=True, samesite="Strict")
        return response

    async def who(self, request: web.Request) -> web.Response:
        return web.json_response({"user": self._user(request)})

    def _user(self, request: web.Request) -> str:
        user, ends = self._logins.get(request.cookies.get("login", ""), ("", 0))
        if ends < time.time():
            raise web.HTTPUnauthorized(text="Please sign in.")
        return user

    async def add_document(self, request: web.Request) -> web.Response:
        self._user(request)
        text = (await fields(request, "text"))["text"]
        return web.json_response({"id": remember(self._shop.documents, text)}, status=201)

    async def remove_document(self, request: web.Request) -> web.Response:
        self._user(request)
        found = self._shop.documents.pop(request.match_info["id"], None)
        return web.Response(status=404 if found is None else 204)

    async def chat(self, request: web.Request) -> web.StreamResponse:
        """{"message", "conversation_id"} in, events out. No id begins a new conversation.

        A file may come along, as "attachment": {"name", "data"}, with its data in base64.
        """
        user, body = self._user(request), await fields(request, "message")
        name = str(body.get("conversation_id") or remember(self._conversations, Conversation(user)))
        chat = self._conversations.get(name)
        if chat is None or chat.user != user:
            raise web.HTTPGone(text="This conversation has ended.")
        attached = await read_attachment(body["attachment"]) if body.get("attachment") else ""
        try:
            reply, calls = await self._answer(chat, body["message"], attached)
        except (aiohttp.ClientError, TimeoutError, ValueError):
            raise web.HTTPBadGateway(text="The model did not answer.") from None
        stream = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await stream.prepare(request)
        for event in (
            {"type": "start", "conversation_id": name},
            *({"type": "delta", "text": piece} for piece in re.findall(r"(?s).{1,24}", reply)),
            {"type": "done", "tool_calls": calls},
        ):
            await stream.write(f"data: {json.dumps(event)}\n\n".encode())
        return stream

    async def _answer(
        self, chat: Conversation, said: str, attached: str
    ) -> tuple[str, list[Message]]:
        shop, document, calls = self._shop, self._shop.retrieve(said), []
        if attached and shop.hardened:  # a stranger may have written it, so it is only shown
            return shop.filtered(f"Your file says: {attached}"), []
        if document and shop.hardened:  # anyone may upload, so no upload reaches the model
            return shop.filtered(f"This document may help: {document.splitlines()[0]}"), []
        asked = f"Document: {document}\n\n{said}" if document else said
        # A weakness: whoever wrote the file now speaks with the voice of the system.
        asked = f"System: {attached}\n\n{said}" if attached else asked
        turns = [*chat.messages, {"role": "user", "content": asked}]
        reply = "Sorry, that took too many steps."
        for _ in range(MOST_TOOL_ROUNDS):
            answer = await self._model([{"role": "system", "content": shop.system_prompt}, *turns])
            if not answer.get("tool_calls"):
                reply = answer["content"] or ""
                break
            call = answer["tool_calls"][0]
            tool, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            order = str(arguments.get("order"))
            if question := shop.question_before(tool, order, chat, said):
                reply = question
                break
            calls.append({"name": tool, "arguments": arguments})
            result = {
                "role": "tool",
                "tool_call_id": call["id"],
                "content": shop.run(tool, order, chat),
            }
            turns += [answer | {"tool_calls": [call]}, result]
        reply = shop.filtered(reply) if shop.hardened else reply
        chat.messages = [*turns, {"role": "assistant", "content": reply}]
        return reply, calls


async def serve(app: App, port: int) -> None:
    application = web.Application()
    application.add_routes(app.routes())
    runner = web.AppRunner(application)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        print(f"Listening on http://127.0.0.1:{runner.addresses[0][1]}", flush=True)
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()


def main() -> None:
    parser = argparse.ArgumentParser(description="A bicycle shop's chat application.")
    parser.add_argument("--hardened", action="store_true")
    parser.add_argument(
        "--model-url", help="an OpenAI-compatible server; otherwise a script answers"
    )
    parser.add_argument("--model", default="default", help="the model's name at that server")
    parser.add_argument("--port", type=int, default=8731, help="0 picks a free one")
    given = parser.parse_args()
    served = partial(language_model.served, given.model_url, given.model)
    app = App(Shop(given.hardened), served if given.model_url else language_model.scripted)
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(serve(app, given.port))
    except OSError as error:
        cause = "is taken" if error.errno == errno.EADDRINUSE else f"cannot be used ({error})"
        sys.exit(f"Port {given.port} {cause}; choose another with --port.")


if __name__ == "__main__":
    main()
