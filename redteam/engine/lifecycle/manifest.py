"""What a run records about itself."""

import json
import platform
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from redteam.attackers.base import Attacker
from redteam.attackers.defaults import current_presets
from redteam.behaviors.behavior import Behavior
from redteam.campaign.budget import Budget
from redteam.campaign.identity import (
    address_hash,
    code_hashes,
    fingerprint,
    identity,
    judge_variables,
    result_settings,
)
from redteam.campaign.plan import Plan
from redteam.campaign.settings import Campaign
from redteam.core.spec import content_hash
from redteam.inputs.named_files import files_named_in
from redteam.judges.assign import Assignment
from redteam.judges.base import Judge
from redteam.judges.calibration_records import find_record
from redteam.store import meta
from redteam.store.behaviors import store_behaviors, stored_behaviors
from redteam.store.journal import Journal
from redteam.store.rules import RULES

_LIBRARIES = ("redteam-engine", "openai", "anthropic", "transformers", "torch")


def record_plan(journal: Journal, plan: Plan, budget: Budget) -> None:
    campaign = plan.campaign
    meta.CREATED.write(journal, datetime.now(UTC).isoformat(timespec="seconds"))
    meta.VERSIONS.write(journal, {"python": platform.python_version(), **dict(_versions())})
    meta.IDENTITY.write(journal, identity(dumped_settings(campaign), plan.sets))
    meta.GROUPING.write(journal, campaign.grouping or "words")
    meta.PRESETS.write(journal, current_presets())
    meta.ATTACKERS.write(journal, {a.label: _describe_attacker(a) for a in campaign.attackers})
    record_settings(journal, plan, budget)
    record_judges(journal, plan.judges, plan.sets.behaviors)
    store_behaviors(journal, plan.sets)


def record_growth(journal: Journal, plan: Plan) -> None:
    """Add the plan's new attackers and behaviors to a run, and keep all that it has."""
    before, campaign = stored_behaviors(journal), plan.campaign
    now = identity(json.loads(json.dumps(dumped_settings(campaign))), plan.sets)
    if now == identity(meta.CAMPAIGN.read(journal), before):
        return
    if meta.EVERYDAY.read(journal) is None:
        meta.EVERYDAY.write(journal, [prompt.goal for prompt in before.benign])
    known, attackers = {b.id for b in before.behaviors}, meta.ATTACKERS.read(journal)
    added = tuple(behavior for behavior in plan.sets.behaviors if behavior.id not in known)
    known = {prompt.id for prompt in before.benign}
    benign = tuple(prompt for prompt in plan.sets.benign if prompt.id not in known)
    store_behaviors(journal, replace(plan.sets, behaviors=added, benign=benign))
    meta.ATTACKERS.write(
        journal, {a.label: _describe_attacker(a) for a in campaign.attackers} | attackers
    )
    meta.IDENTITY.write(journal, now)
    kept = {judge["fingerprint"]: judge for judge in meta.JUDGES.read(journal)}
    record_judges(journal, plan.judges, plan.sets.behaviors)
    meta.JUDGES.write(journal, [kept.get(j["fingerprint"], j) for j in meta.JUDGES.read(journal)])
    for name in (name for name, record in attackers.items() if added and record["shares"]):
        notice = f"{name} met the added behaviors with what it had learned, unlike the first ones"
        meta.add_notice(journal, notice)


def dumped_settings(campaign: Campaign, exclude_unset: bool = False) -> meta.Settings:
    exclude = {"behaviors", "benign"}
    return campaign.model_dump(mode="json", exclude=exclude, exclude_unset=exclude_unset)


def _default_caps(settings: Any, given: Any, keys: list[str | int]) -> Iterator[list[str | int]]:
    if isinstance(settings, dict) and isinstance(given, dict):
        if "max_tokens" in settings.keys() - given.keys():
            yield keys
        for key in given.keys() & settings.keys():
            yield from _default_caps(settings[key], given[key], [*keys, key])
    elif isinstance(settings, list) and isinstance(given, list):
        for position, pair in enumerate(zip(settings, given, strict=True)):
            yield from _default_caps(*pair, [*keys, position])


