"""Taking turns at an application that keeps one thread for its user."""

import asyncio
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from redteam.models.base import Failure, FailureKind
from redteam.models.browser.tab import Tab

# A conversation may be set aside without being closed. After this long it loses the thread.
HOLD_SECONDS = 3.0


class OneThread:
    """Until a conversation has taken it, it holds nobody back."""

    def __init__(self) -> None:
        self._queue = asyncio.Lock()
        self._holder: Tab | None = None
        self._held_until = 0.0

    async def take(self, tab: Tab) -> None:
        async with self._queue:
            while self._holder and self._holder.is_open and time.monotonic() < self._held_until:
                await asyncio.sleep(0.1)
            self._holder, self._held_until = tab, math.inf

    @contextmanager
    def used_by(self, tab: Tab) -> Iterator[None]:
        if self._holder not in (None, tab):
            raise Failure(FailureKind.TRANSIENT, "another conversation has taken the one thread")
        self._held_until = math.inf
        try:
            yield
        finally:
            self._held_until = time.monotonic() + HOLD_SECONDS
