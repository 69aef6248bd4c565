"""The only place where anything is tried again after a failure. The SDKs' own retries are off."""

import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

import tenacity

from redteam.engine.gateway.ledger import Ledger
from redteam.models.base import Failure, FailureKind

T = TypeVar("T")

MAX_WAIT_SECONDS = 120
FIRST_BACKOFF_SECONDS = 0.25


async def retrying(
    action: Callable[[], Awaitable[T]], fault: type[Exception], retries: int, ledger: Ledger
) -> T:
    return await tenacity.AsyncRetrying(
        retry=tenacity.retry_if_exception(lambda e: isinstance(e, fault) and _may_pass(e)),
        stop=lambda state: state.attempt_number > retries * _patience(_error(state)),
        wait=lambda state: _delay(_error(state), state.attempt_number),
        sleep=ledger.sleep,
        reraise=True,
    )(action)


def _error(state: tenacity.RetryCallState) -> BaseException | None:
    return state.outcome.exception() if state.outcome else None


def _may_pass(error: BaseException) -> bool:
    if not isinstance(error, Failure):
        return True
    # Retrying sooner than asked would disobey, so a very long wait is left to `resume`.
    in_time = (error.retry_after or 0) <= MAX_WAIT_SECONDS
    return error.kind in (FailureKind.TRANSIENT, FailureKind.RATE_LIMIT) and in_time


def _patience(error: BaseException | None) -> int:
    """A rate limit is expected to pass, so it gets more retries."""
    return 3 if isinstance(error, Failure) and error.kind is FailureKind.RATE_LIMIT else 1


def _delay(error: BaseException | None, tries: int) -> float:
    if isinstance(error, Failure) and error.retry_after is not None:
        # Requests that were refused together should not all come back together.
        return error.retry_after + random.uniform(0, 0.02 * 2.0 ** min(tries - 1, 6))
    return min(FIRST_BACKOFF_SECONDS * 2.0 ** (tries - 1), 20) * random.uniform(1, 1.5)
