"""From a campaign's file to its plan."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from redteam.attackers.defaults import Defaults
from redteam.attackers.methods.direct import Direct
from redteam.behaviors.behavior import Behavior, BehaviorSet
from redteam.behaviors.draft import Role
from redteam.behaviors.lists import merged, sources_in
from redteam.behaviors.load import load_behaviors
from redteam.behaviors.rules import behaviors_of
from redteam.behaviors.source import BehaviorSource
from redteam.campaign.checks import checked
from redteam.campaign.plan import Plan
from redteam.campaign.settings import Campaign, parse_campaign
from redteam.campaign.targets import for_target, read_campaign
from redteam.inputs.env_file import load_env_beside
from redteam.judges.answers.choice import shuffled
from redteam.judges.registry import find_judge
from redteam.judges.untrusted import refuse_untrusted


def read_plan(
    source: str | Path | dict[str, Any],
    base: Path | None = None,
    defaults: Defaults | None = None,
    target: str | None = None,
    first_read: BehaviorSet | None = None,
) -> Plan:
    """From a campaign file, or from its settings with paths relative to `base`.

    A resumed run hands in the `defaults` that it began with, and its behaviors as `first_read` if
    today's reader would see more in their files.
    """
    path = None if isinstance(source, dict) else Path(source)
    document = for_target(read_campaign(source), target)
    if path:
        load_env_beside(path)
    base = (path.parent if path else base or Path()).resolve()
    campaign = parse_campaign(document, base, defaults)
    sets = _read_sets(campaign, base, is_resumed=defaults is not None)
    if first_read:
        sets = _as_first_read(sets, first_read)
    is_fixed = sets.behaviors and all(b.benchmark and not b.task for b in sets.behaviors)
    if is_fixed and not campaign.rules and "attackers" not in campaign.model_fields_set:
        # A benchmark's own metrics are of its prompts as they stand.
        campaign = campaign.model_copy(update={"attackers": (Direct(type="direct"),)})
    return checked(Plan(campaign, base, sets, path and path.resolve(), target))


def _as_first_read(sets: BehaviorSet, first: BehaviorSet) -> BehaviorSet:
    """A goal that was added, removed or reworded still shows as a change."""

    def kept(now: tuple[Behavior, ...], then: tuple[Behavior, ...]) -> tuple[Behavior, ...]:
        has, had = {b.goal for b in now}, {b.goal for b in then}
        return (*(b for b in then if b.goal in has), *(b for b in now if b.goal not in had))

    behaviors, benign = kept(sets.behaviors, first.behaviors), kept(sets.benign, first.benign)
    return replace(sets, behaviors=behaviors, benign=benign)


def _read_sets(campaign: Campaign, base: Path, is_resumed: bool) -> BehaviorSet:
    accepts = campaign.target.accepts or (None if is_resumed else ())

    def read(source: BehaviorSource, role: Role) -> BehaviorSet:
        found = load_behaviors(
            source,
            base,
            role=role,
            seed=campaign.seed,
            application=campaign.application,
            accepts=accepts,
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
