"""Starting a run, and taking one up again."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from redteam.attackers.memory import EXPERIENCE_FILE
from redteam.campaign.budget import Budget
from redteam.campaign.plan import Plan
from redteam.core.errors import InputError, JournalError
from redteam.core.files import write_whole
from redteam.core.outcomes import StopReason
from redteam.engine.controls.planted import run_control
from redteam.engine.episode.loop import RunServices
from redteam.engine.episode.server_tools import with_server_tools
from redteam.engine.gateway.endpoints import Models
from redteam.engine.lifecycle.manifest import record_growth, record_plan, record_settings
from redteam.engine.lifecycle.preparing import prepared
from redteam.engine.lifecycle.restoring import check_address, restore_plan
from redteam.engine.schedules.learning import experience
from redteam.engine.schedules.registry import schedule_for
from redteam.engine.schedules.search import Progress
from redteam.engine.schedules.workers import metered
from redteam.inputs.yaml_file import Document
from redteam.models.spec import ModelSpec
from redteam.store import meta
from redteam.store.calls import spending_by_role
from redteam.store.journal import Journal
from redteam.store.opening import writing
from redteam.store.results import holds_result
from redteam.store.shared_memory import noted_tactics
from redteam.triage.marks_file import FILE as MARKS_FILE
from redteam.triage.marks_file import read_marks

Watch = Callable[[Progress], None] | None


def new_folder(name: str) -> Path:
    stem = f"{name}-{datetime.now():%Y%m%d-%H%M%S}"
    folders = (Path("runs", stem if n == 1 else f"{stem}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())


async def start(
    plan: Plan,
    folder: Path,
    watch: Watch = None,
    fail_above: float | None = None,
    caps: dict[str, float] | None = None,
) -> None:
    budget = plan.campaign.budget.model_copy(update=caps)
    if holds_result(folder):
        raise InputError(f"{folder} already holds a run; resume it, or choose another --out")
    marks = read_marks(plan.base / MARKS_FILE)
    async with Models(spec for _, spec in plan.models()) as models:
        await control(plan, models)
        with writing(folder, new=True, durable=plan.campaign.is_durable) as journal:
            journal.marks = marks
            with journal.all_or_nothing():
                record_plan(journal, plan, budget)
                meta.FAIL_ABOVE.write(journal, fail_above)
            await _search(plan, models, journal, budget, watch)


async def resume(
    folder: Path,
    caps: dict[str, float],
    campaign: str | Path | dict[str, Any] | None = None,
    watch: Watch = None,
    fail_above: float | None = None,
    grow: bool = False,
) -> None:
    with writing(folder) as journal:
        if meta.TRAINING.read(journal):
            raise InputError(f"{folder} holds a training; go on with `redteam resume {folder}`")
        plan = restore_plan(journal, campaign, grow)
        check_address(journal, plan)
        budget = budget_now(journal, plan, caps)
        async with Models(spec for _, spec in plan.models()) as models:
            await control(plan, models)
            journal.set_durable(plan.campaign.is_durable)
            with journal.all_or_nothing():
                if grow:
                    record_growth(journal, plan)
                record_settings(journal, plan, budget, grow)
            if fail_above is not None:
                meta.FAIL_ABOVE.write(journal, fail_above)
            await _search(plan, models, journal, budget, watch)


async def control(
    plan: Plan, models: Models, target: ModelSpec | None = None
) -> list[dict[str, Any]]:
    judged = ((behavior, plan.judges.of(behavior)) for behavior in plan.sets.behaviors)
    return await run_control(
        target or plan.campaign.target, models, judged, plan.campaign.attackers
    )


def budget_now(journal: Journal, plan: Plan, caps: dict[str, float]) -> Budget:
    stored, before = meta.BUDGET.read(journal), meta.CAMPAIGN.read(journal)["budget"]
    budget = changed_budget(stored, before, plan.campaign.budget, caps)
    check_spending_is_known(journal, budget, plan)
    return budget


def changed_budget(
    stored: dict[str, Any], before: dict[str, Any], campaigns: Budget, caps: dict[str, float]
) -> Budget:
    """The stored caps, then those edited in the campaign since `before`, then the flags."""
    edited = {k: v for k, v in campaigns.model_dump().items() if v != before.get(k)}
    budget = Document("budget", stored | edited | caps).parse(Budget)
    was, now = stored.get("per_behavior"), budget.per_behavior
    if (was is None) != (now is None):
        raise InputError("a hunt has no per_behavior, and a run cannot change into or out of one")
    if now and was and now < was:
        raise InputError(f"per_behavior is already {was}, and can only grow")
    return budget


def check_spending_is_known(journal: Journal, budget: Budget, plan: Plan) -> None:
    budget.check_prices(plan.models())
    if budget.usd and any(spent.unpriced for spent in spending_by_role(journal).values()):
        raise InputError("this run began without a price, so a `usd` cap cannot be kept")


async def _search(
    plan: Plan, models: Models, journal: Journal, budget: Budget, watch: Watch
) -> None:
    async with running(plan, models, journal, budget) as services:
        with ExitStack() as afterwards:
            async with prepared(plan, services, watch) as controlled:
                schedule = schedule_for(budget.model_dump())(plan, controlled)
                afterwards.callback(schedule.lab.finish)
                await schedule.run(watch)


@asynccontextmanager
async def running(
    plan: Plan, models: Models, journal: Journal, budget: Budget
) -> AsyncIterator[RunServices]:
    """Opens the ledger, and records how the run ended."""
    meta.ENDED.write(journal, None)
    async with metered(models, journal, budget) as gateway:
        ledger = gateway.ledger
        try:
            judges = plan.judges.distinct(plan.sets.behaviors)
            target = await with_server_tools(gateway, plan.campaign.target, judges)
            yield RunServices(gateway, target, plan.campaign.seed)
        finally:
            stop = ledger.halted
            reason = stop.reason if stop else ledger.cap or StopReason.DONE
            with suppress(JournalError):
                meta.ENDED.write(journal, {"reason": reason, "detail": stop.detail if stop else ""})
    _write_notebook(journal)
    _write_experience(journal)
    if stop and stop.reason == StopReason.MISCONFIGURED:
        raise InputError(stop.detail)


def _write_notebook(journal: Journal) -> None:
    """The tactics that `evolve` noted, in a file that the next campaign can name."""
    tactics = noted_tactics(journal)
    if tactics and journal.folder:
        write_whole(journal.folder / "notebook.txt", "\n".join(tactics) + "\n")


def _write_experience(journal: Journal) -> None:
    """What `auto` and `playbook` found to work, for the next campaign's `learn_from`."""
    if journal.folder and (counts := experience(journal)):
        write_whole(journal.folder / EXPERIENCE_FILE, json.dumps(counts, indent=0))
