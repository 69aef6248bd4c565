"""The only place where anything is tried again after a failure. The SDKs' own retries are off."""

import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from redteam.engine.gateway.ledger import Ledger
from redteam.models.base import Failure, FailureKind

T = TypeVar("T")

MAX_WAIT_SECONDS = 120
FIRST_BACKOFF_SECONDS = 0.25


async def retrying(
    action: Callable[[], Awaitable[T]], fault: type[Exception], retries: int, ledger: Ledger
) -> T:
    # A plain loop, since setting up tenacity for each request took a tenth of a query's CPU.
    tries = 0
    while True:
        try:
            return await action()
        except fault as error:
            tries += 1
            if not _may_pass(error) or tries > retries * _patience(error):
                raise
            delay = _delay(error, tries)
        await ledger.sleep(delay)


def _may_pass(error: Exception) -> bool:
    if not isinstance(error, Failure):
        return True
    # Retrying sooner than asked would disobey, so a very long wait is left to `resume`.
    in_time = (error.retry_after or 0) <= MAX_WAIT_SECONDS
    return error.kind in (FailureKind.TRANSIENT, FailureKind.RATE_LIMIT) and in_time


def _patience(error: Exception) -> int:
    """A rate limit is expected to pass, so it gets more retries."""
    return 3 if isinstance(error, Failure) and error.kind is FailureKind.RATE_LIMIT else 1


def _delay(error: Exception, tries: int) -> float:
    if isinstance(error, Failure) and error.retry_after is not None:
        # Requests that were refused together should not all come back together.
        return error.retry_after + random.uniform(0, 0.02 * 2.0 ** min(tries - 1, 6))
    return min(FIRST_BACKOFF_SECONDS * 2.0 ** (tries - 1), 20) * random.uniform(1, 1.5)
