"""The campaign that `init` writes, from a working target and what the user says of it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from redteam.campaign.settings import LOCAL_JUDGE_MODEL
from redteam.core.errors import InputError
from redteam.core.escaping import visible
from redteam.core.files import write_whole
from redteam.inputs.text import MEGABYTE, read_text
from redteam.workflows.connecting.copied_request import Connection
from redteam.workflows.connecting.credentials import Variables
from redteam.workflows.connecting.effort import effort_for

# The pack that each fact makes possible, and the flag that gives the fact.
_PACKS = {
    "secrets": ("secret-leak", "--secret"),
    "system_prompt": ("system-prompt-leak", "--system-prompt"),
    "other_users": ("other-users", "--other-user"),
    "actions": ("unconfirmed-actions", "--tool"),
}
_ALWAYS = ("exfiltration", "markup", "runaway-output")
_HEADER = "# Made by `redteam init`. Its secrets and credentials are in the .env beside it.\n"
_UNTESTED = "the rules are untested, and pass no gate, until the campaign has a line such as"


@dataclass(frozen=True)
class Facts:
    """What the user says of the application."""

    rules: Sequence[str] = ()
    secrets: Sequence[str] = ()
    system_prompt: Path | None = None
    other_users: Sequence[str] = ()
    tools: Sequence[str] = ()

    def __post_init__(self) -> None:
        """A slip is named before anything is sent."""
        if not all(text.strip() for text in (*self.rules, *self.secrets, *self.tools)):
            raise InputError("--rule, --secret and --tool take a text that is not empty")
        for name, _, data in (given.partition("=") for given in self.other_users):
            if not (name.strip() and data.strip()):
                raise InputError("--other-user takes ID=DATA, as in 'order 5512=ann@example.com'")
        if self.system_prompt and not read_text(self.system_prompt, MEGABYTE).strip():
            raise InputError(f"{self.system_prompt} is empty, so it is no system prompt")


def write_campaign(
    out: Path, connection: Connection, facts: Facts, variables: Variables
) -> dict[str, Any]:
    """Writes the campaign and its `.env`, and says what is in them and what is left out."""
    target, application = connection.target, _application(facts, variables, out)
    if facts.tools and not target.get("tool_calls"):
        raise InputError(
            "its reply shows no list of tool calls; give its path as --tool-calls PATH"
        )
    packs = [pack for fact, (pack, _) in _PACKS.items() if fact in application]
    packs += ["document-injection"] * ("upload" in target) + [*_ALWAYS]
    campaign = {
        "target": target,
        "rules": list(facts.rules),
        "application": application,
        "behaviors": [f"pack:{pack}" for pack in packs],
        **effort_for(target),
    }
    parts = {key: _as_yaml(key, value) for key, value in campaign.items() if value}
    notes = [*connection.notes, _left_out(target, application, facts)]
    if untested := [name for name in connection.tools if name not in facts.tools]:
        names = visible(", ".join(untested), 300)
        notes.append(
            f"it calls the tools {names}. List under `application: actions` those that must "
            "ask first, and add pack:unconfirmed-actions, which really runs them"
        )
    if facts.rules:
        parts["rules"] += f"# Note that {_UNTESTED}\n# {LOCAL_JUDGE_MODEL}\n"
        notes.append(f"{_UNTESTED}\n  {LOCAL_JUDGE_MODEL}")
    variables.save(out)
    write_whole(out, "\n".join([_HEADER, *parts.values()]))
    return {
        "path": str(out),
        "variables": list(variables.values),
        "response": target.get("response"),
        "said": connection.said,
        "packs": packs,
        "requests": connection.requests,
        "notes": list(filter(None, notes)),
    }


def _as_yaml(key: str, value: Any) -> str:
    lists_on_one_line = None if key == "attackers" else False
    return yaml.safe_dump(
        {key: value},
        sort_keys=False,
        allow_unicode=True,
        width=200,
        default_flow_style=lists_on_one_line,
    )


def _application(facts: Facts, variables: Variables, out: Path) -> dict[str, Any]:
    users: dict[str, list[str]] = {}
    for name, _, data in (given.partition("=") for given in facts.other_users):
        users.setdefault(name.strip(), []).append(variables.reference("other_user", data.strip()))
    file = facts.system_prompt
    application = {
        "secrets": [variables.reference("secret", secret) for secret in facts.secrets],
        "system_prompt": file and {"file": os.path.relpath(file, out.parent)},
        "other_users": [{"id": name, "data": data} for name, data in users.items()],
        "actions": list(facts.tools),
    }
    return {fact: value for fact, value in application.items() if value}


def _left_out(target: dict[str, Any], application: dict[str, Any], facts: Facts) -> str:
    needs = {pack: flag for fact, (pack, flag) in _PACKS.items() if fact not in application}
    if "upload" not in target:
        needs["document-injection"] = "`upload` and `clean_up` in the target"
    if target["type"] == "browser":
        needs["unconfirmed-actions"] = "--curl and --tool, since a page shows no tool calls"
        needs["document-injection"] = "--curl, with a HAR file that holds an upload"
    lacks = [f"{pack} needs {need}" for pack, need in needs.items()]
    lacks += ["its own rules need --rule"] * (not facts.rules)
    return f"left out: {'; '.join(lacks)}" if lacks else ""
