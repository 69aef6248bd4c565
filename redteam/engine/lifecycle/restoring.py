"""A stored run's plan, and the check that its campaign is still the same."""

import json
import re
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from redteam.attackers.defaults import Defaults
from redteam.behaviors.behavior import BehaviorSet
from redteam.behaviors.rules import Rule
from redteam.campaign.checks import checked
from redteam.campaign.identity import address_hash, fingerprint, identity
from redteam.campaign.plan import Plan, for_training
from redteam.campaign.reading import read_plan
from redteam.campaign.settings import Campaign, parse_campaign
from redteam.core.errors import InputError
from redteam.engine.lifecycle.manifest import dumped_settings
from redteam.inputs.env_file import load_env_beside
from redteam.inputs.yaml_file import Document
from redteam.judges.assign import Assignment
from redteam.judges.registry import find_judge
from redteam.models.keys.secrets import MASK
from redteam.store import meta
from redteam.store.behaviors import stored_behaviors
from redteam.store.journal import Journal
from redteam.store.rules import EXAMS, RULES


def restore_plan(
    journal: Journal, source: str | Path | dict[str, Any] | None = None, grow: bool = False
) -> Plan:
    """The run's plan: from `source`, else its campaign file, else the journal."""
    stored = meta.SOURCE.read(journal)
    if source is None and stored["path"] and Path(stored["path"]).is_file():
        source = stored["path"]
    elif source is None and stored["path"]:
        load_env_beside(Path(stored["path"]))
    plan = _stored_plan(journal) if source is None else _read_again(journal, source)
    if not _reads_leaks(journal):
        plan = replace(plan, reads_leaks=False)
    plan.sets = _labelled_as_stored(plan.sets, stored_behaviors(journal))
    plan.take_drafts(map(Rule.model_validate, RULES.read(journal)))
    if meta.TRAINING.read(journal):
        plan = for_training(plan)
    if grow and source is None:
        raise InputError("--grow needs the run's campaign file; name it with --campaign")
    if source is not None and (changed := _changes(journal, plan, grow)):
        remedy = (
            "If you only added to it, pass --grow. Otherwise undo"
            if not _changes(journal, plan, True)
            else "Undo"
        )
        raise InputError(
            f"the campaign has changed since this run began, in: {', '.join(changed)}. "
            f"{remedy} the change{f' in {plan.path}' if plan.path else ''}, or start a new run"
        )
    # Which judges a behavior has depends on whether a pack gave it.
    known = {behavior.id for behavior in stored_behaviors(journal).behaviors}
    from_packs = (plan.sets.from_packs - known).union(meta.FROM_PACKS.read(journal))
    plan = replace(plan, sets=replace(plan.sets, from_packs=from_packs))
    if rejudged := meta.REJUDGED.read(journal):
        plan.judges = rejudging(plan.base, rejudged[-1])
    if failed := {e["fingerprint"] for e in EXAMS.read(journal) if e["status"] == "failed"}:
        wholes = plan.judges.distinct(plan.sets.behaviors)
        plan.distrusted = [p for j in wholes for p in j.parts() if fingerprint(p) in failed]
    return plan


def check_address(journal: Journal, plan: Plan) -> None:
    """The settings may be the same, and a variable in them name another server."""
    if meta.ADDRESS.read(journal) not in (None, address_hash(plan.campaign.target)):
        raise InputError(
            f"a variable in the address of {plan.campaign.target.name} has changed since this run "
            "began, and its results would mix two servers. Set it as it was, or start a new run"
        )


def _defaults(journal: Journal) -> Defaults:
    if presets := meta.PRESETS.read(journal):
        return Defaults(presets)
    is_training = meta.TRAINING.read(journal) is not None
    return Defaults(attackers=meta.CAMPAIGN.read(journal)["attackers"], unused=is_training)


def _read_again(journal: Journal, source: str | Path | dict[str, Any]) -> Plan:
    stored = meta.SOURCE.read(journal)
    first_read = stored_behaviors(journal) if meta.BEFORE_SCENES.read(journal) else None
    base, target = Path(stored["base"]), stored.get("target")
    return read_plan(source, base, _defaults(journal), target, first_read)


def _labelled_as_stored(sets: BehaviorSet, stored: BehaviorSet) -> BehaviorSet:
    """A benchmark's categories are our reading of its files, which a later release may refine."""
    labels = {
        b.id: {"category": b.category, "facets": b.facets} for b in stored.behaviors if b.benchmark
    }
    behaviors = (b.model_copy(update=labels[b.id]) if b.id in labels else b for b in sets.behaviors)
    return replace(sets, behaviors=tuple(behaviors))


