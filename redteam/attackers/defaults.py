"""The settings that an attacker gets where the user gives none."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from redteam.attackers.writing.prompts import Prompt
from redteam.inputs.presets import preset_names, read_preset
from redteam.inputs.yaml_file import read_yaml

Settings = dict[str, Any]


def shipped(kind: str) -> Settings:
    return dict(read_preset("attackers", kind).data)


def current_presets() -> dict[str, Settings]:
    return {kind: shipped(kind) for kind in preset_names("attackers")}


@cache
def plain_prompt(name: Literal["first", "improved"]) -> Prompt:
    return Prompt(**read_yaml(Path(__file__).with_name("plain_prompts.yaml")).data[name])


@dataclass
class Defaults:
    """The shipped presets, or what a resumed run began with. Good for reading one campaign."""

    # Those that the run stored, by an attacker's type.
    presets: dict[str, Settings] = field(default_factory=dict)
    # For a run that stored none, its attackers in full. Each is handed out once, in order.
    attackers: list[Settings] = field(default_factory=list)
    # The run is a training, which has an attacker of its own in place of the campaign's.
    unused: bool = False

    def take(self, kind: str, name: str | None) -> Settings:
        """The stored settings of the campaign's next attacker. Empty, if there are none."""
        for position, stored in enumerate(self.attackers):
            if stored["type"] == kind and name in (None, stored["name"]):
                return self.attackers.pop(position)
        return {}
