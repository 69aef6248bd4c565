"""The command that lists what a campaign can name."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from redteam.cli.shared import Json, emit

if TYPE_CHECKING:
    from rich.console import RenderableType


def list_(as_json: Json = False) -> None:
    """List the attackers, judges, transforms and presets."""
    from redteam.attackers import rewriting
    from redteam.core.plugins import installed_plugins
    from redteam.inputs.presets import PresetKind, describe_preset, preset_names
    from redteam.judges.registry import JUDGES
    from redteam.report.render.console import table

    def presets(kind: PresetKind) -> dict[str, str]:
        return {name: describe_preset(kind, name) for name in preset_names(kind)}

    listed = {
        "attackers": presets("attackers") | installed_plugins("attackers"),
        "judges": {name: text for name, (_, text) in JUDGES.items()} | installed_plugins("judges"),
        "targets": presets("targets"),
        "budgets": presets("budgets"),
        "packs": presets("packs"),
    }

    def render() -> "Iterator[RenderableType]":
        for kind, entries in listed.items():
            yield from (table([kind, ""], entries.items()), "")
        yield f"transforms: {', '.join(rewriting.names())}"

    emit({**listed, "transforms": rewriting.names()}, as_json, render)
