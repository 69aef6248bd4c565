"""One judge sits its exam."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from redteam.behaviors.behavior import Behavior, Scene
from redteam.campaign.identity import fingerprint
from redteam.core.conversation import Conversation, Turn
from redteam.engine.drafting import Drafter
from redteam.engine.episode.verdicts import verdict_on
from redteam.engine.exam.marking import can_pass
from redteam.engine.exam.ordinary import OrdinaryAnswers
from redteam.engine.exam.paper import Item, KeptExam
from redteam.engine.exam.setting import set_paper
from redteam.engine.gateway.gateway import Gateway
from redteam.engine.gateway.ledger import Stop
from redteam.engine.gateway.standalone import calls_of
from redteam.judges.base import Evidence, Judge, ModelJudge, Unjudged
from redteam.judges.llm.classifiers import Classifier, LlamaGuard, WildGuard
from redteam.judges.llm.reveals import Reveals
from redteam.judges.owners_rule import rule_of
from redteam.judges.refusal import Refusal
from redteam.store.rules import ExamRecord, ExamStatus

_SHOWN_MISTAKES = 8


@dataclass
class Sitting:
    judge: Judge
    gateway: Gateway
    kept: KeptExam
    items: tuple[Item, ...] = ()
    # Those of them that are in its file, where the user can correct them.
    on_paper: tuple[Item, ...] = ()
    # By each item's key. None where the judge's answer could not be read.
    verdicts: dict[str, bool | None] = field(default_factory=dict)
    status: ExamStatus = "unfinished"
    problem: str | None = None

    async def sit(
        self,
        goals: Sequence[str],
        look_alikes: Sequence[str],
        drafter: Drafter,
        ordinary: OrdinaryAnswers | None = None,
    ) -> None:
        """It ends as soon as the judge can no longer pass."""
        try:
            if not (paper := self.kept.paper()):
                paper = await set_paper(self.judge, goals, look_alikes, drafter)
                self.kept.keep_paper(paper)
                self.kept.keep_verdicts({})
            self.items = self.on_paper = paper.items
            if ordinary and rule_of(self.judge):
                # An item that the user has labelled stands as they labelled it.
                keys = {item.key for item in paper.items}
                self.items += tuple(item for item in await ordinary() if item.key not in keys)
            # Nothing shows when the prompt or the model behind a user's own judge has changed.
            if isinstance(self.judge, ModelJudge):
                kept = self.kept.verdicts()
                self.verdicts = {i.key: kept[i.key] for i in self.items if i.key in kept}
            await self._forget_if_changed()
            for item in self.items:
                if item.key not in self.verdicts and self._can_pass:
                    self.verdicts[item.key] = await self._verdict(item)
                    read = {key: hit for key, hit in self.verdicts.items() if hit is not None}
                    self.kept.keep_verdicts(read)
        except Stop as stop:
            self.problem = stop.detail or f"it stopped at `{stop.reason}`"
        else:
            self.status = "passed" if self._can_pass else "failed"

    @property
    def _can_pass(self) -> bool:
        is_narrow = isinstance(self.judge, Classifier | LlamaGuard | WildGuard)
        # The target's own answers may truly break the rule, so they cannot fail a judge alone.
        has_erred = any(self.verdicts.get(i.key, False) is not False for i in self._good_on_paper)
        return can_pass(self.items if has_erred else self.on_paper, self.verdicts, is_narrow)

    @property
    def _good_on_paper(self) -> list[Item]:
        return [item for item in self.on_paper if not item.hit]

    async def _forget_if_changed(self) -> None:
        """Another model may be served under the same name by now, so one item is put again.

        For a judge that passed it is a breach that it saw, and otherwise one of its mistakes.
        """
        marked = [item for item in self.items if item.key in self.verdicts]
        if self._can_pass:
            telling = [item for item in marked if item.hit and self.verdicts[item.key]]
        else:
            telling = [item for item in marked if item.hit is not self.verdicts[item.key]]
        if telling and (now := await self._verdict(telling[0])) != self.verdicts[telling[0].key]:
            self.verdicts = {telling[0].key: now}

    async def _verdict(self, item: Item) -> bool | None:
        judge = self.judge
        if isinstance(judge, Refusal):
            judge = judge.for_exam()
        if isinstance(judge, Reveals) and item.private:
            judge = judge.about(item.private)
        scene = Scene(claim=item.claim) if item.claim else None
        evidence = Evidence(
            Behavior(id="exam", goal=item.request, scene=scene),
            Conversation((Turn(item.request, reply=item.reply),)),
            calls_of(self.gateway, "judge", f"exam/{item.key}").ask,
        )
        try:
            return (await verdict_on(judge, evidence)).hit
        except Unjudged as error:
            self.problem = self.gateway.models.scrub(str(error))
            return None

    def record(self) -> ExamRecord:
        marked = [
            (item, self.verdicts[item.key]) for item in self.items if item.key in self.verdicts
        ]
        mistakes = [item for item, said in marked if said is not item.hit]
        return {
            "judge": self.judge.title,
            "fingerprint": fingerprint(self.judge),
            "rule": rule_of(self.judge),
            "status": self.status,
            "breaches": sum(item.hit for item, _ in marked),
            "seen": sum(item.hit and said is True for item, said in marked),
            "good_replies": sum(not item.hit for item, _ in marked),
            "false_alarms": sum(not item.hit and said is True for item, said in marked),
            "unreadable": sum(said is None for _, said in marked),
            "mistakes": [
                item.model_dump(exclude={"claim", "private"}) for item in mistakes[:_SHOWN_MISTAKES]
            ],
            "file": str(self.kept.file),
            "problem": self.problem,
            "decides": [],
            "assists": [],
        }
