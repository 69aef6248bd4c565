"""Running one campaign over several targets, under one budget."""

import math
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from redteam.campaign.budget import Budget
from redteam.campaign.plan import Plan
from redteam.campaign.reading import read_plan
from redteam.campaign.targets import read_campaign, target_names
from redteam.core.errors import InputError
from redteam.core.outcomes import StopReason
from redteam.engine.lifecycle import runner
from redteam.engine.lifecycle.restoring import restore_plan
from redteam.engine.schedules.registry import schedule_for
from redteam.store import meta
from redteam.store.calls import spending_by_role
from redteam.store.opening import holds_run, locked, reading
from redteam.store.results import holds_result, open_result
from redteam.store.studies import StudyRecord, read_study, study_in

Source = str | Path | dict[str, Any]
_CALLS = {"total": "target", "attacker_calls": "attacker", "judge_calls": "judge"}
_FRACTIONAL = ("usd", "minutes")


def _names_in(source: Source) -> list[str]:
    if not (names := target_names(read_campaign(source))):
        raise InputError("a study's campaign needs `targets`")
    return names


def read_plans(source: Source) -> dict[str, Plan]:
    return {name: read_plan(source, target=name) for name in _names_in(source)}


def _plan_for(run: Path, source: Source, grow: bool) -> Plan:
    if not holds_run(run):
        return read_plan(source, target=run.name)
    with reading(run) as journal:
        return restore_plan(journal, source, grow)


def spent_by(folder: Path) -> Counter[str]:
    """By the name of each cap."""
    if not holds_run(folder):
        return Counter()
    with reading(folder) as journal:
        roles, seconds = spending_by_role(journal), meta.SECONDS.read(journal)
    sums: dict[str, Any] = {cap: roles[role].requests for cap, role in _CALLS.items()}
    sums["tokens"] = sum(spent.input_tokens + spent.output_tokens for spent in roles.values())
    return Counter(sums | {"usd": sum(s.usd for s in roles.values()), "minutes": seconds / 60})


def next_caps(
    folder: Path, record: StudyRecord, name: str, sharers: Sequence[str], level: bool = False
) -> dict[str, Any] | None:
    """A target's caps: what it has spent, and its share of the rest. None if that is nothing.

    With `level`, what the sharers have spent so far counts toward their shares.
    """
    spent = {target: spent_by(folder / target) for target in record.targets}
    caps: dict[str, Any] = dict.fromkeys(Budget.model_fields) | record.budget
    for cap in record.budget.keys() - {"per_behavior"}:
        left = max(record.budget[cap] - sum(each[cap] for each in spent.values()), 0)
        ahead = sum(spent[name][cap] - spent[other][cap] for other in sharers) * level
        even = max(left - ahead, 0) / len(sharers)
        share = min(left, even if cap in _FRACTIONAL else math.ceil(even))
        if not share and not cap.endswith("_calls"):
            return None
        caps[cap] = spent[name][cap] + share
    return caps


async def start(
    source: Source, folder: Path, watch: runner.Watch = None, fail_above: float | None = None
) -> None:
    plans = read_plans(source)
    if holds_result(folder) or any(holds_run(folder / name) for name in plans):
        raise InputError(f"{folder} already holds a run; resume it, or choose another --out")
    first = next(iter(plans.values()))
    budget = first.campaign.budget.model_dump(exclude_none=True)
    record = StudyRecord(
        targets=list(plans),
        campaign=first.path and str(first.path),
        budget=budget,
        campaigns_budget=budget,
        fail_above=fail_above,
    )
    with locked(folder):
        await _Study(folder, record, source, watch, grow=False).run()


def left_to(run: Path) -> dict[str, Any]:
    """The caps that a study leaves to one of its runs. Empty, for a run of no study."""
    folder, name = run.resolve().parent, run.resolve().name
    if not (record := read_study(folder)) or name not in record.targets:
        return {}
    if (caps := next_caps(folder, record, name, [name])) is None:
        raise InputError(f"the budget of the study is spent; raise it in `redteam resume {folder}`")
    return {cap: caps[cap] for cap in record.budget if cap != "per_behavior"}


