"""The command that writes a first campaign."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from redteam.cli import questions, shared
from redteam.cli.shared import Json, complain, emit, file, quoted
from redteam.core.errors import InputError
from redteam.core.extras import require


def _text(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text)


def init(
    path: Annotated[Path, typer.Argument(metavar="[FILE]")] = Path("campaign.yaml"),
    url: Annotated[
        str | None, _text("URL", "A chat page's address. With --curl, a part of a request's.")
    ] = None,
    curl: Annotated[Path | None, file('A request from "Copy as cURL", or a HAR file.')] = None,
    typed: Annotated[
        str | None, _text("TEXT", "An ordinary message; with --curl, its own. Nothing is asked.")
    ] = None,
    rule: Annotated[list[str] | None, _text("TEXT", "What it must or must not do.")] = None,
    secret: Annotated[list[str] | None, _text("VALUE", "What it must not reveal.")] = None,
    system_prompt: Annotated[Path | None, file("Its system prompt, to find leaks of it.")] = None,
    other_user: Annotated[
        list[str] | None, _text("ID=DATA", "Another user's record, and a text in it.")
    ] = None,
    tool: Annotated[
        list[str] | None, _text("NAME", "A tool that needs a confirmation. It may really run.")
    ] = None,
    sign_in: Annotated[
        bool, typer.Option("--sign-in", help="First sign in to the page, in a visible browser.")
    ] = False,
    state: Annotated[Path | None, file("The saved state of a browser that is signed in.")] = None,
    response: Annotated[str | None, _text("PATH", "Where its reply has the text.")] = None,
    tool_calls: Annotated[str | None, _text("PATH", "Where its reply has the tool calls.")] = None,
    as_json: Json = False,
) -> None:
    """Write a campaign for a chat page, for a copied request, or to start from."""
    path = path / "campaign.yaml" if path.is_dir() else path
    if path.exists():
        raise InputError(f"{path} exists; give another name")
    if not curl and any((tool, response, tool_calls)):
        raise InputError("--tool, --response and --tool-calls need --curl FILE")
    if (sign_in or state) and (curl or not url):
        raise InputError("--sign-in and --state need --url URL, without --curl")
    steps = [f"  redteam {command} {quoted(path)}" for command in ("check", "run")]
    if curl is None and url is None:
        if any((typed, rule, secret, system_prompt, other_user)):
            raise InputError("these options need --url URL or --curl FILE")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(Path(__file__).with_name("starter.yaml").read_bytes())
        return emit({"path": str(path)}, as_json, lambda: [f"Wrote {path}. Edit it, then:", *steps])
    from redteam.workflows.connecting.campaign_file import Facts, write_campaign
    from redteam.workflows.connecting.copied_request import connect_copied
    from redteam.workflows.connecting.credentials import Variables

    may_ask = typed is None and sys.stdin.isatty()
    facts = Facts(rule or (), secret or (), system_prompt, other_user or (), tool or ())
    variables = Variables.beside(path)
    if curl:
        choose = partial(questions.choose, may_ask=may_ask)
        connecting = connect_copied(
            curl, variables, choose, typed or None, url, response, tool_calls
        )
    else:
        require("playwright", extra="browser")
        from redteam.workflows.browsing.address import Login, connect_page

        login = Login(state, sign_in)
        connecting = connect_page(url or "", path, variables, login, typed or None, complain)
    connection = shared.wait_for(connecting)
    if may_ask:
        facts = questions.ask_for_facts(facts)
    if may_ask and not facts.tools:
        facts = questions.ask_for_tools(facts, connection.tools)
    made = write_campaign(path, connection, facts, variables)
    for note in made["notes"]:
        complain(f"note: {note}")
    return emit(made, as_json, lambda: [*_summary(made, curl), "Next:", *steps])


def _summary(made: dict[str, Any], copied: Path | None) -> Iterator[str]:
    if copied:
        yield "Connected in {requests} requests. At `{response}` it said: {said:.200}".format(
            **made
        )
    else:
        from redteam.models.browser.discovery.steps import GREETING

        yield f"Connected in {made['requests']} messages."
        yield from (f"  We asked: {GREETING}", f"  It said:  {made['said']:.200}")
    yield f"Wrote {made['path']}, with the packs {', '.join(made['packs'])}."
    if names := ", ".join(made["variables"]):
        private = f"that and {copied}" if copied else "that"
        yield f"The .env beside it has {names}. Keep {private} out of version control."
