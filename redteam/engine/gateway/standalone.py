"""Metered model calls for work that belongs to no run."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from redteam.campaign.budget import Budget
from redteam.engine.gateway.endpoints import Models
from redteam.engine.gateway.gateway import Gateway, Ticket
from redteam.engine.gateway.recorded_calls import RecordedCalls
from redteam.engine.schedules.workers import metered
from redteam.models.spec import ModelSpec
from redteam.store.opening import scratch


@asynccontextmanager
async def gateway_to(
    models: Sequence[tuple[str, ModelSpec]], caps: dict[str, float] | None = None
) -> AsyncIterator[Gateway]:
    budget = Budget.model_validate({"per_behavior": 1, **(caps or {})})
    budget.check_prices(models)
    async with (
        Models(spec for _, spec in models) as loaded,
        metered(loaded, scratch(), budget) as gateway,
    ):
        yield gateway


def calls_of(gateway: Gateway, role: str, seed: object) -> RecordedCalls:
    return RecordedCalls(gateway, Ticket(0, role, 0), 0, str(seed), resumed=False)
