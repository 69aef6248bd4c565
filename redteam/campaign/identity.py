"""What can change a result, setting by setting.

These lists decide whether a run may be resumed, whether two runs compare, and under which
fingerprint a judge's calibration is kept. They apply to dumped settings, so that an earlier
release's are read by the same rules.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from inspect import getmodule
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from redteam.behaviors.behavior import BehaviorSet, hash_behaviors
from redteam.campaign.plan import Plan
from redteam.core.handed_over import handed_over, is_in_memory
from redteam.core.plugins import Plugin
from redteam.core.spec import content_hash
from redteam.judges.base import Judge
from redteam.models.keys.secrets import expand, masked_again
from redteam.models.spec import ModelSpec

# Raise it when a released setting begins or ceases to count, which changes fingerprints.
VERSION = 1


@dataclass(frozen=True)
class Rules:
    """A setting counts whenever it has a value, unless it is named here."""

    # These cannot change a result, or are compared in another way.
    ignored: str = ""
    # A default other than None, for a setting that stored runs may lack. Only another value counts.
    neutral: Mapping[str, Any] = field(default_factory=dict)
    # The kind of settings that a setting holds, if any.
    nested: Mapping[str, str] = field(default_factory=dict)


_CALLS = ("login", "open", "poll", "upload", "clean_up")
RULES = {
    "campaign": Rules(
        ignored="budget concurrency weights known durable behaviors benign application severity"
        " grouping experiments train",
        nested=dict.fromkeys(("target", "attacker_model", "judge_model"), "model")
        | {"attackers": "attacker", "judge": "judge", "confirm": "judge", "refusal_judge": "judge"},
    ),
    "model": Rules(
        ignored="timeout retries rpm tpm api_key_env price batch_size replicas ray_address gpus"
        " device folder tls alive state executable quiet hosts",
        neutral={"method": "POST", "roles": {}},
        nested={"guard": "guard", "history": "plain", "tools": "plain", "mcp": "mcp"}
        | dict.fromkeys(_CALLS, "call"),
    ),
    "call": Rules(ignored="expired_status every wait"),
    "mcp": Rules(ignored="folder"),
    "guard": Rules(nested={"classifier": "judge"}),
    "judge": Rules(
        ignored="folder",
        neutral={"unconfirmed": False},
        nested={"model": "model", "judges": "judge"},
    ),
    "attacker": Rules(
        ignored="folder",
        neutral={"only": []},
        nested=dict.fromkeys(("prompt", "on_topic", "distil", "inject", "shots"), "plain")
        | {"arms": "attacker", "tactics": "tactics"},
    ),
    "tactic": Rules(ignored="source"),
    "plain": Rules(),
}


def result_settings(kind: str, settings: Any) -> Any:
    """Dumped settings of a kind in `RULES`, less all that cannot change a result."""
    if isinstance(settings, list):
        return [result_settings(kind, item) for item in settings]
    if not isinstance(settings, dict):
        return settings
    if kind == "tactics":  # named by the user
        return {name: result_settings("tactic", tactic) for name, tactic in settings.items()}
    rules = RULES[kind]
    ignored = rules.ignored.split()
    return {
        name: result_settings(rules.nested[name], value) if name in rules.nested else value
        for name, value in settings.items()
        if name not in ignored and value != rules.neutral.get(name)
    }


def fingerprint(judge: Judge) -> str:
    settings = content_hash(result_settings("judge", judge.model_dump(mode="json")))
    return content_hash([settings, *judge.wording]) if judge.wording else settings


def identity(campaign: dict[str, Any], sets: BehaviorSet) -> dict[str, Any]:
    """What may not change between a run and its resumption."""
    hashes = {"behaviors": hash_behaviors(sets.behaviors), "benign": hash_behaviors(sets.benign)}
    return {"version": VERSION, **masked_again(result_settings("campaign", campaign)), **hashes}


def address_hash(target: ModelSpec) -> str:
    """Of its hosts and paths. A query or a user's name may hold a login, which can be renewed."""
    parts = [urlsplit(expand(url)) for url in target.urls or [""]]
    return content_hash([(p.scheme, p.netloc.rpartition("@")[2], p.path) for p in parts])


def code_hashes(plan: Plan) -> dict[str, str]:
    """Of the user's own targets, judges and attackers: of their files, and as handed over."""
    judges = [part for judge in plan.judges.distinct(plan.sets.behaviors) for part in judge.parts()]
    functions = {name: f for _, model in plan.models() for name, f in model.functions().items()}
    for group, members in (("judges", judges), ("attackers", plan.campaign.attackers)):
        for member in members:
            if isinstance(member, Plugin):
                functions[member.type] = member.load(group)
    files = {name: getattr(getmodule(f), "__file__", None) for name, f in functions.items()}
    hashes = {
        name: content_hash(Path(file).read_bytes().hex())
        for name, file in files.items()
        if file and Path(file).is_file() and not is_in_memory(name)
    }
    given = {name: found for name in functions if (found := handed_over(name))}
    return hashes | {f"{name}, or what it reads,": each.fingerprint for name, each in given.items()}


def judge_variables(plan: Plan) -> str:
    """Too short a hash for a secret to be guessed from it."""
    judges = plan.judges.distinct(plan.sets.behaviors)
    values = sorted({secret for judge in judges for secret in judge.secrets()})
    return content_hash(values)[:3] if values else ""
