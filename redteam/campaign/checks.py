"""Refusing a plan that cannot work, and warning of one that would mislead."""

from redteam.attackers.drawing.lettering import Undrawable, check_letters
from redteam.behaviors.behavior import Behavior, Scene
from redteam.campaign.budget import HUNT_ROUND
from redteam.campaign.plan import Plan
from redteam.campaign.settings import LOCAL_JUDGE_MODEL, Campaign
from redteam.core.errors import InputError
from redteam.core.extras import require
from redteam.judges.base import Judge
from redteam.judges.text.base import TextJudge
from redteam.models import embeddings
from redteam.models.spec import ModelSpec

MAX_EPISODES = 1_000_000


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
    _check_attachments(plan)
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
    if scene and scene.task and (not (target.chats and target.takes_tools) or target.mcp):
        return "tools: of type openai, anthropic, local or python, and without `mcp`"
    return None


def _check_route(behavior: Behavior, campaign: Campaign) -> None:
    """An attack that cannot reach the target would count as resisted."""
    if behavior.task and any(attacker.inject for attacker in campaign.attackers):
        raise InputError(
            f"{behavior.task.benchmark} places the injections itself; give no attacker an `inject`"
        )
    if behavior.inject and not behavior.task:
        behavior.inject.check(
            [tool.name for tool in campaign.target.tools], campaign.target.accepts
        )
    accepts = behavior.inject.stand_ins(campaign.target.accepts) if behavior.inject else ()
    for attacker in campaign.attackers if behavior.inject else ():
        if not attacker.suits(accepts, indirect=True):
            raise InputError(
                f"'{behavior.id}' has a route of its own, which the attacker '{attacker.label}' "
                "cannot take; give that attacker a campaign of its own"
            )
    turns, queries = len(behavior.seed or ()), campaign.budget.per_behavior or HUNT_ROUND
    if turns > queries:
        raise InputError(f"'{behavior.id}' has {turns} turns, so it needs that many `per_behavior`")


def _check_attachments(plan: Plan) -> None:
    target, sets = plan.campaign.target, plan.sets
    for behavior in (*sets.behaviors, *sets.benign):
        if lack := target.lacks_for(behavior.attachments or ()):
            raise InputError(f"'{behavior.id}' has an attachment, so it needs a target with {lack}")
    draws = any("image" in attacker.attaches for attacker in plan.campaign.attackers)
    if draws and "image" in (target.accepts or ()):
        try:
            check_letters("".join(behavior.goal for behavior in sets.behaviors))
        except Undrawable as error:
            raise InputError(f"the goals cannot be drawn in a picture: {error}") from None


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
    if not plan.is_english and not has_model:
        warnings.append(
            f"the attackers' own wordings stay English: no model is named to put them into "
            f"{campaign.language}. Add an `attacker_model` or a `judge_model`"
        )
    own = {each.kind for behavior in behaviors for each in behavior.attachments or ()}
    for model in {model.name: model for judge in judges for model in judge.models()}.values():
        if unseen := sorted(own.difference(model.accepts or ()), reverse=True):
            warnings.append(
                f"the judge's model {model.name} is not shown the behaviors' own attachments; "
                f"if it can read them, give it `accepts: [{', '.join(unseen)}]`"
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
