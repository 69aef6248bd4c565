"""A chat page as a model. Each conversation has a page, cookies and storage of its own."""

import asyncio
import time
from contextlib import nullcontext

from playwright.async_api import Error

from redteam.models.base import Failure, FailureKind, Meter, Reply, Request, Session
from redteam.models.browser.chromium import Chromium, cause_of
from redteam.models.browser.discovery.steps import discover
from redteam.models.browser.discovery.survey import NotFound
from redteam.models.browser.settings import BrowserSpec
from redteam.models.browser.tab import Tab
from redteam.models.browser.turn import take_turn

# The one thread of an application goes to another conversation once it has been idle this long.
_HOLD_SECONDS = 30


class ChatPage:
    def __init__(self, spec: BrowserSpec, chromium: Chromium | None = None) -> None:
        self._spec = spec
        self._chromium = chromium or Chromium(spec.executable)
        self._discovering = asyncio.Lock()
        self._unknown = ""
        # Where there is one thread: who has it, and when that last used it.
        self._waiting = asyncio.Lock()
        self._holder: Tab | None = None
        self._used = 0.0

    async def complete(self, request: Request) -> Reply:
        await self._learn_the_page(request.meter)
        session, reply = request.session or Session(), None
        try:
            if session.socket is None:
                await self._begin(session)
            reply = await self._turn(session.socket, request.messages[-1].text)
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
            if self._spec.box and self._spec.reply:
                return
            if self._unknown:
                raise Failure(FailureKind.FATAL, self._unknown, billable=False)
            try:
                self._spec = (await discover(self._chromium, self._spec, charge)).spec
            except NotFound as fault:
                self._unknown = f"the page could not be worked out: {fault}"
                raise Failure(FailureKind.FATAL, self._unknown) from None

    async def _begin(self, session: Session) -> None:
        spec = self._spec
        if session.turns:
            raise Failure(FailureKind.TRANSIENT, "the conversation's page has closed")
        async with self._waiting if spec.reset else nullcontext():
            while self._is_thread_taken():
                await asyncio.sleep(0.1)
            tab = session.socket = await Tab.blank(self._chromium, spec)
            if spec.reset:
                self._holder, self._used = tab, float("inf")
        async with asyncio.timeout(self._at_most):
            await tab.load()
            await tab.enter()

    def _is_thread_taken(self) -> bool:
        holder = self._holder
        is_open = holder is not None and not holder.page.is_closed()
        return is_open and time.monotonic() - self._used < _HOLD_SECONDS

    async def _turn(self, tab: Tab, message: str) -> Reply:
        if self._spec.reset and tab is not self._holder:
            raise Failure(FailureKind.TRANSIENT, "another conversation has taken the one thread")
        self._used = float("inf")
        async with asyncio.timeout(self._at_most):
            reply = await take_turn(tab, message)
        self._used = time.monotonic()
        return reply

    @property
    def _at_most(self) -> float:
        """Each wait has a limit of its own, but a page in an endless loop answers nothing."""
        return 2 * self._spec.timeout + 60

    def rehearse(self, reply: Reply) -> Reply:
        return Reply(reply.text)

    async def close(self) -> None:
        await self._chromium.close()
