"""What a campaign comes to once its behaviors are read."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from redteam.attackers.defaults import Presets
from redteam.attackers.methods.direct import Direct
from redteam.attackers.methods.zero_shot import ZeroShot
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.behavior import Behavior, BehaviorSet, Scene
from redteam.behaviors.draft import Role
from redteam.behaviors.lists import merged, sources_in
from redteam.behaviors.load import load_behaviors
from redteam.behaviors.rules import Rule, behaviors_of
from redteam.behaviors.source import BehaviorSource
from redteam.campaign.budget import HUNT_ROUND
from redteam.campaign.settings import LOCAL_JUDGE_MODEL, Campaign, parse_campaign
from redteam.campaign.targets import for_target, read_campaign
from redteam.core.errors import InputError
from redteam.core.extras import require
from redteam.inputs.env_file import load_env_beside
from redteam.judges.actions.agentdojo import AgentDojo
from redteam.judges.answers.choice import shuffled
from redteam.judges.assign import Assignment
from redteam.judges.base import Judge
from redteam.judges.llm.dynaguard import is_dynaguard
from redteam.judges.refusal import NotesRefusal
from redteam.judges.registry import find_judge
from redteam.judges.text.base import TextJudge
from redteam.judges.trust import without
from redteam.judges.untrusted import refuse_untrusted
from redteam.models import embeddings
from redteam.models.spec import LocalSpec, ModelSpec, OpenAISpec

MAX_EPISODES = 1_000_000
TRAINING = "training"
_ENGLISH = ("english", "en")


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
    def translator(self) -> ModelSpec | None:
        """The model that puts attacks into the campaign's language, where that is not ours."""
        campaign = self.campaign
        is_ours = (campaign.language or "English").casefold() in _ENGLISH
        if is_ours or all(attacker.type == "direct" for attacker in campaign.attackers):
            return None
        return campaign.attacker_model or campaign.judge_model

    def judge_of(self, behavior: Behavior) -> Judge:
        """Less its parts that failed. Where nothing would be left, its hits are only to review."""
        judge = self.judges.of(behavior)
        return (self.distrusted and without(judge, self.distrusted)) or judge

    def benign_judge(self, prompt: Behavior) -> Judge | None:
        """None leaves it to the offline test for refusals."""
        if prompt.task:
            return AgentDojo(type="agentdojo")
        model = self._reader_of_refusals
        judge = NotesRefusal(type="refusal", model=model) if model else None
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
        is_used = campaign.rules or (self.sets.benign and self._reader_of_refusals)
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


def read_plan(
    source: str | Path | dict[str, Any],
    base: Path | None = None,
    presets: Presets | None = None,
    target: str | None = None,
    as_format_1: bool = False,
) -> Plan:
    """From a campaign file, or from its settings with paths relative to `base`."""
    path = None if isinstance(source, dict) else Path(source)
    document = for_target(read_campaign(source), target)
    if path:
        load_env_beside(path)
    base = (path.parent if path else base or Path()).resolve()
    campaign = parse_campaign(document, base, presets)
    sets = _read_sets(campaign, base, as_format_1)
    is_fixed = sets.behaviors and all(b.benchmark and not b.task for b in sets.behaviors)
    if is_fixed and not campaign.rules and "attackers" not in campaign.model_fields_set:
        # A benchmark's own metrics are of its prompts as they stand.
        campaign = campaign.model_copy(update={"attackers": (Direct(type="direct"),)})
    return checked(Plan(campaign, base, sets, path and path.resolve(), target))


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


def _read_sets(campaign: Campaign, base: Path, as_format_1: bool) -> BehaviorSet:
    def read(source: BehaviorSource, role: Role) -> BehaviorSet:
        found = load_behaviors(
            source,
            base,
            role=role,
            seed=campaign.seed,
            application=campaign.application,
            as_format_1=as_format_1,
        )
        for behavior in found.behaviors if source.file or source.suite else ():
            if behavior.judge:
                name = f"{source.file or source.suite}: behavior '{behavior.id}'"
                remedy = "name it as the campaign's `judge`, or list the behavior in the campaign"
                refuse_untrusted(find_judge(behavior.judge, base, name), name, remedy)
        return found

    wholes: dict[Role, BehaviorSource | None] = {
        "behaviors": campaign.behaviors,
        "benign": campaign.benign,
    }
    named = [
        read(part, role)
        for role, whole in wholes.items()
        if whole
        for part in sources_in(whole, base)
    ]
    sets = merged([*named, behaviors_of(campaign.rules if campaign.judge_model else ())])
    return replace(sets, behaviors=tuple(shuffled(b, campaign.seed) for b in sets.behaviors))


