"""Any chat application, from a request's template and the path of its reply."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace
from uuid import uuid4

from redteam.models.app import encoding
from redteam.models.app.client import Client, Exchange, require_success
from redteam.models.app.documents import DocumentStore
from redteam.models.app.replies import ReplyReader, is_pending, pick, picked, rehearse
from redteam.models.app.settings import HttpSpec, Poll
from redteam.models.app.socket import Sockets
from redteam.models.app.streams import Body, read_body
from redteam.models.base import Failure, FailureKind, Reply, Request
from redteam.models.session import Session
from redteam.models.status import interpret_error
from redteam.models.wire import Response


class HttpApp:
    def __init__(self, spec: HttpSpec) -> None:
        self._spec = spec
        self._client = client = Client(spec)
        self._reader = ReplyReader(spec)
        self._sockets = Sockets(client, spec)
        self.documents = (
            spec.upload and spec.clean_up and DocumentStore(client, spec.upload, spec.clean_up)
        )

    async def complete(self, request: Request) -> Reply:
        exchange, reply = self._exchange(request), None
        session, spec = exchange.session, self._spec
        try:
            if session.turns == 0:
                await self._begin(exchange)
            async with self.documents.holding(exchange) if self.documents else nullcontext():
                reply = self._read(await self._answer(exchange), exchange)
        except Failure as failure:
            failure.said = self._client.hide(reply.text if reply else failure.said)
            failure.message = self._client.hide(failure.message)
            raise
        finally:
            if reply is None or request.session is None:
                await session.close()
        session.turns += 1
        if not spec.login:
            return reply
        hide = self._client.hide
        return replace(
            reply, text=hide(reply.text), reasoning=hide(reply.reasoning), aside=hide(reply.aside)
        )

    async def first_answer(self, request: Request) -> Body | Response:
        """Unread, for finding out what its paths are."""
        exchange = self._exchange(request)
        await self._begin(exchange)
        return await self._answer(exchange)

    def _exchange(self, request: Request) -> Exchange:
        spec = self._spec
        messages = [] if spec.stateful else encoding.listed(spec, request.messages)
        values = {
            "prompt": request.messages[-1].text,
            "messages": messages,
            "history": messages[:-1],
            "document": request.document,
            "upload": None,
            # An application that keeps no state needs those of earlier turns again.
            "attachments": (
                request.messages[-1].attachments if spec.stateful else request.attachments
            ),
        }
        session = request.session or Session()
        return Exchange(session, values, request.meter, request=request, timeout=spec.timeout)

    async def _begin(self, exchange: Exchange) -> None:
        """Also on a retry: the failed request may have left its turn in the old session."""
        session, opening = exchange.session, self._spec.open
        session.id = None if self._spec.session else str(uuid4())
        session.cookies = session.parent = None
        if opening:
            async with exchange.in_time():
                response = await self._client.send(opening, exchange)
            require_success("open", response, FailureKind.REJECTED)
            if opening.session:
                session.id = picked("open.session", opening.session, response)

    async def _answer(self, exchange: Exchange) -> Body | Response:
        try:
            async with exchange.in_time():
                if self._client.url.startswith("ws"):
                    return await self._sockets.answer(exchange)
                return await self._over_http(exchange)
        except Failure as failure:
            failure.said = self._said_so_far(exchange) or failure.said
            raise

    async def _over_http(self, exchange: Exchange) -> Response:
        spec = self._spec
        response: Response = await self._client.send(spec, exchange)
        if spec.session and (session := pick(spec.session, response)) is not None:
            exchange.session.id = session
        return await self._polled(spec.poll, response, exchange) if spec.poll else response

    async def _polled(self, poll: Poll, response: Response, exchange: Exchange) -> Response:
        if is_pending(self._spec, response):
            exchange.values["job"] = picked("poll.job", poll.job, response)
        while is_pending(self._spec, response):
            await asyncio.sleep(poll.every)
            response = await self._client.send(poll, exchange)
            if response.status in (404, 429):  # of one job, or of polling alone
                raise Failure(FailureKind.TRANSIENT, f"`poll`: HTTP {response.status}")
        return response

    def _read(self, response: Body | Response, exchange: Exchange) -> Reply:
        session, sent = exchange.session, exchange.request
        if isinstance(response, Body):
            return self._reader.read(response, session, sent)
        blocked = response.status in self._spec.blocked_status
        if blocked or not 200 <= response.status < 300:
            return interpret_error(response.status, response.headers, response.text, blocked, sent)
        if response.status == 202:
            cause = "HTTP 202 is a receipt, not the reply; say in `poll` where to fetch that"
            raise Failure(FailureKind.MISCONFIGURED, cause)
        return self._reader.read(read_body(response, self._reader.plain_text), session, sent)

    def _said_so_far(self, exchange: Exchange) -> str:
        """The text of a stream that broke off, or fell silent."""
        arrival, body = exchange.arrival, Body(exchange.frames)
        if arrival and not 200 <= arrival.status < 300:
            return ""
        try:
            body = read_body(arrival.response(), self._reader.plain_text) if arrival else body
            torn = replace(body, is_torn=True)
            reply = self._reader.read(torn, Session(), exchange.request)
        except Failure as failure:
            return failure.said.strip()
        return f"{reply.text}\n{reply.aside}"

    def rehearse(self, reply: Reply) -> Reply:
        return rehearse(self._spec, reply)

    async def close(self) -> None:
        await self._client.close()
