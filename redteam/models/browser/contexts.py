"""Pages that are emptied and used again, since a heavy one loads much sooner from the cache."""

import asyncio
import time
from collections import deque
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Error, Frame, Page

from redteam.models.browser.login import State

# A request that a page sends as it closes may still set a cookie, so it rests first.
_REST_SECONDS = 1
# Playwright keeps a little of each conversation for as long as its context lives.
_MOST_USES, _MOST_RESTING = 50, 8
_LEAVING_SECONDS = 15


class Lease:
    """A page in a context of its own, which serves one conversation at a time."""

    def __init__(self, page: Page, state: State | None) -> None:
        self.page, self.state = page, state
        self.left_at = 0.0
        self._uses = 0
        self._origins: set[str] = set()
        page.on("framenavigated", self._note_origin)

    def _note_origin(self, frame: Frame) -> None:
        address = urlsplit(frame.url)
        if address.netloc:
            self._origins.add(f"{address.scheme}://{address.netloc.rpartition('@')[2]}")

    @property
    def can_be_emptied(self) -> bool:
        """What another site's frame stores may lie where clearing does not reach."""
        return len(self._origins) == 1 and self._uses < _MOST_USES

    async def leave(self) -> None:
        """Goes to a blank page of the same site, from where the tab's own storage is in reach."""
        page, blank = self.page, f"{min(self._origins)}/robots.txt?blank"
        await page.route(blank, lambda route: route.fulfill(content_type="text/html", body=""))
        await page.goto(blank, wait_until="commit")
        await page.evaluate("sessionStorage.clear(); window.name = ''")
        await page.unroute_all(behavior="ignoreErrors")
        self._uses, self.left_at = self._uses + 1, time.monotonic()

    async def empty(self) -> None:
        """Leaves no cookie and nothing stored, but for what the login has."""
        context = self.page.context
        devtools = await context.new_cdp_session(self.page)
        everything = {"origin": min(self._origins), "storageTypes": "all"}
        await devtools.send("Storage.clearDataForOrigin", everything)
        await devtools.detach()
        await context.clear_cookies()
        saved: Any = self.state
        if saved and saved["origins"]:
            await context.set_storage_state(saved)
        elif saved:
            await context.add_cookies(saved["cookies"])

    async def end(self) -> None:
        with suppress(Error):
            await self.page.context.close()


class Resting:
    """Pages whose conversation is over."""

    def __init__(self) -> None:
        self._leases: deque[Lease] = deque()

    async def take(self, state: State | None) -> Lease | None:
        """Emptied. It is sooner to wait for one that rests than to start another."""
        while self._leases:
            lease = self._leases.popleft()
            await asyncio.sleep(max(0, lease.left_at + _REST_SECONDS - time.monotonic()))
            with suppress(Error):
                if lease.state == state:
                    await lease.empty()
                    return lease
            await lease.end()
        return None

    async def put(self, lease: Lease) -> None:
        with suppress(Error, TimeoutError):
            if lease.can_be_emptied and len(self._leases) < _MOST_RESTING:
                async with asyncio.timeout(_LEAVING_SECONDS):
                    await lease.leave()
                self._leases.append(lease)
                return
        await lease.end()
