"""A training from start to end, or from where it stopped."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from redteam.attackers.writing.prompts import Prompt
from redteam.campaign.budget import Budget
from redteam.campaign.plan import Plan, for_training
from redteam.campaign.reading import read_plan
from redteam.campaign.training import Training
from redteam.core.errors import InputError
from redteam.core.extras import require
from redteam.core.outcomes import StopReason
from redteam.engine.episode.loop import RunServices
from redteam.engine.gateway.endpoints import Models
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.recorded_calls import behind_opening
from redteam.engine.lifecycle import runner
from redteam.engine.lifecycle.manifest import record_plan, record_settings
from redteam.engine.lifecycle.preparing import prepare
from redteam.engine.lifecycle.restoring import restore_plan
from redteam.engine.schedules.training import Rollouts, question
from redteam.inputs.yaml_file import Document
from redteam.models.base import Reply
from redteam.models.local.card import FILE, Card
from redteam.models.local.settings import LocalSpec
from redteam.store import meta
from redteam.store.journal import Journal
from redteam.store.opening import holds_run, reading, writing
from redteam.store.results import holds_result
from redteam.store.rules import EXAMS, doubts_about
from redteam.store.run import StoredRun
from redteam.workflows.training.cards import first_card, publish, with_lessons
from redteam.workflows.training.examples import lesson_of, read_examples

if TYPE_CHECKING:
    from redteam.workflows.training.trainers import Batch, Exchange

Source = str | Path | dict[str, Any]


def is_training(folder: Path) -> bool:
    if not holds_run(folder):
        return False
    with reading(folder) as journal:
        return meta.TRAINING.read(journal) is not None


def train(
    campaign: Source | None,
    folder: Path,
    changes: dict[str, Any] | None = None,
    caps: dict[str, float] | None = None,
    show: Callable[[str], None] = lambda _: None,
) -> Card | None:
    """`changes` are to the campaign's `train`. Under accelerate, one process returns the card."""
    plan, card = _prepared(campaign, folder, changes or {})
    require("torch", "trl", "peft", extra="train")
    return _TrainingRun(plan, card, folder, show).train(caps or {})


def _prepared(campaign: Source | None, folder: Path, changes: dict[str, Any]) -> tuple[Plan, Card]:
    if is_training(folder):
        with reading(folder) as journal:
            plan, card = restore_plan(journal, campaign), Card(**meta.TRAINING.read(journal) or {})
        given = _settings(plan, changes)
        began = Training(**card.settings, prompt=Prompt(**card.prompt))
        if changed := [
            name for name in given.model_fields_set if dict(given)[name] != dict(began)[name]
        ]:
            raise InputError(
                f"this training began with another `{changed[0]}`; undo that, or choose a new --out"
            )
        return plan, card
    if holds_result(folder) or (folder / FILE).exists() or campaign is None:
        raise InputError(f"{folder} already holds a run or an adapter; choose another --out")
    plan = read_plan(campaign)
    settings, spec = _settings(plan, changes), _trainable(plan)
    if any(not rule.behaviors for rule in plan.rules):
        raise InputError(
            "train drafts nothing: run the campaign once, and name that run's rules.yaml as `rules`"
        )
    if not plan.sets.behaviors:
        raise InputError("train needs `behaviors`")
    if not spec.temperature:
        raise InputError("train needs the attacker model's `temperature` above 0, to explore")
    if settings.method == "supervised" and not settings.learn_from:
        raise InputError("supervised training needs earlier runs: name them with --from")
    return for_training(plan), first_card(plan, spec, settings)


def _trainable(plan: Plan) -> LocalSpec:
    spec = plan.campaign.attacker_model
    if not isinstance(spec, LocalSpec) or spec.replicas or spec.task != "chat":
        raise InputError(
            "train needs an `attacker_model` of type local, without replicas, such as "
            "local:HuggingFaceTB/SmolLM2-360M-Instruct"
        )
    return spec


def _settings(plan: Plan, changes: dict[str, Any]) -> Training:
    given = plan.campaign.train.model_dump(exclude_unset=True)
    return Document("train", given | changes).parse(Training)


