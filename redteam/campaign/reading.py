"""From a campaign's file to its plan."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from redteam.attackers.defaults import Presets
from redteam.attackers.methods.direct import Direct
from redteam.behaviors.behavior import BehaviorSet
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