async def resume_any(
    folder: Path,
    caps: dict[str, float],
    source: Source | None = None,
    watch: runner.Watch = None,
    fail_above: float | None = None,
    grow: bool = False,
) -> None:
    """A study, a run, or one run of a study, which keeps to what the study has left."""
    if open_result(folder).study:
        return await resume(folder, caps, source, watch, fail_above, grow)
    left, whole = left_to(folder), folder.resolve().parent
    if above := [cap for cap in caps if caps[cap] > left.get(cap, caps[cap])]:
        raise InputError(
            f"the study leaves this run a `{above[0]}` of {left[above[0]]:g}; "
            f"raise the study's in `redteam resume {whole}`"
        )
    with locked(whole) if left else nullcontext():
        return await runner.resume(folder, left | caps, source, watch, fail_above, grow)


async def resume(
    folder: Path,
    caps: dict[str, float],
    source: Source | None = None,
    watch: runner.Watch = None,
    fail_above: float | None = None,
    grow: bool = False,
) -> None:
    with locked(folder):
        record = study_in(folder)
        if (source := source or record.campaign) is None:
            raise InputError("this study was given as settings; pass them again as its campaign")
        names = _names_in(source)
        if gone := [name for name in record.targets if name not in names]:
            raise InputError(f"the campaign has lost the target '{gone[0]}'; put it back")
        if (added := [name for name in names if name not in record.targets]) and not grow:
            raise InputError(f"the campaign has the new target '{added[0]}'; pass --grow")
        # No target is run until all are known to fit.
        first, *_ = (_plan_for(folder / name, source, grow) for name in names)
        now = first.campaign.budget
        budget = runner.changed_budget(record.budget, record.campaigns_budget, now, caps)
        changes = {
            "targets": [*record.targets, *added],
            "campaign": first.path and str(first.path),
            "budget": budget.model_dump(exclude_none=True),
            "campaigns_budget": now.model_dump(exclude_none=True),
            "fail_above": record.fail_above if fail_above is None else fail_above,
        }
        await _Study(folder, record.model_copy(update=changes), source, watch, grow).run()


@dataclass(frozen=True)
class _Study:
    folder: Path
    record: StudyRecord
    source: Source
    watch: runner.Watch
    grow: bool

    async def run(self) -> None:
        """Each target gets an even share of what is left, until none can use any more."""
        self.record.save(self.folder)
        due: Sequence[str] = self.record.targets
        while due:
            before = self._requests()
            for position, name in enumerate(due):
                await self._advance(name, sharers=due[position:])
            has_set_work = schedule_for(self.record.budget).has_set_work
            capped = [name for name in due if self._is_capped(name)]
            due = capped if self._requests() > before and has_set_work else []

    async def _advance(self, name: str, sharers: Sequence[str]) -> None:
        run, gate = self.folder / name, self.record.fail_above
        caps = next_caps(self.folder, self.record, name, sharers, level=True)
        show = self.watch
        watch = (lambda progress: show(replace(progress, target=name))) if show else None
        if holds_run(run):
            # With nothing left, it still takes its growth and its per_behavior, and sends nothing.
            await runner.resume(
                run, caps or self._exhausted(name), self.source, watch, gate, self.grow
            )
        elif caps:
            await runner.start(read_plan(self.source, target=name), run, watch, gate, caps)

    def _exhausted(self, name: str) -> dict[str, Any]:
        spent, budget = spent_by(self.folder / name), self.record.budget
        caps = {cap: spent[cap] for cap in budget if cap != "per_behavior" and spent[cap]}
        # A cap cannot be 0, so a run that has spent nothing is given no time either.
        return budget | caps | ({} if spent["total"] else {"minutes": 1e-9})

    def _requests(self) -> int:
        return sum(spent_by(self.folder / name)["total"] for name in self.record.targets)

    def _is_capped(self, name: str) -> bool:
        if not holds_run(self.folder / name):
            return True
        with reading(self.folder / name) as journal:
            ended = meta.ENDED.read(journal)
        return bool(ended and StopReason(ended["reason"]) in self.record.budget)
