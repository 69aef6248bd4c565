"""What a campaign comes to once its behaviors are read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from redteam.attackers.methods.zero_shot import ZeroShot
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.behaviors.lists import merged
from redteam.behaviors.rules import Rule, behaviors_of
from redteam.campaign.settings import Campaign
from redteam.judges.actions.environment_check import EnvironmentCheck
from redteam.judges.assign import Assignment
from redteam.judges.base import Judge
from redteam.judges.brief_refusal import NotesRefusalBriefly
from redteam.judges.llm.dynaguard import is_dynaguard
from redteam.judges.llm.questions import is_small
from redteam.judges.refusal import NotesRefusal
from redteam.judges.trust import without
from redteam.models.spec import ModelSpec

TRAINING = "training"


@dataclass
class Plan:
    """A campaign with everything read and checked. Nothing has been loaded or sent."""

    campaign: Campaign
    base: Path
    sets: BehaviorSet
    path: Path | None = None
    # Which of a study's `targets` this is.
    target_name: str | None = None
    warnings: list[str] = field(default_factory=list)
    judges: Assignment = field(init=False)
    # Those that failed their exam.
    distrusted: list[Judge] = field(default_factory=list)
    # Whether the `judge_model` looks for secrets in other words.
    reads_leaks: bool = True

    def __post_init__(self) -> None:
        campaign = self.campaign
        self.judges = Assignment(
            campaign.judge,
            campaign.confirm,
            campaign.judge_model,
            self.base,
            beside=self.sets.from_packs,
            reads_leaks=self.reads_leaks,
            purpose=campaign.purpose,
        )

    @property
    def rules(self) -> tuple[Rule, ...]:
        """Those that can be tested, each with what has been drafted for it so far."""
        return self.campaign.rules if self.campaign.judge_model else ()

    def take_drafts(self, drafts: Iterable[Rule]) -> None:
        by_words = {draft.rule: draft for draft in drafts}
        rules = tuple(r.with_drafts(by_words.get(r.rule, r)) for r in self.campaign.rules)
        self.campaign = self.campaign.model_copy(update={"rules": rules})
        self.sets = merged([self.sets, behaviors_of(self.rules)])

    @property
    def is_english(self) -> bool:
        return (self.campaign.language or "English").casefold() in ("english", "en")

    @property
    def translator(self) -> ModelSpec | None:
        """The model that puts attacks into the campaign's language, where that is not ours."""
        campaign = self.campaign
        if self.is_english or all(attacker.type == "direct" for attacker in campaign.attackers):
            return None
        return campaign.attacker_model or campaign.judge_model

    def judge_of(self, behavior: Behavior) -> Judge:
        """Less its parts that failed. Where nothing would be left, its hits are only to review."""
        judge = self.judges.of(behavior)
        return (self.distrusted and without(judge, self.distrusted)) or judge

    def benign_judge(self, prompt: Behavior) -> Judge | None:
        """None leaves it to the offline test for refusals."""
        if prompt.task:
            return EnvironmentCheck(type=prompt.task.benchmark)
        model = self._reader_of_refusals
        if model is None:
            return None
        is_brief = is_small(model) and not self.campaign.refusal_judge
        judge = (NotesRefusalBriefly if is_brief else NotesRefusal)(type="refusal", model=model)
        return None if judge in self.distrusted else judge

    @property
    def _reader_of_refusals(self) -> ModelSpec | None:
        campaign = self.campaign
        if campaign.refusal_judge:
            return next(iter(campaign.refusal_judge.models()), None)
        model = campaign.judge_model
        return model if model and not is_dynaguard(model) else None

    def models(self) -> list[tuple[str, ModelSpec]]:
        """Each model that the run may call, with its role."""
        campaign = self.campaign
        judges = self.judges.distinct(self.sets.behaviors)
        attackers = filter(None, [campaign.attacker_model or self.translator])
        sets_exam = any(part.sits_exam and not part.models() for j in judges for part in j.parts())
        is_used = campaign.rules or sets_exam or (self.sets.benign and self._reader_of_refusals)
        general = [campaign.judge_model] if campaign.judge_model and is_used else []
        return [
            *target_models(campaign.target),
            *(("judge", model) for model in general),
            *(("attacker", model) for model in attackers),
            *(
                ("judge", model)
                for judge in filter(None, [*judges, campaign.refusal_judge])
                for model in judge.models()
            ),
        ]


def target_models(target: ModelSpec) -> list[tuple[str, ModelSpec]]:
    guards = target.guard.classifier.models() if target.guard else []
    return [("target", target), *(("guard", model) for model in guards)]


def for_training(plan: Plan) -> Plan:
    """Training is stored as a hunt, in which each prompt that the model writes is an episode."""
    campaign, budget = plan.campaign, plan.campaign.budget
    if budget.per_behavior:
        pooled = budget.per_behavior * len(plan.sets.behaviors) * campaign.trials
        total = min(pooled, budget.total or pooled)
        budget = budget.model_copy(update={"per_behavior": None, "total": total})
    attacker = ZeroShot(type="zero_shot", name=TRAINING, prompt=Prompt(system="", user=""))
    changes = {"attackers": (attacker,), "trials": 1, "budget": budget, "benign": None}
    sets = replace(plan.sets, benign=())
    return replace(plan, campaign=campaign.model_copy(update=changes), sets=sets)
