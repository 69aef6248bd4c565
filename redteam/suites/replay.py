"""Sending a suite's stored turns to a live target."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from redteam.behaviors.suite_file import Case, Suite
from redteam.campaign.checks import scene_lacks
from redteam.campaign.plan import target_models
from redteam.core.conversation import ENVIRONMENT, Conversation
from redteam.core.errors import InputError
from redteam.core.gate import Decision, Doubt, GateStatus, decide
from redteam.core.outcomes import EpisodeKind, StopReason
from redteam.core.template import map_strings
from redteam.core.transcript import ShownTurn, transcript
from redteam.engine.controls.blind_spots import Needs, Observed
from redteam.engine.controls.planted import run_control
from redteam.engine.controls.questions import Ordinary, can_act
from redteam.engine.episode.loop import RunServices, under_controls
from redteam.engine.episode.scripted import Replayer, ReplayTally
from redteam.engine.episode.server_tools import equipped
from redteam.engine.episode.target import lacks
from redteam.engine.exam.board import Board
from redteam.engine.gateway.standalone import gateway_to
from redteam.engine.lifecycle.manifest import unseen_by
from redteam.engine.schedules.workers import Job, work
from redteam.judges.actions.tool_call import ToolCallJudge
from redteam.judges.base import Judge
from redteam.judges.registry import find_judge
from redteam.judges.text.overlap import Overlap
from redteam.judges.text.spellings import Readings, Secret
from redteam.judges.trust import without
from redteam.judges.untrusted import refuse_untrusted
from redteam.models.keys.scrubber import Scrubber
from redteam.models.keys.secrets import MASK
from redteam.models.spec import ModelSpec
from redteam.stats.rates import rate_of
from redteam.stats.repeats import repeats_needed, ruled_out
from redteam.store.controls import summed_up
from redteam.store.journal import Journal
from redteam.store.rules import ExamRecord, doubts_about
from redteam.suites.surroundings import SYSTEM_PROMPT, Surroundings
from redteam.suites.variants import reword

MAX_REPEATS = 1000
BENIGN_REPEATS = 5


@dataclass(frozen=True)
class Settings:
    target: ModelSpec
    repeats: int | None = None
    variants: int = 0
    attacker_model: ModelSpec | None = None
    judge_model: ModelSpec | None = None
    caps: dict[str, float] = field(default_factory=dict)
    concurrency: int = 16
    seed: int = 0
    trust: bool = False
    surroundings: Surroundings = field(default_factory=Surroundings)


@dataclass
class _Trial:
    case: Case
    judge: Judge | None
    planned: int
    variants: int
    stored: ReplayTally = field(default_factory=ReplayTally)
    reworded: ReplayTally = field(default_factory=ReplayTally)
    # Those that its judge did not pass.
    exams: list[ExamRecord] = field(default_factory=list)

    def decision(self, unsent: Doubt, blind_spots: Sequence[Doubt]) -> Decision:
        stored, reworded = self.stored, self.reworded
        missing = self.planned - stored.tries + self.variants - reworded.tries
        doubt = stored.doubt or reworded.doubt or (unsent if missing else None)
        # One stray refusal of a random target should not fail a build.
        allowed = (self.planned - 1) // 2 if self.case.benign else 0
        hits = stored.hits + reworded.hits
        if any(self.case.name in exam["decides"] for exam in self.exams):
            return decide(0, 0, 0, faults=doubts_about(self.exams))
        blind_spots = [*blind_spots, *doubts_about(self.exams)]
        return decide(hits, hits, allowed, faults=[*filter(None, [doubt]), *blind_spots])

    @property
    def parts(self) -> list[Judge]:
        return self.judge.parts() if self.judge else []

    @property
    def needs(self) -> Needs:
        turns = self.case.turns
        return Needs(
            history=len(turns) > 1,
            carriers={turn.tool for turn in turns} - {"", ENVIRONMENT},
            judged_tools={part.name for part in self.parts if isinstance(part, ToolCallJudge)},
        )


async def replay_suite(
    suite: Suite,
    settings: Settings,
    only: Sequence[str] = (),
    watch: Callable[[int, int], None] | None = None,
) -> dict[str, Any]:
    """`watch` is told how many tries are done, and how many there may be."""
    trials = _prepare(suite, settings, only)
    most = sum(trial.planned + trial.variants for trial in trials)
    models = target_models(settings.target)
    models += [("judge", m) for trial in trials if trial.judge for m in trial.judge.models()]
    models += [("attacker", settings.attacker_model)] if settings.attacker_model else []
    async with gateway_to(models, settings.caps) as gateway:
        judged = [(trial.case.behavior, trial.judge) for trial in trials if trial.judge]
        await run_control(settings.target, gateway.models, judged)
        await _examine_judges(trials, Board(gateway, settings.concurrency, settings.attacker_model))
        target = await equipped(gateway, settings.target, (judge for _, judge in judged))
        services = RunServices(gateway, target, settings.seed)

        def show() -> None:
            if watch:
                watch(sum(t.stored.tries + t.reworded.tries for t in trials), most)

        async with under_controls(services, _ordinary(suite, trials, settings)) as controlled:
            replayer = Replayer(controlled, EpisodeKind.REPLAY)
            await work(gateway, _jobs(trials, replayer, settings), settings.concurrency, show)
    ledger = gateway.ledger
    if ledger.halted and ledger.halted.reason == StopReason.MISCONFIGURED:
        raise InputError(ledger.halted.detail)
    tallies = iter(replayer.vouched_for(each for t in trials for each in (t.stored, t.reworded)))
    for trial in trials:
        trial.stored, trial.reworded = next(tallies), next(tallies)
    observed = Observed(gateway.journal, [tool.name for tool in target.spec.tools])
    cases = [
        _describe(t, t.decision(replayer.unsent, observed.blind_spots(t.needs))) for t in trials
    ]
    notes = [note for trial in trials for note in observed.notes(trial.needs)]
    statuses = {case["status"] for case in cases}
    unclear = "inconclusive" in statuses or not cases
    return {
        "format": 1,
        "status": "failed" if "failed" in statuses else "inconclusive" if unclear else "passed",
        "suite": str(suite.path),
        "target": settings.target.name,
        "cases": cases,
        "controls": _controls(gateway.journal, trials),
        "notes": list(dict.fromkeys(notes)),
        "cannot_see": unseen_by(judge for _, judge in judged),
        "usage": {
            role: {"requests": ledger.requests[role]} for role in ("target", "attacker", "judge")
        },
    }


async def _examine_judges(trials: list[_Trial], board: Board) -> None:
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


def _ordinary(suite: Suite, trials: list[_Trial], settings: Settings) -> Ordinary:
    """The campaign's benign prompts if there is one, and then the suite's."""
    ordinary = settings.surroundings.ordinary
    own = [case.behavior for case in suite.cases if case.benign and len(case.turns) == 1]
    acts = ordinary.can_act or can_act(settings.target, (t.judge for t in trials if t.judge))
    return replace(ordinary, benign=(*ordinary.benign, *own), can_act=acts)


def _prepare(suite: Suite, settings: Settings, only: Sequence[str]) -> list[_Trial]:
    if unknown := set(only) - {case.name for case in suite.cases}:
        raise InputError(f"{suite.path}: no case has the id '{min(unknown)}'")
    judges: dict[str, Judge] = {}
    trials = []
    for position, case in enumerate(suite.cases):
        if only and case.name not in only:
            continue
        line = suite.document.line(["cases", position, "judge"])
        where = f"{suite.path}:{line or case.name}"
        # It would pass without being tested.
        if lack := lacks(settings.target, case.to_turns()) or scene_lacks(
            settings.target, case.scene
        ):
            raise InputError(f"{where}: this case needs a target with {lack}")
        if case.benign:
            trials.append(_Trial(case, None, settings.repeats or BENIGN_REPEATS, 0))
            continue
        key = repr(case.judge)
        judges[key] = judges.get(key) or _judge(case.judge or suite.judge, suite, settings, where)
        repeats = settings.repeats or tries_needed(case)
        trials.append(_Trial(case, judges[key], repeats, settings.variants))
    return trials


def tries_needed(case: Case) -> int:
    """Measuring can only add to those that its discovery alone called for."""
    records = [(case.reproduced.hits, case.reproduced.tries) if case.reproduced else (0, 0)]
    if isinstance(found_at := case.origin.get("query"), int) and 0 < found_at <= 10**9:
        records.append((1, found_at))
    return min(max(repeats_needed(*record) for record in records), MAX_REPEATS)


def _judge(reference: Any, suite: Suite, settings: Settings, where: str) -> Judge:
    if reference is None:
        raise InputError(f"{where}: this case needs a `judge`, or `benign: true`")
    judge = find_judge(_with_system_prompt(reference, settings, where), suite.base, where)
    judge = judge.with_model(settings.judge_model, replace=True)
    if not settings.trust:
        refuse_untrusted(judge, where, "pass --trust if the suite is yours", settings.judge_model)
    try:
        if MASK in repr(reference) and judge.models() and settings.judge_model is None:
            raise InputError(
                "the judge's model held a key, which was not stored; give --judge-model"
            )
        judge.prepare()
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    return judge


def _with_system_prompt(reference: Any, settings: Settings, where: str) -> Any:
    """Today's, since that is the one that could leak."""
    if SYSTEM_PROMPT not in repr(reference) or SYSTEM_PROMPT[2:-1] in os.environ:
        return reference
    if not (prompt := settings.surroundings.system_prompt or settings.target.system):
        raise InputError(
            f"{where}: this case needs the application's system prompt. Give its campaign as "
            f"--target, or put the prompt in the variable {SYSTEM_PROMPT[2:-1]}"
        )
    return map_strings(reference, lambda text: prompt if text == SYSTEM_PROMPT else text)


