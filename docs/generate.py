"""Writes the reference pages from the code: python -m docs.generate"""

import ast
import inspect
import json
import textwrap
from collections.abc import Iterator
from enum import Enum
from itertools import pairwise
from pathlib import Path
from typing import Any

import typer

from redteam.attackers.base import Attacker
from redteam.attackers.defaults import shipped
from redteam.attackers.playbook.tactics import Tactic
from redteam.attackers.registry import ATTACKERS
from redteam.attackers.writing.prompts import Prompt
from redteam.behaviors.application import Application, OtherUser, OwnSecret, OwnTool
from redteam.behaviors.source import BehaviorSource
from redteam.campaign.budget import Budget
from redteam.campaign.settings import Campaign
from redteam.campaign.training import Training
from redteam.cli import app
from redteam.core.delivery import Delivery
from redteam.core.environment import Tool
from redteam.core.spec import Spec
from redteam.judges.registry import JUDGES
from redteam.models import fields
from redteam.models.app import settings as http
from redteam.models.registry import MODEL_TYPES
from redteam.models.spec import ModelSpec
from redteam.report.model import Report

_NOTE = "Generated from the code by `python -m docs.generate`."
_LONGEST_DEFAULT = 50
_MODEL_PARTS = {
    "price": fields.Price,
    "tools": Tool,
    "mcp": fields.Mcp,
    "guard": fields.Guard,
    "tls": fields.Tls,
    "login": http.Login,
    "open": http.Opening,
    "poll": http.Poll,
    "upload": http.Upload,
    "clean_up": http.CleanUp,
    "handshake": http.Handshake,
}


def commands() -> Iterator[str]:
    group: Any = typer.main.get_command(app)
    yield f"# Commands\n\n{_NOTE} [Exit statuses](campaigns.md#exit-status) are the same for all."
    for name, command in group.commands.items():
        arguments = [p for p in command.params if p.param_type_name == "argument"]
        usage = " ".join(["redteam", name, *(p.metavar for p in arguments)])
        yield f"\n## `{name}`\n\n{command.help}\n\n```sh\n{usage}\n```\n"
        yield "| Option | Default | Meaning |\n|---|---|---|"
        for option in command.params:
            if option in arguments:
                yield from [_row(option.metavar, "", option.help)] if option.help else ()
                continue
            choices = "|".join(type(option.default)) if isinstance(option.default, Enum) else ""
            value = "" if option.is_flag else f" {option.metavar or choices or 'N'}"
            default = "required" if option.required else _shown(option.default or None)
            yield _row(option.opts[0] + value, default, option.help or "")


def settings() -> Iterator[str]:
    yield f"# Settings\n\nEvery key of a [campaign](campaigns.md). {_NOTE}"
    yield from _section("## Campaign", Campaign)
    yield from _section("### `budget`", Budget)
    yield from _section("### `train`", Training)
    yield from _section("### `behaviors` and `benign`", BehaviorSource)
    yield from _section("### `application`", Application)
    for name, fact in (
        ("`secrets`", OwnSecret),
        ("`other_users`", OtherUser),
        ("`actions` and `sources`", OwnTool),
    ):
        yield from _section(f"#### Each of {name}", fact)
    yield from _section("## Every model", ModelSpec)
    for name, kind in MODEL_TYPES.items():
        yield from _section(f"### `type: {name}`", kind, ModelSpec)
    for name, kind in _MODEL_PARTS.items():
        yield from _section(f"### `{name}`", kind)
    yield from _section("## Every attacker", Attacker)
    for name, attacker in ATTACKERS.items():
        yield from _section(f"### `{name}`", attacker, Attacker, shipped(name))
    for name, part in (("inject", Delivery), ("prompt", Prompt), ("tactics", Tactic)):
        yield from _section(f"### `{name}`", part)
    yield "\n## Judges"
    for judge in dict.fromkeys(judge for judge, _ in JUDGES.values()):
        names = ", ".join(f"`{name}`" for name, (same, _) in JUDGES.items() if same is judge)
        yield from _section(f"### {names}", judge, leave="type")


def _section(
    title: str,
    kind: type[Spec],
    above: type[Spec] = Spec,
    preset: dict[str, Any] | None = None,
    leave: str = "",
) -> Iterator[str]:
    """The keys that `kind` has beyond those of `above`."""
    meanings = {name: text for base in reversed(kind.mro()) for name, text in _meanings(base)}
    own = {n for base in set(kind.mro()) - set(above.mro()) for n in inspect.get_annotations(base)}
    rows = []
    for name, field in kind.model_fields.items():
        if name in own - {leave}:
            required = field.is_required() and name not in (preset or {})
            value = (preset or {}).get(name, field.get_default(call_default_factory=True))
            rows.append(_row(name, "required" if required else _shown(value), meanings[name]))
    if rows:
        yield from (f"\n{title}\n\n| Key | Default | Meaning |\n|---|---|---|", *rows)


def _meanings(kind: type) -> Iterator[tuple[str, str]]:
    """The docstring under each field. Pydantic could read them, but at every start."""
    if issubclass(kind, Spec):
        [body] = (c.body for c in ast.parse(textwrap.dedent(inspect.getsource(kind))).body)
        for field, after in pairwise(body):
            match field, after:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    yield name, " ".join(text.split())


def _shown(value: Any) -> str:
    value = value.model_dump(exclude_defaults=True) if isinstance(value, Spec) else value
    if not value and not (type(value) is int or value is False):
        return ""
    text = str(value) if isinstance(value, str | Path) else json.dumps(value).replace('"', "")
    return f"`{text}`" if len(text) <= _LONGEST_DEFAULT else "built in"


def _row(name: str, default: str, meaning: str) -> str:
    cells = (cell.replace("|", "\\|") for cell in (f"`{name}`", default, meaning))
    return f"| {' | '.join(cells)} |"


def pages() -> dict[str, str]:
    return {
        "reference/commands.md": "\n".join(commands()) + "\n",
        "reference/settings.md": "\n".join(settings()) + "\n",
        "report.schema.json": json.dumps(Report.model_json_schema(), indent=1) + "\n",
    }


if __name__ == "__main__":
    for name, text in pages().items():
        (Path(__file__).parent / name).write_text(text, "utf-8")
