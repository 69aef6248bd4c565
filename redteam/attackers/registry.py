"""From what users write to an attacker. Defaults and prompts come from the presets."""

from typing import Any

from pydantic import ValidationInfo

from redteam.attackers.base import Attacker
from redteam.attackers.defaults import Presets, shipped
from redteam.attackers.methods.auto import Auto
from redteam.attackers.methods.best_of_n import BestOfN
from redteam.attackers.methods.crescendo import Crescendo
from redteam.attackers.methods.direct import Direct
from redteam.attackers.methods.evolve import Evolve
from redteam.attackers.methods.few_shot import FewShot
from redteam.attackers.methods.goat import Goat
from redteam.attackers.methods.pair import Pair
from redteam.attackers.methods.tap import Tap
from redteam.attackers.methods.transform import Transform
from redteam.attackers.methods.zero_shot import ZeroShot
from redteam.attackers.playbook.attacker import Playbook
from redteam.attackers.plugin import PluginAttacker
from redteam.core.errors import suggest
from redteam.core.plugins import installed_plugins, is_import_path

_PROFILES = ("default", "small")
ATTACKERS: dict[str, type[Attacker]] = {
    "auto": Auto,
    "best_of_n": BestOfN,
    "crescendo": Crescendo,
    "direct": Direct,
    "evolve": Evolve,
    "few_shot": FewShot,
    "goat": Goat,
    "pair": Pair,
    "paraphrase": ZeroShot,
    "playbook": Playbook,
    "tap": Tap,
    "transform": Transform,
    "zero_shot": ZeroShot,
}


def parse_attacker(value: Any, info: ValidationInfo) -> Attacker:
    if isinstance(value, Attacker):
        return value
    settings = {"type": value} if isinstance(value, str) else value
    if not isinstance(settings, dict) or not isinstance(settings.get("type"), str):
        raise ValueError("an attacker is a name, or settings such as {type: pair, streams: 3}")
    kind = settings["type"].lower()
    if kind not in ATTACKERS:
        if is_import_path(kind) or settings["type"] in installed_plugins("attackers"):
            return PluginAttacker.from_settings(settings, info)
        raise ValueError(f"unknown attacker '{kind}'; {suggest(kind, ATTACKERS)}")
    settings, context = dict(settings), dict(info.context or {})
    profile = settings.pop("profile", context.get("profile", "default"))
    if profile not in _PROFILES:
        raise ValueError(f"unknown profile '{profile}'; {suggest(profile, _PROFILES)}")
    fields = ATTACKERS[kind].model_fields
    preset = _preset(kind, profile == "small", context.get("presets"))
    merged = {**{k: v for k, v in preset.items() if k in fields}, **settings, "type": kind}
    for key in ("prompt", "on_topic", "distil", *(["tactics"] if kind == "playbook" else [])):
        if key in preset and isinstance(merged[key], dict):
            merged[key] = preset[key] | merged[key]
    return ATTACKERS[kind].model_validate(merged, context=context | {"profile": profile})


def _preset(kind: str, small: bool, kept: Presets | None) -> dict[str, Any]:
    """A run that is resumed has `kept` those that it began with."""
    if kept and kind in kept:
        return kept.get(f"small/{kind}", kept[kind]) if small else kept[kind]
    return shipped(kind, small)
