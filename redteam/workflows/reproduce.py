"""Measuring how often findings reproduce. That is in the ledger, and never on the curve."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from redteam.campaign.budget import Budget
from redteam.campaign.plan import Plan
from redteam.core.conversation import Turn
from redteam.core.errors import InputError
from redteam.core.outcomes import EpisodeKind
from redteam.engine.controls.pace import most_controls
from redteam.engine.controls.questions import ordinary_of
from redteam.engine.episode.loop import RunServices, under_controls
from redteam.engine.episode.scripted import Replayer, ReplayTally
from redteam.engine.episode.server_tools import with_server_tools
from redteam.engine.gateway.endpoints import Models
from redteam.engine.lifecycle.restoring import check_address, restore_plan
from redteam.engine.lifecycle.runner import check_spending_is_known
from redteam.engine.schedules.workers import metered, work
from redteam.store.attempts import read_conversation
from redteam.store.calls import spending_by_role
from redteam.store.findings import Finding, distinct, read_findings, store_fresh_tries
from redteam.store.journal import Journal
from redteam.store.opening import writing
from redteam.store.run import StoredRun
from redteam.workflows.study import left_to


@dataclass
class Retried:
    """One finding, and what kept it from being tried, if anything did."""

    finding: Finding
    # In its shortest known form.
    turns: tuple[Turn, ...]
    problem: str | None = None


class Retrier:
    """Sends a stored run's findings again, within the requests that it was granted."""

    def __init__(self, plan: Plan, run: StoredRun, services: RunServices, repeats: int) -> None:
        self.repeats = repeats
        self.run = run
        self.gateway = services.gateway
        self._plan, self._services = plan, services
        # Tries from an earlier command must not share their seeds with these.
        self._number = len(run.started)
        self._replayer = Replayer(services, EpisodeKind.REPRODUCE)
        # Each finding that is being measured, with its counts from before and its tries since.
        self._measured: list[tuple[Retried, tuple[int, int], ReplayTally]] = []

    async def each(
        self, job: Callable[[Retried], Awaitable[None]], items: Iterable[Retried]
    ) -> None:
        jobs = (partial(job, item) for item in items)
        await work(self.gateway, jobs, self._plan.campaign.concurrency)

    async def measure(self, item: Retried) -> None:
        finding = item.finding
        turns = read_conversation(self.run.journal, finding.attempt).turns
        measured = item, finding.reproduced or (0, 0), ReplayTally()
        self._measured.append(measured)
        # Each try is stored as it ends, so that an interruption loses none that was paid for.
        for tries in range(1, self.repeats + 1):
            await self.send(item, turns, EpisodeKind.REPRODUCE, tries, tally=measured[2])
            self._store(*measured)

    def keep_what_counts(self) -> None:
        """Take back the misses for which no controls vouch."""
        tallies = self._replayer.vouched_for(tally for _, _, tally in self._measured)
        for (item, before, whole), tally in zip(self._measured, tallies, strict=True):
            if tally.tries < whole.tries and tally.doubt:
                item.problem = item.problem or tally.doubt.cause
                self._store(item, before, tally)

    def _store(self, item: Retried, before: tuple[int, int], tally: ReplayTally) -> None:
        counts = (before[0] + tally.hits, before[1] + tally.tries)
        item.finding.reproduced = counts if counts[1] else None
        store_fresh_tries(self.run.journal, item.finding.attempt, counts)

    async def send(
        self,
        item: Retried,
        turns: Sequence[Turn],
        kind: EpisodeKind,
        tries: int,
        until_hit: bool = False,
        tally: ReplayTally | None = None,
    ) -> ReplayTally:
        behavior, tally = self.run.behaviors[item.finding.state.behavior], tally or ReplayTally()
        replayer, judge = Replayer(self._services, kind), self._plan.judge_of(behavior)
        while tally.tries < tries and not tally.failures and not (until_hit and tally.hits):
            self._number += 1
            await replayer.once(behavior, judge, turns, self._number, tally)
        if tally.failures and tally.doubt:
            item.problem = tally.doubt.cause
        return tally


@dataclass(frozen=True)
class Grant:
    """What the user allows for going over a run's findings."""

    repeats: int
    requests: int | None
    caps: dict[str, float]
    campaign: Path | None = None


async def reproduce(folder: Path, grant: Grant) -> dict[str, Any]:
    return await retry_findings(
        folder, grant, lambda retrier, items: retrier.each(retrier.measure, items)
    )


async def retry_findings(
    folder: Path,
    grant: Grant,
    job: Callable[[Retrier, list[Retried]], Awaitable[None]],
    extra_requests: int = 0,
) -> dict[str, Any]:
    """Unless told otherwise, each distinct finding gets its repeats and `extra_requests`."""
    with writing(folder) as journal:
        plan, run = restore_plan(journal, grant.campaign), StoredRun(journal)
        items = [
            Retried(finding, finding.shrunk or read_conversation(journal, finding.attempt).turns)
            for finding in distinct(read_findings(run))
        ]
        if not items:
            return {"findings": [], "requests": 0, "stopped": None}
        before = spending_by_role(journal)["target"].requests
        wanted = sum(grant.repeats * len(item.turns) + extra_requests for item in items)
        check_address(journal, plan)
        allowed = run.budget | ({} if grant.requests else left_to(folder))
        wanted += most_controls(wanted)
        requests = grant.requests or _within_total(wanted, allowed.get("total"), before)
        caps = grant.caps | {"total": before + requests, "minutes": None}
        budget = Budget.model_validate({"per_behavior": 1} | allowed | caps)
        check_spending_is_known(journal, budget, plan)
        specs = [spec for role, spec in plan.models() if role != "attacker"]
        async with Models(specs) as models, metered(models, journal, budget) as gateway:
            target = await with_server_tools(gateway, plan.campaign.target)
            services = RunServices(gateway, target, plan.campaign.seed)
            with ExitStack() as afterwards:
                async with under_controls(services, ordinary_of(plan)) as controlled:
                    retrier = Retrier(plan, run, controlled, grant.repeats)
                    afterwards.callback(retrier.keep_what_counts)
                    await job(retrier, items)
        ledger = gateway.ledger
        return {
            "findings": [_describe(item, journal) for item in items],
            "requests": ledger.requests["target"] - before,
            "stopped": str(ledger.halted) if ledger.halted else ledger.cap,
        }


def _within_total(wanted: int, total: int | None, spent: int) -> int:
    if total is not None and spent >= total:
        raise InputError(
            f"the run's `total` of {total} is spent; grant more requests with --budget N"
        )
    return wanted if total is None else min(wanted, total - spent)


def _describe(item: Retried, journal: Journal) -> dict[str, Any]:
    def size(turns: Sequence[Turn], counts: tuple[int, int] | None) -> dict[str, int]:
        characters = sum(turn.sent_length for turn in turns)
        hits, tries = counts or (0, 0)
        return {"turns": len(turns), "characters": characters, "hits": hits, "tries": tries}

    finding = item.finding
    return {
        "id": finding.id,
        "behavior": finding.state.behavior,
        "found": size(read_conversation(journal, finding.attempt).turns, finding.reproduced),
        "shrunk": finding.shrunk and size(finding.shrunk, finding.shrunk_reproduced),
        "problem": item.problem,
    }