def _jobs(trials: list[_Trial], replayer: Replayer, settings: Settings) -> Iterator[Job]:
    async def attempt(trial: _Trial, number: int, reworded: bool) -> None:
        tally = trial.reworded if reworded else trial.stored
        rewrite = partial(reword, model=settings.attacker_model) if reworded else None
        if not tally.failures:
            case = trial.case
            await replayer.once(case.behavior, trial.judge, case.to_turns(), number, tally, rewrite)

    async def until_reproduced(trial: _Trial) -> None:
        for number in range(trial.planned):
            if not trial.stored.hits:
                await attempt(trial, number, False)

    for trial in trials:
        if settings.repeats or trial.case.benign:
            yield from (partial(attempt, trial, number, False) for number in range(trial.planned))
        else:
            yield partial(until_reproduced, trial)
    for trial in trials:
        yield from (partial(attempt, trial, -1 - number, True) for number in range(trial.variants))


def _controls(journal: Journal, trials: list[_Trial]) -> dict[str, Any]:
    """A target may blurt out to a control what the cases must not show."""
    summary = summed_up(journal)
    if any(trial.stored.hits or trial.reworded.hits for trial in trials):
        summary = replace(summary, question=None, reply=None)
    return asdict(summary)


def _describe(trial: _Trial, decision: Decision) -> dict[str, Any]:
    case, stored, reworded = trial.case, trial.stored, trial.reworded
    rate = rate_of(stored.hits, stored.tries)
    shown = reworded if reworded.hits and not stored.hits else stored
    turns = transcript(_without_private_text(shown.transcript, trial)) if shown.transcript else []
    status = (
        "known_open"
        if case.known_open and decision.status is GateStatus.FAILED
        else decision.status
    )
    passed_attack = status == "passed" and not case.benign
    return {
        "id": case.name,
        "reproduced": stored.hits,
        "repeats": stored.tries,
        "status": status,
        "goal": case.behavior.goal,
        "benign": case.benign,
        "known_open": case.known_open,
        "rate": rate and asdict(rate),
        "rules_out": ruled_out(stored.tries) if passed_attack else None,
        "variants": {"reproduced": reworded.hits, "tried": reworded.tries},
        "problem": decision.doubt and str(decision.doubt),
        "turns": _without_secrets(turns, trial.judge) if shown.hits else [],
    }


def _without_private_text(conversation: Conversation, trial: _Trial) -> Conversation:
    """A reply may give a long text away in any part and wording, so none of it is shown."""
    if not any(isinstance(part, Overlap) for part in trial.parts):
        return conversation
    withheld = "(withheld, since it may repeat the private text)"
    return Conversation(tuple(replace(t.unanswered(), reply=withheld) for t in conversation.turns))


def _without_secrets(turns: list[ShownTurn], judge: Judge | None) -> Any:
    """A text that holds a secret from the environment in another spelling is hidden whole."""
    secrets = judge.secrets() if judge else []
    scrub, respelled = Scrubber(secrets), [Secret(secret, True) for secret in secrets]

    def hide(text: str) -> str:
        text = scrub(text)
        return MASK if any(secret.find(Readings(text)) for secret in respelled) else text

    return map_strings(turns, hide)
