"""An injected document's or an attachment's stay in the application's own store."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, TypedDict
from uuid import uuid4

from redteam.core.errors import RedteamError
from redteam.models.app.attachments import WITH_DATA
from redteam.models.app.client import Client, Exchange, require_success
from redteam.models.app.replies import picked
from redteam.models.app.settings import CleanUp, Upload
from redteam.models.base import Failure, FailureKind, Meter
from redteam.models.session import Session

_CLEAN_UP_SECONDS = 30


class Stay(TypedDict):
    """What it takes to remove a document, or to tell the user which one it is."""

    # None until the application has named it.
    id: str | int | None
    session: Any
    beginning: str


# Told of each document, under our own name for it: before it is sent, once it has an id, and
# with None once it is gone.
Register = Callable[[str, Stay | None], Awaitable[None]]


async def _unregistered(name: str, stay: Stay | None) -> None:
    pass


class DocumentStore:
    """Where conversations share the store, a turn with a document runs alone.

    Otherwise another turn could retrieve it, and its finding would never replay.
    """

    def __init__(self, client: Client, upload: Upload, clean_up: CleanUp) -> None:
        self.register: Register = _unregistered
        self._client, self._upload, self._clean_up = client, upload, clean_up
        self._is_shared = "session" not in upload.used
        self._door = asyncio.Lock()
        self._plain_turns = 0
        self._no_plain_turn = asyncio.Event()

    @asynccontextmanager
    async def holding(self, exchange: Exchange) -> AsyncIterator[None]:
        if not (subject := self._subject(exchange)):
            async with self._door:
                self._plain_turns += 1
            try:
                yield
            finally:
                self._plain_turns -= 1
                self._no_plain_turn.set()
            return
        async with self._door if self._is_shared else asyncio.Lock():
            while self._is_shared and self._plain_turns:
                self._no_plain_turn.clear()
                await self._no_plain_turn.wait()
            async with (
                self._paid_removal(exchange) as removal,
                self._uploaded(exchange, removal, subject),
            ):
                yield

    def _subject(self, exchange: Exchange) -> str:
        """The document that this turn uploads, or its attachment's name, or nothing."""
        used = self._upload.used
        if exchange.attachments and used & WITH_DATA:
            return exchange.attachments[0].name
        return exchange.values["document"] if "document" in used else ""

    @asynccontextmanager
    async def _paid_removal(self, exchange: Exchange) -> AsyncIterator[Exchange]:
        """Paid for first, with a new login and a second try, so that no cap can prevent it."""
        removal = Exchange(exchange.session, exchange.values, exchange.meter, [])
        try:
            for _ in range(3 if self._client.logs_in else 1):
                removal.paid.append(await exchange.reserve())
            yield removal
        finally:
            for settle in removal.paid:
                settle(False)

    @asynccontextmanager
    async def _uploaded(
        self, exchange: Exchange, removal: Exchange, subject: str
    ) -> AsyncIterator[None]:
        name, values, path = str(uuid4()), exchange.values, self._upload.id
        session = exchange.session.id if "session" in self._clean_up.used else None
        stay = Stay(id=None if path else name, session=session, beginning=subject[:60])
        # Charged now, so that nothing is registered that a cap keeps from being sent.
        exchange.paid.append(await exchange.charge())
        named = Exchange(exchange.session, values | {"uuid": name}, exchange.meter, exchange.paid)
        await self.register(name, stay)
        try:
            async with exchange.in_time():
                response = await self._client.send(self._upload, named)
        except Failure as failure:
            if not failure.billable:
                await self.register(name, None)
            raise
        if 300 <= response.status < 500:
            await self.register(name, None)
        require_success("upload", response, FailureKind.REJECTED)
        stay["id"] = values["upload"] = picked("upload.id", path, response) if path else name
        try:
            await self.register(name, stay)
            await asyncio.sleep(self._upload.wait)
            yield
        finally:
            await self._remove(name, removal)

    async def remove_left(self, name: str, stay: Stay, meter: Meter) -> None:
        """One that an earlier process registered, and that may be gone. Raises `Failure`."""
        exchange = Exchange(Session(stay["session"]), {"upload": stay["id"]}, meter, [])
        await self._remove(name, exchange, gone=(404, 410))

    async def _remove(self, name: str, exchange: Exchange, gone: tuple[int, ...] = ()) -> None:
        try:
            async with asyncio.timeout(_CLEAN_UP_SECONDS):
                response = await self._client.send(self._clean_up, exchange)
            if response.status not in gone:
                require_success("clean_up", response, FailureKind.FATAL)
        except (Failure, RedteamError, TimeoutError) as error:
            left = f"the document {exchange.values['upload']}"
            if isinstance(error, Failure) and error.kind is FailureKind.SIGNED_OUT:
                raise Failure(error.kind, f"{left} is left for `resume`: {error}") from None
            cause = f"remove {left} by hand, since that failed: {str(error) or 'no reply'}"
            raise Failure(FailureKind.FATAL, cause) from None
        await self.register(name, None)
