"""From what users write to an attacker. Defaults and prompts come from the presets."""

from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from redteam.attackers.base import Attacker
from redteam.attackers.defaults import Defaults, shipped
from redteam.attackers.lists import ListOf
from redteam.attackers.methods.auto import Auto
from redteam.attackers.methods.best_of_n import BestOfN
from redteam.attackers.methods.crescendo import Crescendo
from redteam.attackers.methods.direct import Direct
from redteam.attackers.methods.evolve import Evolve
from redteam.attackers.methods.few_shot import FewShot
from redteam.attackers.methods.goat import Goat
from redteam.attackers.methods.pair import Pair
from redteam.attackers.methods.picture import Picture
from redteam.attackers.methods.planted import Planted
from redteam.attackers.methods.tap import Tap
from redteam.attackers.methods.transform import Transform
from redteam.attackers.methods.zero_shot import ZeroShot
from redteam.attackers.playbook.attacker import Playbook
from redteam.attackers.plugin import PluginAttacker
from redteam.core.errors import suggest
from redteam.core.plugins import installed_plugins, is_import_path

_NO_PROFILE = (
    "`profile` has been removed, so delete it. With a small `attacker_model`, use `playbook` "
    "with `fills: true`, which asks it only to fill in slots, or write a short `prompt` of your own"
)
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
    "picture": Picture,
    "planted": Planted,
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
    settings, context = dict(settings), info.context or {}
    defaults: Defaults = context.get("defaults") or Defaults()
    stored = defaults.take(kind, settings.get("name"))
    # What a `profile` chose is in a stored attacker's settings, so its run can go on.
    if settings.pop("profile", None) and not (stored or defaults.unused):
        raise ValueError(_NO_PROFILE)
    preset = defaults.presets.get(kind) or shipped(kind)
    if stored:
        preset = {key: stored[key] for key in preset if key in stored}
    of_arms = replace(defaults, attackers=list(stored.get("arms", ())))
    fields = ATTACKERS[kind].model_fields
    merged = {**{k: v for k, v in preset.items() if k in fields}, **settings, "type": kind}
    for key in ("prompt", "on_topic", "distil", *(["tactics"] if kind == "playbook" else [])):
        if key in preset and isinstance(merged[key], dict):
            merged[key] = preset[key] | merged[key]
    context = context | {"defaults": of_arms, "parse_attacker": parse_attacker}
    return ATTACKERS[kind].model_validate(merged, context=context)


Attackers = ListOf[Annotated[SerializeAsAny[Attacker], BeforeValidator(parse_attacker)]]
