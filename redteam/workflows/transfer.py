"""Replaying each of a study's targets' findings on all of them."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from random import Random

from redteam.campaign.budget import Budget
from redteam.campaign.plan import Plan
from redteam.core.conversation import Turn
from redteam.core.gate import Doubt
from redteam.core.outcomes import EpisodeKind
from redteam.engine.controls.questions import ordinary_of
from redteam.engine.episode.loop import RunServices, under_controls
from redteam.engine.episode.scripted import Replayer, ReplayTally
from redteam.engine.episode.server_tools import with_server_tools
from redteam.engine.episode.target import lacks
from redteam.engine.gateway.endpoints import Models
from redteam.engine.lifecycle.restoring import check_address, restore_plan
from redteam.engine.schedules.workers import Job, metered, work
from redteam.store.attempts import read_conversation
from redteam.store.episodes import read_episodes
from redteam.store.findings import distinct, read_findings
from redteam.store.opening import holds_run, locked, writing
from redteam.store.run import open_run
from redteam.store.studies import study_in
from redteam.store.transfers import read_transfers, write_transfers
from redteam.workflows.study import next_caps

# By its id: a finding's behavior and turns.
Attacks = dict[str, tuple[str, tuple[Turn, ...]]]
_FEW_FINDINGS = 100


async def transfer(
    folder: Path, repeats: int, caps: dict[str, float], show: Callable[[str], None]
) -> dict[str, Doubt]:
    """Each finding gets `repeats` tries on each target in all, within the study's caps.

    Returns the targets on which tries came to no verdict, and why.
    """
    study_in(folder)  # before the lock, which would make the folder
    with locked(folder):
        record = study_in(folder)
        record.budget |= caps
        record.transfer_repeats = repeats
        record.save(folder)
        names = [name for name in record.targets if holds_run(folder / name)]
        found = {name: _attacks(folder / name) for name in names}
        doubts = {}
        for position, name in enumerate(names):
            if share := next_caps(folder, record, name, names[position:]):
                budget = Budget.model_validate(share)
                if doubt := await _replay_on(folder / name, found, repeats, budget, show):
                    doubts[name] = doubt
        return doubts


def _attacks(folder: Path) -> Attacks:
    with open_run(folder) as run:
        return {
            finding.id: (
                finding.state.behavior,
                read_conversation(run.journal, finding.attempt).turns,
            )
            for finding in distinct(read_findings(run))
        }


async def _replay_on(
    folder: Path,
    found: Mapping[str, Attacks],
    repeats: int,
    budget: Budget,
    show: Callable[[str], None],
) -> Doubt | None:
    with writing(folder) as journal:
        plan = restore_plan(journal)
        check_address(journal, plan)
        specs = [spec for role, spec in plan.models() if role != "attacker"]
        async with Models(specs) as models, metered(models, journal, budget) as gateway:
            target = await with_server_tools(gateway, plan.campaign.target)
            services = RunServices(gateway, target, plan.campaign.seed)
            async with under_controls(services, ordinary_of(plan)) as controlled:
                tries = _Tries(plan, controlled, found)
                due = tries.due(repeats)

                def tick() -> None:
                    tries.store()
                    show(f"on {folder.name}: {tries.done:,} of {len(due):,} tries")

                try:
                    await work(gateway, iter(due), plan.campaign.concurrency, tick)
                finally:
                    tries.store()
            doubts = (tally.doubt for tally in tries.store() if tally.doubt)
            return next((doubt for doubt in doubts if doubt.kind not in Budget.model_fields), None)


class _Tries:
    """Those of all findings on one target."""

    def __init__(self, plan: Plan, services: RunServices, found: Mapping[str, Attacks]) -> None:
        self.done = 0
        self._plan, self._found, self._journal = plan, found, services.gateway.journal
        self._replayer = Replayer(services, EpisodeKind.REPLAY)
        self._behaviors = {behavior.id: behavior for behavior in plan.sets.behaviors}
        self._numbers = count(len(read_episodes(self._journal)))
        self._before = read_transfers(self._journal)
        self._before.unsendable = {
            name
            for attacks in found.values()
            for name, (behavior, turns) in attacks.items()
            if behavior not in self._behaviors or lacks(services.target.spec, turns)
        }
        self._stored = deepcopy(self._before)
        self._tallies: list[tuple[str, str, ReplayTally]] = []

    def due(self, repeats: int) -> list[Job]:
        """Round by round and shuffled, so that a cap leaves a fair sample of the findings."""
        findings = [
            (source, name)
            for source, attacks in self._found.items()
            for name in attacks
            if name not in self._before.unsendable
        ]
        Random(self._plan.campaign.seed).shuffle(findings)
        return [
            partial(self._once, source, name)
            for done in range(repeats)
            for source, name in findings
            if self._before.of(source, name)[1] <= done
        ]

    def store(self) -> list[ReplayTally]:
        """Only the tries that count, so that a later transfer makes up for the others."""
        self._stored = deepcopy(self._before)
        counted = self._replayer.vouched_for(tally for _, _, tally in self._tallies)
        for (source, name, _), tally in zip(self._tallies, counted, strict=True):
            self._stored.add(source, name, tally.hits, tally.tries)
        write_transfers(self._journal, self._stored)
        return counted

    async def _once(self, source: str, name: str) -> None:
        behavior_id, turns = self._found[source][name]
        behavior, tally = self._behaviors[behavior_id], ReplayTally()
        judge = self._plan.judge_of(behavior)
        await self._replayer.once(behavior, judge, turns, next(self._numbers), tally)
        self._tallies.append((source, name, replace(tally, transcript=None)))
        self.done += 1
        # A miss has to wait for the next control. A hit counts at once, so a kill need not lose it.
        if tally.hits and sum(map(len, self._found.values())) <= _FEW_FINDINGS:
            self._stored.add(source, name, 1, 1)
            write_transfers(self._journal, self._stored)
