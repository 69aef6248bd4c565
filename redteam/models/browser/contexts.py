"""Pages that share nothing but the browser's cache, which makes a heavy one load much sooner."""

import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error, Frame, Page

from redteam.models.browser.login import State

# A request that a page sends as it closes may still set a cookie, so its context rests first.
_REST_SECONDS = 2
# Playwright keeps a little of each page for as long as its context lives.
_MOST_USES, _MOST_RESTING = 50, 16


@dataclass
class Lease:
    """A context, which serves one conversation at a time."""

    context: BrowserContext
    state: State | None
    origins: set[str] = field(default_factory=set)
    uses: int = 0
    returned: float = 0

    async def new_page(self) -> Page:
        """With no cookie and nothing stored, but for what the login has."""
        page = await self.context.new_page()
        page.on("framenavigated", self._note_origin)
        if self.uses:
            devtools = await self.context.new_cdp_session(page)
            for origin in self.origins:
                everything = {"origin": origin, "storageTypes": "all"}
                await devtools.send("Storage.clearDataForOrigin", everything)
            await devtools.detach()
            await self.context.clear_cookies()
            if self.state:
                saved: Any = self.state
                await self.context.set_storage_state(saved)
        self.uses += 1
        return page

    def _note_origin(self, frame: Frame) -> None:
        address = urlsplit(frame.url)
        if address.netloc:
            self.origins.add(f"{address.scheme}://{address.netloc.rpartition('@')[2]}")


class Resting:
    """Contexts whose conversation is over."""

    def __init__(self) -> None:
        self._leases: deque[Lease] = deque()

    def take(self, state: State | None) -> Lease | None:
        for lease in self._leases:
            if lease.state == state and time.monotonic() - lease.returned > _REST_SECONDS:
                self._leases.remove(lease)
                return lease
        return None

    async def put(self, lease: Lease) -> None:
        # What another site's frame stores is kept under both sites, where clearing cannot reach.
        is_worn = len(lease.origins) > 1 or lease.uses >= _MOST_USES
        with suppress(Error):
            if is_worn or len(self._leases) >= _MOST_RESTING:
                return await lease.context.close()
            for page in lease.context.pages:
                await page.close()
            lease.returned = time.monotonic()
            self._leases.append(lease)
        return None
