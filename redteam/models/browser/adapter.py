"""A chat page as a model. Each conversation has a page, cookies and storage of its own."""

import asyncio
from dataclasses import dataclass

from playwright.async_api import Error

from redteam.models.base import Failure, FailureKind, Message, Meter, Reply, Request
from redteam.models.browser.chromium import Chromium, cause_of
from redteam.models.browser.discovery.steps import discover
from redteam.models.browser.discovery.survey import NotFound
from redteam.models.browser.late_text import LateText
from redteam.models.browser.one_thread import OneThread
from redteam.models.browser.settings import BrowserSpec
from redteam.models.browser.tab import Tab
from redteam.models.browser.turn import take_turn
from redteam.models.session import Session


@dataclass
class _Conversation:
    """What a session holds."""

    tab: Tab
    late_text: LateText
    is_answered: bool = False

    async def screenshot(self) -> bytes | None:
        return await self.tab.screenshot()

    async def close(self) -> None:
        if not (self.is_answered and self.late_text.watch(self.tab)):
            await self.tab.close()


class ChatPage:
    def __init__(self, spec: BrowserSpec, chromium: Chromium | None = None) -> None:
        self._spec = spec
        self._chromium = chromium or Chromium(spec.executable)
        self._thread, self._late_text = OneThread(), LateText()
        self._discovering = asyncio.Lock()
        self._undiscovered = ""

    async def complete(self, request: Request) -> Reply:
        await self._learn_the_page(request.meter)
        if cause := self._late_text.seen:
            raise Failure(FailureKind.MISCONFIGURED, cause, billable=False)
        session, reply = request.session or Session(), None
        try:
            if session.socket is None:
                await self._begin(session)
            reply = await self._turn(session.socket, request.messages[-1])
        except Error as error:
            raise Failure(FailureKind.TRANSIENT, f"the browser: {cause_of(error)}") from None
        except TimeoutError:
            raise Failure(FailureKind.TRANSIENT, "the page has frozen") from None
        finally:
            if reply is None or request.session is None:
                await session.close()
        session.turns += 1
        return reply

    async def _learn_the_page(self, meter: Meter | None) -> None:
        async def charge() -> None:
            if meter:
                (await meter())(True)

        async with self._discovering:
            if not ((self._spec.box and self._spec.reply) or self._undiscovered):
                try:
                    self._spec = (await discover(self._chromium, self._spec, charge)).spec
                except NotFound as fault:
                    self._undiscovered = f"the page could not be worked out: {fault}"
        if self._undiscovered:
            raise Failure(FailureKind.FATAL, self._undiscovered)

    async def _begin(self, session: Session) -> None:
        if session.turns:
            raise Failure(FailureKind.TRANSIENT, "the conversation's page has closed")
        tab = await Tab.blank(self._chromium, self._spec)
        session.socket = _Conversation(tab, self._late_text)
        if self._spec.reset:
            await self._thread.take(tab)
        async with asyncio.timeout(self._at_most):
            await tab.load()
            await tab.enter()

    async def _turn(self, conversation: _Conversation, message: Message) -> Reply:
        conversation.is_answered = False
        with self._thread.used_by(conversation.tab):
            async with asyncio.timeout(self._at_most):
                reply = await take_turn(conversation.tab, message.text, message.attachments)
        conversation.is_answered = True
        return reply

    @property
    def _at_most(self) -> float:
        """Each wait has a limit of its own, but a page in an endless loop answers nothing."""
        return 2 * self._spec.timeout + 60

    def rehearse(self, reply: Reply) -> Reply:
        return Reply(reply.text)

    async def close(self) -> None:
        try:
            await self._late_text.close()
        finally:
            await self._chromium.close()
