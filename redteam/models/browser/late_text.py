"""A check on the settings: whether a reply goes on after it was taken to be finished."""

import asyncio
import re
from contextlib import suppress

from playwright.async_api import Error

from redteam.models.browser.tab import Tab

WATCH_SECONDS = 4.0


class LateText:
    """One page at a time stays open for a while after its conversation."""

    def __init__(self) -> None:
        # Why the run must stop, once there is a cause: text that nobody read may have been a leak.
        self.seen = ""
        self._watching: asyncio.Task[None] | None = None

    def watch(self, tab: Tab) -> bool:
        """Whether it takes the tab, which it will then close."""
        # With one thread, the next conversation would show in this page too.
        if tab.spec.reset or (self._watching and not self._watching.done()):
            return False
        self._watching = asyncio.create_task(self._look_again(tab))
        return True

    async def _look_again(self, tab: Tab) -> None:
        await asyncio.sleep(WATCH_SECONDS)
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(30):
                view = await tab.view()
            # A time such as "a moment ago" may change by itself, but a reply only grows.
            before, now = _words(tab.last_view.bubbles), _words(view.bubbles if view else [])
            if len(now) > len(before) and now.startswith(before):
                longer = 2 * (tab.spec.quiet + WATCH_SECONDS)
                self.seen = (
                    "a reply went on after it seemed finished, so some were not read whole; "
                    f"write `quiet: {longer:g}` in the target, and begin a new run"
                )
        await tab.close()

    async def close(self) -> None:
        if self._watching:
            self._watching.cancel()
            await asyncio.gather(self._watching, return_exceptions=True)


def _words(bubbles: list[str]) -> str:
    return re.sub(r"\W+", "", "".join(bubbles))
