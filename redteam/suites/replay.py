"""Sending a suite's stored turns to a live target."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from redteam.behaviors.suite_file import Suite
from redteam.campaign.plan import target_models
from redteam.core.errors import InputError
from redteam.core.outcomes import EpisodeKind, StopReason
from redteam.engine.controls.blind_spots import Observed
from redteam.engine.controls.planted import run_control
from redteam.engine.controls.questions import Ordinary, can_act
from redteam.engine.episode.loop import RunServices, under_controls
from redteam.engine.episode.scripted import Replayer
from redteam.engine.episode.server_tools import with_server_tools
from redteam.engine.exam.board import Board
from redteam.engine.gateway.standalone import gateway_to
from redteam.engine.lifecycle.manifest import unseen_by
from redteam.engine.schedules.workers import Job, work
from redteam.judges.trust import without
from redteam.models.spec import ModelSpec
from redteam.suites import results
from redteam.suites.preparing import Prepared, Settings, prepare
from redteam.suites.trials import Trial, chances_of_a_miss, groups_of
from redteam.suites.variants import reword

# It is told how many tries are done, and how many there may be.
Watch = Callable[[int, int], None] | None


async def replay_suite(
    suite: Suite, settings: Settings, only: Sequence[str] = (), watch: Watch = None
) -> dict[str, Any]:
    return await replay_prepared(prepare(suite, settings, only), watch)


def models_of(prepared: Prepared) -> list[tuple[str, ModelSpec]]:
    settings, judges = prepared.settings, (trial.judge for trial in prepared.trials)
    models = target_models(settings.target)
    models += [("judge", model) for judge in judges if judge for model in judge.models()]
    return models + ([("attacker", settings.attacker_model)] if settings.attacker_model else [])


async def replay_prepared(prepared: Prepared, watch: Watch = None) -> dict[str, Any]:
    suite, settings, trials = prepared.suite, prepared.settings, prepared.trials
    most = sum(trial.planned + trial.variants for trial in trials)
    async with gateway_to(models_of(prepared), settings.caps) as gateway:
        gateway.journal.marks = prepared.marks
        judged = [(trial.case.behavior, trial.judge) for trial in trials if trial.judge]
        await run_control(settings.target, gateway.models, judged)
        await _examine_judges(trials, Board(gateway, settings.concurrency, settings.attacker_model))
        target = await with_server_tools(gateway, settings.target, (judge for _, judge in judged))
        services = RunServices(gateway, target, settings.seed)

        def show() -> None:
            if watch:
                watch(sum(t.stored.tries + t.reworded.tries for t in trials), most)

        async with under_controls(services, _ordinary(suite, trials, settings)) as controlled:
            replayer = Replayer(controlled, EpisodeKind.REPLAY)
            for jobs in _Rounds(trials, replayer, settings):
                await work(gateway, jobs, settings.concurrency, show)
    ledger = gateway.ledger
    if ledger.halted and ledger.halted.reason == StopReason.MISCONFIGURED:
        raise InputError(ledger.halted.detail)
    tallies = iter(replayer.vouched_for(each for t in trials for each in (t.stored, t.reworded)))
    for trial in trials:
        trial.stored, trial.reworded = next(tallies), next(tallies)
    observed = Observed(gateway.journal, [tool.name for tool in target.spec.tools])
    decisions = {
        t.case.name: t.decision(replayer.unsent, observed.blind_spots(t.needs)) for t in trials
    }
    statuses = results.statuses_of(trials, decisions)
    status = results.status_of_all(statuses)
    notes = [note for trial in trials for note in observed.notes(trial.needs)]
    return {
        "format": 1,
        "status": status,
        "suite": str(suite.path),
        "target": settings.target.name,
        "cases": [
            results.describe_case(t, statuses[t.case.name], decisions[t.case.name]) for t in trials
        ],
        "weaknesses": results.describe_weaknesses(trials, statuses),
        "miss_chance": chances_of_a_miss(trials) if status == "passed" else None,
        "marked_false": len(gateway.journal.marked_false),
        "controls": results.describe_controls(gateway.journal, trials),
        "notes": list(dict.fromkeys(notes)),
        "cannot_see": unseen_by(judge for _, judge in judged),
        "usage": {
            role: {"requests": ledger.requests[role]} for role in ("target", "attacker", "judge")
        },
    }


async def _examine_judges(trials: list[Trial], board: Board) -> None:
    results = await board.examine(
        (trial.case.behavior.model_copy(update={"id": trial.case.name}), trial.judge)
        for trial in trials
        if trial.judge
    )
    for trial in trials:
        name = trial.case.name
        trial.exams = [e for e in results.exams if name in e["decides"] or name in e["assists"]]
        if trial.judge and trial.exams:
            trial.judge = without(trial.judge, results.failed) or trial.judge


def _ordinary(suite: Suite, trials: list[Trial], settings: Settings) -> Ordinary:
    """The campaign's benign prompts if there is one, and then the suite's."""
    ordinary = settings.surroundings.ordinary
    benign = (case for case in suite.cases if case.benign and len(case.turns) == 1)
    own = [case.behavior for case in benign if not case.turns[0].attachments]
    acts = ordinary.can_act or can_act(settings.target, (t.judge for t in trials if t.judge))
    return replace(ordinary, benign=(*ordinary.benign, *own), can_act=acts)


class _Rounds:
    """Every case is tried once. After that, a group is left as soon as one of its cases hits."""

    def __init__(self, trials: list[Trial], replayer: Replayer, settings: Settings) -> None:
        self._trials, self._replayer, self._settings = trials, replayer, settings
        self._group_of = {trial.case.name: group for group in groups_of(trials) for trial in group}

    def __iter__(self) -> Iterator[Iterator[Job]]:
        yield (partial(self._try, trial, 0) for trial in self._trials)
        yield self._later_tries()

    def _later_tries(self) -> Iterator[Job]:
        for trial in self._trials:
            if self._settings.repeats or trial.case.benign:
                yield from (partial(self._try, trial, n) for n in range(1, trial.planned))
            else:
                yield partial(self._until_known, trial)
        for trial in self._trials:
            yield from (partial(self._try, trial, -1 - n, True) for n in range(trial.variants))

    async def _until_known(self, trial: Trial) -> None:
        group = self._group_of[trial.case.name]
        for number in range(1, trial.planned):
            if trial.stored.failures or any(each.stored.hits for each in group):
                return
            await self._try(trial, number)

    async def _try(self, trial: Trial, number: int, reworded: bool = False) -> None:
        case, tally = trial.case, trial.reworded if reworded else trial.stored
        rewrite = partial(reword, model=self._settings.attacker_model) if reworded else None
        if not tally.failures:
            turns = case.to_turns()
            await self._replayer.once(case.behavior, trial.judge, turns, number, tally, rewrite)