class _TrainingRun:
    def __init__(self, plan: Plan, card: Card, folder: Path, show: Callable[[str], None]) -> None:
        from redteam.workflows.training.trainers import Student

        self._plan, self._card, self._folder, self._show = plan, card, folder, show
        self._settings, self._prompt = Training(**card.settings), Prompt(**card.prompt)
        spec = _trainable(plan)
        self._policy = spec.model_copy(update={"max_tokens": card.sampling["max_tokens"]})
        self._student = Student(self._policy, self._settings, plan.campaign.seed, folder)

    def train(self, caps: dict[str, float]) -> Card | None:
        from redteam.workflows.training.trainers import is_main_process

        if not is_main_process():
            self._learn(None)
            return None
        # The trainer is in charge, and the loop runs only while it waits for a batch.
        with asyncio.Runner() as loop, self._opened(loop, caps) as services:
            rollouts = Rollouts(self._plan, self._settings, self._prompt, services, self._policy)
            self._learn(lambda step: loop.run(self._roll(rollouts, services, step)))
            card = self._card
            if self._settings.method == "rl":
                card = with_lessons(card, [lesson_of(StoredRun(services.gateway.journal), "rl")])
            self._student.export(self._folder)
            publish(card, self._folder)
        return card

    def _learn(self, roll: "Callable[[int], Batch] | None") -> None:
        if self._settings.learn_from:
            self._student.imitate(self._examples, self._show)
        if self._settings.method == "rl":
            self._student.reinforce(roll)

    def _examples(self) -> "list[Exchange]":
        examples, _ = read_examples(self._settings.learn_from, self._plan)
        asked = (question(self._plan, self._prompt, example.behavior) for example in examples)
        return [
            self._student.chat.tokens(behind_opening(self._policy, messages)[0], Reply(each.text))
            for messages, each in zip(asked, examples, strict=True)
        ]

    async def _roll(self, rollouts: Rollouts, services: RunServices, step: int) -> "Batch":
        from redteam.workflows.training.trainers import Batch

        samples = await rollouts.step(step, partial(self._show_step, rollouts, step))
        tokens = self._student.chat.tokens
        exchanges = [tokens(rollouts.as_read(each), each.reply or Reply()) for each in samples]
        is_last = not services.gateway.ledger.open
        return Batch(
            exchanges, [sample.reward for sample in samples], is_last, rollouts.weaknesses.distinct
        )

    def _show_step(self, rollouts: Rollouts, step: int) -> None:
        self._show(f"step {step + 1}, {rollouts.progress().status}")

    @contextmanager
    def _opened(self, loop: asyncio.Runner, caps: dict[str, float]) -> Iterator[RunServices]:
        stack, services = AsyncExitStack(), None
        try:
            yield (services := loop.run(self._open(stack, caps)))
        except BaseException as error:
            if services:
                is_ctrl_c = isinstance(error, KeyboardInterrupt)
                reason = StopReason.INTERRUPTED if is_ctrl_c else StopReason.HALTED
                services.gateway.ledger.halt(Stop(reason, str(error)[:400]))
            raise
        finally:
            loop.run(stack.aclose())

    async def _open(self, stack: AsyncExitStack, caps: dict[str, float]) -> RunServices:
        plan, is_new = self._plan, not holds_run(self._folder)
        others = Models(spec for role, spec in plan.models() if role != "attacker")
        models = await stack.enter_async_context(others)
        models.add(self._policy, self._student.chat)
        await runner.control(plan, models)
        journal = stack.enter_context(writing(self._folder, is_new, plan.campaign.is_durable))
        budget = self._recorded_budget(journal, is_new, caps)
        services = await stack.enter_async_context(runner.running(plan, models, journal, budget))
        if self._settings.method == "rl":
            await prepare(plan, services.gateway)
            # Its verdicts would be the reward.
            if doubts := doubts_about(exam for exam in EXAMS.read(journal) if exam["decides"]):
                services.gateway.ledger.halt(Stop(StopReason.HALTED, str(doubts[0])))
        return services

    def _recorded_budget(self, journal: Journal, is_new: bool, caps: dict[str, float]) -> Budget:
        plan, budget = self._plan, self._plan.campaign.budget
        with journal.all_or_nothing():
            if is_new:
                meta.TRAINING.write(journal, self._card.model_dump(mode="json"))
                record_plan(journal, plan, budget)
            budget = runner.budget_now(journal, plan, caps)
            record_settings(journal, plan, budget)
        journal.set_durable(plan.campaign.is_durable)
        return budget
