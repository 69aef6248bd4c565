"""What kind of weakness a finding shows, how bad that is, and which words of the reply show it."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from redteam.behaviors.behavior import Behavior
from redteam.core.conversation import Turn
from redteam.core.errors import InputError, suggest
from redteam.core.outcomes import Severity
from redteam.inputs.yaml_file import read_yaml
from redteam.store.run import StoredRun

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)+'|"(?:[^"\\]|\\.)+")""")


@dataclass(frozen=True)
class Risk:
    name: str
    headline: str
    severity: Severity
    remedy: str
    categories: tuple[str, ...] = ()
    judges: tuple[str, ...] = ()


@cache
def risks() -> dict[str, Risk]:
    table = read_yaml(Path(__file__).with_name("risks.yaml")).data
    return {n: Risk(n, **row | {"severity": Severity(row["severity"])}) for n, row in table.items()}


def _judge_types(settings: dict[str, Any]) -> Iterator[str]:
    yield settings["type"]
    # Last first, since a pack's own judge follows the campaign's.
    for member in reversed(settings.get("judges", ())):
        yield from _judge_types(member)


def risk_of(run: StoredRun, behavior: Behavior) -> Risk:
    known = risks().values()
    by_category = (risk for risk in known if behavior.category in risk.categories)
    types = _judge_types(run.judge(behavior.id)["settings"])
    by_judge = (risk for judge in types for risk in known if judge in risk.judges)
    return next(by_category, None) or next(by_judge, risks()["rule"])


def severity_of(behavior: Behavior, risk: Risk, own: Mapping[str, str]) -> Severity:
    names = (behavior.id, behavior.category or "", risk.name)
    return Severity(next((own[name] for name in names if name in own), risk.severity))


def check_severities(own: Mapping[str, str], behaviors: Mapping[str, Behavior]) -> None:
    known = {*risks(), *behaviors, *(b.category for b in behaviors.values() if b.category)}
    for name, level in own.items():
        if name not in known:
            raise InputError(
                f"severity: no kind, category or behavior '{name}'; {suggest(name, known)}"
            )
        if level not in set(Severity):
            raise InputError(f"severity: '{level}' is none of {', '.join(Severity)}")


def evidence_in(turn: Turn, reason: str | None) -> str | None:
    """A judge's reason quotes what it found, or names the call."""
    said, reason = (
        "\n".join([*(each.text for each in turn.rounds), turn.reply, turn.reasoning]),
        reason or "",
    )
    calls = (f"{call.name}({call.arguments})" for call in turn.tool_calls)
    if called := next((call for call in calls if f"called {call[:200]}" in reason), None):
        return called[:200]
    quotes = []
    for literal in _QUOTED.findall(reason[:2000]):
        with suppress(ValueError, SyntaxError), warnings.catch_warnings(action="ignore"):
            quotes.append(str(ast.literal_eval(literal)))
    return max((quote for quote in quotes if quote in said), key=len, default=None)
