"""What a run does before it attacks: it drafts for its rules, and examines its judges."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from redteam.behaviors.rules import Rule, as_yaml, behaviors_of
from redteam.campaign.plan import TRAINING, Plan
from redteam.core.files import write_whole
from redteam.engine.controls.questions import ordinary_of
from redteam.engine.drafting import Drafter, with_requests
from redteam.engine.episode.loop import RunServices, under_controls
from redteam.engine.exam.board import Board
from redteam.engine.exam.ordinary import answers_to_controls
from redteam.engine.gateway.gateway import Gateway
from redteam.engine.gateway.ledger import Stop
from redteam.engine.lifecycle.manifest import record_judges, record_rules
from redteam.engine.schedules.search import Progress
from redteam.engine.schedules.workers import work
from redteam.store import meta
from redteam.store.behaviors import store_behaviors
from redteam.store.episodes import read_episodes
from redteam.store.rules import EXAMS, UNDRAFTED, ExamRecord

RULES_FILE = "rules.yaml"
_HEADER = (
    "# The requests that this run drafted for its rules. To change them, copy this file beside\n"
    "# your campaign, edit it, and name it there: `rules: rules.yaml`.\n"
)


async def prepare(plan: Plan, gateway: Gateway) -> None:
    """For work that sends no controls. Brings the plan up to date, and the journal with it."""
    await _draft_for_run(plan, gateway, None)
    await _examine_for_run(plan, board_for(plan, gateway))


@asynccontextmanager
async def prepared(
    plan: Plan, services: RunServices, watch: Callable[[Progress], None] | None
) -> AsyncIterator[RunServices]:
    """As `prepare`, and then under controls, whose first answers are items in the exams."""
    gateway = services.gateway

    def showing(stage: str) -> Callable[[], None] | None:
        return partial(watch, Progress([], {}, gateway.ledger, "", set(), stage)) if watch else None

    await _draft_for_run(plan, gateway, showing("drafting for the rules"))
    async with under_controls(services, ordinary_of(plan)) as controlled:
        assert controlled.controls is not None
        board = replace(
            board_for(plan, gateway),
            on_tick=showing("the judge's exam"),
            ordinary=partial(answers_to_controls, controlled.controls, gateway.journal),
        )
        await _examine_for_run(plan, board)
        yield controlled


async def _examine_for_run(plan: Plan, board: Board) -> None:
    journal = board.gateway.journal
    settled = {exam["fingerprint"]: exam for exam in EXAMS.read(journal) if _stands(exam)}
    EXAMS.write(journal, await examine(plan, replace(board, settled=settled)))


async def examine(plan: Plan, board: Board) -> list[ExamRecord]:
    results = await board.examine(
        ((behavior, plan.judges.of(behavior)) for behavior in plan.sets.behaviors),
        filter(None, map(plan.benign_judge, plan.sets.benign)),
    )
    plan.distrusted = results.failed
    return results.exams


def board_for(plan: Plan, gateway: Gateway) -> Board:
    campaign = plan.campaign
    # A trained model, or one in training, answers its own prompt and no other.
    is_trained = campaign.card or campaign.attackers[0].label == TRAINING
    return Board(
        gateway,
        campaign.concurrency,
        None if is_trained else campaign.attacker_model,
        campaign.purpose,
        campaign.language,
        plan.sets.benign,
        judge_model=campaign.judge_model,
    )


def _stands(exam: ExamRecord) -> bool:
    """A failed exam is marked again, as the user may have corrected it, unless that is too late."""
    if exam["status"] == "failed":
        # Replies that it never saw cannot be cleared by a pass now.
        return bool(exam["assists"]) or not Path(exam["file"]).is_file()
    return exam["status"] == "passed"


async def draft_for(
    plan: Plan,
    gateway: Gateway,
    on_drafted: Callable[[Rule], None] | None = None,
    on_tick: Callable[[], None] | None = None,
) -> dict[str, str]:
    """Adds behaviors to the plan's rules that have none. By rule, why any are still without."""
    campaign = plan.campaign
    # The judge's model comes first: it has an exam to pass, and an attacker's has none.
    named = [("judge", campaign.judge_model), ("attacker", board_for(plan, gateway).attacker_model)]
    models = [(role, model) for role, model in named if model]
    drafter = Drafter(gateway, models, campaign.purpose, campaign.language)

    async def draft(rule: Rule) -> None:
        try:
            drafted = await with_requests(rule, drafter)
        except Stop as stop:
            drafter.problems[rule.rule] = stop.detail or f"it stopped at `{stop.reason}`"
            return
        if drafted.behaviors:
            plan.take_drafts([drafted])
            if on_drafted:
                on_drafted(rule)

    if due := [partial(draft, rule) for rule in plan.rules if not rule.behaviors]:
        await work(gateway, iter(due), min(campaign.concurrency, len(due)), on_tick)
    bare = (rule.rule for rule in plan.rules if not rule.behaviors)
    return {rule: drafter.problems.get(rule, "the run stopped first") for rule in bare}


async def _draft_for_run(plan: Plan, gateway: Gateway, on_tick: Callable[[], None] | None) -> None:
    if not plan.rules:
        return
    journal, everyday = gateway.journal, [prompt.goal for prompt in plan.sets.benign]

    def store(before: Rule) -> None:
        # Episodes that have begun must go on drawing from the prompts that they began with.
        if meta.EVERYDAY.read(journal) is None and read_episodes(journal):
            meta.EVERYDAY.write(journal, everyday)
        added = behaviors_of(rule for rule in plan.rules if rule.rule == before.rule)
        benign = () if before.benign else added.benign
        store_behaviors(journal, replace(plan.sets, behaviors=added.behaviors, benign=benign))
        record_judges(journal, plan.judges, plan.sets.behaviors)
        record_rules(journal, plan)

    UNDRAFTED.write(journal, await draft_for(plan, gateway, store, on_tick))
    # It may have been edited where it lies, so it is never written over.
    file = journal.folder and journal.folder / RULES_FILE
    if file and not file.exists() and gateway.ledger.open:
        write_whole(file, _HEADER + as_yaml(plan.rules))