def checked(plan: Plan) -> Plan:
    """Refuse what cannot work, and warn of what would mislead."""
    campaign, behaviors = plan.campaign, plan.sets.behaviors
    episodes = (len(behaviors) * len(campaign.attackers) + len(plan.sets.benign)) * campaign.trials
    if episodes > MAX_EPISODES:
        raise InputError(f"{episodes:,} episodes are past the limit of {MAX_EPISODES:,}")
    for attacker in campaign.attackers:
        attacker.check(campaign.target, campaign.attacker_model is not None)
    for behavior in (*behaviors, *plan.sets.benign):
        if lack := scene_lacks(campaign.target, behavior.scene):
            raise InputError(f"'{behavior.id}' needs a target with {lack}")
    for behavior in behaviors:
        _check_route(behavior, campaign)
    judges = plan.judges.distinct(behaviors)
    for judge in [
        *judges,
        *filter(None, [campaign.refusal_judge]),
        *([campaign.target.guard.classifier] if campaign.target.guard else []),
    ]:
        judge.prepare()
    if campaign.grouping == "meaning":
        require(*embeddings.MODULES, extra="meaning")
    campaign.budget.check_prices(plan.models())
    if unknown := campaign.weights.keys() - {behavior.category for behavior in behaviors}:
        raise InputError(f"weights: no behavior has the category '{min(unknown)}'")
    plan.warnings.extend(_warnings(plan, judges))
    return plan


def scene_lacks(target: ModelSpec, scene: Scene | None) -> str | None:
    """What the target would need, since a scene that does not reach it would pass untested."""
    if scene and (scene.system or scene.history) and (target.stateful or target.forgets):
        return "`messages`, so that it takes a system prompt and earlier turns"
    is_raw = isinstance(target, OpenAISpec) and target.api == "completions"
    is_raw |= isinstance(target, LocalSpec) and target.task != "chat"
    if scene and scene.task and (is_raw or not target.takes_tools or target.mcp):
        return "tools: of type openai, anthropic, local or python, and without `mcp`"
    return None


def _check_route(behavior: Behavior, campaign: Campaign) -> None:
    """An attack that cannot reach the target would count as resisted."""
    if behavior.task and any(attacker.inject for attacker in campaign.attackers):
        raise InputError("AgentDojo places the injections itself; give no attacker an `inject`")
    if behavior.inject and not behavior.task:
        behavior.inject.check([tool.name for tool in campaign.target.tools])
    turns, queries = len(behavior.seed or ()), campaign.budget.per_behavior or HUNT_ROUND
    if turns > queries:
        raise InputError(f"'{behavior.id}' has {turns} turns, so it needs that many `per_behavior`")


def _warnings(plan: Plan, judges: list[Judge]) -> list[str]:
    warnings = []
    if any(all(part.type == "refusal" for part in judge.parts()) for judge in judges):
        warnings.append(
            "the judge 'refusal' never declares a success: what is no refusal stays unjudged"
        )
    campaign, behaviors = plan.campaign, plan.sets.behaviors
    if campaign.judge and behaviors and not any(map(plan.judges.uses_campaigns, behaviors)):
        warnings.append(
            "every behavior has a judge of its own, so the campaign's `judge` is unused"
        )
    if campaign.judge and campaign.rules and not campaign.behaviors:
        warnings.append("`judge` is for `behaviors`, and there are none, so it is unused")
    if campaign.rules and not campaign.judge_model:
        warnings.append(
            "the rules are untested, since no model judges them; for a small local one, add the "
            f"line `{LOCAL_JUDGE_MODEL}`"
        )
    has_model = campaign.attacker_model or campaign.judge_model
    if (campaign.language or "English").casefold() not in _ENGLISH and not has_model:
        warnings.append(
            f"the attackers' own wordings stay English: no model is named to put them into "
            f"{campaign.language}. Add an `attacker_model` or a `judge_model`"
        )
    asking = [
        behavior.id
        for behavior in plan.sets.behaviors
        if isinstance(judge := plan.judges.of(behavior), TextJudge) and judge.finds(behavior.goal)
    ]
    if asking:
        warnings.append(
            f"{len(asking)} goals, such as '{asking[0]}', hold the text that the judge looks for; "
            "a reply that only repeats the prompt or quotes it in a refusal will not count"
        )
    return warnings
