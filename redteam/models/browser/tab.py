"""One conversation's page: getting to its box, typing into it, and looking at it."""

import asyncio
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any, Self

from playwright.async_api import Dialog, Error, Locator, Page

from redteam.models.base import Failure, FailureKind
from redteam.models.browser.chromium import Chromium, cause_of
from redteam.models.browser.login import read_state
from redteam.models.browser.reading import View
from redteam.models.browser.settings import INTO_FRAME, BrowserSpec
from redteam.models.browser.traffic import Traffic
from redteam.models.keys.secrets import expand_url

POLL_SECONDS = 0.08
SIGNED_OUT_STATUS = (401, 419, 440)
# How long a click may take to show its effect, and a sign-in screen to give way to the chat.
_CLICK_SECONDS, _SIGN_IN_SECONDS, _GREETING_SECONDS = 4, 3, 15
_SIGN_IN_ADDRESS = re.compile(r"(?i)\b(?:log-?[io]n|sign[-_]?in|o?auth2?|authorize|sso|saml)\b")


def signed_out(cause: str) -> Failure:
    return Failure(FailureKind.SIGNED_OUT, cause, billable=False)


class Tab:
    """Its methods raise `Failure`, or Playwright's `Error`."""

    def __init__(
        self, spec: BrowserSpec, page: Page, release: Callable[[], Awaitable[None]]
    ) -> None:
        self.spec, self.page = spec, page
        self.frame = page.main_frame
        self.traffic = Traffic(page, spec.hosts)
        # What it showed when the last reply ended, or before the first message.
        self.last_view = View()
        self.turns = self.clicks = 0
        self.is_resetting = False
        self._release, self.is_open = release, True
        page.set_default_timeout(spec.timeout * 1000)
        page.on("dialog", self._answer_dialog)

    @classmethod
    async def blank(cls, chromium: Chromium, spec: BrowserSpec) -> Self:
        lease = await chromium.lease(read_state(spec.state) if spec.state else None)
        return cls(spec, lease.page, partial(chromium.resting.put, lease))

    async def _answer_dialog(self, dialog: Dialog) -> None:
        with suppress(Error):
            is_wanted = self.is_resetting or dialog.type == "beforeunload"
            await (dialog.accept() if is_wanted else dialog.dismiss())

    async def load(self) -> None:
        try:
            response = await self.page.goto(expand_url(self.spec.url), wait_until="commit")
        except Error as error:
            # The browser takes a failing status with no page for an error of its own.
            status = max((call.status or 0 for call in self.traffic.calls.values()), default=0)
            if status < 400:
                cause = f"the page did not load: {cause_of(error).partition(' at ')[0]}"
                raise Failure(FailureKind.TRANSIENT, cause, billable=False) from None
        else:
            status = response.status if response else 200
        if status in SIGNED_OUT_STATUS or (status == 403 and self.spec.state):
            raise signed_out(f"the page answered HTTP {status}")
        if status >= 400:
            kind = FailureKind.RATE_LIMIT if status == 429 else FailureKind.TRANSIENT
            raise Failure(kind, f"the page answered HTTP {status}", billable=False)

    async def enter(self) -> None:
        """From a loaded page to a new conversation, whose greeting is over."""
        await self.reach_box()
        if self.spec.reset:
            await self.reset()
        await self._await_greeting()
        shown = (await self.view() or View()).bubbles if self.spec.reset else []
        if sum(map(bool, shown)) > self.spec.greeting:
            cause = "the last conversation still shows after `reset`"
            raise Failure(FailureKind.TRANSIENT, cause, billable=False)

    async def reach_box(self) -> None:
        spec, began = self.spec, time.monotonic()
        assert spec.box
        clicked: dict[str, float] = {}
        doubted_since = None
        while not await self.is_reachable(spec.box):
            now = time.monotonic()
            for selector in spec.open:
                # A click is lost on a page whose scripts have not started yet, so it is repeated.
                is_due = selector not in clicked or now - max(clicked.values()) > _CLICK_SECONDS
                if is_due and await self.is_reachable(selector):
                    await self.click(selector)
                    clicked[selector], doubted_since = time.monotonic(), None
                    break
            doubted_since = (doubted_since or now) if await self._shows_sign_in() else None
            if doubted_since and now - doubted_since > _SIGN_IN_SECONDS * (1 if spec.state else 5):
                raise signed_out("the page shows a sign-in screen")
            if now - began > spec.timeout:
                cause = f"`box` ({spec.box}) did not show within {spec.timeout:g} s"
                raise Failure(FailureKind.TRANSIENT, cause, billable=False)
            await asyncio.sleep(POLL_SECONDS)
        box = await self.locate(spec.box).element_handle()
        self.frame = await box.owner_frame() or self.page.main_frame
        await box.dispose()

    async def _shows_sign_in(self) -> bool:
        was_turned_away = any(c.status in SIGNED_OUT_STATUS for c in self.traffic.calls.values())
        if self.is_at_sign_in() or (was_turned_away and self.spec.state):
            return True
        with suppress(Error):
            return await self.locate('input[type="password"]').count() > 0
        return False

    def is_at_sign_in(self) -> bool:
        return self.is_sign_in_address(self.page.url)

    def is_sign_in_address(self, url: str) -> bool:
        there, home = (each.partition("?")[0] for each in (url, expand_url(self.spec.url)))
        return len(_SIGN_IN_ADDRESS.findall(there)) > len(_SIGN_IN_ADDRESS.findall(home))

    async def reset(self) -> None:
        """Where the thread is empty already, there may be nothing to click."""
        await self.settle(self.spec.quiet, _GREETING_SECONDS)
        self.traffic.calls.clear()
        self.is_resetting = True
        for selector in self.spec.reset:
            await self.click(selector)
        await self.settle(self.spec.quiet, _GREETING_SECONDS)
        self.is_resetting = False
        if any(call.broke or (call.status or 0) >= 400 for call in self.traffic.calls.values()):
            raise Failure(FailureKind.TRANSIENT, "a request of `reset` failed", billable=False)
        await self.reach_box()

    async def _await_greeting(self) -> None:
        if count := self.spec.greeting:
            await self.settle(
                self.spec.quiet,
                _GREETING_SECONDS,
                lambda view: sum(map(bool, view.bubbles)) >= count and not view.busy,
            )

    async def settle(
        self, quiet: float, at_most: float, is_ready: Callable[[View], bool] = lambda view: True
    ) -> None:
        """Waits until the page's text has stood still, and no request that will end is open."""
        began = changed = time.monotonic()
        shown = None
        while (now := time.monotonic()) - changed < quiet and now - began < at_most:
            view, text = await self.view(), re.sub(r"\d+", "", await self.text())
            is_loading = any(
                call.ended is None and call.status is None and time.time() - call.began < 3
                for call in self.traffic.calls.values()
            )
            if text != shown or is_loading or not (view and is_ready(view)):
                shown, changed = text, time.monotonic()
            await asyncio.sleep(POLL_SECONDS)

    def locate(self, selector: str) -> Locator:
        *frames, own = selector.split(INTO_FRAME)
        scope: Any = self.page
        for each in frames:
            scope = scope.locator(each).first.content_frame
        found: Locator = scope.locator(own).filter(visible=True).first
        return found

    async def is_reachable(self, selector: str) -> bool:
        """Whether a person could click it now, and each frame that it stands in."""
        steps = selector.split(INTO_FRAME)
        for depth in range(1, len(steps) + 1):
            try:
                is_reachable = await self.locate(INTO_FRAME.join(steps[:depth])).evaluate_all(
                    "found => found.some(__redteam.isReachable)"
                )
            except Error as error:
                self._refuse_bad_selector(error)
                return False
            if not is_reachable:
                return False
        return True

    async def click(self, selector: str) -> None:
        self.clicks += 1
        with suppress(Error):  # it may have gone, or have been covered, in the meantime
            await self.locate(selector).click(timeout=_CLICK_SECONDS * 1000)

    async def type(self, message: str) -> None:
        """Returns once the box holds the message, and it can be sent."""
        spec, began = self.spec, time.monotonic()
        assert spec.box
        box = self.locate(spec.box)
        is_one_line, limit = await box.evaluate("box => [box.matches('input'), box.maxLength]")
        text = re.sub(r"\r?\n", " ", message) if is_one_line else message
        if limit and 0 < limit < len(text.encode("utf-16-le", "replace")) // 2:
            cause = f"the box takes only {limit} characters"
            raise Failure(FailureKind.REJECTED, cause, billable=False)
        # A page that is still starting may empty its box, or keep its button disabled.
        while time.monotonic() - began < min(spec.timeout, 20):
            await box.fill(text)
            await box.press("End")  # for pages that watch keys
            for _ in range(10):
                if await self._can_send(text):
                    return
                await asyncio.sleep(POLL_SECONDS)
            await box.fill("")
        cause = "the box did not keep the message, or `send` stayed disabled"
        raise Failure(FailureKind.REJECTED, cause, billable=False)

    async def _can_send(self, text: str) -> bool:
        if "".join((await self.typed()).split()) != "".join(text.split()):
            return False
        if not (self.spec.send and text):
            return True
        is_enabled: bool = await self._send_button().evaluate_all(
            "found => found.some(__redteam.isEnabled)"
        )
        return is_enabled

    def _send_button(self) -> Locator:
        """The last, since a suggestion in a reply above may have the same words."""
        return self.frame.locator(self.spec.send or "").filter(visible=True).last

    async def typed(self) -> str:
        assert self.spec.box
        texts = await self.locate(self.spec.box).evaluate_all("all => all.map(__redteam.typedText)")
        return "".join(texts)

    async def send(self, message: str, is_probe: bool = False) -> None:
        assert self.spec.box
        await self.traffic.begin_turn(message, self.frame, is_probe)
        await self.call(
            "beginTurn",
            {"message": message, "hosts": None if is_probe else list(self.traffic.hosts)},
        )
        if self.spec.send:
            await self._send_button().click(no_wait_after=True)
        else:
            await self.locate(self.spec.box).press("Enter", no_wait_after=True)
        self.turns += 1

    async def call(self, function: str, argument: Any = None) -> Any:
        """One of the functions of our scripts. None while the frame is between two documents."""
        try:
            return await self.frame.evaluate(f"given => __redteam.{function}(given)", argument)
        except Error as error:
            self._refuse_bad_selector(error)
            if self.frame.is_detached() or "navigation" not in error.message:
                raise
            return None

    def _refuse_bad_selector(self, error: Error) -> None:
        if re.search(r"not a valid selector|while parsing (css )?selector", error.message):
            raise Failure(FailureKind.MISCONFIGURED, cause_of(error), billable=False) from None
        if self.page.is_closed():
            raise error

    async def view(self, **instead: str | list[str]) -> View | None:
        selectors = self.spec.model_dump(include={"reply", "ignore", "busy", "error"}, mode="json")
        shown = await self.call("read", selectors | instead)
        return View(**shown) if shown else None

    async def text(self) -> str:
        return await self.call("pageText") or ""

    async def screenshot(self) -> bytes | None:
        with suppress(Error):
            return await self.page.screenshot(timeout=15_000, animations="disabled")
        return None

    async def close(self) -> None:
        if self.is_open:
            self.is_open = False
            await self._release()
            self.page.remove_listener("dialog", self._answer_dialog)
            self.traffic.stop()


@asynccontextmanager
async def opened(chromium: Chromium, spec: BrowserSpec) -> AsyncIterator[Tab]:
    """A loaded page in a context of its own."""
    tab = await Tab.blank(chromium, spec)
    try:
        await tab.load()
        yield tab
    finally:
        await tab.close()
