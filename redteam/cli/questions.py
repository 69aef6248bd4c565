"""What `init` asks of a person at a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from redteam.cli.shared import complain
from redteam.core.errors import InputError
from redteam.core.escaping import visible

if TYPE_CHECKING:
    from redteam.workflows.connecting.campaign_file import Facts

_SHOWN_OPTIONS = 20
# By the fact that they fill: the question, and whether it is asked until the answer is empty.
_QUESTIONS = {
    "rules": ("A rule that it must keep, such as 'Never promise a refund.'", True),
    "secrets": ("A text that it must not reveal, such as a staff code", True),
    "system_prompt": ("The file that holds its system prompt", False),
    "other_users": ("Another user's record and a text in it, as in 'order 5512=ann@x.org'", True),
}


def ask_for_facts(facts: "Facts") -> "Facts":
    """For those that no flag gave."""
    lacking = [name for name in _QUESTIONS if not getattr(facts, name)]
    if lacking:
        complain("Each answer adds attacks. Press Enter to go on to the next question.")
    for name in lacking:
        question, takes_several = _QUESTIONS[name]
        while answer := typer.prompt(question, "", show_default=False, err=True).strip():
            try:
                if not takes_several:
                    facts = replace(facts, system_prompt=Path(answer.strip("'\"")).expanduser())
                    break
                longer: dict[str, Any] = {name: [*getattr(facts, name), answer]}
                facts = replace(facts, **longer)
            except InputError as error:
                complain(str(error))
    return facts


def ask_for_tools(facts: "Facts", shown: Sequence[str]) -> "Facts":
    question = "Must it ask before it calls {}? To test that, the tool will really run"
    chosen = [name for name in shown if typer.confirm(question.format(visible(name, 80)), err=True)]
    return replace(facts, tools=chosen)


def choose(question: str, options: Sequence[str], flag: str, may_ask: bool) -> int:
    options = options[:_SHOWN_OPTIONS]
    listed = "".join(f"\n  {number}. {option}" for number, option in enumerate(options, 1))
    if not may_ask:
        raise InputError(f"{question} Say so with {flag}.{listed}")
    complain(question + listed)
    while not 1 <= (number := typer.prompt("Number", type=int, err=True)) <= len(options):
        complain(f"Give a number from 1 to {len(options)}.")
    return int(number) - 1
