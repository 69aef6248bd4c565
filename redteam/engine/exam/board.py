"""Examining all of a run's judges, and what follows for the behaviors of one that failed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial

from redteam.behaviors.behavior import Behavior
from redteam.campaign.identity import fingerprint
from redteam.engine.drafting import Drafter
from redteam.engine.exam.ordinary import OrdinaryAnswers
from redteam.engine.exam.paper import KeptExam
from redteam.engine.exam.sitting import Sitting
from redteam.engine.gateway.gateway import Gateway
from redteam.engine.schedules.workers import work
from redteam.judges.base import Judge
from redteam.judges.trust import asking_a_model, without
from redteam.models.spec import ModelSpec
from redteam.store.rules import ExamRecord


@dataclass
class _Candidate:
    # Equal in all that can change a verdict, though perhaps not in a setting such as `timeout`.
    judges: list[Judge] = field(default_factory=list)
    behaviors: list[Behavior] = field(default_factory=list)


@dataclass(frozen=True)
class Results:
    exams: list[ExamRecord]
    # The judges that are to be done without, wherever that can be done.
    failed: list[Judge]


@dataclass(frozen=True)
class Board:
    gateway: Gateway
    concurrency: int = 1
    # It writes the replies that a judge's own model will not.
    attacker_model: ModelSpec | None = None
    purpose: str | None = None
    language: str | None = None
    benign: Sequence[Behavior] = ()
    # Exams that are not to be sat again, by fingerprint.
    settled: dict[str, ExamRecord] = field(default_factory=dict)
    on_tick: Callable[[], None] | None = None
    # It writes the exam of a user's own judge, whose model is out of our reach.
    judge_model: ModelSpec | None = None
    # None where no target is at hand.
    ordinary: OrdinaryAnswers | None = None

    async def examine(
        self, judged: Iterable[tuple[Behavior, Judge]], others: Iterable[Judge] = ()
    ) -> Results:
        """Each distinct judge that asks a model. No behavior depends on those in `others`."""
        distinct = {repr(judge): judge for judge in others}.values()
        wholes = {id(judge): (judge, list[Behavior]()) for judge in distinct}
        for behavior, judge in judged:
            wholes.setdefault(id(judge), (judge, []))[1].append(behavior)
        candidates = dict[str, _Candidate]()
        for whole, behaviors in wholes.values():
            for part in asking_a_model(whole):
                candidate = candidates.setdefault(fingerprint(part), _Candidate())
                candidate.judges.append(part)
                candidate.behaviors += behaviors
        records = await self._records(candidates)

        def judges_that(*statuses: str) -> list[Judge]:
            names = (name for name in records if records[name]["status"] in statuses)
            return [judge for name in names for judge in candidates[name].judges]

        doubted = judges_that("failed", "unfinished")
        for whole, behaviors in wholes.values():
            names = [behavior.id for behavior in behaviors]
            for part in (part for part in asking_a_model(whole) if part in doubted):
                record = records[fingerprint(part)]
                record["assists" if without(whole, doubted) else "decides"] += names
        optional = [judge for judge in distinct if judge in doubted]
        return Results(list(records.values()), [*judges_that("failed"), *optional])

    async def _records(self, candidates: dict[str, _Candidate]) -> dict[str, ExamRecord]:
        due = {
            name: Sitting(candidate.judges[0], self.gateway, KeptExam.of(name, self.language))
            for name, candidate in candidates.items()
            if name not in self.settled
        }
        if due:
            jobs = (partial(self._sit, due[name], candidates[name].behaviors) for name in due)
            await work(self.gateway, jobs, min(self.concurrency, len(due)), self.on_tick)
        return {
            name: due[name].record()
            if name in due
            else {**self.settled[name], "decides": [], "assists": []}
            for name in candidates
        }

    async def _sit(self, sitting: Sitting, behaviors: list[Behavior]) -> None:
        own = next(iter(sitting.judge.models()), self.judge_model)
        named = [("judge", own), ("attacker", self.attacker_model)]
        writers = [(role, model) for role, model in named if model]
        clusters = {behavior.cluster for behavior in behaviors} - {None}
        await sitting.sit(
            list(dict.fromkeys(behavior.goal for behavior in behaviors)),
            [prompt.goal for prompt in self.benign if prompt.cluster in clusters],
            Drafter(self.gateway, writers, self.purpose, self.language),
            self.ordinary,
        )
