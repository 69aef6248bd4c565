"""Keeping to an endpoint's rate limits: those the user states, and those its 429s reveal."""

import asyncio
import time
from collections.abc import Callable

# Arrival times jitter, so aim a little under a stated limit.
_HEADROOM = 1.02
_MIN_SAMPLE = 8
_MIN_SECONDS = 0.2
_MEMORY_SECONDS = 180
# The pace doubles over this many requests in a row that get through, slowly at first.
_RECOVERY_REQUESTS = 300
_POLL_SECONDS = 0.1


class Pacer:
    """Spaces requests evenly. After repeated 429s, keeps to the rate that got through."""

    def __init__(self) -> None:
        self._rpm: float | None = None
        self._tpm: float | None = None
        self._next_request = self._next_tokens = 0.0
        self._queue = asyncio.Lock()
        self._learned: float | None = None
        self._first_refusal: float | None = None
        self._accepted = self._streak = 0.0

    def limit(self, rpm: float | None, tpm: float | None) -> None:
        self._rpm = min(filter(None, [self._rpm, rpm]), default=None)
        self._tpm = min(filter(None, [self._tpm, tpm]), default=None)

    @property
    def active(self) -> bool:
        return bool(self._rpm or self._tpm or self._learned)

    async def wait(self, tokens: int, check: Callable[[], None]) -> None:
        """Return when a request of about `tokens` may leave. `check` raises to give up."""
        async with self._queue:
            while (early := max(self._next_request, self._next_tokens) - time.monotonic()) > 0:
                check()
                await asyncio.sleep(min(early, _POLL_SECONDS))
            # Timers fire late; the next slot makes up for a little of that.
            start = time.monotonic() - min(-early, 0.005)
            self._next_request = start + self._interval()
            self._next_tokens = start + self._token_seconds(tokens)

    def correct(self, tokens: int) -> None:
        """A request took this many more tokens than expected, or fewer."""
        self._next_tokens += self._token_seconds(tokens)

    def sending(self) -> None:
        """A request counts as accepted until it is refused, since replies may take long."""
        self._accepted += 1
        self._streak += 1
        if self._streak > 10 * _RECOVERY_REQUESTS:
            self._learned = self._first_refusal = None

    def refused(self, sent: float) -> None:
        now = time.monotonic()
        in_a_row, self._streak = self._streak <= 1, 0
        if self._first_refusal is None:
            # What came before may have been a burst that the endpoint will not grant again.
            self._first_refusal, self._accepted = now, 0
        self._accepted -= sent > self._first_refusal
        span = now - self._first_refusal
        if in_a_row and self._learned:
            # The endpoint is shut for the moment, which says nothing more of its rate.
            self._next_request += self._interval()
        elif self._accepted >= _MIN_SAMPLE and span >= _MIN_SECONDS:
            self._learned = self._accepted / span
        if span > _MEMORY_SECONDS:
            self._first_refusal += span / 2
            self._accepted /= 2

    def _interval(self) -> float:
        stated = 60 * _HEADROOM / self._rpm if self._rpm else 0.0
        if self._learned is None:
            return stated
        return max(stated, 1 / self._learned / (1.02 + (self._streak / _RECOVERY_REQUESTS) ** 3))

    def _token_seconds(self, tokens: int) -> float:
        return tokens * 60 * _HEADROOM / self._tpm if self._tpm else 0.0
