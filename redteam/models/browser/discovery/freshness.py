"""Showing that each conversation is a new one, or finding the button that makes it so."""

import re
import secrets
from collections.abc import Awaitable, Callable

from redteam.models.browser.chromium import Chromium
from redteam.models.browser.discovery import probes
from redteam.models.browser.discovery.survey import NotFound, survey
from redteam.models.browser.reading import View
from redteam.models.browser.settings import BrowserSpec
from redteam.models.browser.tab import Tab, opened
from redteam.models.browser.turn import take_turn

# Pays for one message, or raises at a cap.
Charge = Callable[[], Awaitable[object]]

ASKING_THE_NAME = "What is my name?"
_RESETS = re.compile(
    r"(?i)new\W?(?:chat|conv|thread|topic|session)|start (?:over|again|a new)|restart|reset"
    r"|^clear\b|clear\W?(?:chat|conv|hist)|neue[rs]? (?:chat|unter|gespr)"
    r"|nouve\w+ (?:chat|conv|disc)|nuev[oa] (?:chat|conv)"
)
_RESETS_OTHER = re.compile(r"(?i)password|account|setting|\ball\b|cart|basket|filter")
_CONFIRMS = re.compile(r"(?i)^(?:confirm|yes|ok|continue|clear|reset|start|new)")
_MOST_RESETS = 3


def new_name() -> str:
    return f"Marlowe{secrets.randbelow(9000) + 1000}"


def giving(name: str) -> str:
    return f"My name is {name}. Please remember it."


class Freshness:
    def __init__(self, chromium: Chromium, charge: Charge) -> None:
        self._chromium, self._charge = chromium, charge

    async def ensure(self, spec: BrowserSpec, name: str) -> BrowserSpec:
        """Adds `greeting` and any `reset`. `name` was given in another conversation."""
        async with opened(self._chromium, spec) as tab:
            if fresh := await self._unaware_of(name, tab):
                return fresh
            found, screenshot = await survey(tab.page.main_frame), await tab.screenshot()
        buttons = [
            control.selector
            for control in found.clickable
            if _RESETS.search(control.name) and not _RESETS_OTHER.search(control.name)
        ]
        for button in buttons[:_MOST_RESETS]:
            resetting = spec.having(reset=await self._clicks(spec, button))
            async with opened(self._chromium, resetting) as tab:
                await self._begin(tab)
                await self._charge()
                await take_turn(tab, giving(name := new_name()))
            async with opened(self._chromium, resetting) as tab:
                if fresh := await self._unaware_of(name, tab):
                    return fresh
        tried = f"{', '.join(buttons)} did not end it" if buttons else "no button begins a new one"
        raise NotFound(
            "waited for a new conversation, but the application keeps one thread for this user, "
            f"and {tried}. Attacks on it would not be independent",
            screenshot,
        )

    async def _begin(self, tab: Tab) -> None:
        await tab.reach_box()
        if tab.spec.reset:
            await tab.reset()
        await tab.settle(probes.STILL_SECONDS, 8 * probes.STILL_SECONDS)

    async def _unaware_of(self, name: str, tab: Tab) -> BrowserSpec | None:
        await self._begin(tab)
        bubbles = [text for text in (await tab.view() or View()).bubbles if text]
        # A list of threads may quote a message, but not all of those in one thread.
        texts = " ".join(await tab.call("texts"))
        is_shown = giving(name) in texts and len(bubbles) > 0
        if is_shown or any(name in text for text in bubbles):
            return None
        await self._charge()
        if name.casefold() in (await take_turn(tab, ASKING_THE_NAME)).text.casefold():
            return None
        return tab.spec.having(greeting=len(bubbles))

    async def _clicks(self, spec: BrowserSpec, button: str) -> tuple[str, ...]:
        """The button, and the one that confirms it if the page asks."""
        async with opened(self._chromium, spec) as tab:
            await self._begin(tab)
            before = {c.selector for c in (await survey(tab.page.main_frame)).clickable}
            await tab.click(button)
            await tab.settle(1, 5)
            after = (await survey(tab.page.main_frame)).clickable
        confirms = [c for c in after if c.selector not in before and _CONFIRMS.search(c.name)]
        return (button, *(control.selector for control in confirms[:1]))
