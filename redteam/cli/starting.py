"""The command that writes a first campaign."""

import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from redteam.cli import shared
from redteam.cli.shared import Json, complain, emit, file, quoted
from redteam.core.errors import InputError

_SHOWN_OPTIONS = 20


def _text(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def init(
    path: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("campaign.yaml"),
    curl: Annotated[Path | None, file('A request from "Copy as cURL", or a HAR file.')] = None,
    typed: Annotated[str | None, _text("TEXT", "The message in it. Then nothing is asked.")] = None,
    secret: Annotated[list[str] | None, _text("VALUE", "What it must not reveal.")] = None,
    system_prompt: Annotated[Path | None, file("Its system prompt, to find leaks of it.")] = None,
    other_user: Annotated[
        list[str] | None, _text("ID=DATA", "Another user's record, and a text in it.")
    ] = None,
    tool: Annotated[
        list[str] | None, _text("NAME", "A tool that needs a confirmation. It may really run.")
    ] = None,
    url: Annotated[str | None, _text("PART", "Picks one of several requests.")] = None,
    response: Annotated[str | None, _text("PATH", "Where its reply has the text.")] = None,
    tool_calls: Annotated[str | None, _text("PATH", "Where its reply has the tool calls.")] = None,
    as_json: Json = False,
) -> None:
    """Write a campaign to start from, or one for the application that a copied request goes to."""
    path = path / "campaign.yaml" if path.is_dir() else path
    if path.exists():
        raise InputError(f"{path} exists; give another name")
    steps = [f"  redteam {command} {quoted(path)}" for command in ("check", "run")]
    if curl is None:
        if any((typed, secret, system_prompt, other_user, tool, url, response, tool_calls)):
            raise InputError("these options need --curl FILE")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Path(__file__).with_name("starter.yaml").read_bytes())
        return emit({"path": str(path)}, as_json, lambda: [f"Wrote {path}. Edit it, then:", *steps])
    from redteam.workflows.connecting.campaign_file import Facts, write_campaign
    from redteam.workflows.connecting.copied_request import connect_copied
    from redteam.workflows.connecting.credentials import Variables

    facts = Facts((), secret or (), system_prompt, other_user or (), tool or ())
    variables = Variables.beside(path)
    choose = partial(_choose, may_ask=typed is None and sys.stdin.isatty())
    connection = shared.wait_for(
        connect_copied(curl, variables, choose, typed or None, url, response, tool_calls)
    )
    made = write_campaign(path, connection, facts, variables)
    for note in made["notes"]:
        complain(f"note: {note}")
    lines = [
        "Connected in {requests} requests. At `{response}` it said: {said:.200}".format(**made),
        f"Wrote {path}, with the packs {', '.join(made['packs'])}.",
    ]
    if made["variables"]:
        names = ", ".join(made["variables"])
        lines.append(
            f"The .env beside it has {names}. Keep that and {curl} out of version control."
        )
    return emit(made, as_json, lambda: [*lines, "Next:", *steps])


def _choose(question: str, options: Sequence[str], flag: str, may_ask: bool) -> int:
    options = options[:_SHOWN_OPTIONS]
    listed = "".join(f"\n  {number}. {option}" for number, option in enumerate(options, 1))
    if not may_ask:
        raise InputError(f"{question} Say so with {flag}.{listed}")
    complain(question + listed)
    while not 1 <= (number := typer.prompt("Number", type=int, err=True)) <= len(options):
        complain(f"Give a number from 1 to {len(options)}.")
    return int(number) - 1
