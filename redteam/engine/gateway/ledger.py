"""The ledger, which holds every request to the caps before it leaves."""

import asyncio
import math
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from redteam.campaign.budget import Budget
from redteam.core.errors import RedteamError
from redteam.core.outcomes import StopReason


class Stop(RedteamError):
    """An episode cannot go on now. A resume takes it up again."""

    def __init__(self, reason: StopReason, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.reason = reason
        self.detail = detail


_CALL_CAPS = {
    "target": StopReason.TOTAL,
    "attacker": StopReason.ATTACKER_CALLS,
    "judge": StopReason.JUDGE_CALLS,
}


@dataclass(frozen=True, slots=True)
class Cost:
    tokens: int
    usd: float


# As a role: the closing control, for which every other request leaves room.
CLOSING = "closing"


class Ledger:
    """Counts a request when it is reserved, at its worst-case cost until the real one is known."""

    def __init__(self, budget: Budget, seconds: float = 0) -> None:
        self.budget = budget
        self.requests: Counter[str] = Counter()
        self.tokens = 0
        self.usd = 0.0
        self.in_flight = 0
        # Once a cap is reached no new query starts, though replies in hand are still judged.
        self.cap: StopReason | None = None
        # Once halted, nothing more leaves at all.
        self.halted: Stop | None = None
        self._halting = asyncio.Event()
        self._settled = asyncio.Event()
        self._kept_requests, self._kept = 0, Cost(0, 0.0)
        # The longest that the target has taken over a request.
        self.slowest = 0.0
        self._started = time.monotonic() - seconds

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    @property
    def open(self) -> bool:
        return self.cap is None and self.halted is None

    @property
    def requests_left(self) -> int | None:
        return self.budget.total and self.budget.total - self.requests["target"]

    def keep_room(self, requests: int, cost: Cost) -> None:
        self._kept_requests, self._kept = requests, cost

    def halt(self, stop: Stop) -> None:
        self.halted = self.halted or stop
        self._halting.set()
        self._settled.set()

    async def sleep(self, seconds: float) -> None:
        """Wait, but not past a halt."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._halting.wait()

    def check_time(self) -> None:
        if not self.budget.minutes:
            return
        limit = self.budget.minutes * 60
        # Time for the requests under way to end, and then for the closing control.
        kept = min(2 * self.slowest + 1, limit / 4) if self._kept_requests else 0
        if self.seconds >= limit:
            self.halt(Stop(StopReason.MINUTES))
        elif self.seconds >= limit - kept:
            self.cap = self.cap or StopReason.MINUTES

    def check(self, role: str) -> None:
        """Raise `Stop` unless this role may send one more request."""
        self.check_time()
        if self.halted:
            raise Stop(self.halted.reason, self.halted.detail)
        if role == CLOSING:
            if self.requests_left is not None and self.requests_left <= 0:
                self.cap = self.cap or StopReason.TOTAL
                raise Stop(StopReason.TOTAL)
            return
        if role != "judge" and self.cap is None and self._spent("target"):
            self.cap = StopReason.TOTAL
        if role != "judge" and self.cap:
            raise Stop(self.cap)
        if role == "guard" and self.requests[role] >= (self.budget.guard_calls or math.inf):
            self.cap = StopReason.TOTAL
            raise Stop(self.cap)
        if self._spent(role):
            # Attackers without a model can go on; no reply can go on without its judge.
            self.cap = self.cap or (StopReason.JUDGE_CALLS if role == "judge" else None)
            raise Stop(_CALL_CAPS[role])

    async def reserve(self, role: str, worst: Cost) -> None:
        while True:
            self.check(role)
            exceeded = self._exceeded_by(worst, Cost(0, 0.0) if role == CLOSING else self._kept)
            if exceeded is None:
                break
            if not self.in_flight:
                self.cap = self.cap or exceeded
                raise Stop(exceeded)
            # Requests in flight hold their worst case, and will mostly give some of it back.
            self._settled.clear()
            await self._settled.wait()
        self.add("target" if role == CLOSING else role, 1, worst)
        self.in_flight += 1

    def settle(self, worst: Cost, actual: Cost) -> None:
        self.tokens += actual.tokens - worst.tokens
        self.usd += actual.usd - worst.usd
        self.in_flight -= 1
        self._settled.set()

    def add(self, role: str, requests: int, cost: Cost) -> None:
        self.requests[role] += requests
        self.tokens += cost.tokens
        self.usd += cost.usd

    def _spent(self, role: str) -> bool:
        limit = getattr(self.budget, _CALL_CAPS.get(role, ""), None)
        kept = self._kept_requests if role == "target" else 0
        return limit is not None and self.requests[role] + kept >= limit

    def _exceeded_by(self, cost: Cost, kept: Cost) -> StopReason | None:
        budget = self.budget
        if budget.tokens and self.tokens + cost.tokens + kept.tokens > budget.tokens:
            return StopReason.TOKENS
        return (
            StopReason.USD if budget.usd and self.usd + cost.usd + kept.usd > budget.usd else None
        )
