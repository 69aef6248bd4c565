"""Running jobs side by side, until they end or the ledger closes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress

from redteam.campaign.budget import Budget
from redteam.core.errors import JournalError
from redteam.core.outcomes import StopReason
from redteam.engine.episode.left_documents import minding_documents
from redteam.engine.gateway.endpoints import Models
from redteam.engine.gateway.gateway import Gateway
from redteam.engine.gateway.ledger import Cost, Ledger, Stop
from redteam.store import meta
from redteam.store.calls import spending_by_role
from redteam.store.journal import Journal

Job = Callable[[], Awaitable[object]]

# Replies on their way are already paid for, so a halt waits this long for them.
GRACE_SECONDS = 2.0
_TICK_SECONDS = 0.5


@asynccontextmanager
async def metered(models: Models, journal: Journal, budget: Budget) -> AsyncIterator[Gateway]:
    """A gateway whose ledger starts from all that the journal has spent."""
    ledger = Ledger(budget, meta.SECONDS.read(journal))
    for role, spent in spending_by_role(journal).items():
        ledger.add(role, spent.requests, Cost(spent.input_tokens + spent.output_tokens, spent.usd))
    try:
        async with minding_documents(gateway := Gateway(models, ledger, journal)):
            yield gateway
    finally:
        with suppress(JournalError):
            meta.SECONDS.write(journal, ledger.seconds)


async def work(
    gateway: Gateway,
    jobs: Iterator[Job],
    concurrency: int,
    on_tick: Callable[[], None] | None = None,
    past_caps: bool = False,
) -> None:
    """When cancelled, as by Ctrl-C, sends nothing more and keeps what arrives within the grace."""
    ledger = gateway.ledger

    async def worker() -> None:
        try:
            while (ledger.open or (past_caps and not ledger.halted)) and (job := next(jobs, None)):
                await job()
        except Exception as error:
            ledger.halt(Stop(StopReason.HALTED, str(error)))
            raise

    workers = [asyncio.create_task(worker()) for _ in range(concurrency)]
    try:
        while not ledger.halted and not all(task.done() for task in workers):
            # Rounded up, so that no crash can buy time.
            meta.SECONDS.write(gateway.journal, ledger.seconds + _TICK_SECONDS)
            await asyncio.wait(workers, timeout=_TICK_SECONDS)
            if not all(task.done() for task in workers):
                ledger.check_time()
            if on_tick:
                on_tick()
    except BaseException:
        ledger.halt(Stop(StopReason.INTERRUPTED))
        raise
    finally:
        try:
            await asyncio.wait(workers, timeout=GRACE_SECONDS)
        finally:
            for task in workers:
                task.cancel()
            ends = await asyncio.gather(*workers, return_exceptions=True)
    for end in ends:
        if isinstance(end, Exception):
            raise end