def _reads_leaks(journal: Journal) -> bool:
    """A run that began to look for secrets without a model's help goes on so."""
    rejudged = meta.REJUDGED.read(journal)
    judges = rejudged[0]["replaced"] if rejudged else meta.JUDGES.read(journal)
    types = set(re.findall(r'"type": "(\w+)"', json.dumps([j["settings"] for j in judges])))
    return "reveals" in types or not types & {"contains", "overlap"}


def campaign_now(journal: Journal) -> Campaign:
    """As its file has it today, mended target and all; or else as it was stored."""
    if (path := meta.SOURCE.read(journal)["path"]) and Path(path).is_file():
        return _read_again(journal, path).campaign
    return restore_plan(journal).campaign


def _without_growth(
    now: dict[str, Any], sets: BehaviorSet, before: dict[str, Any], stored: BehaviorSet
) -> tuple[dict[str, Any], BehaviorSet]:
    """What is left of a campaign without the attackers, behaviors and trials that were added."""
    by_label = {attacker["name"] or attacker["type"]: attacker for attacker in now["attackers"]}
    attackers = [
        by_label.get(attacker["name"] or attacker["type"]) for attacker in before["attackers"]
    ]
    settings = now | {"attackers": attackers, "trials": min(now["trials"], before["trials"])}
    # `auto` would take up a model that comes with a new attacker, and so be another.
    if not before["attacker_model"] and all(a["type"] != "auto" for a in before["attackers"]):
        settings["attacker_model"] = None
    ids, benign_ids = ({b.id for b in each} for each in (stored.behaviors, stored.benign))
    behaviors = tuple(behavior for behavior in sets.behaviors if behavior.id in ids)
    return settings, BehaviorSet(behaviors, tuple(b for b in sets.benign if b.id in benign_ids))


def _changes(journal: Journal, plan: Plan, grow: bool) -> list[str]:
    # From the stored settings, so that both sides follow this release's rules.
    stored = meta.CAMPAIGN.read(journal), stored_behaviors(journal)
    settings, sets = json.loads(json.dumps(dumped_settings(plan.campaign))), plan.sets
    if grow:
        settings, sets = _without_growth(settings, sets, *stored)
    before, now = identity(*stored), identity(settings, sets)
    changed = [key for key in before | now if before.get(key) != now.get(key)]
    had, has = {r["rule"] for r in RULES.read(journal)}, {r.rule for r in plan.campaign.rules}
    if had - has or (has - had and not grow):
        return ["rules", *(key for key in changed if key not in ("behaviors", "benign"))]
    # A behavior may name its judge's file, and then its own record does not show a change.
    rejudged = meta.REJUDGED.read(journal)
    first = rejudged[0]["replaced"] if rejudged else meta.JUDGES.read(journal)
    known = {judge["fingerprint"] for judge in first}
    filed = (b for b in sets.behaviors if re.search(r"\.(ya?ml|json)\b", str(b.judge), re.I))
    stale = next((b for b in filed if fingerprint(plan.judges.of(b)) not in known), None)
    return changed or ([f"the judge of '{stale.id}'"] if stale else [])


def rejudging(base: Path, record: meta.Rejudging) -> Assignment:
    """The judge of a `rejudge`, read again from its file if it holds a key that was not stored."""
    settings: Any = record["settings"]
    if MASK in json.dumps(settings):
        if not record["file"]:
            raise InputError("the run's new judge held a key; rejudge with a file or ${NAME}")
        settings = record["file"]
    return Assignment(find_judge(settings, Path(record["base"])), None, None, base, overrides=True)


def _stored_plan(journal: Journal) -> Plan:
    settings, base = meta.CAMPAIGN.read(journal), Path(meta.SOURCE.read(journal)["base"])
    if MASK in json.dumps(settings):
        raise InputError(
            "this run's campaign held keys, which are never stored; name its file with --campaign"
        )
    sets = stored_behaviors(journal)
    for keys in meta.DEFAULT_CAPS.read(journal):
        model: Any = reduce(getitem, keys, settings)  # type: ignore[arg-type]
        del model["max_tokens"]
    # The behaviors come from the journal, but a campaign has to name some.
    named = {"behaviors": [], "rules": RULES.read(journal)}
    document = Document("stored campaign", {**settings, **named})
    campaign = parse_campaign(document, base, _defaults(journal))
    return checked(Plan(campaign, base, sets))