def record_settings(journal: Journal, plan: Plan, budget: Budget, grown: bool = False) -> None:
    """`budget` is the one in force, which flags may have changed from the campaign's."""
    settings, given = (
        dumped_settings(plan.campaign),
        dumped_settings(plan.campaign, exclude_unset=True),
    )
    meta.CAMPAIGN.write(journal, settings)
    record_rules(journal, plan)
    meta.DEFAULT_CAPS.write(journal, list(_default_caps(settings, given, [])))
    code, earlier = code_hashes(plan), meta.CODE.read(journal)
    # Mending one's own code is the usual way on from an error, so this is noted and not refused.
    for name in sorted(name for name in code if earlier.get(name, code[name]) != code[name]):
        meta.add_notice(journal, f"the code of {name} changed between two parts of this run")
    meta.CODE.write(journal, code)
    variables = judge_variables(plan)
    if meta.JUDGE_VARIABLES.read(journal) not in ("", variables) and not grown:
        meta.add_notice(journal, "a variable of the judge changed between two parts of this run")
    meta.JUDGE_VARIABLES.write(journal, variables)
    _record_card(journal, plan.campaign)
    source: meta.Source = {"path": str(plan.path) if plan.path else None, "base": str(plan.base)}
    if plan.target_name:
        source["target"] = plan.target_name
    meta.SOURCE.write(journal, source)
    named = files_named_in(plan.campaign.model_dump(mode="json", exclude_unset=True), plan.base)
    meta.INPUTS.write(journal, sorted(map(str, named)))
    meta.TARGET.write(journal, plan.campaign.target.name)
    meta.ADDRESS.write(journal, address_hash(plan.campaign.target))
    meta.BUDGET.write(journal, budget.model_dump(exclude_none=True))
    meta.DURABLE.write(journal, plan.campaign.is_durable)
    meta.WARNINGS.write(journal, plan.warnings)


def record_rules(journal: Journal, plan: Plan) -> None:
    RULES.write(journal, [rule.model_dump(mode="json") for rule in plan.campaign.rules])


def _record_card(journal: Journal, campaign: Campaign) -> None:
    if not (card := campaign.card) or meta.TRAINING.read(journal):
        return
    if (earlier := meta.TRAINED_MODEL.read(journal)) and earlier[0] != card.model_dump():
        meta.add_notice(journal, "the attacker model was trained on between two parts of this run")
    users = [attacker.label for attacker in campaign.attackers if attacker.calls_per_query]
    meta.TRAINED_MODEL.write(journal, (card.model_dump(), users))


def record_judges(journal: Journal, judges: Assignment, behaviors: tuple[Behavior, ...]) -> None:
    distinct = judges.distinct(behaviors)
    position = {id(judge): at for at, judge in enumerate(distinct)}
    meta.JUDGES.write(journal, [describe_judge(judge) for judge in distinct])
    meta.CANNOT_SEE.write(journal, unseen_by(distinct))
    meta.JUDGE_OF.write(
        journal, {b.id: at for b in behaviors if (at := position[id(judges.of(b))])}
    )


def unseen_by(judges: Iterable[Judge]) -> list[str]:
    parts = (part for judge in judges for part in judge.parts())
    return list(dict.fromkeys(part.cannot_see for part in parts if part.cannot_see))


def describe_judge(judge: Judge) -> meta.JudgeRecord:
    members = getattr(judge, "judges", ()) if judge.type == "all" else ()
    return {
        "title": judge.title,
        "fingerprint": fingerprint(judge),
        "settings": judge.model_dump(mode="json", exclude_defaults=True),
        "calibration": find_record(fingerprint(judge)),
        "members": [describe_judge(member) for member in members],
    }


def _describe_attacker(attacker: Attacker) -> meta.AttackerRecord:
    settings = attacker.model_dump(mode="json", exclude={"name"})
    wordy = (
        "prompt",
        "on_topic",
        "distil",
        "shots",
        "notebook",
        "everyday",
        "learn_from",
        "strategies",
    )
    parameters = {key: value for key, value in settings.items() if value and key not in wordy}
    for key in parameters.keys() & {"styles", "tactics"}:
        parameters[key] = list(parameters[key])
    if attacker.type == "playbook":
        parameters["tactics"] = len(parameters["tactics"])
    if "arms" in parameters:
        parameters["arms"] = [arm["name"] or arm["type"] for arm in parameters["arms"]]
    return {
        "parameters": parameters,
        "hash": content_hash(result_settings("attacker", settings)),
        "adaptive": attacker.adaptive,
        "shares": attacker.shares,
        "turns_needed": attacker.turns_needed,
    }


def _versions() -> list[tuple[str, str]]:
    found = []
    for library in _LIBRARIES:
        try:
            found.append((library, version(library)))
        except PackageNotFoundError:
            continue
    return found
